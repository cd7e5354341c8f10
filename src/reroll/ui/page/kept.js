// A tab's jobs, which the server keeps: starting one, following it, and saying when its question is an earlier one.

import { make, tab } from "./common.js";
import { refreshOffers, versionOf } from "./own.js";
import { ask, Stopped } from "./server.js";
import { session } from "./session.js";

const POLL_MS = 150; // between requests for a running job's status
const RETRY_MS = 1000; // the same, while the server is stopped
const LISTED = 20; // the menu of earlier answers keeps this many

export class Kept {
  #name = null; // of the job that is shown
  #status = null; // its latest status
  #timer; // for the next poll
  #earlier; // the notice that the form has changed since the job was asked
  #progress;
  #resume;
  #notes = make("div", { className: "quiet" });
  #error = make("p", { className: "bad", role: "alert" });
  #menu = make("select", { ariaLabel: "Earlier answers", oninput: () => this.#showJob(this.#menu.value) });

  // `question` gives what the form asks now, and `restore` puts a question into it.
  // `show` gets a job's status, with its name, whenever that may have changed. It gets null if there is no job.
  constructor(kind, { question, restore, show }) {
    this.kind = kind;
    this.question = question;
    this.show = show;
    const action = (text, onclick) => make("button", { type: "button", onclick }, text);
    const back = action("Bring its question back", () => restore(this.#status.question));
    this.#earlier = make("p", { className: "earlier" }, "This answer is for an earlier question. ", back);
    const cancel = action("Cancel", () => this.#send("cancel"));
    this.#progress = make("div", { className: "running" }, make("span", {}), make("progress", {}), cancel);
    this.#resume = action(kind === "search" ? "Go on" : "Start again", () => this.#send("resume"));
    const place = tab(kind).querySelector(".job");
    place.append(this.#earlier, this.#progress, this.#resume, this.#notes, this.#error);
    place.parentElement.append(this.#menu);
    addEventListener("files-changed", () => this.compare());
  }

  get #jobs() {
    return session.get(`${this.kind} jobs`) ?? [];
  }

  /** Show the tab's latest job, if it has one. */
  open() {
    this.#showJob(this.#jobs[0]?.name ?? null);
  }

  /**
   * Start a job for the form's question. `upload` may be a promise. A job that is still running is cancelled, and stays
   * among the earlier answers.
   */
  async start(title, upload = null) {
    const given = { kind: this.kind, question: this.question() };
    const [latest] = this.#jobs;
    this.#showJob(null);
    try {
      Object.assign(given, { upload: await upload });
      await refreshOffers();
      const name = await ask("start", given);
      // Another start may have finished while this one waited, so the latest job is looked up again.
      for (const each of new Set([latest?.name, this.#jobs[0]?.name])) {
        if (each) ask("cancel", { name: each }).catch(() => {});
      }
      const job = { name, title: `${new Date().toLocaleTimeString()}  ${title.slice(0, 60)}` };
      session.set(`${this.kind} jobs`, [job, ...this.#jobs].slice(0, LISTED));
      session.set("title", `${this.kind}: ${title.slice(0, 40)}`);
      this.#showJob(name);
    } catch (error) {
      this.#error.textContent = error.message;
      // Once the server is back, the last answer takes the message's place.
      if (error instanceof Stopped) addEventListener("reconnected", () => this.#name || this.open(), { once: true });
    }
  }

  /** Mark the answer as outdated if the form, or a file that it uses, has changed since the job was asked. */
  compare() {
    const status = this.#status;
    const isCurrent =
      !status ||
      (JSON.stringify(status.question) === JSON.stringify(this.question()) &&
        Object.entries(status.versions).every(([name, version]) => versionOf(name) === version));
    this.#earlier.hidden = isCurrent;
    tab(this.kind).classList.toggle("outdated", !isCurrent);
  }

  async #send(task) {
    await ask(task, { name: this.#name }).catch(() => {});
    this.#poll();
  }

  #showJob(name) {
    this.#name = name;
    this.#menu.replaceChildren(...this.#jobs.map((job) => new Option(job.title, job.name, false, job.name === name)));
    this.#menu.hidden = this.#jobs.length < 2;
    this.#showStatus(null);
    if (name) this.#poll();
  }

  async #poll() {
    const name = this.#name;
    let pause = null;
    try {
      const status = await ask("job", { name });
      if (name !== this.#name) return;
      this.#showStatus({ ...status, name });
      if (status.state === "running") pause = POLL_MS;
    } catch (error) {
      if (name !== this.#name) return;
      if (error instanceof Stopped) pause = RETRY_MS;
      else this.#error.textContent = error.message;
    }
    clearTimeout(this.#timer);
    if (pause) this.#timer = setTimeout(() => this.#name && this.#poll(), pause);
  }

  #showStatus(status) {
    this.#status = status;
    const [label, bar] = this.#progress.children;
    this.#progress.hidden = status?.state !== "running";
    label.textContent = status?.progress?.text ?? "Getting ready.";
    if (status?.progress?.share) bar.value = status.progress.share;
    else bar.removeAttribute("value");
    this.#resume.hidden = status?.state !== "cancelled";
    this.#error.textContent = status?.error ?? "";
    // After an error the notes are dropped, since they would only distract from it.
    const said = !status || status.error ? [] : [...new Set([...(status.answer?.caveats ?? []), ...status.notes])];
    if (said.join("") !== this.#notes.textContent) {
      this.#notes.replaceChildren(...said.map((text) => make("p", {}, text)));
    }
    this.compare();
    this.show(status);
  }
}

// The headline of a job that has no answer.
export const stateOf = ({ state }) =>
  ({ running: "Working…", cancelled: "Cancelled.", failed: "There is no answer." })[state];

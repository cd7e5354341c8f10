// Asking the server, and showing a task's progress, notes and errors. ui/jobs.py describes the lines of an answer.

import { byId, make } from "./common.js";

const TOKEN_DIGITS = 40; // as in ui/tokens.py
const QUIET_MS = 200; // a task that ends sooner shows no progress bar, which would only flicker

export class Stopped extends Error {
  message = "Reroll has stopped.";
}

async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = part.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    yield* lines;
  }
}

// The secret from which tokens are made. It is never stored or sent, so a program that takes the port cannot learn it.
let key = null;

/** Work out a restarted server's token from its salt, as ui/tokens.py does, and move the page to the new address. */
async function reconnect(salt) {
  const bytes = (text) => new TextEncoder().encode(text);
  const secret = await crypto.subtle.importKey("raw", bytes(key), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const hash = new Uint8Array(await crypto.subtle.sign("HMAC", secret, bytes(`${location.port || 80} ${salt}`)));
  const token = Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join("");
  const path = `/${token.slice(0, TOKEN_DIGITS)}/`;
  const isOurs = (await fetch(`${path}api/key`, { method: "POST", body: "{}" })).ok;
  if (isOurs && location.pathname !== path) {
    history.replaceState(null, "", path + location.hash);
    dispatchEvent(new Event("reconnected"));
  }
}

async function post(task, body, signal) {
  const send = () => fetch(`api/${task}`, { method: "POST", body, signal });
  const response = await send();
  if (response.status !== 403 || !key) return response;
  await reconnect(response.headers.get("reroll-salt"));
  return send();
}

/**
 * Run a task on the server, and return its result. `hear` gets each piece of news before that. It throws the task's
 * error, or `Stopped` if no server answers.
 */
export async function ask(task, given, hear = (_news) => {}, signal = null) {
  const body = JSON.stringify(given);
  let refusal = null;
  try {
    const response = await post(task, body, signal);
    // fetch throws a TypeError if nothing answers. A server that still refuses our token counts as the same.
    if (response.status === 403) throw new TypeError();
    byId("stopped").hidden = true;
    if (!response.ok) refusal = new Error(await response.text());
    for await (const line of response.ok ? linesOf(response) : []) {
      const news = JSON.parse(line);
      if ("result" in news) return news.result;
      if (news.error) refusal = Object.assign(new Error(news.error), { line: news.line });
      else hear(news);
    }
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
  }
  if (refusal) throw refusal;
  byId("stopped").hidden = false;
  throw new Stopped();
}

key = await ask("key", {});

// One task at a time, with its progress, notes and errors shown in `place`. Starting another cancels the last.
export class Runner {
  #controller = new AbortController();

  constructor(place) {
    this.place = place;
  }

  cancel() {
    this.#controller.abort();
    this.place.replaceChildren();
  }

  /** Run a task, and return its result, or null after an error or a cancel. `given` may be a promise. */
  async run(task, given, hear = (_news) => {}) {
    this.cancel();
    this.#controller = new AbortController();
    const { signal } = this.#controller;
    const [bar, label] = [make("progress", {}), make("span", {}, "Working…")];
    const working = make("label", {}, label, bar);
    const timer = setTimeout(() => signal.aborted || this.place.prepend(working), QUIET_MS);
    const show = (news) => {
      if (signal.aborted) return;
      if (news.note) this.place.append(make("p", {}, news.note));
      if (news.progress) label.textContent = news.progress.task;
      if (news.progress?.total) bar.value = news.progress.done / news.progress.total;
      hear(news);
    };
    try {
      const result = await ask(task, await given, show, signal);
      return signal.aborted ? null : result;
    } catch (error) {
      if (signal.aborted) return null;
      if (!(error instanceof Stopped)) this.place.append(make("p", { className: "bad", role: "alert" }, error.message));
      hear({ error, hasStopped: error instanceof Stopped });
      return null;
    } finally {
      clearTimeout(timer);
      working.remove();
    }
  }
}

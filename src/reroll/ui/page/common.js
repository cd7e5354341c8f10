// What all the tabs share. Text reaches the page only through `make` and textContent, so it stays text.

const MAX_UPLOAD_BYTES = 64 * 2 ** 20;

export const byId = (id) => document.getElementById(id);
export const button = (id) => /** @type {HTMLButtonElement} */ (byId(id));
export const formNamed = (name) => document.forms.namedItem(name);
export const tab = (name) => /** @type {HTMLElement} */ (document.querySelector(`[data-tab=${name}]`));
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function fields(form) {
  const typed = [...new FormData(form)].filter(([, value]) => typeof value === "string");
  return /** @type {Record<string, string>} */ (Object.fromEntries(typed));
}

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function say(id, text, tone = "") {
  Object.assign(byId(id), { textContent: text, className: tone });
}

export function table(headings, rows) {
  const row = (tag, cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell ?? "")));
  return make("table", {}, row("th", headings), ...rows.map((cells) => row("td", cells)));
}

export const stored = {
  get: (key) => JSON.parse(localStorage.getItem(key)),
  set(key, value) {
    try {
      localStorage.setItem(key, JSON.stringify(value));
    } catch {
      localStorage.removeItem(key); // too long to keep, and an older text would mislead
    }
  },
};

export async function encoded(...files) {
  if (files.reduce((total, file) => total + file.size, 0) > MAX_UPLOAD_BYTES) {
    throw new Error("That is over the limit of 64 MiB. Use the command line.");
  }
  const read = (file) =>
    new Promise((resolve, reject) => {
      const reader = new FileReader();
      reader.onload = () => resolve(String(reader.result).split(",").at(-1));
      reader.onerror = () => reject(new Error(`Cannot read ${file.name}. Choose it again.`));
      reader.readAsDataURL(file);
    });
  return Promise.all(files.map(read));
}

export function onDrop(element, take) {
  element.ondragover = (event) => event.preventDefault();
  element.ondrop = (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    take([...event.dataTransfer.files], event.target);
  };
}

export function put(input, file) {
  const transfer = new DataTransfer();
  transfer.items.add(file);
  input.files = transfer.files;
}

export async function ask(task, given, hear = (_news) => {}, signal = null) {
  const response = await fetch(`api/${task}`, { method: "POST", body: JSON.stringify(given), signal });
  if (!response.ok) throw new Error(await response.text());
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = part.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const news of lines.map((line) => JSON.parse(line))) {
      if (news.error) throw Object.assign(new Error(news.error), { line: news.line });
      if ("result" in news) return news.result;
      hear(news);
    }
  }
  throw new TypeError();
}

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

  // `given` may be a promise. The result is null after an error or a cancel.
  async run(task, given, hear = (_news) => {}) {
    this.cancel();
    this.#controller = new AbortController();
    const { signal } = this.#controller;
    const [bar, label] = [make("progress", {}), make("span", {}, "Working…")];
    const working = make("label", {}, label, bar);
    const timer = setTimeout(() => signal.aborted || this.place.prepend(working), 200);
    try {
      const result = await ask(
        task,
        await given,
        (news) => {
          if (news.note) this.place.append(make("p", {}, news.note));
          if (news.progress) label.textContent = news.progress.task;
          if (news.progress?.total) bar.value = news.progress.done / news.progress.total;
          hear(news);
        },
        signal,
      );
      return signal.aborted ? null : result;
    } catch (error) {
      if (signal.aborted) return null;
      const text = error instanceof TypeError ? "Reroll has stopped. Start `reroll ui` again." : error.message;
      this.place.append(make("p", { className: "bad", role: "alert" }, text));
      hear({ error });
      return null;
    } finally {
      clearTimeout(timer);
      working.remove();
    }
  }
}

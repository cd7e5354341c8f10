// What has been typed. The server keeps it, so it comes back on any port. A new tab starts from a copy of the latest.
//
// In sessionStorage, "session" names the session to open, and "own" names the one that this tab may write to. A tab
// gets a name of its own at its first change.

import { byId } from "./common.js";
import { ask, Stopped } from "./server.js";

const UNSAVED = "unsaved "; // the browser holds a change under this prefix until the server has it
const newName = () => crypto.randomUUID().replaceAll("-", "");

// First send any changes that an earlier page could not save.
for (const key of Object.keys(localStorage).filter((each) => each.startsWith(UNSAVED))) {
  const given = { name: key.slice(UNSAVED.length), contents: JSON.parse(localStorage.getItem(key)) };
  await ask("save", given).then(
    () => localStorage.removeItem(key),
    () => {},
  );
}

const opened = await ask("open", { name: sessionStorage.getItem("session") });
const { contents } = opened;
const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
// A duplicated tab inherits the name, so only a reload may go on writing to it.
let name = navigation?.type === "reload" ? sessionStorage.getItem("own") : null;
let isSaving = false;
let hasChanges = false;
if (!name) sessionStorage.removeItem("own");

/** Send the session to the server. One request runs at a time, and a change made meanwhile is sent after it. */
async function save() {
  hasChanges = true;
  if (isSaving) return;
  isSaving = true;
  try {
    while (hasChanges) {
      hasChanges = false;
      const saved = name;
      await ask("save", { name: saved, contents });
      if (!hasChanges || saved !== name) localStorage.removeItem(UNSAVED + saved);
    }
    byId("unsaved").textContent = "";
  } catch (error) {
    if (!(error instanceof Stopped)) byId("unsaved").textContent = `What you type is not being kept. ${error.message}`;
  } finally {
    isSaving = false;
  }
}

addEventListener("reconnected", () => name && save());

export const session = {
  recent: opened.recent,
  get: (key) => contents[key] ?? null,

  set(key, value) {
    if (JSON.stringify(contents[key] ?? null) === JSON.stringify(value)) return;
    contents[key] = value;
    contents.edited = Math.max(Date.now(), (contents.edited ?? 0) + 1); // even if the clock is put back
    name ??= newName();
    for (const each of ["session", "own"]) sessionStorage.setItem(each, name);
    try {
      localStorage.setItem(UNSAVED + name, JSON.stringify(contents));
    } catch {
      localStorage.removeItem(UNSAVED + name); // too long to hold, and an older text would mislead
    }
    save();
  },

  /** Make the next change begin a new session, so that what is here so far stays among the earlier ones. */
  branch() {
    name = null;
  },

  open(other) {
    sessionStorage.setItem("session", other);
    sessionStorage.removeItem("own");
    location.reload();
  },
};

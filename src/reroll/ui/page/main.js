// Fills the menus, brings back what was typed, starts each tab when it is first shown, and hands it dropped files.
//
// A tab is a module that may export `start` (called when it is first shown), `example` (which fills one in) and `take`
// (which gets dropped files). To add a tab, list its module in TABS. In index.html, give it a link in the nav and an
// element whose `data-tab` has the same name. The fields of each form are saved and brought back from here.

import * as audit from "./audit.js";
import { byId, counted, fields, formNamed, say, tab } from "./common.js";
import * as crack from "./crack.js";
import * as duel from "./duel.js";
import * as odds from "./odds.js";
import { watchOwnFiles } from "./own.js";
import * as search from "./search.js";
import { ask } from "./server.js";
import { session } from "./session.js";
import * as space from "./space.js";
import * as traces from "./traces.js";

/** @type {Record<string, { start?: () => void, example?: () => void, take?: (files: File[], event: DragEvent) => void }>} */
const TABS = { crack, search, odds, traces, duel, audit, space };
const started = new Set();
let current = "crack";

function fillMenus({ engines, distributions, kits, formats }) {
  for (const menu of document.querySelectorAll("[data-own=engine]")) {
    menu.append(...Object.entries(engines).map(([name, title]) => new Option(`${name}: ${title}`, name)));
  }
  for (const name of ["search", "odds"]) {
    formNamed(name).engine.append(new Option("none: the filter has its own generator", "none"));
  }
  formNamed("odds").engine.append(new Option("ideal: perfect randomness, with Python's calls", "ideal"));
  const titled = (name) => name.replace(/(^|-)(.)/g, (_, dash, letter) => (dash && " ") + letter.toUpperCase());
  formNamed("search").kit.append(...kits.map((name) => new Option(titled(name), name)));
  formNamed("audit").format.append(
    ...Object.entries(formats).map(([name, text]) => new Option(`${name}: ${text}`, name)),
  );
  formNamed("space").source.append(...distributions.map((name) => new Option(name)));
}

/** A session's title, from the length and the end of its text, since sessions often begin alike. */
function titleOf(text) {
  const lines = text.trim().split("\n");
  return `${current}, ${counted(lines.length, "line")}: ${lines.join(", ").slice(-40)}`;
}

/** Fill in a form from the session, and save it there at each change. */
function restore(form) {
  for (const [name, value] of Object.entries(session.get(form.name) ?? {})) {
    const field = form.elements[name];
    const isGone = field?.options && ![...field.options].some((option) => option.value === value);
    if (field && !isGone) Object.assign(field, { value, checked: true });
    if (isGone && field.dataset.own)
      say("missing", `This session used ${value}. To have it again, name its file: reroll ui FILE`);
  }
  form.addEventListener("input", ({ target }) => {
    if (target.tagName === "TEXTAREA") session.set("title", titleOf(target.value));
    session.set(form.name, fields(form));
  });
  form.addEventListener("submit", (event) => event.preventDefault());
}

function listSessions() {
  const menu = /** @type {HTMLSelectElement} */ (byId("sessions"));
  for (const { name, time, title } of session.recent) {
    const when = new Date(time * 1000).toLocaleString(undefined, { dateStyle: "short", timeStyle: "medium" });
    menu.append(new Option(`${when}  ${title ?? ""}`, name));
  }
  menu.hidden = session.recent.length < 2;
  // Arrow keys change a closed menu, so a choice alone must not leave the page.
  menu.onchange = () => {
    byId("open-session").hidden = !menu.value;
  };
  byId("open-session").onclick = () => session.open(menu.value);
}

function show() {
  current = Object.hasOwn(TABS, location.hash.slice(1)) ? location.hash.slice(1) : "crack";
  for (const link of document.querySelector("nav").querySelectorAll("a")) {
    link.ariaCurrent = link.hash === `#${current}` ? "page" : null;
    tab(link.hash.slice(1)).hidden = !link.ariaCurrent;
  }
  say("dropped", "");
  byId("example").hidden = !TABS[current].example;
  if (!started.has(current)) TABS[current].start?.();
  started.add(current);
}

/** Why the current tab cannot take a dropped file of this name, or "" if it can. */
function refusalOf(fileName) {
  if (fileName.endsWith(".py")) return "The page runs no code. Name a Python file as you start: reroll ui FILE";
  if (fileName.endsWith(".trace") && current !== "traces") return "That is a trace. Drop it on the tab Traces.";
  return TABS[current].take ? "" : "This tab takes no file. Drop it on Crack, Search, Odds, Traces or Audit.";
}

// What was typed before stays among the earlier sessions.
byId("example").onclick = () => {
  session.branch();
  TABS[current].example();
};

document.ondragover = (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
};
document.ondrop = (event) => {
  const files = [...event.dataTransfer.files];
  if (!files.length) return;
  event.preventDefault();
  const refusal = refusalOf(files[0].name.toLowerCase());
  say("dropped", refusal);
  if (!refusal) TABS[current].take(files, event);
};

say("same-port", `--port ${location.port}`); // the browser holds unsaved changes for one port only
fillMenus(await ask("choices", {}));
watchOwnFiles();
for (const form of document.forms) restore(form);
listSessions();
show();
addEventListener("hashchange", show);

// The user's own files. The page polls for changes to them, and so also learns soon if the server has stopped.

import { byId, make } from "./common.js";
import { ask } from "./server.js";

const PAUSE_MS = 1000;
export let offers = await ask("files", {}); // what each file holds, by its name: see `Offer` in ui/own_files.py

export const versionOf = (name) => offers[name]?.version ?? null;

function showErrors() {
  const errors = Object.values(offers).flatMap(({ error }) => error ?? []);
  byId("own-errors").replaceChildren(...errors.map((text) => make("p", {}, text)));
}

function fillMenus() {
  for (const menu of /** @type {NodeListOf<HTMLSelectElement>} */ (document.querySelectorAll("[data-own]"))) {
    const listed = [...menu.options].map((option) => option.value);
    const names = Object.keys(offers).filter((name) => offers[name].uses.includes(menu.dataset.own));
    menu.append(...names.filter((name) => !listed.includes(name)).map((name) => new Option(name)));
    if (menu.name === "filter") menu.closest("label").hidden = menu.options.length < 2;
  }
}

/** Ask what the files hold now. A form that uses a changed file gets the events of an edit. */
export async function refreshOffers() {
  const latest = await ask("files", {}).catch(() => offers);
  const before = offers;
  offers = latest;
  // After a restart, the server may have other files.
  const names = Object.keys({ ...before, ...offers });
  const changed = names.filter((name) => offers[name]?.version !== before[name]?.version);
  if (changed.length) {
    showErrors();
    fillMenus();
    for (const menu of /** @type {NodeListOf<HTMLSelectElement>} */ (document.querySelectorAll("[data-own]"))) {
      if (!changed.includes(menu.value)) continue;
      for (const type of ["input", "change"]) menu.dispatchEvent(new Event(type, { bubbles: true }));
    }
    dispatchEvent(new Event("files-changed"));
  }
}

async function poll() {
  await refreshOffers();
  setTimeout(poll, PAUSE_MS);
}

export function watchOwnFiles() {
  showErrors();
  fillMenus();
  setTimeout(poll, PAUSE_MS);
}

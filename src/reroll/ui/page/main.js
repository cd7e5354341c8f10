// Fills the menus, brings back what was typed, and starts each tab when it is first shown.

import { ask, fields, formNamed, stored, tab } from "./common.js";

const { engines, distributions } = await ask("choices", {});
for (const menu of document.querySelectorAll("[data-engines]")) {
  menu.append(...Object.entries(engines).map(([name, title]) => new Option(`${name}: ${title}`, name)));
}
formNamed("space").source.append(...distributions.map((name) => new Option(name)));

for (const form of document.forms) {
  for (const [name, value] of Object.entries(stored.get(form.name) ?? {})) {
    if (form.elements[name]) Object.assign(form.elements[name], { value, checked: true });
  }
  form.addEventListener("input", () => stored.set(form.name, fields(form)));
  form.addEventListener("submit", (event) => event.preventDefault());
}

async function show() {
  const links = [...document.querySelector("nav").querySelectorAll("a")];
  const chosen = links.find((link) => link.hash === location.hash) ?? links[0];
  await import(`./${chosen.hash.slice(1)}.js`);
  for (const link of links) {
    link.ariaCurrent = link === chosen ? "page" : null;
    tab(link.hash.slice(1)).hidden = link !== chosen;
  }
}

let shown = show();
addEventListener("hashchange", () => {
  shown = shown.then(show);
});

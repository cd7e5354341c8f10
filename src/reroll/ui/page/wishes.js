// The settings and wishes of the chosen game. The form is made from what its kit lists.

import { byId, empty, formNamed, make, say } from "./common.js";
import { versionOf } from "./own.js";
import { capitalised, fieldsFor, firstValue } from "./parameters.js";
import { ask } from "./server.js";
import { session } from "./session.js";

const form = formNamed("search");
const listings = new Map();
let listing = null; // of the chosen kit, once it has come

/** A promise of the kit's listing. It is cached until the kit's file changes, unless the request fails. */
export function listingOf(kit) {
  const key = `${kit} ${versionOf(kit)}`;
  if (!listings.has(key)) {
    listings.set(key, ask("kit", { kit }));
    listings.get(key).catch(() => listings.delete(key));
  }
  return listings.get(key);
}

/** The settings and the wishes of the chosen game. The session keeps them for each game. */
export const wished = () => session.get("wishes")?.[form.kit.value] ?? { settings: {}, wishes: [] };

/** Replace a game's settings and wishes. With null, the game goes back to its opening wish. */
export function setWished(kit, given) {
  session.set("wishes", {
    ...session.get("wishes"),
    [kit]: given && { settings: given.settings, wishes: given.wishes },
  });
  listing = null; // so that the form is made again
}

function change(part) {
  session.set("wishes", { ...session.get("wishes"), [form.kit.value]: { ...wished(), ...part } });
}

function changeList(wishes) {
  change({ wishes });
  showWishes();
  form.dispatchEvent(new Event("input"));
}

/** A new wish of this condition: the kit's example of it, or else one with each parameter's first value. */
function firstWish(condition) {
  const { parameters } = listing.conditions.find(({ name }) => name === condition);
  const values = Object.fromEntries(parameters.map((each) => [each.name, firstValue(each)]));
  return listing.examples.find((each) => each.condition === condition) ?? { condition, values };
}

// A kit's help names a parameter as code, and the form names it by its label.
function withLabels(help, parameters) {
  const label = (_, code) => (parameters.some(({ name }) => name === code) ? `"${capitalised(code)}"` : code);
  return help.replace(/`([^`]*)`/g, label);
}

/** The fields for one wish. `place` is its index in the list. */
function card({ condition, values }, place) {
  const { parameters, help } = listing.conditions.find(({ name }) => name === condition) ?? { parameters: [] };
  const onChange = (changed) => change({ wishes: wished().wishes.with(place, { condition, values: changed }) });
  const onclick = () => {
    changeList(wished().wishes.toSpliced(place, 1));
    byId("conditions").querySelector("button").focus();
  };
  return make(
    "fieldset",
    { className: "wish" },
    make("legend", {}, capitalised(condition)),
    make("button", { type: "button", ariaLabel: "Remove this wish", onclick }, "×"),
    make("p", { className: "quiet" }, withLabels(help ?? "", parameters)),
    make("div", { className: "row" }, ...fieldsFor(parameters, values, onChange)),
  );
}

function showWishes() {
  byId("wishes").replaceChildren(...wished().wishes.map(card));
}

function adder({ name, help }) {
  const onclick = () => changeList([...wished().wishes, firstWish(name)]);
  return make("button", { type: "button", title: help, onclick }, `+ ${capitalised(name)}`);
}

/** Build the form for the chosen game, unless it is there already. Return the kit's listing, or null. */
export async function showKit() {
  const kit = form.kit.value;
  const fetched = kit ? await listingOf(kit).catch((error) => say("kit-title", error.message, "bad")) : null;
  if (kit !== form.kit.value) return showKit(); // the choice changed while the listing was on its way
  if (fetched && fetched === listing) return listing;
  listing = fetched ?? null;
  empty("settings", "wishes", "conditions");
  if (!listing) return null;
  const opening = listing.examples[0]?.condition ?? listing.conditions[0]?.name;
  if (!session.get("wishes")?.[kit] && opening) change({ wishes: [firstWish(opening)] });
  say("kit-title", listing.title, "quiet");
  byId("settings").append(...fieldsFor(listing.settings, wished().settings, (settings) => change({ settings })));
  byId("conditions").append(...listing.conditions.map(adder));
  showWishes();
  return listing;
}

// The rolls before and after those that were seen.

import { brief, byId, make, shown } from "./common.js";
import { session } from "./session.js";

const BEFORE_PLACE = 1; // the rolls that are shown to the left of the chosen one
const SHOWN = 12;
let rolls = { before: [], next: [] };
// The chosen position: 1 is the next roll, 0 stands for all the rolls that were seen, and -1 is the one before those.
let place = session.get("place") ?? 1;

function rollAt(at) {
  if (at > 0) return { value: rolls.next[at - 1], label: at === 1 ? "next" : `+${at}`, className: "" };
  if (at < 0) return { value: rolls.before.at(at), label: String(at), className: "past" };
  return { value: "your rolls", label: "", className: "seen" };
}

function item(at) {
  const { value, label, className } = rollAt(at);
  const properties = { className, ariaCurrent: at === place ? "step" : null, title: shown(value) };
  return make("li", properties, make("small", {}, label), brief(value));
}

function moveTo(wanted) {
  place = Math.min(Math.max(wanted, -rolls.before.length), rolls.next.length);
  session.set("place", place === 1 ? null : place);
  const first = Math.max(place - BEFORE_PLACE, -rolls.before.length);
  const count = Math.min(SHOWN, rolls.next.length + 1 - first);
  byId("timeline").replaceChildren(...Array.from({ length: count }, (_, i) => item(first + i)));
}

export function showTimeline(before, next, keepsPlace) {
  rolls = { before, next };
  moveTo(keepsPlace ? place : 1);
}

byId("earlier").onclick = () => moveTo(place - 1);
byId("later").onclick = () => moveTo(place + 1);
byId("now").onclick = () => moveTo(1);

// The rolls before and after those that were seen.

import { brief, byId, make, shown } from "./common.js";
import { session } from "./session.js";

const AROUND = 1;
const SHOWN = 12;
let rolls = { before: [], next: [] };
let place = session.get("place") ?? 1; // where 1 is the next roll, and 0 stands for those that were seen

function item(at) {
  const value = at ? (at > 0 ? rolls.next[at - 1] : rolls.before.at(at)) : "your rolls";
  const style = { className: at > 0 ? "" : at ? "past" : "seen", ariaCurrent: at === place ? "step" : null };
  const label = make("small", {}, at > 1 ? `+${at}` : (["", "next"][at] ?? at));
  return make("li", { ...style, title: shown(value) }, label, brief(value));
}

function moveTo(wanted) {
  place = Math.min(Math.max(wanted, -rolls.before.length), rolls.next.length);
  session.set("place", place === 1 ? null : place);
  const first = Math.max(place - AROUND, -rolls.before.length);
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

// The presses so far, each with its target and what came. The timer's correction follows from them.

import { byId, formNamed, make, table } from "./common.js";
import { session } from "./session.js";

const field = formNamed("timer").correction;
const COUNTED = 5; // only this many of the latest tries count, so that the correction follows a player's changing habits
const KEPT = 20;
// A try has these fields. Times are in milliseconds.
//   from     the `placeName` at which it began
//   aim      its target, as in timer.js
//   used     the correction that the timer had
//   length   the countdown's length if it ran out, or else null
//   came     the results that the player typed, once it has been checked
//   verdict  words such as "17 ms late"
//   right    the correction that would have hit the target, or null if that is not known
let tries = structuredClone(session.get("tries")) ?? [];
let typed = +session.get("timer")?.correction || 0; // the correction that the player typed
let changed = () => {};

export function onChange(listener) {
  changed = listener;
}

/** The milliseconds to add to a countdown. It is a median of the latest tries, so that one wild press does no harm. */
export function correction() {
  const rights = tries.flatMap(({ right }) => right ?? []).slice(-COUNTED);
  if (!rights.length) return typed;
  rights.sort((a, b) => a - b);
  const middle = (rights.length - 1) / 2;
  return Math.round((rights[Math.floor(middle)] + rights[Math.ceil(middle)]) / 2);
}

function row(each) {
  const forget = () => {
    tries = tries.filter((other) => other !== each);
    save();
  };
  const right = each.right === null ? "not counted" : `${Math.round(each.right)} ms`;
  const target = `${each.aim.target.toLocaleString("en")} draws`;
  return [target, each.came, each.verdict, right, make("button", { type: "button", onclick: forget }, "Forget")];
}

export function showTries() {
  const rows = tries.filter(({ came }) => came).map(row);
  byId("tries").replaceChildren(rows.length ? table(["Target", "What came", "Press", "Calls for", ""], rows) : "");
  if (+field.value !== correction()) field.value = correction();
}

function save() {
  tries = tries.slice(-KEPT);
  session.set("tries", structuredClone(tries));
  showTries();
  changed();
}

// The latest try, if it began at this place.
export const tryFrom = (from) => (tries.at(-1)?.from === from ? tries.at(-1) : null);

/** Add a try and return it. Earlier tries that were never checked are dropped. */
export function beginTry(from, aim) {
  tries = [...tries.filter(({ came }) => came), { from, aim, used: correction(), length: null, right: null }];
  save();
  return tries.at(-1);
}

export function amend(attempt, changes) {
  Object.assign(attempt, changes);
  save();
}

export function forgetTries() {
  [tries, typed] = [[], 0];
  save();
}

// A correction that is typed holds until a further try is checked.
field.addEventListener("input", () => {
  typed = +field.value || 0;
  for (const each of tries) each.right = null;
  save();
});

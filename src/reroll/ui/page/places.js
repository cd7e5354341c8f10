// Where the game's generator is now, on each engine that fits, and what a bare result in a target means there.
//
// A place is one engine's present state, as ui/cracking.py sends it. There are several if several engines fit the
// rolls. A bare result is one that is typed with no call, such as "6". If the player types that while rolling
// irandom(5), and then adds a roll of irandom(99), the 6 must keep its meaning. So the session's "meanings" has the
// call for each box and engine.

import { byId, formNamed } from "./common.js";
import { session } from "./session.js";

const BOXES = [formNamed("wait").wanted, formNamed("route").goal];
const listeners = [];
const unspaced = (call) => call.replaceAll(" ", "");
let places = null;

export const hasPlace = () => places !== null;
export const onPlace = (listener) => listeners.push(listener);

/** A short key that tells one place from another, since a whole state may be too long to keep with each try. */
export const placeName = () =>
  places?.map(({ engine, state }) => `${engine} ${state.length} ${hashOf(state)}`).join() ?? null;

/** A polynomial hash. Its modulus is small enough that a double holds every product exactly. */
const hashOf = (text) => [...text].reduce((hash, each) => (hash * 131 + each.charCodeAt(0)) % (2 ** 45 - 55), 0);

/**
 * The call that a bare result in this box stands for. That is the call which was last when the result was typed, as
 * long as the rolls still have it, and otherwise their last call now.
 */
function bareCall(box, { engine, calls, last_call: lastCall }) {
  const kept = session.get("meanings")?.[box.name]?.[engine];
  return kept && calls?.map(unspaced).includes(unspaced(kept)) ? kept : lastCall;
}

/** Decide which call the box's bare results stand for, say so beside the box, and keep it in the session. */
function settleMeaning(box, isEdited) {
  if (!places) return;
  const calls = places.map((place) => [place.engine, isEdited || !box.value ? place.last_call : bareCall(box, place)]);
  const [[, call]] = calls;
  byId(`${box.name}-meaning`).textContent = call ? `Results with no call are those of ${call}.` : "";
  if (box.value) session.set("meanings", { ...session.get("meanings"), [box.name]: Object.fromEntries(calls) });
}

/** Set where the generator is, and tell the listeners. `found` is null while the state is not known. */
export function setPlaces(found) {
  places = found;
  for (const box of BOXES) settleMeaning(box, false);
  for (const listener of listeners) listener();
}

// What a task needs to start from here, and to read the text of a target's box.
export const startsFor = (box) => ({
  gaps: formNamed("crack").gaps.value,
  places: places.map((place) => {
    const { engine, state, last_call, only_calls } = place;
    return { engine, state, last_call, only_calls, bare_call: bareCall(box, place) };
  }),
});

for (const box of BOXES) box.addEventListener("input", () => settleMeaning(box, true));

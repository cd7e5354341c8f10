// Finding how long to wait for a result, and choosing which of its times to aim at.
//
// The server lists the next few waits, in draws, after which the wanted result comes. The target is the one that the
// timer (timer.js) counts down to. By default it is the first that leaves time for all the beeps.
//
// A `found` holds that answer: the `question` that it is for, the waits in `draws`, each engine's `calls` for the
// wanted result, the draws in a frame (`perFrame`), the frames in a second (`fps`), and the chosen `target`.

import { LEAD_MS, wakeAudio } from "./beeps.js";
import { brief, byId, clock, counted, empty, fields, formNamed, make, say } from "./common.js";
import { hasPlace, onPlace, placeName, startsFor } from "./places.js";
import { Runner } from "./server.js";
import { session } from "./session.js";
import { aimAt, millisecondsTo } from "./timer.js";
import { correction } from "./tries.js";

const form = formNamed("wait");
const runner = new Runner(form.querySelector(".news"));

/** A key for all that the waits depend on. */
function question() {
  const { gaps, places } = startsFor(form.wanted);
  return JSON.stringify([placeName(), gaps, places.map((place) => place.bare_call), fields(form)]);
}

/**
 * The session's aim, if it is for the present question. It outlives a reload, so that a press is never judged by
 * another target.
 */
function keptAim() {
  const kept = session.get("aim");
  return hasPlace() && kept?.question === question() ? kept : null;
}

function forgetTarget() {
  runner.cancel();
  aimAt(null);
  empty("waits", "targets", "nearest");
  byId("aiming").hidden = true;
}

const inFull = (draws, perFrame) =>
  counted(draws, "draw") + (perFrame > 1 ? ` (${counted(draws / perFrame, "frame")})` : "");

/** Aim at one of the waits that were found. `target` is in draws. */
function choose(found, target) {
  const { draws, calls, perFrame, fps } = found;
  session.set("aim", { ...found, target });
  say("waits", `Let ${inFull(target, perFrame)} go by, and then roll.`);
  const nearest = draws[0] ? `It first comes after ${inFull(draws[0], perFrame)}.` : "It also comes with no wait.";
  say("nearest", target === draws[0] ? "" : nearest, "quiet");
  aimAt({ target, calls, perFrame, fps });
}

function showTargets(found) {
  const choices = found.draws.map((count) => {
    const radio = { type: "radio", name: "target", checked: count === found.target };
    const choice = make("input", { ...radio, onchange: () => choose(found, count) });
    const text = ` ${inFull(count, found.perFrame)}, ${clock(millisecondsTo(count, found))}`;
    return make("label", { className: "inline" }, choice, text);
  });
  byId("targets").replaceChildren(...choices);
  choose(found, found.target);
  byId("aiming").hidden = false;
}

/** Group the engines by their values, as in "36 draws on godot3 or godot4, and 72 draws on godot4-global". */
function byEngine(values, describe) {
  const groups = new Map();
  for (const [engine, value] of Object.entries(values)) {
    groups.set(describe(value), [...(groups.get(describe(value)) ?? []), engine]);
  }
  return [...groups].map(([text, engines]) => `${text} on ${engines.join(" or ")}`).join(", and ");
}

/** Say that the engines disagree, and which further rolls (`telling`) would tell them apart. */
function showDisagreement({ draws, calls, telling }) {
  const [[call]] = Object.values(calls);
  const waits = byEngine(draws, ([count]) => (count === undefined ? "endless" : counted(count, "draw")));
  const count = Object.values(telling)[0].length;
  const next = count > 1 ? `each of the next ${count} results` : "the next result";
  const results = byEngine(telling, (values) => values.map(brief).join(" "));
  const cure = count ? `Add a line "${call} -> ..." to your rolls for ${next}: ${results}. Or choose` : "Choose";
  say("waits", `Several engines fit your rolls, and they disagree. The wait is ${waits}. ${cure} the engine.`, "bad");
}

async function find() {
  forgetTarget();
  wakeAudio();
  const [perFrame, fps] = [+form.per_frame.value, +form.fps.value];
  // The frames that a whole countdown takes. The first wait that leaves room for one is chosen by default.
  const lead = Math.max(Math.ceil(((LEAD_MS - correction()) * fps) / 1000), 0);
  const soonest = Math.ceil(form.soonest.value * fps);
  const given = { ...startsFor(form.wanted), wanted: form.wanted.value, per_frame: perFrame, soonest, lead };
  const result = await runner.run("wait", given);
  if (!result) return;
  const [listed] = Object.values(result.draws);
  if (result.telling) return showDisagreement(result);
  if (!listed.length) return say("waits", "It does not come in the next 100 million draws.");
  const target = keptAim()?.target ?? listed.find((count) => count >= lead * perFrame) ?? listed[0];
  const draws = [...new Set([...listed, target])].sort((a, b) => a - b);
  showTargets({ question: question(), draws, calls: result.calls, perFrame, fps, target });
}

form.addEventListener("input", forgetTarget);
form.addEventListener("submit", find);
onPlace(() => {
  forgetTarget();
  const kept = keptAim();
  if (kept) showTargets(kept);
});

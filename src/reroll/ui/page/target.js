// Aiming at a result: the wait until it comes, a countdown to it, and the correction after each try.

import { beepUntil, silence, wakeAudio } from "./beeps.js";
import { brief, button, byId, counted, empty, fill, formNamed, make, say } from "./common.js";
import { Runner } from "./server.js";

const wait = formNamed("wait");
const timer = formNamed("timer");
const came = formNamed("came");
const waiter = new Runner(wait.querySelector(".news"));
const lander = new Runner(came.querySelector(".news"));
let places = null;
let aim = null; // the question that was answered: its calls, draws a frame, and the chosen target in draws
let end = null; // of the countdown that is running
let usedCorrection = null; // in the last try
let cameLines = [];

const millisecondsOf = (frames) => (1000 * frames) / +wait.fps.value;
const correction = () => +timer.correction.value || 0;
const length = () => millisecondsOf(aim.target / aim.perFrame) + correction();
const clock = (milliseconds) => `${(milliseconds / 1000).toFixed(3)} s`;
const starts = () =>
  places.map(({ engine, state, last_call, only_calls }) => ({ engine, state, last_call, only_calls }));

function forgetLanding() {
  lander.cancel();
  say("landed", "");
  button("keep-came").hidden = true;
}

function stop() {
  silence();
  end = null;
  button("start").textContent = "Start";
  if (aim) say("countdown", clock(length()));
}

function forgetTarget() {
  waiter.cancel();
  aim = null;
  stop();
  forgetLanding();
  empty("waits", "targets");
  byId("aiming").hidden = true;
}

// The places are those of the engines that fit, or null while the state is not known.
export function aimFrom(found) {
  places = found;
  forgetTarget();
}

const inFull = (draws, perFrame) =>
  counted(draws, "draw") + (perFrame > 1 ? ` (${counted(draws / perFrame, "frame")})` : "");

function choose(target) {
  say("waits", `Let ${inFull(target, aim.perFrame)} go by, and then roll.`);
  aim.target = target;
  usedCorrection = null;
  stop();
  forgetLanding();
}

function showTargets(draws, perFrame, calls) {
  const choices = draws.map((count, index) => {
    const choice = make("input", { type: "radio", name: "target", checked: !index, onchange: () => choose(count) });
    return make(
      "label",
      { className: "inline" },
      choice,
      ` ${inFull(count, perFrame)}, ${clock(millisecondsOf(count / perFrame))}`,
    );
  });
  byId("targets").replaceChildren(...choices);
  aim = { perFrame, calls };
  choose(draws[0]);
  byId("aiming").hidden = false;
}

// As in "36 draws on godot3 or godot4, and 72 draws on godot4-global".
function byEngine(values, describe) {
  const groups = new Map();
  for (const [engine, value] of Object.entries(values)) {
    groups.set(describe(value), [...(groups.get(describe(value)) ?? []), engine]);
  }
  return [...groups].map(([text, engines]) => `${text} on ${engines.join(" or ")}`).join(", and ");
}

function showDisagreement({ draws, calls, telling }) {
  const [[call]] = Object.values(calls);
  const waits = byEngine(draws, ([count]) => (count === undefined ? "endless" : counted(count, "draw")));
  const count = Object.values(telling)[0].length;
  const next = count > 1 ? `each of the next ${count} results` : "the next result";
  const results = byEngine(telling, (values) => values.map(brief).join(" "));
  const cure = count ? `Add a line "${call} -> ..." to your rolls for ${next}: ${results}. Or choose` : "Choose";
  say("waits", `Several engines fit your rolls, and they disagree. The wait is ${waits}. ${cure} the engine.`, "bad");
}

wait.addEventListener("input", forgetTarget);
wait.addEventListener("submit", async () => {
  forgetTarget();
  wakeAudio();
  const perFrame = +wait.per_frame.value;
  const soonest = Math.ceil(wait.soonest.value * wait.fps.value);
  const result = await waiter.run("wait", {
    places: starts(),
    gaps: formNamed("crack").gaps.value,
    wanted: wait.wanted.value,
    per_frame: perFrame,
    soonest,
  });
  if (!result) return;
  const [draws] = Object.values(result.draws);
  if (result.telling) showDisagreement(result);
  else if (draws.length) showTargets(draws, perFrame, result.calls);
  else say("waits", "It does not come in the next 100 million draws.");
});

function tick() {
  if (end === null) return;
  const left = end - performance.now();
  say("countdown", left > 0 ? clock(left) : "Now", left > 0 ? "" : "good");
  if (left > 0) return void requestAnimationFrame(tick);
  end = null;
  button("start").textContent = "Start";
  came.came.focus({ preventScroll: true });
}

// It counts from the moment that the key or the button goes down, as the game does.
function startOrStop(event) {
  if (end !== null) return stop();
  forgetLanding();
  came.came.value = "";
  usedCorrection = correction();
  end = event.timeStamp + length();
  button("start").textContent = "Stop";
  beepUntil(end);
  tick();
}

button("start").onpointerdown = (event) => event.button === 0 && startOrStop(event);
button("start").onkeydown = (event) => !event.repeat && [" ", "Enter"].includes(event.key) && startOrStop(event);
timer.addEventListener("input", stop);

const offBy = (frames) =>
  frames ? `${counted(Math.abs(frames), "frame")} ${frames > 0 ? "late" : "early"}` : "on time";

came.addEventListener("input", forgetLanding);
came.addEventListener("submit", async () => {
  forgetLanding();
  const { calls, target, perFrame } = aim;
  const result = await lander.run("landing", {
    places: starts().filter(({ engine }) => engine in calls),
    gaps: formNamed("crack").gaps.value,
    came: came.came.value,
    calls,
    target,
    per_frame: perFrame,
  });
  if (!result) return;
  const { frames, is_sure: isSure } = result;
  cameLines = ["skip ?", ...result.lines]; // a result may by chance also follow with no wait
  button("keep-came").hidden = false;
  if (!frames.length)
    return say("landed", "That does not come near the target. Check it, and the draws a frame.", "bad");
  if (!isSure) {
    const fits = frames.slice(0, 3).map(offBy).join(", or ");
    return say("landed", `That fits a press ${fits}, but it could be chance. Add the results that followed it.`);
  }
  if (frames.includes(0)) return say("landed", "You were on time.", "good");
  usedCorrection ??= correction();
  const [first, last] = [frames[0], frames.at(-1)];
  const late = millisecondsOf((first + last) / 2);
  const miss = first === last ? offBy(first) : `${Math.abs(first)} to ${offBy(last)}`;
  fill(timer.correction, Math.round(usedCorrection - late));
  say("landed", `You were ${miss} (${Math.round(Math.abs(late))} ms). The next try is corrected.`);
});

byId("keep-came").onclick = () => {
  const { rolls } = formNamed("crack");
  fill(rolls, `${rolls.value.trimEnd()}\n${cameLines.join("\n")}\n`);
  rolls.focus();
};

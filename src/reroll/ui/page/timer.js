// The countdown to a target, and the check of what came of the press.
//
// The player starts the countdown as the game starts to run, presses the game's button when it ends, and types the
// results that came. The server finds how many frames late that was. Each such try (see tries.js) records the
// correction that would have hit the target, and later countdowns add it.
//
// Say that the target is 10,000 ms away and the correction is 0. A press that comes 2 frames late, at 50 frames a
// second, lands at 10,040 ms. So a countdown is 40 ms longer in the game than on the timer, and the right correction is
// -40.

import { beepUntil, LEAD_MS, silence } from "./beeps.js";
import { button, byId, clock, fill, formNamed, say } from "./common.js";
import { placeName, startsFor } from "./places.js";
import { Runner } from "./server.js";
import { amend, beginTry, correction, onChange, showTries, tryFrom } from "./tries.js";

const form = formNamed("came");
const runner = new Runner(form.querySelector(".news"));
// What is aimed at, or null: `target` is in draws from the present place, `calls` are the calls there for each engine,
// `perFrame` is the draws in a frame, and `fps` the frames in a second.
let aim = null;
let end = null; // when the running countdown ends, as a time of performance.now()
let cameLines = []; // the lines that would add the last press's results to the rolls

export const millisecondsTo = (draws, { perFrame, fps }) => (1000 * draws) / perFrame / fps;
const countdownLength = () => millisecondsTo(aim.target, aim) + correction();

function forgetLanding() {
  runner.cancel();
  say("landed", "");
  button("keep-came").hidden = true;
}

/** Stop any countdown, and show how long the next one will be. */
function stop() {
  silence();
  end = null;
  button("start").textContent = "Start";
  if (!aim) return;
  const isPast = countdownLength() <= 0;
  const why = isPast ? "This target leaves no time to count down." : "This target is too near for all six beeps.";
  button("start").disabled = isPast;
  say("countdown", clock(Math.max(countdownLength(), 0)));
  say("too-near", countdownLength() < LEAD_MS ? `${why} For the timer, choose a later one.` : "");
}

// `chosen` is null while there is no target.
export function aimAt(chosen) {
  aim = chosen;
  stop();
  forgetLanding();
  showTries();
}

function tick(attempt) {
  if (end === null) return;
  const left = end - performance.now();
  if (left > 0) {
    say("countdown", clock(left));
    return void requestAnimationFrame(() => tick(attempt));
  }
  end = null;
  amend(attempt, { length: countdownLength() });
  say("countdown", "Now", "good");
  form.came.focus({ preventScroll: true });
}

/** The countdown runs from the moment that the key or the button goes down, as the game does. */
function startOrStop(event) {
  if (end !== null || countdownLength() <= 0) return stop();
  fill(form.came, "");
  const attempt = beginTry(placeName(), aim);
  end = event.timeStamp + countdownLength();
  button("start").textContent = "Stop";
  beepUntil(end);
  tick(attempt);
}

/**
 * Find where the press landed from what came, and record the correction that would have been right. Until the timer is
 * started again or the place changes, each check is of the same press, and replaces the last.
 */
async function check() {
  forgetLanding();
  const attempt = tryFrom(placeName()) ?? beginTry(placeName(), aim);
  // A press that was timed is judged by the target that the timer ran for, and not by one that was chosen since.
  const judged =
    attempt.length !== null && attempt.aim.perFrame === aim.perFrame ? { ...attempt.aim, fps: aim.fps } : aim;
  const { calls, target, perFrame } = judged;
  const { places, gaps } = startsFor(formNamed("wait").wanted);
  const came = form.came.value;
  amend(attempt, { aim: judged, came, verdict: "", right: null });
  const given = { places: places.filter(({ engine }) => engine in calls), gaps, came, calls, target };
  const result = await runner.run("landing", { ...given, per_frame: perFrame });
  if (!result) return;
  const { frames, is_sure: isSure, text, lines, typo } = result;
  cameLines = lines;
  button("keep-came").hidden = Boolean(typo);
  if (!isSure) {
    amend(attempt, { verdict: "not sure" });
    return say("landed", text, frames.length && !typo ? "" : "bad");
  }
  // `frames` has each number of frames late that fits what came. Early is negative.
  const late = frames.includes(0) ? 0 : (frames[0] + frames.at(-1)) / 2;
  // If the player used a timer of their own, it is taken to have had the correction that was on show.
  const waited = attempt.length ?? millisecondsTo(target, judged) + attempt.used;
  const miss = Math.round(Math.abs(millisecondsTo(late * perFrame, judged)));
  const verdict = late ? `${miss} ms ${late > 0 ? "late" : "early"}` : "on time";
  amend(attempt, { verdict, right: waited - millisecondsTo(target + late * perFrame, judged) });
  say("landed", late ? `${text} That is ${miss} ms, and the next try is corrected.` : text, late ? "" : "good");
}

button("start").onpointerdown = (event) => event.button === 0 && startOrStop(event);
button("start").onkeydown = (event) => !event.repeat && [" ", "Enter"].includes(event.key) && startOrStop(event);
onChange(stop);
form.addEventListener("input", forgetLanding);
form.addEventListener("submit", check);

byId("keep-came").onclick = () => {
  const { rolls } = formNamed("crack");
  fill(form.came, "");
  fill(rolls, `${rolls.value.trimEnd()}\n${cameLines.join("\n")}\n`);
  rolls.focus();
};

// The Crack tab: finding the state, and then keeping one's place as more rolls come. ui/cracking.py explains tracks.

import { byId, empty, fields, fillForm, formNamed, make, say, shown, table } from "./common.js";
import { mark } from "./editor.js";
import { follow, isFollowing, offerFollowing } from "./follow.js";
import { versionOf } from "./own.js";
import { setPlaces } from "./places.js";
import { fillActions } from "./route.js";
import { ask, Runner } from "./server.js";
import { session } from "./session.js";
import "./target.js";
import { showTimeline } from "./timeline.js";
import { forgetTries } from "./tries.js";
import { pour } from "./uploads.js";

const form = formNamed("crack");
const evidence = /** @type {HTMLProgressElement} */ (byId("evidence"));
const runner = new Runner(byId("cracked").querySelector(".news"));
const TYPING_MS = 600; // in the middle of a word, wait this long for more keys before asking
// The last success, or null: what was `asked`, the `answer` that found the state, the `places` that the rolls have led
// to since, their `tracks`, and the `view` that describes them.
let solved = session.get("solved");
let typingTimer;

/** @returns {Record<string, string>} */
const question = () => ({ ...fields(form), version: versionOf(form.engine.value) });
const trackOf = ({ candidate, engine, call, anchors, only_calls }) => ({
  candidate,
  engine,
  call,
  anchors,
  only_calls,
});

function showCandidates(candidates) {
  const rows = candidates.map((each) => [
    each.engine,
    each.seed ?? "unknown",
    each.offset,
    each.next.slice(0, 3).map(shown).join("  "),
    make("input", { value: each.state, readOnly: true, ariaLabel: "State" }),
  ]);
  const headings = ["Engine", "Seed", "Draws before", "Next", "State"];
  byId("candidates").replaceChildren(rows.length ? table(headings, rows) : "");
}

function showView(view) {
  say("verdict", view.headline, view.share === 1 ? "good" : "");
  say("bits", view.evidence);
  say("passed", view.passed);
  say("doubt", view.doubt, view.share ? "bad" : "");
  evidence.value = view.share;
  mark(view.marks);
  byId("advice").replaceChildren(...view.remarks.map((text) => make("li", {}, text)));
}

/** Show `solved`. `isRestored` means that it comes from the session, so the timeline keeps its position. */
function showSolved(isRestored) {
  const { answer, places, view } = solved;
  const [{ lost, next, candidate, call, ignores_gaps: ignoresGaps }] = places;
  showView(view);
  if (lost) return;
  const remark = (text) => byId("advice").append(make("li", {}, text));
  if (answer.candidates[candidate].seed_is_class) remark("Other seeds give the same stream, and this is the lowest.");
  if (call && call !== form.call.value) remark(`The game's formula: ${call}.`);
  showCandidates(places.map((place) => ({ ...answer.candidates[place.candidate], ...place })));
  // The timeline shows only the results on which all the places agree, and no past if there may be gaps.
  const firstApart = next.findIndex((value, at) => places.some((other) => shown(other.next[at]) !== shown(value)));
  const hasGaps = /[1-9]/.test(form.gaps.value);
  const before = hasGaps ? [] : answer.candidates[candidate].before;
  byId("no-gaps").hidden = !ignoresGaps;
  showTimeline(before, firstApart < 0 ? next : next.slice(0, firstApart), isRestored);
  setPlaces(places);
  byId("found").hidden = false;
}

function clear(text) {
  say("verdict", text);
  byId("found").hidden = true;
  evidence.value = 0;
  empty("bits", "candidates", "advice", "passed", "doubt");
  setPlaces(null);
  mark();
}

/** What the server needs to go on from the last state, if that was found with the same call and engine file. */
function knownFor(asked) {
  if (!solved || solved.asked.call !== asked.call || solved.asked.version !== asked.version) return {};
  const [{ engine, candidate }] = solved.places;
  const { start_state: state, seed, offset, is_partial: isPartial } = solved.answer.candidates[candidate];
  const isOneEngine = solved.tracks.length === 1 && [engine, ""].includes(asked.engine);
  return {
    tracks: solved.tracks,
    earlier: { ...solved.answer, candidates: null, untested: null, ruled_out: null },
    known: isOneEngine && !isPartial && { engine, state, seed, offset, assumed: solved.answer.assumed },
  };
}

/** Send the rolls to the server, and show what it makes of them. */
async function update(isRestored = false) {
  follow();
  if (isFollowing()) return;
  const asked = question();
  if (!asked.rolls.trim()) return clear("Type or paste the rolls that the game showed.");
  const result = await runner.run("crack", { ...asked, ...knownFor(asked) }, ({ error, hasStopped }) => {
    if (error) say("verdict", hasStopped ? "Reroll has stopped." : "Check the rolls.");
    if (error?.line) mark([error.line]);
  });
  if (!result) return;
  if (!result.places?.length) {
    showView(result.view);
    return showCandidates(result.answer.candidates);
  }
  // An engine that a further line has ruled out keeps its track, in case that line is deleted.
  const tracks = result.answer ? result.places : solved.tracks;
  const latest = (track) => result.places.find((place) => place.candidate === track.candidate) ?? track;
  const kept = tracks.map(latest).map(trackOf);
  solved = { asked, answer: result.answer ?? solved.answer, places: result.places, tracks: kept, view: result.view };
  showSolved(isRestored);
  session.set("solved", solved);
}

/** @param {InputEvent} event */
function reconsider(event) {
  runner.cancel();
  clear("Checking…"); // what is shown belongs to the earlier rolls
  clearTimeout(typingTimer);
  const isMidWord = event.inputType === "insertText" ? event.data?.trim() : event.inputType?.startsWith("delete");
  typingTimer = setTimeout(update, isMidWord ? TYPING_MS : 0);
}

for (const each of [form, formNamed("follow")]) each.addEventListener("input", reconsider);
addEventListener("reconnected", follow);

export const take = ([file]) => pour(file, form.rolls, runner);

export function example() {
  const dice = "5 1 5 6 6 1 3 1 3 2\n5 1 1 1 4 1 3 2 6 4";
  formNamed("follow").on.checked = false;
  forgetTries();
  fillForm(formNamed("timer"), {});
  fillForm(formNamed("came"), {});
  fillForm(formNamed("wait"), { wanted: "6 6 6" });
  fillForm(formNamed("route"), {});
  fillActions([
    { name: "step", draws: "2", frames: "16" },
    { name: "jump", draws: "7", frames: "40" },
    { name: "shoot", draws: "30", frames: "55" },
  ]);
  fillForm(form, { engine: "gm8", call: "d6", rolls: `# Twenty dice from a game\n${dice}\n` });
}

export function start() {
  const asked = question();
  clear("Checking…");
  offerFollowing();
  const isCurrent = solved?.view && JSON.stringify(solved.asked) === JSON.stringify(asked);
  if (isFollowing() || !isCurrent) return void update(true);
  showSolved(true);
  // The answer is not needed. Asking makes a restarted server look ahead, so that the next request is quick.
  if (!+asked.gaps) ask("crack", { ...asked, ...knownFor(asked) }).catch(() => {});
}

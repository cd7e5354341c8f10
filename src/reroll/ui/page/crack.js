import { ask, byId, counted, fields, formNamed, make, Runner, say, stored, tab, table } from "./common.js";

const form = formNamed("crack");
const wait = formNamed("wait");
const evidence = /** @type {HTMLProgressElement} */ (byId("evidence"));
const runner = new Runner(tab("crack").querySelector(".news"));
const waiter = new Runner(wait.querySelector(".news"));
const AROUND = 2;
const SHOWN = 10;
let found = null; // the last state that was unique
let place = stored.get("place") ?? 1; // on the timeline, where 1 is the next roll
let pause;

const shown = (value) => (typeof value === "number" ? String(+value.toPrecision(15)) : String(value));
const callOf = (candidate) => candidate.call ?? form.call.value;
const follow = (candidate) => ask("follow", { ...candidate, rolls: form.rolls.value, call: callOf(candidate) });

function mark(lines = [], text = "") {
  const numbers = form.rolls.value.split("\n").map((_, index) => String(index + 1).padStart(4));
  const parts = [...new Set(lines)]
    .filter((line) => numbers[line - 1])
    .sort((a, b) => a - b)
    .flatMap((line, i, all) => [
      numbers
        .slice(all[i - 1] ?? 0, line - 1)
        .map((number) => `${number}\n`)
        .join(""),
      make("mark", {}, numbers[line - 1]),
      "\n",
    ]);
  byId("marks").replaceChildren(...parts, numbers.slice(Math.max(0, ...lines)).join("\n"));
  const first = byId("marks").querySelector("mark");
  if (first) form.rolls.scrollTop = first.offsetTop - form.rolls.clientHeight / 2;
  byId("marks").scrollTop = form.rolls.scrollTop;
  byId("doubt").textContent = text;
}

function showTimeline(step = 0) {
  const { before, next } = found;
  place = Math.min(Math.max(place + step, -before.length), next.length);
  stored.set("place", place);
  const first = Math.max(place - AROUND, -before.length);
  const places = Array.from({ length: Math.min(SHOWN, next.length + 1 - first) }, (_, i) => first + i);
  byId("timeline").replaceChildren(
    ...places.map((at) => {
      const value = at ? (at > 0 ? next[at - 1] : before.at(at)) : "your rolls";
      const text = typeof value === "number" && !Number.isInteger(value) ? value.toPrecision(5) : shown(value);
      const style = { className: at > 0 ? "" : at ? "past" : "seen", ariaCurrent: at === place ? "step" : null };
      return make(
        "li",
        { ...style, title: shown(value) },
        make("small", {}, at > 1 ? `+${at}` : (["", "next"][at] ?? at)),
        text,
      );
    }),
  );
}

function headline({ status, candidates, more_rolls: more }) {
  const cure = more ? ` Add about ${counted(more, "more roll")}.` : "";
  if (status === "unique") return "Found the state.";
  if (status !== "ambiguous")
    return (status === "none" ? "Nothing that could be tested fits." : "There is no sure answer.") + cure;
  return (
    (candidates.length === 1
      ? "One state fits, which could be chance."
      : `${candidates.length || "Many"} states fit.`) + cure
  );
}

function showDoubts(answer) {
  const suspect = [...answer.candidates.filter(() => answer.status === "unique"), ...answer.suggestions][0];
  if (suspect?.wrong_lines.length)
    mark(suspect.wrong_lines, `Line ${suspect.wrong_lines.join(" and ")} looks like a typo.`);
  else if (suspect?.missed_before)
    mark([suspect.missed_before], `A roll may be missing before line ${suspect.missed_before}.`);
  else if (answer.status === "unique") mark();
}

function show(answer) {
  const { status, candidates, evidence_bits: bits, false_match_chance: chance } = answer;
  const isUnique = status === "unique";
  say("verdict", headline(answer), isUnique ? "good" : "");
  const typed = form.rolls.value.trim().split(form.call.value ? /[\s,]+/ : "\n").length;
  evidence.value = isUnique ? 1 : answer.more_rolls ? typed / (typed + answer.more_rolls) : 0;
  const odds =
    chance < 1e-15 ? "less than 1 time in 10^15" : `1 time in ${(+(1 / chance).toPrecision(2)).toLocaleString("en")}`;
  byId("bits").textContent =
    `${bits} bits of evidence.${chance === null || chance > 0.5 ? "" : ` Unrelated rolls would fit ${odds}.`}`;
  const rows = candidates.map((each) => [
    each.engine,
    each.seed ?? "unknown",
    each.offset,
    each.next.slice(0, 3).map(shown).join("  "),
    each.state.length > 200 ? make("input", { value: each.state, readOnly: true, ariaLabel: "State" }) : each.state,
  ]);
  byId("candidates").replaceChildren(
    rows.length ? table(["Engine", "Seed", "Draws before", "Next", "State"], rows) : "",
  );
  const unsure = isUnique ? candidates[0].unconfirmed_lines.slice(0, 30) : [];
  const remarks = [
    answer.assumed && `Assumed: ${answer.assumed}. Method: ${answer.method}.`,
    candidates[0]?.call && `The game's formula: ${candidates[0].call}.`,
    candidates[0]?.seed_is_class && "Other seeds give the same stream, and this is the lowest.",
    unsure.length && `A typo could have gone unnoticed in line ${unsure.join(", ")}.`,
    ...answer.advice,
    !isUnique && answer.untested.length && `Not tested: ${answer.untested.join("; ")}.`,
  ];
  byId("advice").replaceChildren(...remarks.filter(Boolean).map((text) => make("li", {}, text)));
  byId("found").hidden = !isUnique;
  showDoubts(answer);
  if (isUnique) {
    found = candidates[0];
    showTimeline();
  }
}

function clear(text) {
  say("verdict", text);
  byId("found").hidden = true;
  evidence.value = 0;
  for (const id of ["bits", "candidates", "advice", "waits"]) byId(id).replaceChildren();
}

async function update() {
  const rolls = form.rolls.value;
  if (!rolls.trim()) return clear("Type or paste the rolls that the game showed.");
  // The state found so far points at a slip at once, while a new crack may take long to fail.
  if (found && !+form.gaps.value)
    follow(found).then(
      ({ doubted_lines: lines }) => {
        if (lines.length && rolls === form.rolls.value && byId("verdict").className !== "good") {
          mark(lines, `Line ${lines.join(" and ")} disagrees with the state found so far. Is it a typo?`);
        }
      },
      () => {},
    );
  const answer = await runner.run("crack", fields(form), ({ error }) => {
    if (error) clear("Check the rolls.");
    if (error?.line) mark([error.line]);
  });
  if (answer) show(answer);
}

form.addEventListener("input", (/** @type {InputEvent} */ event) => {
  for (const each of [runner, waiter]) each.cancel();
  say("verdict", "Checking…"); // what is shown belongs to the earlier rolls
  byId("found").hidden = true;
  say("waits", "");
  mark();
  place = 1;
  clearTimeout(pause);
  const isMidWord = event.inputType === "insertText" ? event.data?.trim() : event.inputType?.startsWith("delete");
  pause = setTimeout(update, isMidWord ? 600 : 0);
});
form.rolls.onscroll = () => {
  byId("marks").scrollTop = form.rolls.scrollTop;
};
byId("earlier").onclick = () => showTimeline(-1);
byId("later").onclick = () => showTimeline(1);
byId("now").onclick = () => showTimeline(1 - place);

wait.addEventListener("submit", async () => {
  say("waits", "");
  const text = wait.wanted.value;
  const perFrame = +wait.per_frame.value;
  const given = follow(found).then(({ last_call: call }) => ({
    ...found,
    per_frame: perFrame,
    wanted: text.includes("(") ? text : `${call} -> ${text}`,
  }));
  const result = await waiter.run("wait", given);
  if (!result) return;
  const waits = result.draws.map(
    (draws) => counted(draws, "draw") + (perFrame > 1 ? ` (${counted(draws / perFrame, "frame")})` : ""),
  );
  const others = waits.length > 1 ? ` It also comes after ${waits.slice(1).join(", ")}.` : "";
  say(
    "waits",
    waits.length ? `Let ${waits[0]} go by, and then roll.${others}` : "It does not come in the next 100 million draws.",
  );
});

mark();
update();

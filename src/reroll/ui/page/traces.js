// The Traces tab: two runs side by side at the point where they part, and a tree of their draws by call site.

import { byId, fields, formNamed, make, say, tab } from "./common.js";
import { Runner } from "./server.js";
import { encoded, onChoice, put } from "./uploads.js";

const form = formNamed("traces");
const divider = byId("divider");
const runner = new Runner(tab("traces").querySelector(".news"));
const MAX_BRANCHES = 500; // under one node of the tree, so that a huge trace does not stall the page
const CHILD = /\.child\d+(?=(\.[^.]*)?$)/; // as in good.child1.trace

function eventLine({ number, call, result, stack, tag, thread }, className = "") {
  const arrow = result ? [" ", make("span", { className: "whole" }, "->"), ` ${result}`] : [];
  const labels = [tag, thread].filter(Boolean).map((label) => `  [${label}]`);
  const site = make("span", { className: "quiet" }, stack[0] ?? "");
  return make("div", { className }, `${String(number ?? "").padStart(5)}  ${call}`, ...arrow, ...labels, "  ", site);
}

/**
 * Group files into runs, each a trace followed by those of its child processes. Return null if a child belongs to no
 * run, or to several.
 */
function runsAmong(files) {
  const byName = (a, b) => a.name.length - b.name.length || a.name.localeCompare(b.name);
  const children = files.filter(({ name }) => CHILD.test(name)).sort(byName);
  const parents = files.filter(({ name }) => !CHILD.test(name));
  if (!parents.length) return children.map((child) => [child]);
  const runs = parents.map((parent) => [
    parent,
    ...children.filter(({ name }) => name.replace(CHILD, "") === parent.name),
  ]);
  return runs.flat().length === files.length ? runs : null;
}

/** Show one run's events round the difference. `side` is null if that run has none there. */
function showSide(name, [chosen], side, hasParted) {
  const title = make("h3", {}, side?.trace ?? chosen.name, side?.frame ? `, frame ${side.frame}` : "");
  if (!side) return byId(name).replaceChildren(title, hasParted ? "This run had ended." : "");
  const parting = side.event
    ? eventLine(side.event, "parting")
    : make("div", { className: "parting" }, "Nothing more on this stream.");
  const callers = (side.event?.stack.slice(1) ?? []).map((frame) =>
    make("div", { className: "quiet" }, `         from ${frame}`),
  );
  const lines = (events) => events.map((event) => eventLine(event));
  byId(name).replaceChildren(title, ...lines(side.before), parting, ...callers, ...lines(side.after));
}

/** The elements for a node's children. Those in which the runs differ most come first, and the first starts open. */
function branches({ children }) {
  const gap = ({ draws: [left, right] }) => Math.abs(left - right);
  const all = Object.values(children).sort((a, b) => gap(b) - gap(a) || b.draws[0] - a.draws[0]);
  const shown = all.slice(0, MAX_BRANCHES).map((branch, index) => {
    const counts = make("span", { className: gap(branch) ? "bad" : "quiet" }, ` ${branch.draws.join(" | ")}`);
    if (!Object.keys(branch.children).length) return make("div", { className: "leaf" }, branch.frame, counts);
    const details = make("details", {}, make("summary", {}, branch.frame, counts));
    details.addEventListener("toggle", () => details.append(...branches(branch)), { once: true });
    return Object.assign(details, { open: index === 0 && gap(branch) > 0 });
  });
  return [...shown, all.length > MAX_BRANCHES ? make("div", {}, `and ${all.length - MAX_BRANCHES} more`) : ""];
}

function clear(text, tone = "") {
  runner.cancel();
  say("cause", text, tone);
  say("explanation", "");
  byId("compared").hidden = true;
}

function refuse() {
  clear("Two runs are compared at a time, and these files are not two runs.", "bad");
  say("explanation", "A run is one trace, with any of its child processes: good.trace, good.child1.trace and so on.");
}

async function compare() {
  const sides = [form.left, form.right].map((input) => runsAmong([...input.files]));
  if (sides.some((runs) => !runs || runs.length > 1)) return refuse();
  const [[ours], [theirs]] = sides;
  if (!ours || !theirs) return clear("Choose or drop two traces, of up to 64 MiB together.");
  clear("");
  const given = encoded(...ours, ...theirs).then((all) => {
    return { ...fields(form), left: all.slice(0, ours.length), right: all.slice(ours.length) };
  });
  const result = await runner.run("traces", given, ({ hasStopped }) => {
    if (hasStopped) say("cause", "Reroll has stopped.");
  });
  if (!result) return;
  const { diverged, left, right } = result.difference;
  say("cause", result.headline, { true: "bad", false: "good" }[diverged]);
  say("explanation", result.remarks.join(" "));
  showSide("left", ours, left, diverged && right);
  showSide("right", theirs, right, diverged && left);
  byId("tree").replaceChildren(...branches(result.tree));
  byId("compared").hidden = false;
}

function divide(percent) {
  divider.ariaValueNow = String(Math.round(Math.min(Math.max(percent, 10), 90)));
  byId("sides").style.setProperty("--left", `${divider.ariaValueNow}%`);
}

divider.onpointerdown = (event) => divider.setPointerCapture(event.pointerId);
divider.onpointermove = (event) => {
  const { left, width } = byId("sides").getBoundingClientRect();
  if (divider.hasPointerCapture(event.pointerId)) divide((100 * (event.clientX - left - 6)) / width);
};
divider.onkeydown = ({ key }) => divide(+divider.ariaValueNow + ({ ArrowLeft: -5, ArrowRight: 5 }[key] ?? 0));

for (const input of [form.left, form.right]) onChoice(input, compare);
for (const box of [form.ignore_sites, form.ignore_early_draws]) box.onchange = compare;

/** The input for one dropped run: that of the pane or field under it, or else an empty one, or else the nearer. */
function inputFor({ target, clientX }) {
  const side = target.closest?.("#left, #right")?.id ?? target.closest?.("label")?.querySelector("[type=file]")?.name;
  const unfilled = [form.left, form.right].find((input) => !input.files.length);
  return side ? form.elements[side] : (unfilled ?? (clientX < innerWidth / 2 ? form.left : form.right));
}

export function take(files, event) {
  const runs = runsAmong(files);
  if (!runs || runs.length > 2) return refuse();
  const inputs = runs.length > 1 ? [form.left, form.right] : [inputFor(event)];
  for (const [index, input] of inputs.entries()) put(input, ...runs[index]);
  compare();
}

// Two runs of a game in C with the same seed. In the second, a spark takes a draw that was meant for the loot.
export function example() {
  const results = [175, 400, 17869, 30056, 16083, 12879, 8016, 7644]; // of Microsoft's rand() after srand(42)
  const trace = (name, sparkAt) => {
    const site = (at) =>
      at === sparkAt ? "sparks.c:7 in draw_sparks" : `loot.c:${10 + at - Number(at > sparkAt)} in drop`;
    const draws = results.map((result, at) => `draw\tmain\t\trand()\t${result}\t\t${site(at)} < main.c:40 in main`);
    return new File([["reroll trace 1", "seed\tmain\t\tsrand(42)", ...draws, "end\n"].join("\n")], name);
  };
  take([trace("good.trace", Infinity), trace("bad.trace", 4)]);
}

export const start = compare;

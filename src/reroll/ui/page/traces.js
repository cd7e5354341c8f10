import { byId, fields, formNamed, make, say, tab } from "./common.js";
import { Runner } from "./server.js";
import { encoded, onChoice, put } from "./uploads.js";

const form = formNamed("traces");
const divider = byId("divider");
const runner = new Runner(tab("traces").querySelector(".news"));
const MAX_BRANCHES = 500;

function eventLine({ number, call, result, stack }, className = "") {
  const text = `${String(number ?? "").padStart(5)}  ${call}${result ? ` -> ${result}` : ""}  `;
  return make("div", { className }, text, make("span", { className: "quiet" }, stack[0] ?? ""));
}

function showSide(name, side, hasParted) {
  const [chosen] = /** @type {HTMLInputElement} */ (form.elements.namedItem(name)).files;
  const title = make("h3", {}, chosen.name, side?.frame ? `, frame ${side.frame}` : "");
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

// Branches in which the two runs differ come first, and start open.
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

async function compare() {
  const files = [form.left.files[0], form.right.files[0]];
  runner.cancel();
  say("cause", files.every(Boolean) ? "" : "Choose or drop two traces, of up to 64 MiB together.");
  say("explanation", "");
  byId("compared").hidden = true;
  if (!files.every(Boolean)) return;
  const given = encoded(...files).then(([left, right]) => ({ ...fields(form), left, right }));
  const result = await runner.run("traces", given, ({ hasStopped }) => {
    if (hasStopped) say("cause", "Reroll has stopped.");
  });
  if (!result) return;
  const { diverged, cause, explanation, stream, notes, left, right } = result.difference;
  if (diverged === null) say("cause", "It is not known whether the runs agree.");
  else if (diverged) say("cause", `The runs part on the stream ${stream}: ${cause}.`, "bad");
  else say("cause", "The runs agree.", "good");
  say("explanation", [explanation, ...notes].join(" ").trim());
  showSide("left", left, diverged);
  showSide("right", right, diverged);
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

// One file goes to the pane or the field that it is dropped on, or else to an empty one, or else to the nearer.
function inputFor({ target, clientX }) {
  const side = target.closest?.("#left, #right")?.id ?? target.closest?.("label")?.querySelector("[type=file]")?.name;
  const unfilled = [form.left, form.right].find((input) => !input.files.length);
  return side ? form.elements[side] : (unfilled ?? (clientX < innerWidth / 2 ? form.left : form.right));
}

export function take(files, event) {
  const inputs = files.length > 1 ? [form.left, form.right] : [inputFor(event)];
  for (const [index, input] of inputs.entries()) put(input, files[index]);
  compare();
}

export const start = compare;

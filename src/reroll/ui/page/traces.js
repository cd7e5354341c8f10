import { byId, encoded, formNamed, make, onDrop, put, Runner, say, tab } from "./common.js";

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
  if (!files.every(Boolean)) return;
  say("cause", "");
  say("explanation", "");
  byId("compared").hidden = true;
  const given = encoded(...files).then(([left, right]) => ({ left, right, ignore_sites: form.ignore_sites.checked }));
  const result = await runner.run("traces", given);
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

form.onchange = compare;
onDrop(tab("traces"), (files, target) => {
  const free = target.type === "file" ? target : form.left.files.length ? form.right : form.left;
  const inputs = files.length > 1 ? [form.left, form.right] : [free];
  for (const [index, input] of inputs.entries()) put(input, files[index]);
  compare();
});

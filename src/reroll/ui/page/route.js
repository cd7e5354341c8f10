// A table of what the player can do, and the cheapest way to the goal with it.

import { byId, formNamed, make, say, table } from "./common.js";
import { liveTarget } from "./follow.js";
import { hasPlace, onPlace, placeName, startsFor } from "./places.js";
import { Runner } from "./server.js";
import { session } from "./session.js";

const form = formNamed("route");
const body = byId("actions").querySelector("tbody");
const runner = new Runner(form.querySelector(".news"));
const COLUMNS = { name: "jump", draws: "7", frames: "40" }; // with their examples

function actions() {
  const names = Object.keys(COLUMNS);
  const read = (row) => [...row.querySelectorAll("input")].map((input, at) => [names[at], input.value]);
  return [...body.rows].map((row) => Object.fromEntries(read(row)));
}

const isFilled = (action) => Object.values(action).some(Boolean);

function addRow(action = {}) {
  const cells = Object.entries(COLUMNS).map(([column, example]) => {
    const placeholder = body.rows.length ? "" : example;
    const ariaLabel = `Action ${body.rows.length + 1}, ${column}`;
    return make("td", {}, make("input", { value: action[column] ?? "", placeholder, ariaLabel }));
  });
  body.append(make("tr", {}, ...cells));
}

export function fillActions(given) {
  body.replaceChildren();
  for (const action of [...given, {}]) addRow(action);
  if (!given.length) return;
  session.set("actions", given);
  byId("routing").setAttribute("open", "");
}

/** Show the plan. It stays when the place changes, since a player types rolls while following a route. */
function show() {
  const plan = session.get("plan");
  const [headings, ...rows] = plan?.rows ?? [];
  byId("routing").hidden = !(hasPlace() || plan);
  byId("plan-is-old").hidden = !plan || plan.from === placeName();
  say("plan", plan?.headline ?? "", plan?.status === "best" ? "good" : "");
  byId("steps").replaceChildren(headings ? table(headings, rows) : "");
}

function forgetPlan() {
  runner.cancel();
  session.set("plan", null);
  show();
}

/** The box that holds the goal: the route's own, or if that is empty, the target's. */
const goalBox = () => (form.goal.value.trim() ? form.goal : (liveTarget() ?? formNamed("wait").wanted));

async function plan() {
  forgetPlan();
  const [box, from] = [goalBox(), placeName()];
  if (!from) return say("plan", "Find the state first.", "bad");
  if (!box.value.trim()) return say("plan", "Write the goal: the rolls that you want.", "bad");
  const result = await runner.run("route", { ...startsFor(box), goal: box.value, actions: actions() });
  if (!result) return;
  session.set("plan", { ...result, from });
  show();
}

form.addEventListener("input", () => {
  if (isFilled(actions().at(-1))) addRow();
  session.set("actions", actions().filter(isFilled));
  forgetPlan();
});
form.addEventListener("submit", plan);
for (const box of [formNamed("wait").wanted, formNamed("follow").wanted]) {
  box.addEventListener("input", () => box === goalBox() && forgetPlan());
}
fillActions(session.get("actions") ?? []);
onPlace(show);

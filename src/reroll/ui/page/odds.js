// The Odds tab: the odds of dice, of typed rolls, or of a function in one of the user's files.

import { byId, chart, empty, fields, fillForm, formNamed, make, say, showOnly, tab, table } from "./common.js";
import { Kept, stateOf } from "./kept.js";
import { FileParameters } from "./parameters.js";
import { Runner } from "./server.js";
import { pour } from "./uploads.js";

const OFF_MARK = "OFF"; // odds/tables.py writes this beside an outcome that misses its weight
const form = formNamed("odds");
const files = new Runner(tab("odds").querySelector(".news"));
const parameters = new FileParameters(form);
const kept = new Kept("odds", { question: () => ({ ...fields(form), parameters: parameters.values }), restore, show });

function restore({ parameters: values, ...typed }) {
  parameters.restore(typed.filter, values);
  fillForm(form, typed);
}

/** One cell of the library's table. A last column with no heading holds a bar of #, the OFF_MARK, or a remark. */
function cell(text, heading, column) {
  if (heading || !column) return text;
  if (!/^#+$/.test(text)) return make("span", { className: text === OFF_MARK ? "bad" : "quiet" }, text);
  const bar = make("div", { className: "bar" });
  bar.style.width = `${5 * text.length}px`;
  return bar;
}

function show(status) {
  const answer = status?.answer;
  say("odds-headline", answer?.headline ?? (status ? stateOf(status) : "What are the odds?"), answer?.tone);
  empty("odds-chart", "shares");
  if (!answer) return;
  const [headings, ...rows] = answer.table;
  const cells = rows.map((row) => row.map((text, column) => cell(text, headings[column], column)));
  byId("shares").append(table(headings, cells));
  if (answer.chart) byId("odds-chart").append(chart("A chart of the odds", answer.chart));
}

/** Show the parts of the form that the present choices need. */
function arrange() {
  const isDice = form.of.value === "dice";
  showOnly(form, { dice: isDice, engine: !isDice, rolls: !form.filter.value });
  showOnly(form, { vary: isDice || Boolean(form.filter.value || form.vary.value) });
  parameters.show();
  kept.compare();
}

export function start() {
  arrange();
  kept.open();
}

form.addEventListener("input", arrange);
form.addEventListener("submit", async () => {
  const { of, dice, engine, filter, conditions } = fields(form);
  await kept.start(of === "dice" ? dice : `${engine}, ${filter || conditions}`);
  byId("odds-headline").scrollIntoView({ block: "nearest" });
});

export async function take([file]) {
  if (await pour(file, form.conditions, files)) fillForm(form, { ...fields(form), of: "engine", filter: "" });
}

export function example() {
  fillForm(form, { of: "dice", dice: "4d6kh3" });
  form.requestSubmit();
}

import { button, byId, counted, empty, fields, formNamed, make, say, tab } from "./common.js";
import { Runner } from "./server.js";
import { pour } from "./uploads.js";

const form = formNamed("search");
const runner = new Runner(tab("search").querySelector(".news"));
const MAX_SHOWN = 1000;
let hits = []; // each with its seed, and what `describe` gave
let asked = {};
let ending = "";

function add(seeds, details = []) {
  const more = seeds.map((seed, index) => ({ seed, detail: details[index] }));
  const items = more.slice(0, Math.max(MAX_SHOWN - hits.length, 0)).map(({ seed, detail }) => {
    return make("li", {}, seed, detail ? make("span", { className: "quiet" }, `  ${detail}`) : "");
  });
  byId("hits").append(...items);
  hits = hits.concat(more);
  byId("hits").classList.toggle("described", hits[0]?.detail !== undefined);
  button("export").disabled = !hits.length;
  ending = `${counted(hits.length, "seed")} so far.`;
  say("tally", ending);
}

function finish(text) {
  ending = text;
  say("tally", text + (hits.length > MAX_SHOWN ? " The first 1,000 are shown, and the CSV has all." : ""));
  button("cancel").disabled = true;
}

export function start() {
  runner.cancel();
  hits = [];
  empty("hits");
  button("export").disabled = true;
  form.conditions.closest("label").hidden = Boolean(form.filter.value);
  finish("Say what you want, and get the seeds that give it.");
}

function summary({ exhaustive, searched, scores, classes }) {
  const range = exhaustive ? "among all that the engine has" : `among the ${searched.toLocaleString("en")} searched`;
  const isCut = hits.length >= Number(asked.limit || 1000);
  const end = scores ? `with the best scores ${range}` : isCut ? "found, which are the lowest" : range;
  return `${counted(hits.length, "seed")} ${end}.${classes ? " Each stands for all that give the same stream." : ""}`;
}

form.addEventListener("input", start);
form.addEventListener("submit", async () => {
  start();
  asked = fields(form);
  add([]);
  button("cancel").disabled = false;
  const result = await runner.run("search", asked, (news) => {
    if (news.hits) add(news.hits, news.details);
    if (news.error) finish(news.hasStopped ? "Reroll has stopped." : "The search stopped.");
  });
  if (result) finish(summary(result));
});

byId("cancel").onclick = () => {
  runner.cancel();
  finish(`Cancelled after ${counted(hits.length, "seed")}.`);
  form.querySelector("button").focus();
};

// A spreadsheet would run a cell that begins like a formula.
function cell(text) {
  const isNumber = /^-?[\d.]+$/.test(text);
  return isNumber
    ? text
    : `"${(/^\s*[-+=@]/.test(text) ? `'${text}` : text).replace(/\s+/g, " ").replaceAll('"', '""')}"`;
}

function csv() {
  const wanted = asked.filter ? [asked.filter] : asked.conditions.split("\n").filter((line) => line.trim());
  const about = [
    `Engine: ${asked.engine}`,
    ...wanted.map((line) => `Wanted: ${line}`),
    `Seeds: ${asked.first ? `${asked.first}..${asked.last}` : "the engine's usual"}`,
    ending,
  ];
  const isDescribed = hits[0].detail !== undefined;
  const rows = hits.map(({ seed, detail }) => (isDescribed ? `${seed},${cell(detail)}` : seed));
  return [...about.map((line) => cell(`# ${line}`)), isDescribed ? "seed,details" : "seed", ...rows, ""].join("\r\n");
}

byId("export").onclick = () => {
  const href = URL.createObjectURL(new Blob([csv()], { type: "text/csv" }));
  make("a", { href, download: `${asked.engine.replace(/\W+/g, "-")}-seeds.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
};

export function take([file]) {
  form.filter.value = "";
  pour(file, form.conditions, runner);
}

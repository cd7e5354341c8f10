// A search's hits, a page at a time, and as CSV.

import { button, byId, download, make, say } from "./common.js";
import { hideSeed, showSeed } from "./seed.js";
import { ask } from "./server.js";

const PAGE = 50;
let job = null; // the status of the job whose hits are listed
let first = 0; // the index of the first hit on this page
let wantedPage = null; // a key for the page that is shown or is on its way

async function copy(text, source) {
  await navigator.clipboard.writeText(text);
  source.textContent = "Copied";
  setTimeout(() => Object.assign(source, { textContent: "Copy" }), 1500);
}

function item([hit, detail]) {
  const { question } = job;
  const seed = question.kit ? make("button", { className: "seed", title: "Show what it gives" }, hit) : "";
  const copier = make("button", { className: "copy", ariaLabel: `Copy ${hit}` }, "Copy");
  copier.onclick = () => copy(hit, copier);
  if (seed) seed.onclick = () => showSeed(question, hit);
  const name = seed || make("span", { className: "seed" }, hit);
  return make("li", {}, name, copier, detail ? make("span", { className: "quiet" }, detail) : "");
}

async function showPage() {
  const total = job?.hits ?? 0;
  const count = Math.min(PAGE, total - first);
  const [from, to, all] = [first + 1, first + count, total].map((number) => number.toLocaleString("en"));
  say("page", total > PAGE ? `${from} to ${to} of ${all}` : "");
  byId("paging").hidden = !total;
  for (const id of ["previous", "next"]) byId(id).hidden = total <= PAGE;
  button("previous").disabled = !first;
  button("next").disabled = first + PAGE >= total;
  // The headline is part of the key, because a resumed ranking may end with other hits but the same count.
  const page = JSON.stringify([job?.name, first, count, job?.answer?.headline]);
  if (page === wantedPage) return;
  wantedPage = page;
  const hits = count > 0 ? await ask("hits", { name: job.name, first, count }).catch(() => null) : [];
  if (page !== wantedPage) return;
  if (!hits) {
    wantedPage = null;
    return;
  }
  // Rows that are there already stay, so that a click on one is not lost as more come.
  const rows = [...byId("hits").children];
  const keys = hits.map((hit) => JSON.stringify([job.name, hit]));
  const firstChanged = rows.findIndex((row, at) => row.getAttribute("data-key") !== keys[at]);
  for (const row of firstChanged < 0 ? [] : rows.slice(firstChanged)) row.remove();
  for (let at = byId("hits").children.length; at < hits.length; at++) {
    byId("hits").appendChild(item(hits[at])).setAttribute("data-key", keys[at]);
  }
}

export function showHits(status) {
  if (status?.name !== job?.name) {
    first = 0;
    hideSeed();
  }
  job = status;
  showPage();
}

for (const [id, step] of Object.entries({ previous: -PAGE, next: PAGE })) {
  byId(id).onclick = () => {
    first += step;
    showPage();
  };
}

/** Quote text for CSV. Text that begins like a formula gets an apostrophe, or a spreadsheet would run it. */
function csvCell(text) {
  if (/^-?[\w.]+$/.test(text) && !/^-\D/.test(text)) return text;
  return `"${(/^\s*[-+=@]/.test(text) ? `'${text}` : text).replace(/\s+/g, " ").replaceAll('"', '""')}"`;
}

/** Describe a search in a few lines, for the top of its CSV. */
function questionLines({
  kit,
  engine,
  filter,
  conditions,
  wishes,
  settings,
  parameters,
  first,
  last,
  over,
  pattern,
  x,
  z,
}) {
  const pairs = (values) => Object.entries(values).flatMap(([name, value]) => (value ? `${name}=${value}` : []));
  const rolls = kit || filter ? [] : conditions.split("\n").filter((line) => line.trim());
  const wanted = [filter, ...rolls, ...wishes.map((each) => `${each.condition}(${pairs(each.values).join(", ")})`)];
  const range = first ? `${first}..${last}` : "the usual";
  return [
    kit ? `Game: ${kit}` : `Engine: ${engine}`,
    ...wanted.filter(Boolean).map((line) => `Wanted: ${line}`),
    ...pairs({ ...settings, ...parameters }).map((line) => `Setting: ${line}`),
    over === "grid" ? `Grid: ${x}, ${z}` : `Seeds: ${over === "text" ? pattern || "the usual" : range}`,
  ];
}

byId("export").onclick = async () => {
  const { name, question, answer } = job;
  const hits = await ask("hits", { name }).catch(() => null);
  if (!hits) return;
  const isGrid = question.over === "grid";
  const isDescribed = hits.some(([, detail]) => detail);
  const rows = hits.map(
    ([hit, detail]) => (isGrid ? hit : csvCell(hit)) + (isDescribed ? `,${csvCell(detail ?? "")}` : ""),
  );
  const remarks = [...questionLines(question), answer?.headline ?? "The search had not ended."].map((line) =>
    csvCell(`# ${line}`),
  );
  const text = [...remarks, (isGrid ? "x,z" : "seed") + (isDescribed ? ",details" : ""), ...rows, ""].join("\r\n");
  download(`${(question.kit || question.engine).replace(/\W+/g, "-")}-seeds.csv`, text, "text/csv");
};

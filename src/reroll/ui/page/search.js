import { button, byId, counted, fields, formNamed, make, Runner, say, tab } from "./common.js";

const form = formNamed("search");
const runner = new Runner(tab("search").querySelector(".news"));
const MAX_SHOWN = 1000;
let hits = [];

function add(more) {
  byId("hits").append(...more.slice(0, Math.max(MAX_SHOWN - hits.length, 0)).map((seed) => make("li", {}, seed)));
  hits = hits.concat(more);
  button("export").disabled = !hits.length;
  say("tally", `${counted(hits.length, "seed")} so far.`);
}

function finish(text) {
  say("tally", text + (hits.length > MAX_SHOWN ? " The first 1,000 are shown, and the CSV has all." : ""));
  button("cancel").disabled = true;
}

form.addEventListener("submit", async () => {
  const given = fields(form);
  hits = [];
  byId("hits").replaceChildren();
  add([]);
  button("cancel").disabled = false;
  const result = await runner.run("search", given, (news) => {
    if (news.hits) add(news.hits);
    if (news.error) finish("The search stopped.");
  });
  if (!result) return;
  const range = result.exhaustive
    ? "among all that the engine has"
    : `among the ${result.searched.toLocaleString("en")} searched`;
  const end = hits.length < Number(given.limit || 1000) ? range : "found, which are the lowest";
  finish(
    `${counted(hits.length, "seed")} ${end}.${result.classes ? " Each stands for all that give the same stream." : ""}`,
  );
});

byId("cancel").onclick = () => {
  runner.cancel();
  finish(`Cancelled after ${counted(hits.length, "seed")}.`);
  form.querySelector("button").focus();
};

// It holds only numbers, so a spreadsheet finds nothing to run.
byId("export").onclick = () => {
  const href = URL.createObjectURL(new Blob([["seed", ...hits, ""].join("\r\n")], { type: "text/csv" }));
  make("a", { href, download: "seeds.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
};

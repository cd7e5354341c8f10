// The Search tab's question, and the estimate before it is asked.

import { byId, counted, download, fields, fill, fillForm, formNamed, say, showOnly } from "./common.js";
import { showHits } from "./hits.js";
import { Kept, stateOf } from "./kept.js";
import { offers } from "./own.js";
import { FileParameters } from "./parameters.js";
import { Runner } from "./server.js";
import { session } from "./session.js";
import { encoded, onChoice, pour } from "./uploads.js";
import { setWished, showKit, wished } from "./wishes.js";

const TYPING_MS = 600; // wait this long after an edit before estimating
const form = formNamed("search");
const runner = new Runner(byId("estimating"));
const files = new Runner(byId("filing"));
const parameters = new FileParameters(form);
const kept = new Kept("search", { question, restore, show });
let listing = null; // of the chosen kit, or null with an engine
let filter = null; // the file for which "Look through" was last set
let typingTimer;

function question() {
  const typed = fields(form);
  const over = typed.kit ? (listing?.pattern ? "text" : "seeds") : typed.over;
  return /** @type {Record<string, any>} */ ({ ...typed, over, ...wished(), parameters: parameters.values });
}

function restore({ settings, wishes, parameters: values, ...typed }) {
  if (typed.kit) setWished(typed.kit, { settings, wishes });
  parameters.restore(typed.filter, values);
  filter = typed.filter;
  fillForm(form, typed);
}

function show(status) {
  showHits(status);
  byId("click-one").hidden = !(status?.hits && status.question.kit);
  if (!status) return say("tally", "Say what you want, and get the seeds that give it.");
  const { state, hits, answer } = status;
  say("tally", answer?.headline ?? (state === "running" && hits ? `${counted(hits, "hit")} so far.` : stateOf(status)));
}

/** Show the parts of the form that the chosen game, engine and filter need. */
async function arrange() {
  const offer = offers[form.filter.value];
  if (filter !== form.filter.value && offer) {
    form.over.value = offer.over;
    session.set("search", fields(form));
  }
  filter = form.filter.value;
  parameters.show();
  const hasKit = Boolean(form.kit.value);
  const parts = { kit: hasKit, engine: !hasKit, rolls: !hasKit && !offer };
  showOnly(form, { ...parts, order: ["keep", "score"].every((name) => offer?.functions.includes(name)) });
  form.filter.options[0].text = hasKit ? "None: only the wishes" : "Rolls that I type";
  listing = await showKit();
  const { over } = question();
  showOnly(form, { seeds: over === "seeds", text: over === "text", grid: over === "grid" });
  showOnly(form, { alphabet: over === "text" && !listing });
  form.pattern.placeholder = listing?.pattern ?? "AB????";
  kept.compare();
}

async function estimate() {
  clearTimeout(typingTimer);
  say("estimate", (await runner.run("estimate", question())) ?? "");
}

function dropEstimate() {
  clearTimeout(typingTimer);
  runner.cancel();
  say("estimate", "");
}

export async function start() {
  filter = form.filter.value;
  await arrange();
  kept.open();
}

form.addEventListener("input", async ({ target }) => {
  if (target === byId("wish-file")) return;
  files.cancel();
  await arrange();
  dropEstimate();
  // Only wishes are estimated unasked, since typed rolls would be refused at each half-written line.
  if (listing) typingTimer = setTimeout(estimate, TYPING_MS);
});

form.addEventListener("submit", async () => {
  await arrange();
  clearTimeout(typingTimer);
  runner.cancel();
  const { kit, engine, filter, conditions, wishes } = question();
  const wanted = kit ? wishes.map(({ condition, values }) => Object.values(values)[0] || condition).join(", ") : "";
  await kept.start(`${kit || engine}, ${wanted || filter || conditions}`);
  byId("tally").scrollIntoView({ block: "nearest" });
});

byId("how-rare").onclick = estimate;

byId("save-wishes").onclick = async () => {
  const text = await files.run("save-wishes", question());
  if (text) download("wishes.txt", text, "text/plain");
};

async function loadWishes(file) {
  const given = encoded(file).then(([upload]) => ({ ...question(), file: upload }));
  const loaded = await files.run("load-wishes", given);
  if (!loaded) return;
  session.branch();
  setWished(loaded.kit, loaded);
  fill(form.kit, loaded.kit);
}

const chooser = /** @type {HTMLInputElement} */ (byId("wish-file"));
byId("load-wishes").onclick = () => chooser.click();
onChoice(chooser, () => chooser.files.length && loadWishes(chooser.files[0]));

export async function take([file]) {
  const isWishes = form.kit.value || (await file.slice(0, 30).text()).startsWith("# reroll search ");
  if (isWishes) return loadWishes(file);
  if (await pour(file, form.conditions, files)) fill(form.filter, "");
}

// The first game in the menu, with the wish that its kit opens with.
export function example() {
  const kit = form.kit.options[1].value;
  setWished(kit, null);
  fillForm(form, { kit });
  form.requestSubmit();
}

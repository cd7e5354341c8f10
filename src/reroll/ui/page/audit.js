// The Audit tab: a log of rolls, which is uploaded or pasted, and the verdict on it.

import { byId, chart, empty, fields, fillForm, formNamed, make, say, table } from "./common.js";
import { Kept, stateOf } from "./kept.js";
import { session } from "./session.js";
import { encoded, onChoice, put } from "./uploads.js";

const form = formNamed("audit");
const TONES = { pass: "good", fail: "bad" };
const kept = new Kept("audit", { question, restore, show });

/** What the form asks now. A reload empties the file chooser, so the session remembers which file was meant. */
function question() {
  return { ...fields(form), file: session.get("audit file") };
}

function restore({ file, ...typed }) {
  fillForm(form, typed);
  session.set("audit file", file);
  kept.compare();
}

/** A table whose second column is a verdict, which is coloured. It is "" if there are no rows. */
function verdicts(headings, rows) {
  const marked = (text) => make("span", { className: TONES[text] ?? "quiet" }, text);
  const cells = rows?.map((row) => row.with(1, marked(row[1])));
  return cells?.length ? table(headings, cells) : "";
}

function show(status) {
  const answer = status?.answer;
  say("judgement", answer?.headline ?? (status ? stateOf(status) : "Are the dice rigged?"), TONES[answer?.verdict]);
  say("audited", status?.question.file?.name ?? "", "quiet");
  empty("findings", "charts");
  if (!answer) return;
  byId("findings").append(
    verdicts(["If it is", "Verdict", "What it found", "To say so, fill in"], answer.readings),
    verdicts(["Group", "Verdict", "What it found"], answer.groups),
    verdicts(["Test", "Result", "What it found"], answer.tests),
  );
  byId("charts").append(...Object.entries(answer.charts ?? {}).map(([title, svg]) => chart(title, svg)));
}

/** The log as an upload: the chosen file, or else the pasted text. */
async function upload() {
  const meant = session.get("audit file");
  if (meant && !form.log.files.length) throw new Error(`Choose ${meant.name} again, or paste a log.`);
  const [encodedFile] = await encoded(form.log.files[0] ?? new File([form.pasted.value], "The pasted log"));
  return encodedFile;
}

function useChosenFile() {
  const [file] = form.log.files;
  session.set("audit file", file ? { name: file.name, size: file.size, modified: file.lastModified } : null);
  if (file) form.requestSubmit();
}

export const start = () => kept.open();

form.addEventListener("input", ({ target }) => {
  if (target === form.pasted) {
    form.log.value = "";
    session.set("audit file", null);
  }
  kept.compare();
});
form.addEventListener("submit", async () => {
  await kept.start(session.get("audit file")?.name ?? form.pasted.value.slice(0, 60), upload());
  byId("judgement").scrollIntoView({ block: "nearest" });
});
onChoice(form.log, useChosenFile);

export function take([file]) {
  put(form.log, file);
  useChosenFile();
}

// Three players, of whom one has a die that favours the six.
export function example() {
  let state = 1;
  const roll = (faces) => {
    // The MINSTD generator, so that the example is always the same.
    state = (state * 48271) % 2147483647;
    return faces[Math.floor((state / 2147483647) * faces.length)];
  };
  const dice = Object.entries({ Ann: "123456", Bo: "12345666", Cy: "123456" });
  const round = () => dice.map(([player, faces]) => `${player},${roll(faces)}`);
  fillForm(form, { pasted: ["player,roll", ...Array.from({ length: 150 }, round).flat()].join("\n"), dice: "d6" });
  form.requestSubmit();
}

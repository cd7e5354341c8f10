import { byId, counted, encoded, fields, formNamed, make, onDrop, put, Runner, say, tab, table } from "./common.js";

const form = formNamed("audit");
const runner = new Runner(tab("audit").querySelector(".news"));
const TONES = { pass: "good", fail: "bad" };

form.addEventListener("submit", async () => {
  for (const id of ["judgement", "findings", "charts"]) byId(id).replaceChildren();
  const { pasted, ...options } = fields(form);
  const given = encoded(form.log.files[0] ?? new Blob([pasted])).then(([log]) => ({ ...options, log }));
  const result = await runner.run("audit", given);
  if (!result) return;
  say("judgement", `${result.verdict}: ${result.summary}`, TONES[result.verdict]);
  const rows = result.tests.map(({ name, status, text }) => [
    name,
    make("span", { className: TONES[status] ?? "quiet" }, status),
    text,
  ]);
  const taken = make("p", {}, `${counted(result.rolls, "roll")}, taken for ${result.assumed}.`);
  byId("findings").replaceChildren(taken, table(["Test", "Result", "What it found"], rows));
  const charts = Object.entries(result.charts).map(([alt, png]) =>
    make("img", { alt, src: `data:image/png;base64,${png}` }),
  );
  byId("charts").replaceChildren(...charts);
});

form.pasted.oninput = () => {
  form.log.value = "";
};
form.log.onchange = () => form.requestSubmit();
onDrop(tab("audit"), ([file]) => {
  put(form.log, file);
  form.requestSubmit();
});

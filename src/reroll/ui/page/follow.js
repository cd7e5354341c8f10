// Following the file that was named as Reroll started. The page knows only its name.

import { byId, empty, fields, formNamed, make, say } from "./common.js";
import { setPlaces } from "./places.js";
import { ask, Runner } from "./server.js";

const form = formNamed("follow");
const runner = new Runner(byId("live").querySelector(".news"));
const fileName = await ask("followed", {});

export const isFollowing = () => Boolean(fileName) && form.on.checked;
/** The field that holds the target while a file is followed, or else null. */
export const liveTarget = () => (isFollowing() ? form.wanted : null);

export function offerFollowing() {
  form.hidden = !fileName;
  say("followed", fileName ?? "");
}

function hear({ update, error }) {
  if (error) {
    say("live-line", `${fileName} is not being followed.`);
    empty("live-parts");
    setPlaces(null);
  }
  if (!update) return;
  const [where, ...parts] = update.parts;
  say("live-line", `${fileName}, ${where}`);
  byId("live-parts").replaceChildren(...parts.map((text) => make("li", {}, text)));
  setPlaces(update.places.length ? update.places : null);
}

/** Follow the file again from its first line, or stop if following is switched off. */
export function follow() {
  runner.cancel();
  byId("live").hidden = !isFollowing();
  byId("cracked").hidden = isFollowing();
  if (!isFollowing()) return;
  say("live-line", `Waiting for a line in ${fileName}.`);
  empty("live-parts");
  const { engine, call, gaps, typos } = fields(formNamed("crack"));
  runner.run("follow", { engine, call, gaps, typos, ...fields(form) }, hear);
}

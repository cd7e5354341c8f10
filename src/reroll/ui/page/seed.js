// What one seed gives in its game: the kit's words, and its picture.

import { byId, empty, make, say } from "./common.js";
import { resetMap } from "./map.js";
import { capitalised, fieldsFor } from "./parameters.js";
import { Runner } from "./server.js";
import { listingOf } from "./wishes.js";

const runner = new Runner(byId("seed").querySelector(".news"));
const picture = /** @type {HTMLImageElement} */ (byId("map").querySelector("img"));
const views = new Map(); // the settings of `show`, by kit
const isFlat = (value) => value === null || typeof value !== "object";

/** Lay out a kit's nested objects and lists as HTML. */
function outline(value) {
  if (isFlat(value)) return make("span", {}, String(value));
  if (Array.isArray(value)) {
    if (!value.every(isFlat)) return make("div", {}, ...value.map(outline));
    const item = (each, at) => [make("span", { className: "item" }, `${each}${at < value.length - 1 ? "," : ""}`), " "];
    return value.length ? make("span", {}, ...value.flatMap(item)) : outline("none");
  }
  const entry = ([name, item]) => [make("dt", {}, name && capitalised(name)), make("dd", {}, outline(item))];
  return make("dl", {}, ...Object.entries(value).flatMap(entry));
}

async function fetchSeed({ kit, settings }, seed) {
  empty("contents");
  byId("map-area").hidden = true;
  await runner.run("show", { kit, settings, seed, view: views.get(kit) }, (news) => {
    if (news.contents) byId("contents").replaceChildren(outline(news.contents));
    if (!news.picture) return;
    if (byId("map-area").hidden) resetMap();
    picture.src = `data:image/png;base64,${news.picture}`;
    picture.alt = `The picture of ${seed}`;
    say("coarse", news.is_fine ? "" : "This is a first sketch.", "quiet");
    byId("map-area").hidden = false;
  });
}

export async function showSeed(question, seed) {
  const listing = await listingOf(question.kit).catch(() => null);
  if (!listing) return;
  say("seed-name", `Seed ${seed}`);
  say("kit-evidence", listing.evidence && `This rests on: ${listing.evidence}`, "quiet");
  const fields = fieldsFor(listing.show_settings, views.get(question.kit) ?? {}, (view) =>
    views.set(question.kit, view),
  );
  byId("view").replaceChildren(...fields);
  byId("view").onchange = () => fetchSeed(question, seed);
  byId("seed").hidden = false;
  byId("seed").scrollIntoView({ block: "nearest" });
  await fetchSeed(question, seed);
}

export function hideSeed() {
  runner.cancel();
  byId("seed").hidden = true;
}

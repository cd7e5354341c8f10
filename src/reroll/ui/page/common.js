// What all the tabs share. Text reaches the page only through `make` and textContent, so it stays text.

export const byId = (id) => document.getElementById(id);
export const button = (id) => /** @type {HTMLButtonElement} */ (byId(id));
export const formNamed = (name) => document.forms.namedItem(name);
export const tab = (name) => /** @type {HTMLElement} */ (document.querySelector(`[data-tab=${name}]`));
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** A value as text, in full but without the noise in a double's last digits. */
export const shown = (value) =>
  typeof value === "number" && !Number.isInteger(value) ? String(+value.toPrecision(15)) : String(value);

/** A value as text, with about five digits. A large number never gets an exponent. */
export function brief(value) {
  if (typeof value !== "number" || Number.isInteger(value)) return String(value);
  return Math.abs(value) >= 1000 ? value.toFixed(1) : String(+value.toPrecision(5));
}

/** A duration as text, such as "2.500 s", "1:07.250" or "2:49:33.450". */
export function clock(milliseconds) {
  const whole = Math.round(milliseconds);
  if (whole < 60_000) return `${(whole / 1000).toFixed(3)} s`;
  const hours = Math.floor(whole / 3_600_000);
  const rest = new Date(whole % 3_600_000).toISOString().slice(14, 23); // MM:SS.mmm
  return hours ? `${hours}:${rest}` : rest.replace(/^0/, "");
}

/** A form's text fields by their names. File choosers and unticked boxes are left out. */
export function fields(form) {
  const typed = [...new FormData(form)].filter(([, value]) => typeof value === "string");
  return /** @type {Record<string, string>} */ (Object.fromEntries(typed));
}

// Change a field as typing would.
export function fill(field, value) {
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

// Set a whole form as typing would. The fields that are not named go back to their first values.
export function fillForm(form, values) {
  form.reset();
  for (const [name, value] of Object.entries(values)) Object.assign(form.elements[name], { value, checked: true });
  form.querySelector("[name]").dispatchEvent(new Event("input", { bubbles: true }));
}

/** Make an element with these properties and children. */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Set an element's text. `tone` becomes its class, such as "good", "bad" or "quiet". */
export function say(id, text, tone = "") {
  Object.assign(byId(id), { textContent: text, className: tone });
}

export function empty(...ids) {
  for (const id of ids) byId(id).replaceChildren();
}

export function table(headings, rows) {
  const row = (tag, cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell ?? "")));
  return make("table", {}, row("th", headings), ...rows.map((cells) => row("td", cells)));
}

/** An image of an SVG. As an image, the SVG can run no script. */
export const chart = (alt, svg) => make("img", { alt, src: `data:image/svg+xml,${encodeURIComponent(svg)}` });

// Show or hide the parts of a form, by their `data-part`.
export function showOnly(form, parts) {
  for (const [name, isShown] of Object.entries(parts)) {
    for (const part of form.querySelectorAll(`[data-part=${name}]`)) part.hidden = !isShown;
  }
}

export function download(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

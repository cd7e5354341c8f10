// Fields for typed parameters, as a kit or a user's file lists them.

import { make } from "./common.js";
import { offers } from "./own.js";
import { session } from "./session.js";

const ANSWERS = { false: "no", true: "yes" };

export const spaced = (name) => name.replaceAll("_", " ");
export const capitalised = (name) => name[0].toUpperCase() + spaced(name).slice(1);

/** The text that a parameter's field starts with. It is empty for a parameter that may be left out. */
export function firstValue(parameter) {
  if ("default" in parameter) return String(parameter.default ?? "");
  return String(parameter.values?.[0] ?? parameter.range?.[0] ?? "");
}

/** A menu for a parameter that has listed values, or else a text field. */
function control(parameter, value) {
  const values = parameter.type === "bool" ? ["false", "true"] : parameter.values;
  if (!values) return make("input", { value, placeholder: parameter.range?.join("..") ?? "" });
  const sorted = [...new Set([...values, value].filter(Boolean))];
  sorted.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const options = sorted.map((each) => new Option((parameter.type === "bool" && ANSWERS[each]) || spaced(each), each));
  // Only the kit knows whether leaving it out means "any" or "none".
  const menu = make("select", {}, ...(parameter.default === null ? [new Option("not set", "")] : []), ...options);
  return Object.assign(menu, { value });
}

/** Make a labelled field for each parameter. `values` are by name, and `onChange` gets a changed copy of them. */
export function fieldsFor(parameters, values, onChange) {
  let current = values;
  return parameters.map((parameter) => {
    const field = control(parameter, values[parameter.name] ?? firstValue(parameter));
    field.oninput = () => {
      current = { ...current, [parameter.name]: field.value };
      onChange(current);
    };
    const isWide = parameter.values?.some((each) => each.length > 12);
    return make("label", { className: isWide ? "wide" : "" }, capitalised(parameter.name), field);
  });
}

// The parameters of the file that a form has chosen. Only changed ones are kept, so the file's defaults stay its own.
export class FileParameters {
  #shown; // a key for the file and the parameters whose fields are on the page

  constructor(form) {
    this.form = form;
    this.key = `${form.name} parameters`;
  }

  get values() {
    return session.get(this.key)?.[this.form.filter.value] ?? {};
  }

  set(file, values) {
    session.set(this.key, { ...session.get(this.key), [file]: values });
  }

  restore(file, values) {
    this.set(file, values);
    this.#shown = null;
  }

  show() {
    const file = this.form.filter.value;
    const parameters = offers[file]?.parameters ?? [];
    const wanted = JSON.stringify([file, parameters]);
    if (wanted === this.#shown) return;
    this.#shown = wanted;
    const fields = fieldsFor(parameters, this.values, (values) => this.set(file, values));
    this.form.querySelector(".parameters").replaceChildren(...fields);
  }
}

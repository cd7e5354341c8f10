// A module's top-level names cannot be reached from outside, so the declaration of a generator is rewritten as it
// loads. Lines keep their numbers, and the file is not changed. This file is also the loader of ES modules.
"use strict";

const names = (process.env.REROLL_GENERATORS ?? "").split(",").filter(Boolean);
// The first part of each name that --generator gives, such as RNG of RNG.next.
const roots = [...new Set(names.map((name) => name.split(/[.:]/)[0]))].filter((root) => /^[\w$]+$/.test(root));
// What must stay at the start of a file: comments and "use strict".
const PROLOGUE = /^(?:\s|#!.*\n|\/\/.*\n|\/\*[^]*?\*\/|["']use strict["'];?)*/;

// The tracer gives every object a getter of this name, which returns the object with its hooks.
const keyOf = (root) => `reroll ${root}`;

// With KEY for that getter's symbol, the three kinds of declaration become:
//   class RNG { static { this[KEY]; } ...       which hooks the class's methods in place
//   const { [KEY]: rand } = ...                 which binds the hooked value
//   rand = rand[KEY]; ... function rand() ...   at the top of the file, since a function is hoisted
function rewritten(source) {
  for (const root of roots) {
    const key = `[Symbol.for("${keyOf(root)}")]`;
    const declaration = (keyword, rest) =>
      new RegExp(`^((?:export (?:default )?)?${keyword} )${root.replaceAll("$", "\\$")}(?![\\w$])(${rest})`, "m");
    source = source
      .replace(declaration("class", "[^{\\n]*\\{"), (whole) => `${whole} static { this${key}; }`)
      .replace(declaration("const", " *="), (_, before, after) => `${before}{ ${key}: ${root} }${after}`);
    if (declaration("function", " *\\(").test(source)) {
      source = source.replace(
        PROLOGUE,
        (start) => `${start};if (typeof ${root} === "function") ${root} = ${root}${key};`,
      );
    }
  }
  return source;
}

async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  return loaded.format === "module" ? { ...loaded, source: rewritten(Buffer.from(loaded.source).toString()) } : loaded;
}

module.exports = { names, roots, keyOf, rewritten, load };

// The names that --generator could take, for a message. They are the loaded functions that sound like generators.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const SOUNDS_RANDOM = /rand|rng|seed|roll|dice|uniform|lcg|alea|mulberry|splitmix|sfc32|xo[rs]|pcg|mersenne|generator/i;
const TOP_LEVEL = /^(?:export (?:default )?)?(function|class|const) ([\w$]+)(.*)/;
const IS_NO_FUNCTION = /^ *= *(?:new |require\(|[-\d"'`[{])/;
const METHODS = /(?:^|[{},;])\s*(?:static )?([\w$]+)(?= *\([^()]*\) *\{|: *(?:function\b|\([^()]*\) *=>))/g;
const ASSIGNED_METHOD = /^([\w$]+)\.(?:prototype\.)?([\w$]+) *= *(?:function\b|\([^()]*\) *=>)/;
const NO_METHODS = new Set(["constructor", "if", "for", "while", "switch", "catch", "function"]);
const MAX_DEPTH = 3; // of the parts of an export's name, as in NumberGenerator.generator.integer

// Yield the names in a source that rewriting.cjs can reach, and their methods. It guesses line by line, with no parser.
function* declaredIn(source) {
  let holder = null;
  for (const line of source.split("\n")) {
    const [, keyword, name, rest] = TOP_LEVEL.exec(line) ?? [];
    const [, owner, assigned] = ASSIGNED_METHOD.exec(line) ?? [];
    if (/^\S/.test(line)) holder = keyword === "class" || /^ *= *\{/.test(rest ?? "") ? name : null;
    if (keyword === "function" || (keyword === "const" && !IS_NO_FUNCTION.test(rest))) yield name;
    if (assigned) yield `${owner}.${assigned}`;
    for (const [, method] of holder ? line.matchAll(METHODS) : []) {
      if (!NO_METHODS.has(method)) yield `${holder}.${method}`;
    }
  }
}

// Yield the dotted names of the functions in a module's exports. Getters are the game's code, so they are not run.
function* exportedBy(value, parts) {
  if (Object(value) !== value || parts.length === MAX_DEPTH) return;
  const inherited = typeof value === "function" ? value.prototype : Object.getPrototypeOf(value);
  for (const holder of [value, inherited]) {
    if (!holder || holder === Object.prototype || Array.isArray(holder)) continue;
    for (const [name, { value: member }] of Object.entries(Object.getOwnPropertyDescriptors(holder))) {
      if (NO_METHODS.has(name) || name === "prototype") continue;
      if (typeof member === "function" && !/^[A-Z]/.test(name)) yield [...parts, name].join(".");
      yield* exportedBy(member, [...parts, name]);
    }
  }
}

// The files of all loaded scripts. They come from the inspector, since ES modules are listed nowhere else.
function loadedFiles() {
  const session = new (require("node:inspector").Session)();
  const files = [];
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => {
    if (params.url.startsWith("file:")) files.push(fileURLToPath(params.url));
  });
  session.post("Debugger.enable");
  session.disconnect();
  return files.filter((file) => path.dirname(file) !== __dirname && fs.existsSync(file));
}

// Return the names, with those of the game's own files first.
module.exports = function candidates() {
  const isInPackage = (file) => Number(file.includes("node_modules"));
  const found = loadedFiles()
    .sort((one, other) => isInPackage(one) - isInPackage(other))
    .flatMap((file) => [...declaredIn(fs.readFileSync(file, "utf8")), ...exportedBy(require.cache[file]?.exports, [])]);
  return [...new Set(found)].filter((name) => SOUNDS_RANDOM.test(name));
};

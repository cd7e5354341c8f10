// Reroll's tracer for Node. docs/trace-format.md describes what it reads and writes.
// `reroll trace` only records draws. Under `reroll check` it also controls two sources of chance, entropy and the clock.
// Each takes a variant: 0 pins it, and another number frees it in a repeatable way.
"use strict";

const crypto = require("node:crypto");
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { isMainThread } = require("node:worker_threads");
const { names, roots, keyOf, rewritten } = require("./rewriting.cjs");

const { REROLL_OUT: OUT, REROLL_USES: USES, REROLL_ONLY: ONLY, REROLL_ROOT: ROOT, REROLL_VARIANTS } = process.env;
const SALT = process.env.REROLL_SALT; // it is new for each check, so that nobody can foretell a key
const DEPTH = Number(process.env.REROLL_DEPTH);
const IS_CHECK = REROLL_VARIANTS !== undefined;
const VARIANTS = Object.fromEntries((REROLL_VARIANTS ?? "").split(",").map((each) => each.split("=")));
const [EPOCH, LEAP] = [process.env.REROLL_EPOCH * 1000, process.env.REROLL_LEAP * 1000];
const MAX_LISTED = 100_000; // readings of the clock on one line; a loop that waits may make any number
const SKIPPED_DRAWS = 97; // enough that a sum of rolls changes too
const { openSync, writeSync } = fs;
const { queueMicrotask } = globalThis;
const { apply } = Reflect;

// ---- The trace

// Begin a trace at this path and return its descriptor, or null if another process has taken the path.
function created(name) {
  try {
    const file = openSync(name, "wx");
    writeSync(file, "reroll trace 1\tnode\n");
    return file;
  } catch (error) {
    if (error.code !== "EEXIST") throw error;
    return null;
  }
}

let out = created(OUT);
let pending = "";
let isBuffered = !IS_CHECK; // a run of a check may be killed in the middle of a loop

function flush() {
  if (!pending) return;
  // A child process or a worker gets a trace of its own when it first draws.
  for (let number = 1; out === null; number++) {
    const { dir, name, ext } = path.parse(OUT);
    out = created(path.join(dir, `${name}.child${number}${ext}`));
  }
  writeSync(out, pending);
  pending = "";
}

function write(line) {
  if (isBuffered && !pending) queueMicrotask(flush);
  pending += line;
  if (!isBuffered || pending.length > 16384) flush();
}

let hasDrawn = false;

// End the trace. If nothing was drawn, or a named generator was not found, list the names that could be meant.
function finish() {
  isBuffered = false;
  if (!hasDrawn || names.some((name) => !begun.has(name))) {
    writeSync(openSync(process.env.REROLL_CANDIDATES, "a"), `${require("./candidates.cjs")().join("\n")}\n`);
  }
  if (out !== null || pending) write("end\n");
}

// The game's own listeners may still draw, so the trace ends after them.
const { emit } = process;
process.emit = function (name, ...rest) {
  try {
    return apply(emit, this, [name, ...rest]);
  } finally {
    if (name === "exit") finish();
  }
};

// ---- Sites

const files = new Map(); // by V8's name: the name to show, or "" if the file is no part of the game

function fileOf(frame) {
  const name = frame.getFileName();
  if (!files.has(name)) {
    const file = name?.startsWith("file:") ? fileURLToPath(name) : (name ?? "");
    const isHidden = file.startsWith("node:") || file === __filename;
    files.set(name, isHidden ? "" : (file.startsWith(ROOT) ? file.slice(ROOT.length) : file).replace(/\s/g, " "));
  }
  return files.get(name);
}

const asFrames = (_, frames) => frames;

// The game's lines among the frames that led to the function `hook`.
function sites(hook, limit) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = {};
  Error.prepareStackTrace = asFrames;
  Error.stackTraceLimit = limit;
  Error.captureStackTrace(holder, hook);
  const frames = holder.stack;
  Error.prepareStackTrace = prepareStackTrace;
  Error.stackTraceLimit = stackTraceLimit;
  const found = [];
  for (const frame of Array.isArray(frames) ? frames : []) {
    const file = fileOf(frame);
    if (file) found.push(`${file}:${frame.getLineNumber()}`);
  }
  return found;
}

function stack(hook) {
  const found = sites(hook, DEPTH);
  // The nearest frames may all be built in, as in Array.from(items, Math.random).
  return (found.length ? found : sites(hook, DEPTH + 10).slice(0, DEPTH)).join(" < ");
}

// ---- Events

// A value as text. Objects are not looked into, since their getters are the game's code.
function text(value) {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 200));
  return value !== null && ["object", "function"].includes(typeof value) ? typeof value : String(value);
}

function event(hook, kind, stream, name, values, result) {
  hasDrawn = true;
  write(`${kind}\t${stream}\t\t${name}(${values.map(text).join(", ")})\t${result}\t\t${stack(hook)}\n`);
}

// Send a function's calls to `hook(original, this, arguments)`. A proxy keeps its name, length and properties.
function replace(holder, name, hook) {
  if (typeof holder?.[name] === "function") holder[name] = new Proxy(holder[name], { apply: hook });
}

// ---- Sources of chance

const reported = new Set();
let usesFile;

function report(line) {
  if (reported.has(line)) return;
  reported.add(line);
  usesFile ??= openSync(USES, "a");
  writeSync(usesFile, `${line}\n`);
}

// The nearest line of the user's own, or failing that of a package.
function ownSite() {
  const found = sites(ownSite, 50);
  return found.find((each) => !/(^|[\\/])node_modules[\\/]/.test(each)) ?? found[0];
}

// Report a use of a source, and give the variant that holds at its site.
function use(source, site = ownSite()) {
  if (site) report(`${source}\t${site}`);
  return ONLY === undefined || ONLY.includes(`|${site}|`) ? Number(VARIANTS[source]) : 0;
}

// Each value depends only on its number and the variant, so freeing one site leaves the others as they were.
let entropyUses = 0;
function pinnedBytes(count, variant, salt = SALT) {
  const hash = crypto.createHash("shake256", { outputLength: count });
  return hash.update(`${salt} ${variant} ${entropyUses++}`).digest();
}

// A real from 0 to 1. Its fourth of the range is the variant plus a hash of the use's number, so each fourth comes once
// in four variants, and a coin does not fall alike in all of them by luck. The other 51 bits are pinned bytes.
function pinnedReal(variant, salt) {
  const fourth = (variant + (Math.imul(entropyUses, 0x9e3779b1) >>> 30)) % 4;
  return (fourth + Number(pinnedBytes(8, variant, salt).readBigUInt64BE() >> 13n) / 2 ** 51) / 4;
}

// ---- Math.random

const nativeRandom = Math.random;
// It is written as a method so that, like the built-in, it is named "random" and is no constructor.
const { random } = {
  random() {
    const result = IS_CHECK ? pinnedReal(use("entropy"), "") : nativeRandom();
    hasDrawn = true;
    write(`draw\tMath.random\t\tMath.random()\t${result}\t\t${stack(random)}\n`);
    return result;
  },
};

// Games often put a seeded generator in its place, and then that one is recorded.
const hooks = new WeakSet([random]);
let currentRandom = random;
Object.defineProperty(Math, "random", {
  configurable: true,
  get: () => currentRandom,
  set(value) {
    currentRandom = typeof value !== "function" || hooks.has(value) ? value : traced("seeded Math.random", value);
  },
});

// ---- crypto

const RUN = `run-${process.pid}-${Date.now()}`; // it stands for results, which may be secrets

// Record a function of crypto. In a check, `pinned(result, variant, arguments)` gives the result in its place.
function hookCrypto(holder, name, pinned) {
  replace(holder, name, function hook(original, self, values) {
    const variant = IS_CHECK ? use("entropy") : null;
    const callback = typeof values.at(-1) === "function" ? values.at(-1) : null;
    // The real call comes first, so that it checks the arguments.
    const pin = (result) =>
      IS_CHECK
        ? pinned(
            result,
            variant,
            values.filter((each) => each !== callback),
          )
        : result;
    let result;
    if (callback && IS_CHECK) {
      const early = pin(apply(original, self, values.slice(0, -1)));
      setImmediate(callback, null, early);
    } else {
      result = pin(apply(original, self, values));
    }
    event(hook, "draw", "crypto", `crypto.${name}`, values, IS_CHECK ? `run-${variant}` : RUN);
    return result;
  });
}

function pinnedUUID(_, variant) {
  const hex = pinnedBytes(16, variant).toString("hex");
  return hex.replace(/(.{8})(.{4}).(.{3}).(.{3})/, "$1-$2-4$3-a$4-");
}

// Overwrite a buffer, or so many of its elements from an offset, with pinned bytes.
function filled(target, variant, offset = 0, size = undefined) {
  const whole = new Uint8Array(target.buffer ?? target, target.byteOffset ?? 0, target.byteLength);
  const width = target.BYTES_PER_ELEMENT ?? 1;
  const part = whole.subarray(offset * width, size === undefined ? undefined : (offset + size) * width);
  if (part.length) part.set(pinnedBytes(part.length, variant));
  return target;
}

const webCrypto = Object.getPrototypeOf(crypto.webcrypto);
hookCrypto(crypto, "randomUUID", pinnedUUID);
hookCrypto(webCrypto, "randomUUID", pinnedUUID);
hookCrypto(crypto, "randomBytes", (result, variant) => filled(result, variant));
hookCrypto(webCrypto, "getRandomValues", (result, variant) => filled(result, variant));
hookCrypto(crypto, "randomFillSync", (result, variant, [, offset, size]) => filled(result, variant, offset, size));
hookCrypto(crypto, "randomInt", (_, variant, [first, second]) => {
  const [low, high] = second === undefined ? [0, first] : [first, second];
  return low + Math.floor(pinnedReal(variant) * (high - low));
});

// ---- The clock

// The clock moves only with timers and as the program reads it. Its steps grow, so that any loop that waits for it ends
// soon. The odd constants only scramble a freed clock.
function pinClock() {
  let now = 0;
  let reads = 0; // since the last timer fired
  let drift = 0; // of a freed clock; it is uneven, so that no sum of steps is in proportion to the time
  let allReads = 0;
  const counts = new Map();
  const list = openSync(process.env.REROLL_READINGS, "a");
  // The time in milliseconds.
  function read(isDate) {
    const site = ownSite();
    const variant = use("clock", site);
    now += 0.1 * (1 + ++reads / 10);
    drift += (((++allReads % 1009) ** 2 * 7919) % 1009) / 5000;
    let time = now + variant * (now * 0.618 + 13.7 + drift);
    if (isDate) time = Math.floor(EPOCH + (variant && LEAP) + time);
    counts.set(site, (counts.get(site) ?? 0) + 1);
    if (counts.get(site) <= MAX_LISTED) writeSync(list, `${site}\t${time / 1000}\n`);
    return time;
  }
  const elapsed = () => read(false);
  const wallTime = () => read(true);
  const nanoseconds = () => Math.floor(elapsed() * 1e6);

  replace(Date, "now", () => wallTime());
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    apply: (Original) => new Original(wallTime()).toString(),
    construct: (Original, values, target) => Reflect.construct(Original, values.length ? values : [wallTime()], target),
  });
  replace(performance, "now", () => elapsed());
  replace(process, "uptime", () => elapsed() / 1000);
  replace(process.hrtime, "bigint", () => BigInt(nanoseconds()));
  replace(process, "hrtime", (_, __, [[seconds, rest] = [0, 0]]) => {
    const total = nanoseconds() - seconds * 1e9 - rest;
    return [Math.floor(total / 1e9), total - Math.floor(total / 1e9) * 1e9];
  });

  for (const name of ["setTimeout", "setInterval"]) {
    replace(globalThis, name, (original, self, [callback, delay, ...rest]) => {
      let due = now;
      function fire(...values) {
        due += Number(delay) || 1;
        [now, reads] = [Math.max(now, due), 0];
        return apply(callback, this, values);
      }
      return apply(original, self, [typeof callback === "function" ? fire : callback, delay, ...rest]);
    });
  }
}

// ---- Files

// Stop the run before it does what may change the user's files, unless the user allows that.
function escapes(what) {
  if (!process.env.REROLL_GUARD) return;
  report(`escape\t${what.replace(/\s/g, " ")}`);
  process.reallyExit(1);
}

// ---- The game's own generators

const begun = new Set();

// Return a proxy of one of the game's functions that records each call as a draw on the stream `name`.
function traced(name, generator) {
  if (hooks.has(generator)) return generator;
  if (!begun.has(name)) write(`seed\t${name}\t\t${name}\n`);
  begun.add(name);
  // A function that returns a function, as mulberry32(seed) does, makes a generator.
  function recorded(hook, values, result) {
    const isMaker = typeof result === "function";
    event(hook, isMaker ? "seed" : "draw", name, name, values, isMaker ? "" : text(result));
    return isMaker ? traced(name, result) : result;
  }
  let skipped = Number(VARIANTS.seeds) ? 0 : SKIPPED_DRAWS; // `check` asks whether the output follows the seeds
  function call(original, self, values) {
    for (; skipped < SKIPPED_DRAWS; skipped++) apply(original, self, values);
    return recorded(call, values, apply(original, self, values));
  }
  const construct = (original, values, target) =>
    recorded(construct, values, Reflect.construct(original, values, target));
  const proxy = new Proxy(generator, { apply: call, construct });
  hooks.add(proxy);
  return proxy;
}

// Follow the rest of a name from a value. The result is what should stand in the value's place.
function hooked(name, value, [part, ...rest]) {
  if (part === undefined) return typeof value === "function" ? traced(name, value) : value;
  for (let holder of [value, typeof value === "function" && value.prototype]) {
    while (Object(holder) === holder && !Object.hasOwn(holder, part)) holder = Object.getPrototypeOf(holder);
    if (Object(holder) !== holder || holder === Object.prototype || holder === Function.prototype) continue;
    const old = holder[part];
    const hook = hooked(name, old, rest);
    if (hook !== old && !Reflect.set(holder, part, hook)) Reflect.defineProperty(holder, part, { value: hook });
    break;
  }
  return value;
}

// Hook each name that begins with `root`, taking `value` for that root. Returns what should stand in its place.
function hookedAs(root, value) {
  for (const name of names) {
    const [first, ...rest] = name.split(/[.:]/);
    if (first === root) value = hooked(name, value, rest);
  }
  return value;
}

// Watch for the named generators wherever they may appear: in declarations, as globals, and in modules' exports.
function seekGenerators() {
  const declared = [];
  for (const root of roots) {
    Object.defineProperty(Object.prototype, Symbol.for(keyOf(root)), {
      get() {
        // A function's methods are assigned after its declaration, so they are looked for again later.
        declared.push([root, this]);
        return hookedAs(root, this);
      },
    });
    if (root in globalThis) {
      hookedAs(root, globalThis[root]);
      continue;
    }
    const set = (value) => {
      const plain = { configurable: true, enumerable: true, writable: true };
      Object.defineProperty(globalThis, root, { ...plain, value: hookedAs(root, value) });
    };
    Object.defineProperty(globalThis, root, { configurable: true, set });
  }

  replace(Module.prototype, "_compile", (compile, module, [source, file, ...rest]) => {
    const result = apply(compile, module, [rewritten(source), file, ...rest]);
    for (const [root, value] of declared.splice(0)) hookedAs(root, value);
    for (const name of names) hooked(name, module.exports, name.split(/[.:]/));
    const library = /.*node_modules[\\/](?:@[^\\/]+[\\/])?([^\\/]+)/.exec(file)?.[1];
    for (const root of new Set([path.parse(file).name, library])) {
      const exported = hookedAs(root, module.exports);
      if (exported !== module.exports) module.exports = exported;
    }
    return result;
  });
  if (isMainThread) Module.register?.(pathToFileURL(require.resolve("./rewriting.cjs")));
}

if (IS_CHECK) {
  pinClock();
  if (process.env.REROLL_COPIES) require("./copies.cjs")(replace, escapes);
}
if (names.length) seekGenerators();
Module.syncBuiltinESMExports();

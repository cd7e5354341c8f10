// Under `check`, where the system has no overlays: the run's own copy of each file or folder that it changes.
// A path is *taken* when it is first changed: it is copied and listed, and from then on it means its copy.
"use strict";

const children = require("node:child_process");
const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const FOLDER = process.env.REROLL_COPIES;
const LIST = path.join(FOLDER, "list");
const NOT_THE_USERS = [path.dirname(FOLDER) + path.sep, "/dev/", "/proc/", "/sys/", "\\\\.\\"];
const real = { ...fs };
const normal = (name) => (process.platform === "win32" ? name.toLowerCase() : name);
const taken = new Map(); // the path of each copy, by its original's
let listedBytes = 0;

// The absolute path, or null for what is no path of the user's, such as a descriptor or a device.
function absolute(file) {
  if (!(typeof file === "string" || file instanceof URL || Buffer.isBuffer(file)) || file.length === 0) return null;
  const full = path.resolve(file instanceof URL ? fileURLToPath(file) : String(file));
  return NOT_THE_USERS.some((each) => full.startsWith(each)) ? null : full;
}

// Bring `taken` up to date. The list is a file, since the run's child processes must see the same copies.
function readList() {
  const { size } = real.statSync(LIST);
  if (size === listedBytes) return;
  for (const [, name, full] of real.readFileSync(LIST, "utf8").matchAll(/^([^\t]*)\t(.*)$/gm)) {
    taken.set(normal(full), path.join(FOLDER, name));
  }
  listedBytes = size;
}

// Where an absolute path now leads, if it or a folder above it has been taken. Otherwise null.
function copyOf(full) {
  readList();
  let outer = "";
  for (const part of taken.size ? full.split(path.sep) : []) {
    outer += part;
    if (taken.has(normal(outer))) return taken.get(normal(outer)) + full.slice(outer.length);
    outer += path.sep;
  }
  return null;
}

// The path to read: the file's copy if it has one.
function seen(file) {
  const full = absolute(file);
  return (full && copyOf(full)) || file;
}

// Copy a file or a folder. It reads through the hooks, and so gets the run's own files.
function copyTree(source, target) {
  const status = fs.statSync(source, { throwIfNoEntry: false });
  if (status?.isDirectory()) {
    real.mkdirSync(target);
    for (const name of fs.readdirSync(source)) copyTree(path.join(source, name), path.join(target, name));
  } else if (status?.isFile()) {
    real.copyFileSync(seen(source), target);
  }
}

// The path to write: the file's copy, which is made and listed at the first change.
function changed(file) {
  const full = absolute(file);
  if (!full || copyOf(full)) return seen(file);
  const { dir, base } = path.parse(full);
  if (base && !fs.existsSync(dir)) return path.join(changed(dir), base);
  const status = real.statSync(full, { throwIfNoEntry: false });
  if (status && !status.isFile() && !status.isDirectory()) return file;
  const name = `${crypto.createHash("sha256").update(normal(dir)).digest("hex").slice(0, 8)}-${base}`;
  copyTree(full, path.join(FOLDER, name));
  real.appendFileSync(LIST, `${name}\t${full}\n`);
  return path.join(FOLDER, name);
}

// The path for `mkdir`. A folder that exists is not copied, since the call will not change it.
const made = (file) => (fs.existsSync(file) ? seen(file) : changed(file));

// The path to open, by whether the call's flags allow writing.
function opened(file, [, options]) {
  const flags = options?.flag ?? options;
  const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC } = fs.constants;
  const isWriting =
    typeof flags === "number" ? flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) : /^(?:[wa][sx]?\+?|rs?\+)$/.test(flags);
  return isWriting ? changed(file) : seen(file);
}

// A folder's entries, with the run's own in place of those that it has taken.
function entries(folder, options) {
  const full = absolute(folder);
  if (!full || (options?.encoding ?? options) === "buffer") return real.readdirSync(seen(folder), options); // as for rm
  let found = real.readdirSync(seen(folder), { withFileTypes: true });
  if (!copyOf(full)) {
    const own = new Set([...taken].filter(([name]) => path.dirname(name) === normal(full)).map(([, copy]) => copy));
    const copies = real.readdirSync(FOLDER, { withFileTypes: true });
    found = found.filter((each) => !copyOf(path.join(full, each.name)));
    for (const copy of copies.filter((each) => own.has(path.join(FOLDER, each.name)))) {
      found.push(Object.assign(copy, { name: copy.name.slice(copy.name.indexOf("-") + 1) }));
    }
  }
  found.sort((a, b) => (a.name < b.name ? -1 : 1));
  return found.flatMap((each) => {
    for (const key of ["path", "parentPath"]) Object.defineProperty(each, key, { value: String(folder) });
    const inner = options?.recursive && each.isDirectory() ? entries(path.join(String(folder), each.name), options) : [];
    return options?.withFileTypes ? [each, ...inner] : [each.name, ...inner.map((name) => path.join(each.name, name))];
  });
}

// `replace` puts a hook around a function. `escapes` stops the run before it does what may change the user's files.
module.exports = function install(replace, escapes) {
  real.appendFileSync(LIST, "");
  const same = (value) => value;
  // Each row has the names of some functions of `fs`, and then what translates each of their first arguments.
  const places = [
    ["access exists stat lstat readlink opendir", seen],
    ["writeFile appendFile truncate unlink rm rmdir mkdtemp chmod chown utimes", changed],
    ["open readFile", opened],
    ["mkdir", made],
    ["copyFile cp", seen, changed],
    ["rename link", changed, changed],
    ["symlink", (target) => escapes(`make a link to ${target}`) ?? target],
  ];
  for (const [names, ...parameters] of places) {
    const hook = (original, self, values) =>
      Reflect.apply(
        original,
        self,
        values.map((value, at) => (parameters[at] ?? same)(value, values)),
      );
    for (const name of names.split(" ")) {
      replace(fs, name, hook);
      replace(fs, `${name}Sync`, hook);
      replace(fs.promises, name, hook);
    }
  }
  replace(fs, "readdirSync", (_, __, [folder, options]) => entries(folder, options));
  replace(fs.promises, "readdir", async (_, __, [folder, options]) => entries(folder, options));
  replace(fs, "readdir", (_, __, [folder, ...rest]) => {
    const callback = rest.pop();
    fs.promises.readdir(folder, ...rest).then((found) => callback(null, found), callback);
  });
  for (const name of "exec execSync execFile execFileSync spawn spawnSync".split(" ")) {
    replace(children, name, (original, self, values) => {
      if (!/^node(js|\.exe)?$/i.test(path.basename(String(values[0])))) escapes(`run ${values[0]}`);
      return Reflect.apply(original, self, values);
    });
  }
  // A database in a compiled addon writes by itself.
  replace(process, "dlopen", (original, self, values) => {
    if (/sqlite|level|lmdb|rocksdb|duckdb/i.test(values[1])) escapes(`load ${path.basename(values[1])}`);
    return Reflect.apply(original, self, values);
  });
};

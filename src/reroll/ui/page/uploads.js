// Files that the user chooses or drops.

import { fill } from "./common.js";
import { session } from "./session.js";

const MAX_UPLOAD_BYTES = 64 * 2 ** 20;

/** The files as uploads, each a name and its data in base 64. */
export async function encoded(...files) {
  if (files.reduce((total, file) => total + file.size, 0) > MAX_UPLOAD_BYTES) {
    throw new Error("That is over the limit of 64 MiB. Use a part of it.");
  }
  const read = (file) =>
    new Promise((resolve, reject) => {
      const reader = new FileReader();
      reader.onload = () => resolve({ name: file.name, data: String(reader.result).split(",").at(-1) });
      reader.onerror = () => reject(new Error(`Cannot read ${file.name}, which may have changed. Choose it again.`));
      reader.readAsDataURL(file);
    });
  return Promise.all(files.map(read));
}

/** Put files into a file chooser, as if the user had chosen them. */
export function put(input, ...files) {
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  input.files = transfer.files;
}

/**
 * Call `take` whenever files are chosen. A browser reports no change if the same file is chosen again, although it may
 * have been rewritten. So the chooser is emptied as it opens, and refilled on a cancel.
 */
export function onChoice(input, take) {
  let before = [];
  input.onclick = () => {
    before = [...input.files];
    input.value = "";
  };
  input.oncancel = () => input.files.length || put(input, ...before);
  input.onchange = take;
}

/**
 * Put a file's text in a box, and return whether that worked. What was typed there stays among the earlier sessions.
 */
export async function pour(file, box, runner) {
  const given = encoded(file).then(([upload]) => ({ file: upload }));
  const text = await runner.run("text", given);
  if (text === null) return false;
  session.branch();
  fill(box, text);
  return true;
}

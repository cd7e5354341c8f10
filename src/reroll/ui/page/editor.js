// The box of rolls, with its line numbers and the marks on doubtful lines.

import { byId, formNamed, make } from "./common.js";

const box = formNamed("crack").rolls;
const marks = byId("marks");

/** Redraw the line numbers, with these lines marked. Lines count from 1. */
export function mark(lines = []) {
  const numbers = box.value.split("\n").map((_, index) => `${String(index + 1).padStart(4)}\n`);
  const parts = [];
  let done = 0;
  const marked = [...new Set(lines)].filter((line) => numbers[line - 1]).sort((a, b) => a - b);
  for (const line of marked) {
    parts.push(numbers.slice(done, line - 1).join(""), make("mark", {}, numbers[line - 1].trimEnd()), "\n");
    done = line;
  }
  marks.replaceChildren(...parts, numbers.slice(done).join(""));
  const first = marks.querySelector("mark");
  // Someone who is typing must keep the caret in sight.
  if (first && document.activeElement !== box) box.scrollTop = first.offsetTop - box.clientHeight / 2;
  marks.scrollTop = box.scrollTop;
}

box.onscroll = () => {
  marks.scrollTop = box.scrollTop;
};

// The file: its text, its line numbers, and the line that is pointed at.

import { find } from "./dom.js";

const area = find("robots", HTMLTextAreaElement);
const frame = find("editor", HTMLElement);
const numbers = find("numbers", HTMLElement);
const highlight = find("highlight", HTMLElement);
const LEAST_LINES = 12;

/** A textarea holds only LF, so the file's own line end is put back on the way out. */
let lineEnd = "\n";

export const text = () => area.value.replaceAll("\n", lineEnd);

export const lines = () => area.value.split("\n");

/** @param {string} file */
export function setText(file) {
  lineEnd = file.match(/\r\n|\r|\n/)?.[0] ?? "\n";
  const before = area.value;
  area.value = file;
  // The caret goes to where the text changed, and not to its end.
  const after = area.value;
  let same = 0;
  while (same < before.length && before[same] === after[same]) same += 1;
  area.setSelectionRange(same, same);
  refit();
}

/** @param {() => void} listener */
export function onInput(listener) {
  area.addEventListener("input", () => {
    refit();
    listener();
  });
}

/** The textarea is as tall as its text, so that what stands beside a line scrolls with it. */
function refit() {
  const count = lines().length;
  numbers.textContent = Array.from({ length: count }, (_, place) => place + 1).join("\n");
  area.rows = Math.max(count, LEAST_LINES);
  area.scrollTop = 0;
  highlight.hidden = true;
}

/** @param {HTMLElement} element @param {number} line */
export function placeAt(element, line) {
  element.style.top = `calc(${line - 1} * var(--line))`;
  return element;
}

/** Shows a line, and leaves the focus and the page where they are. @param {number | null} line */
export function pointAt(line) {
  highlight.hidden = line === null;
  if (line === null) return;
  const { offsetTop, offsetHeight } = placeAt(highlight, line);
  const isInView = offsetTop >= frame.scrollTop && offsetTop + 2 * offsetHeight <= frame.scrollTop + frame.clientHeight;
  if (!isInView) frame.scrollTop = offsetTop - frame.clientHeight / 2;
}

/** Takes the user to a line. @param {number} line */
export function goTo(line) {
  // On a touch screen, the keyboard would cover it.
  if (!matchMedia("(pointer: coarse)").matches) {
    const start = area.value.split("\n", line - 1).reduce((sum, earlier) => sum + earlier.length + 1, 0);
    area.setSelectionRange(start, start);
    area.focus({ preventScroll: true });
  }
  pointAt(line);
  highlight.scrollIntoView({ block: "nearest" });
}

export function download() {
  const href = URL.createObjectURL(new Blob([text()], { type: "text/plain" }));
  Object.assign(document.createElement("a"), { href, download: "robots.txt" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

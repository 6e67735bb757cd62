// The file's text. Line numbers, marks and notes are drawn only for the lines in view.

import { button, fill, find, make } from "./dom.js";
import { encode } from "./encodings.js";
import { fileOf, isRevision, MOST_BYTES, textOf, withText } from "./file.js";
import { tell } from "./notice.js";
import { words } from "./text.js";
import * as work from "./work.js";

/** What stands beside a line. @typedef {{tone: string, draw: () => HTMLElement[]}} Note */

const area = find("robots", HTMLTextAreaElement);
const [LEAST_ROWS, MOST_ROWS] = [12, 27];
/** As in style.css. */
const [LINE_HEIGHT, PADDING] = [24, 8];
/** A note needs this much room after its line's text. */
const [NOTE_GAP, NOTE_WIDTH] = [24, 150];
const ruler = make("canvas", {}).getContext("2d");

/** @type {string[]} */
let lines = [];
/** @type {Map<number, Note>} */
let notes = new Map();
/** @type {number | null} */
let pointedAt = null;
let [isComposing, replacesAll] = [false, false];

/** @param {number} line @param {string} className @param {(Node | string)[]} children */
function beside(line, className, ...children) {
  const element = make("div", { className }, ...children);
  element.style.top = `${PADDING + (line - 1) * LINE_HEIGHT - area.scrollTop}px`;
  return element;
}

function draw() {
  const { scrollTop, scrollLeft, clientHeight, clientWidth, offsetLeft } = area;
  const first = Math.max(1, Math.floor(scrollTop / LINE_HEIGHT));
  const last = Math.min(lines.length, Math.ceil((scrollTop + clientHeight) / LINE_HEIGHT));
  const { fontSize, fontFamily } = getComputedStyle(area);
  if (ruler) ruler.font = `${fontSize} ${fontFamily}`;
  const [behind, margin] = [[], []].map(() => /** @type {HTMLElement[]} */ ([]));
  for (let line = first; line <= last; line += 1) {
    const note = notes.get(line);
    const tone = line === pointedAt ? "pointed" : note ? `marked ${note.tone}` : "";
    behind.push(beside(line, tone, make("span", {}, String(line))));
    if (!note) continue;
    const taken =
      ruler?.measureText(lines[line - 1].replaceAll("\t", " ".repeat(8))).width ?? Infinity;
    const start = Math.max(taken - scrollLeft + NOTE_GAP, 0.4 * clientWidth);
    if (start + NOTE_WIDTH > clientWidth) continue;
    const element = beside(line, note.tone, ...note.draw());
    Object.assign(element.style, {
      left: `${offsetLeft + start}px`,
      width: `${clientWidth - start}px`,
    });
    margin.push(element);
  }
  fill(find("lines", HTMLElement), behind);
  fill(find("margin", HTMLElement), margin);
}

/** Shows the file as it now is. */
function show() {
  const [before, text] = [area.value, textOf(work.current().file)];
  // Setting the value would end a composition.
  if (before !== text && !isComposing) {
    const { scrollTop, selectionEnd } = area;
    const hasSameEnd = text.endsWith(before.slice(selectionEnd));
    let caret = 0;
    while (caret < before.length && before[caret] === text[caret]) caret += 1;
    if (before && hasSameEnd && document.activeElement === area)
      caret = text.length - before.length + selectionEnd;
    area.value = text;
    area.setSelectionRange(caret, caret);
    area.scrollTo(0, scrollTop);
  }
  lines = text.split("\n");
  const rows = Math.min(Math.max(lines.length + 1, LEAST_ROWS), MOST_ROWS);
  if (area.rows !== rows) area.rows = rows;
  find("editor", HTMLElement).style.setProperty("--digits", String(String(lines.length).length));
  pointedAt = null;
  draw();
}

/** A whole file that is pasted is the owner's own, so it is the baseline. @param {string} text */
function takePastedFile(text) {
  const { baseline } = work.current();
  const file = { bytes: encode(text, "utf-8"), encoding: "utf-8" };
  work.replace(file, file.bytes.length > MOST_BYTES ? null : { bytes: file.bytes, name: "" });
  if (!baseline) return;
  const compare = () => work.record({ baseline });
  tell(() => [words.page.pastedAnother, " ", button(words.page.compareWithLast, compare)]);
}

function takeInput() {
  const { file, baseline } = work.current();
  const typed = area.value;
  const isPastedFile = replacesAll && typed.trim().includes("\n");
  replacesAll = false;
  if (isPastedFile) {
    const last = baseline && (textOf(file).trim() ? file : fileOf(baseline.bytes));
    if (!last || !isRevision(typed, last)) return takePastedFile(typed);
  }
  const edited = withText(file, typed, area.selectionEnd);
  if (edited.bytes !== file.bytes) work.record({ file: edited }, !isPastedFile);
  else if (!isComposing) show();
  if (!isComposing && textOf(edited).length > typed.length) tell(() => [words.page.escaped]);
}

/** @param {Map<number, Note>} byLine */
export function annotate(byLine) {
  notes = byLine;
  draw();
}

/** Shows a line, and leaves the focus and the page where they are. @param {number | null} line */
export function pointAt(line) {
  pointedAt = line;
  if (line !== null) {
    const top = (line - 1) * LINE_HEIGHT;
    const isInView =
      top >= area.scrollTop && top + 2 * LINE_HEIGHT <= area.scrollTop + area.clientHeight;
    area.scrollTo(0, isInView ? area.scrollTop : top - area.clientHeight / 2);
  }
  draw();
}

/** Takes the user to a line. @param {number} line */
export function goTo(line) {
  // On a touch screen, the keyboard would cover it.
  if (!matchMedia("(pointer: coarse)").matches) {
    const start = lines.slice(0, line - 1).reduce((sum, earlier) => sum + earlier.length + 1, 0);
    area.setSelectionRange(start, start);
    area.focus({ preventScroll: true });
  }
  pointAt(line);
  area.scrollIntoView({ block: "nearest" });
}

export const showStart = () => area.scrollTo(0, 0);

area.addEventListener("beforeinput", (event) => {
  replacesAll = area.selectionEnd - area.selectionStart >= area.value.trim().length;
  // The browser's own history knows nothing of fixes and loaded files.
  if (!event.inputType.startsWith("history")) return;
  event.preventDefault();
  work.step(event.inputType === "historyUndo" ? -1 : 1);
});
area.addEventListener("input", takeInput);
area.addEventListener("compositionstart", () => {
  isComposing = true;
});
area.addEventListener("compositionend", () => {
  isComposing = false;
  takeInput();
});
area.addEventListener("scroll", draw);
new ResizeObserver(draw).observe(area);
work.onChange(show);

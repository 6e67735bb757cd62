// A robots.txt is its bytes. The editor shows them as text, and an edit replaces only those it touches.

import { decode, encode, isUtf16, isValid, likelyEncoding, markOf } from "./encodings.js";

/** `encoding` is the one in which it is shown. @typedef {Readonly<{bytes: string, encoding: string}>} File */

export const MOST_BYTES = 1 << 20;

/** @param {string} bytes @returns {File} */
export const fileOf = (bytes) => ({ bytes, encoding: likelyEncoding(bytes) });

/** It is nobody's own file, so nothing is built on it or compared with it. */
export const EXAMPLE = fileOf(await (await fetch(new URL("example.txt", import.meta.url))).text());

/** Whether `text` has at least half of the rules of `file`, and so is a later state of it. @param {string} text @param {File} file */
export function isRevision(text, file) {
  const isTelling = (/** @type {string} */ line) => !/^\s*(user-agent.*)?$/i.test(line);
  const [own, now] = [textOf(file).split("\n").filter(isTelling), new Set(text.split("\n"))];
  return 2 * own.filter((line) => now.has(line)).length >= own.length;
}

/** @type {WeakMap<File, string>} */
const texts = new WeakMap();

/** As a text area holds it: with no byte order mark, and LF for every line end. @param {File} file */
export function textOf(file) {
  const text = texts.get(file) ?? decode(unmarked(file), file.encoding).replace(/\r\n?/g, "\n");
  texts.set(file, text);
  return text;
}

/** @param {File} file */
const unmarked = ({ bytes }) => bytes.slice(markOf(bytes)[1].length);

/** Whether every byte makes sense in the encoding in which it is shown. @param {File} file */
export const isReadable = (file) =>
  !textOf(file).includes("\uFFFD") || isValid(unmarked(file), file.encoding);

/** The same text and line ends in UTF-8. @param {File} file @returns {File} */
export const inUtf8 = (file) => ({
  bytes: encode(decode(unmarked(file), file.encoding), "utf-8"),
  encoding: "utf-8",
});

/** The file with the bytes that the engine made of it. @param {File} file @param {string} bytes @returns {File} */
export const withBytes = (file, bytes) =>
  isUtf16(file.encoding) || isUtf16(markOf(bytes)[0]) ? fileOf(bytes) : { ...file, bytes };

/** Finds the lines in turn. Each match has the line's bytes and then its end. @param {File} file */
function linePattern({ bytes, encoding }) {
  const [cr, lf] = [encode("\r", encoding), encode("\n", encoding)];
  const line = isUtf16(encoding) ? "(?:..|.$)*?" : "[^\r\n]*";
  const pattern = new RegExp(`(${line})(${cr}${lf}|${cr}|${lf}|$)`, "sy");
  pattern.lastIndex = markOf(bytes)[1].length;
  return pattern;
}

/** Where in the bytes a place in the text is. @param {File} file @param {number} place */
function byteAt(file, place) {
  const [text, lines] = [textOf(file), linePattern(file)];
  let lineStart = 0;
  for (let end = text.indexOf("\n"); end !== -1 && end < place; end = text.indexOf("\n", end + 1)) {
    lines.test(file.bytes);
    lineStart = end + 1;
  }
  const start = lines.lastIndex;
  const line = lines.exec(file.bytes)?.[1] ?? "";
  // The most bytes of the line that give no more characters than stand before the place.
  let [low, high] = [0, line.length];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (decode(line.slice(0, middle), file.encoding).length <= place - lineStart) low = middle;
    else high = middle - 1;
  }
  return start + low;
}

/** @param {string} text @param {number} place */
const isInPair = (text, place) => (text.codePointAt(place - 1) ?? 0) > 0xffff;

/**
 * The file after an edit that gave `text`, and left the caret at `caret`.
 * @param {File} file @param {string} text @param {number} caret
 * @returns {File}
 */
export function withText(file, text, caret) {
  const old = textOf(file);
  if (text === old) return file;
  let [head, tail] = [0, 0];
  const longestTail = Math.min(old.length, text.length - caret);
  while (tail < longestTail && old[old.length - 1 - tail] === text[text.length - 1 - tail])
    tail += 1;
  if (isInPair(old, old.length - tail)) tail -= 1;
  const longestHead = Math.min(old.length, text.length) - tail;
  while (head < longestHead && old[head] === text[head]) head += 1;
  if (isInPair(old, head)) head -= 1;

  const lineEnd = decode(linePattern(file).exec(file.bytes)?.[2] ?? "", file.encoding) || "\n";
  const typed = encode(
    text.slice(head, text.length - tail).replaceAll("\n", lineEnd),
    file.encoding,
  );
  const [before, after] = [
    file.bytes.slice(0, byteAt(file, head)),
    file.bytes.slice(byteAt(file, old.length - tail)),
  ];
  return { ...file, bytes: before + typed + after };
}

/**
 * The engine quotes the file as if it were UTF-8. This gives what it quoted from these lines as
 * the editor shows it.
 * @param {File} file @param {string} message @param {unknown[]} lines
 */
export function legible({ bytes, encoding }, message, ...lines) {
  if (encoding === "utf-8" || isUtf16(encoding)) return message;
  const all = bytes.split(/\r\n?|\n/, Math.max(...lines.map((line) => Number(line) || 0)));
  const runs = lines.flatMap((line) => all[Number(line) - 1]?.match(/[\x80-\xFF][@-\xFF]*/g) ?? []);
  /** @type {Map<string, string>} */
  const shown = new Map();
  for (const run of [...new Set(runs)].sort((one, other) => other.length - one.length)) {
    const quoted = decode(run, "utf-8");
    // Where two runs are garbled alike, there is no telling which was quoted.
    shown.set(quoted, shown.has(quoted) ? quoted : decode(run, encoding));
  }
  // Some of the garbled characters are quoted as escapes, such as \u{328}.
  const plain = message.replace(/\\u\{([89a-f][\da-f]|[\da-f]{3,5})\}/g, (_, hex) =>
    String.fromCodePoint(Number.parseInt(hex, 16)),
  );
  return [...shown].reduce((text, [quoted, own]) => text.split(quoted).join(own), plain);
}

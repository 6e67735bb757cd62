// Lint findings, beside their lines and in full below the file.

import { button, find, link, make, once, placed, refill, remark } from "./dom.js";
import { annotate, goTo } from "./editor.js";
import { legible } from "./file.js";
import { fix as applyFix } from "./rewriting.js";
import { say, words } from "./text.js";

/**
 * @import { Finding, Findings } from "./api.js"
 * @import { Note } from "./editor.js"
 * @import { File } from "./file.js"
 */

/** Until more are asked for. The list has no scroll bar, which a phone would not show. */
const FEW = 6;

const list = find("findings", HTMLElement);
const title = find("findings-title", HTMLElement);
let isExpanded = false;

/** @param {Finding} finding @param {File} file */
function message({ line, message, message_phrase, unlisted_phrase }, file) {
  const text = say(message_phrase, message) + (unlisted_phrase ? say(unlisted_phrase, "") : "");
  return legible(file, text, line, message_phrase.values.line);
}

/** @param {Finding} finding @param {File} file @param {number} tabIndex */
function fixButton({ code, line }, file, tabIndex) {
  const onclick = once(() => {
    // The button is about to go. Its row keeps the focus, so that a second Enter fixes nothing.
    if (list.contains(fix)) fix.parentElement?.focus({ preventScroll: true });
    applyFix(file, { only: [code, line] });
  });
  const fix = make(
    "button",
    { type: "button", className: "fix", tabIndex, onclick },
    words.page.fix,
  );
  return fix;
}

/** @param {Finding} finding @param {File} file */
function row(finding, file) {
  const { code, line, severity, help, help_phrase, can_fix } = finding;
  const body = make(
    "div",
    {},
    make(
      "p",
      {},
      line !== null && link(words.line(line), () => goTo(line)),
      " ",
      message(finding, file),
    ),
    make(
      "p",
      { className: "faint" },
      legible(file, say(help_phrase, help), line),
      " ",
      make("code", { className: "rule" }, `[${code}]`),
    ),
  );
  const badge = make("span", { className: "badge" }, words.labels[severity]);
  return make("li", { className: severity }, badge, body, can_fix && fixButton(finding, file, 0));
}

/** The gravest come first, so each line shows its gravest. @param {Finding[]} findings @param {File} file */
function notesByLine(findings, file) {
  /** @type {Map<number, Note>} */
  const notes = new Map();
  for (const finding of findings) {
    if (finding.line === null || finding.minor || notes.has(finding.line)) continue;
    const draw = () => [
      make("span", {}, message(finding, file)),
      ...(finding.can_fix ? [fixButton(finding, file, -1)] : []),
    ];
    notes.set(finding.line, { tone: finding.severity, draw });
  }
  return notes;
}

/**
 * @param {Findings} findings
 * @param {File} file The file that they were found in. Their fixes act on no other.
 * @param {(() => void) | null} askForMore
 */
export function showFindings(findings, file, askForMore) {
  const { rows, count, minor, fixable } = findings;
  const major = count - minor;
  const shown = isExpanded ? rows : rows.slice(0, Math.min(major, FEW));
  const expand = () => {
    isExpanded = true;
    showFindings(findings, file, askForMore);
  };
  const [left, more] = [count - shown.length, isExpanded ? askForMore : expand];
  const label = shown.length >= major ? words.showMinor(left) : words.showMore(left);
  const rest = () => (more ? make("li", {}, button(label, more)) : remark(words.leftOut(left)));
  const items = [...shown.map((finding) => row(finding, file)), ...(left > 0 ? [rest()] : [])];
  refill(list, [!major && remark(words.page.noFindings), ...items.map(placed)], title);
  find("finding-count", HTMLElement).textContent = major ? String(major) : "";
  annotate(notesByLine(rows, file));

  const fixAll = find("fix-all", HTMLElement);
  fixAll.hidden = fixable < 2 && rows.filter(({ can_fix }) => can_fix).length >= fixable;
  fixAll.onclick = once(() => {
    title.focus({ preventScroll: true });
    applyFix(file, {});
  });
}

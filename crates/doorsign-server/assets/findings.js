// Lint findings, beside their lines and in full below the file.

import { fill, find, link, make, remark } from "./dom.js";
import { goTo, lines, placeAt } from "./editor.js";
import { words } from "./text.js";

/** @import { Finding, Inspection } from "./api.js" */

/** @param {string} text */
const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {Inspection} inspection @param {(finding: Finding) => void} fix */
export function showFindings({ findings, finding_count, fixable }, fix) {
  /** @param {Finding} finding @param {number} tabIndex */
  const fixButton = (finding, tabIndex) =>
    finding.fix !== null && make("button", { type: "button", tabIndex, onclick: () => fix(finding) }, words.page.fix);

  // The gravest come first, so each line shows its gravest.
  /** @type {Map<number, Finding>} */
  const byLine = new Map();
  for (const finding of findings) {
    if (finding.line !== null && !byLine.has(finding.line)) byLine.set(finding.line, finding);
  }
  const marks = [...byLine].map(([line, { severity }]) => placeAt(make("div", { className: severity }), line));
  const texts = lines();
  const notes = [...byLine].map(([line, finding]) => {
    const title = words.findings[finding.code] ?? sentence(finding.message);
    const note = make("div", { className: finding.severity }, make("span", {}, title), fixButton(finding, -1));
    note.style.setProperty("--taken", `${(texts[line - 1] ?? "").replace(/[^ -~]/gu, "  ").length}ch`);
    return placeAt(note, line);
  });
  fill(find("marks", HTMLElement), marks);
  fill(find("margin", HTMLElement), notes);

  const rows = findings.map((finding) => {
    const { line, message, help, severity } = finding;
    const translated = words.findings[finding.code];
    // The server's own words name the rules and robots concerned.
    const detail = translated ? `${sentence(message)}; ${help}` : sentence(help);
    const body = make(
      "div",
      {},
      make("p", {}, line !== null && link(words.line(line), () => goTo(line)), " ", translated ?? sentence(message)),
      make("p", { className: "faint", lang: "en" }, detail),
    );
    return make("li", { className: severity }, make("span", { className: "badge", title: finding.code }, words.labels[severity]), body, fixButton(finding, 0));
  });
  const left = finding_count - findings.length;
  fill(find("findings", HTMLElement), [...rows, !finding_count && remark(words.page.noFindings), left > 0 && remark(words.more(left))]);
  find("fix-all", HTMLElement).hidden = fixable < 2;
}

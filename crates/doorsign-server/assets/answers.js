// Keeps the answers in step with the question, and shows when they are not.

import { ask, Problem, SLOW_MS, useToken } from "./api.js";
import { showChanges } from "./changes.js";
import { suggestRobots } from "./controls.js";
import { fill, find } from "./dom.js";
import { isUtf16 } from "./encodings.js";
import { MOST_BYTES } from "./file.js";
import { showFindings } from "./findings.js";
import { showGrid } from "./grid.js";
import { hushOutage } from "./notice.js";
import { showSchedules } from "./schedule.js";
import { words } from "./text.js";
import * as work from "./work.js";

/** @import { Inspection } from "./api.js" */

const [RETRY_MS, MINUTE_MS] = [2000, 60_000];
/** Findings and changes are asked for in lots of this many. */
const [LOT, MOST_ROWS] = [200, 5000];

const root = document.documentElement;
const signIn = find("sign-in", HTMLFormElement);

let [rows, unreachable] = [LOT, false];
/** Counts the changes to the question, so that a late answer is known. */
let edition = 0;
let [isAsking, nextAsk, slow] = [false, 0, 0];
/** @type {Problem | "slow" | null} */
let trouble = null;
/** What is on show. @type {{inspection: Inspection, urls: string[], subject: work.Work} | null} */
let shown = null;

/** Longer for a large file, which it takes a while even to send: 0.5 s for 400 KB. */
const typingPause = () => 120 + work.current().file.bytes.length / 1000;

/** @param {number} delay */
function askIn(delay) {
  clearTimeout(nextAsk);
  nextAsk = setTimeout(inspect, delay);
}

/** @param {typeof trouble} now */
function showTrouble(now) {
  trouble = now;
  const text = now instanceof Problem ? now.describe() : now && words.page.slow;
  const status = find("status", HTMLElement);
  const sentence = text ? `${text} ${words.page.outdated}` : "";
  if (status.textContent !== sentence) fill(status, [sentence || null]);
}

/** @param {boolean} isOutdated */
function markOutdated(isOutdated) {
  root.classList.toggle("stale", isOutdated);
  // Not `disabled`, which would take the focus from them.
  for (const fix of document.querySelectorAll(".fix")) fix.ariaDisabled = String(isOutdated);
}

/** One question at a time. */
async function inspect() {
  if (isAsking) return;
  const [asked, subject] = [edition, work.current()];
  const typed = find("urls", HTMLTextAreaElement).value.split("\n");
  const urls = typed.map((url) => url.trim()).filter(Boolean);
  isAsking = true;
  const answer = await ask("inspect", {
    robots: btoa(subject.file.bytes),
    baseline:
      subject.baseline && subject.baseline.bytes.length <= MOST_BYTES
        ? btoa(subject.baseline.bytes)
        : null,
    urls,
    search: find("search", HTMLInputElement).value,
    unreachable,
    rows,
    now: Math.floor(Date.now() / 1000),
  });
  isAsking = false;
  if (asked !== edition) return askIn(typingPause());
  clearTimeout(slow);
  slow = 0;
  if (answer instanceof Problem) {
    markOutdated(true);
    showTrouble(answer);
    if (answer.mayPass) askIn(RETRY_MS);
    return;
  }
  const fresh = { inspection: answer, urls, subject };
  const isSame =
    subject === shown?.subject &&
    JSON.stringify([answer, urls]) === JSON.stringify([shown.inspection, shown.urls]);
  hushOutage();
  [shown, trouble] = [fresh, null];
  markOutdated(false);
  if (isSame) showTrouble(null);
  else showAnswers();
  // Windows open and close on the minute.
  if (answer.schedules.count > 0)
    nextAsk = setTimeout(refresh, MINUTE_MS - (Date.now() % MINUTE_MS));
}

/** Asks again, and until the answer comes shows the last one as out of date. */
export function refresh(delay = 0) {
  edition += 1;
  markOutdated(true);
  slow ||= setTimeout(() => showTrouble(trouble ?? "slow"), SLOW_MS);
  askIn(delay);
}

export const refreshSoon = () => refresh(typingPause());

/** Whether the grid is about a site whose file cannot be had. @param {boolean} isSo */
export function assumeUnreachable(isSo) {
  unreachable = isSo;
  find("schedule-card", HTMLElement).hidden = isSo;
  refresh();
}

export function showAnswers() {
  showTrouble(trouble);
  if (!shown) return;
  const { inspection, urls, subject } = shown;
  const askForMore = () => {
    rows += LOT;
    refresh();
  };
  const more = rows < MOST_ROWS ? askForMore : null;
  showFindings(inspection.findings, subject.file, more);
  showGrid(inspection.grid, urls, inspection.robots_left_out, isUtf16(subject.file.encoding));
  showChanges(inspection.changes, subject, more);
  showSchedules(inspection.schedules, inspection.robots_left_out);
  suggestRobots(inspection.grid);
  markOutdated(root.classList.contains("stale"));
}

// An answer that is out of date would point at the wrong line.
document.addEventListener(
  "click",
  (event) => {
    const { target } = event;
    if (
      root.classList.contains("stale") &&
      target instanceof Element &&
      target.closest("#grid td, #why, .rows .link")
    )
      event.stopPropagation();
  },
  { capture: true },
);
signIn.addEventListener("submit", (event) => {
  event.preventDefault();
  useToken(find("token", HTMLInputElement).value);
  signIn.reset();
  signIn.hidden = true;
  refresh();
});
// Timers stand still in a page that is hidden or kept for the Back button.
addEventListener("pageshow", ({ persisted }) => persisted && refresh());
document.addEventListener("visibilitychange", () => document.hidden || refresh());

// What the edits change against the file as it was loaded.

import { code, fill, find, link, make, remark } from "./dom.js";
import { goTo } from "./editor.js";
import { robotName, shortList, words } from "./text.js";

/** @import { Change, Changes } from "./api.js" */

/** @param {string | null} before @param {string | null} after @param {string} absent */
const shift = (before, after, absent) => [before === null ? absent : code(before), " → ", after === null ? absent : code(after)];

/** @param {Change} change */
function changeRow(change) {
  const { kind, path, new_line: line } = change;
  const verdict = kind === "rule" || kind === "url" ? change.new : null;
  const badge = verdict ? words.newly(words.labels[verdict]) : (words.labels[kind] ?? kind);
  const everyone = change.everyone && (change.agents.length ? words.page.everyRobotBut : words.page.everyRobot);
  const robots = shortList(change.agents.map(robotName), change.everyone ? 2 : 3);
  const detail = verdict
    ? shift(change.old_rule, change.new_rule, words.page.noRule)
    : shift(change.old, change.new, words.page.nothing);
  const body = make(
    "div",
    {},
    make("p", {}, kind === "rule" && words.pathsLike, path !== null && code(path), path !== null && " · ", everyone, robots),
    make("p", { className: "faint" }, ...detail, " ", line !== null && link(words.line(line), () => goTo(line))),
  );
  return make("li", { className: verdict ?? "note" }, make("span", { className: "badge" }, badge), body);
}

/** @param {Changes} changes @param {boolean} isEdited */
export function showChanges({ rows, count, undecided }, isEdited) {
  fill(find("changes", HTMLElement), [
    ...rows.map(changeRow),
    count > rows.length && remark(words.more(count - rows.length)),
    undecided > 0 && remark(words.page.undecided),
    !count && !undecided && remark(isEdited ? words.page.noChanges : words.page.noEdits),
  ]);
}

// What the edits change against the owner's own file.

import { button, code, fill, find, link, make, placed, refill, remark } from "./dom.js";
import { goTo } from "./editor.js";
import { legible } from "./file.js";
import { inWords } from "./schedule.js";
import { robotList, words } from "./text.js";
import * as work from "./work.js";

/** @import { Change, Changes } from "./api.js" */

/** Until more are asked for. */
const FEW = 8;

const title = find("changes-title", HTMLElement);
let isExpanded = false;

/** Before and after. @param {Change} change @param {work.Work} subject */
function sides(change, { file, baseline }) {
  const { kind, schedules, signal } = change;
  if (schedules) return schedules.map((stretches) => inWords(stretches).join(words.semicolon));
  if (kind === "rule" || kind === "url") {
    const before = legible({ ...file, ...baseline }, change.old_rule ?? "", change.old_line);
    const after = legible(file, change.new_rule ?? "", change.new_line);
    return [before, after].map((rule) => (rule ? code(rule) : words.page.noRule));
  }
  const stated = signal && words.signal(words.uses[signal[0]], signal[1] === "allow");
  return [change.old, change.new].map((text) =>
    text === null ? words.page.nothing : (stated ?? code(text)),
  );
}

/** @param {Change} change @param {work.Work} subject */
function changeRow(change, subject) {
  const { kind, path, agents, agent_count, everyone, new_line: line } = change;
  const verdict = kind === "rule" || kind === "url" ? change.new : null;
  const badge = verdict ? words.newly(words.labels[verdict]) : words.labels[kind];
  const isOfSite = kind === "sitemap" || kind === "clean-param";
  const unlisted =
    agent_count > agents.length && ` ${words.robotsLeftOut(agent_count - agents.length)}`;
  const audience = [
    everyone && (agents.length ? words.everyRobotBut(change.main) : words.page.everyRobot),
    robotList(agents, everyone ? 2 : 3),
    unlisted,
  ];
  const what = [kind === "rule" && words.page.pathsLike, path !== null && code(path)];
  const [before, after] = sides(change, subject);
  const body = make(
    "div",
    {},
    make("p", {}, ...what, ...(isOfSite ? [] : [path !== null && " · ", ...audience])),
    make(
      "p",
      { className: "faint" },
      before,
      " → ",
      after,
      " ",
      line !== null && link(words.line(line), () => goTo(line)),
    ),
  );
  return make(
    "li",
    { className: verdict ?? "note" },
    make("span", { className: "badge" }, badge),
    body,
  );
}

/** @param {Changes | null} changes @param {work.Work} subject @param {(() => void) | null} askForMore */
export function showChanges(changes, subject, askForMore) {
  const { file, baseline } = subject;
  const isEdited = file.bytes !== baseline?.bytes;
  const compared = baseline && words.comparedWith(baseline.name || words.page.earlierText);
  fill(find("baseline", HTMLElement), [compared ?? words.page.noBaseline]);
  find("rebase", HTMLElement).hidden = !isEdited;

  const { rows, count, undecided } = changes ?? { rows: [], count: 0, undecided: 0 };
  const shown = isExpanded ? rows : rows.slice(0, FEW);
  const expand = () => {
    isExpanded = true;
    showChanges(changes, subject, askForMore);
  };
  const [left, more] = [count - shown.length, isExpanded ? askForMore : expand];
  const rest = () =>
    more ? make("li", {}, button(words.showMore(left), more)) : remark(words.leftOut(left));
  const isSearch = find("search", HTMLInputElement).value.trim() !== "";
  const items = [
    ...[...shown.map((change) => changeRow(change, subject)), ...(left > 0 ? [rest()] : [])].map(
      placed,
    ),
    undecided > 0 && remark(words.page.undecided),
    changes && !count && !undecided && remark(isEdited ? words.page.noChanges : words.page.noEdits),
    changes && isEdited && isSearch && remark(words.page.onlySearched),
  ];
  refill(find("changes", HTMLElement), items, title);
}

find("rebase", HTMLElement).onclick = () => {
  title.focus({ preventScroll: true });
  work.record({ baseline: { bytes: work.current().file.bytes, name: "" } });
};

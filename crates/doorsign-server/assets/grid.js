// URLs by crawler. The cells are one stop for Tab, and the arrow keys move among them.

import { code, fill, find, make } from "./dom.js";
import { goTo, pointAt } from "./editor.js";
import { robotName, shortList, words } from "./text.js";

/** @import { Cell, Robot, Section } from "./api.js" */

const table = find("grid", HTMLTableElement);
const why = find("why", HTMLElement);
/** @type {Record<string, [number, number]>} */
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** @type {HTMLButtonElement[][]} */
let buttons = [];
let [row, column] = [0, 0];

/** @param {Robot} robot */
function robotLabel({ name, operator, dialect, may_ignore }) {
  const title = [operator, dialect !== "standard" && words.dialect(dialect), may_ignore && words.page.mayIgnore];
  return make("bdi", { title: title.filter(Boolean).join(" · ") }, robotName(name));
}

/** @param {Cell} cell @param {Robot} robot @param {string} url @param {[number, number]} place */
function cellButton({ verdict, cause, line, rule }, robot, url, place) {
  const explain = () => {
    const stop = buttons[row]?.[column];
    if (stop) stop.tabIndex = -1;
    [row, column] = place;
    button.tabIndex = 0;
    const decided = line === null ? [] : [" ", code(rule ?? ""), ` (${words.line(line)})`];
    const dialect = robot.dialect !== "standard" && make("span", { className: "dialect", title: words.dialect(robot.dialect) }, robot.dialect);
    fill(why, [robotLabel(robot), dialect, " · ", code(url), " · ", words.causes[cause] ?? cause, ...decided]);
    pointAt(line);
  };
  const onclick = () => {
    explain();
    if (line !== null) goTo(line);
  };
  const button = make(
    "button",
    { type: "button", className: verdict, tabIndex: -1, onfocus: explain, onclick },
    words.labels[verdict],
    line !== null && make("small", {}, words.line(line)),
  );
  return button;
}

/** @param {Section[]} sections @param {string[]} urls */
export function showGrid(sections, urls) {
  const hadFocus = table.contains(document.activeElement);
  buttons = [];
  const heads = urls.map((url) => make("th", { scope: "col", title: url }, code(url.replace(/^https?:\/\/[^/]+(?=\/)/, ""))));
  const bodies = sections.map(({ purpose, rows }) => {
    const title = make("th", { scope: "rowgroup", colSpan: urls.length + 1 }, words.purposes[purpose] ?? purpose);
    const lines = rows.map(({ robots, cells }) => {
      const made = cells.map((cell, place) => cellButton(cell, robots[0], urls[place], [buttons.length, place]));
      buttons.push(made);
      const names = make("th", { scope: "row" }, shortList(robots.map(robotLabel), 2));
      return make("tr", {}, names, ...made.map((button) => make("td", {}, button)));
    });
    return make("tbody", {}, make("tr", {}, title), ...lines);
  });
  const corner = make("th", { scope: "col", className: "faint" }, words.page.robot);
  fill(table, [make("thead", {}, make("tr", {}, corner, ...heads)), ...bodies]);
  fill(why, [words.page.gridHint]);
  if (!buttons[row]?.[column]) [row, column] = [0, 0];
  const stop = buttons[row]?.[column];
  if (stop) stop.tabIndex = 0;
  if (hadFocus) stop?.focus();
}

table.addEventListener("keydown", (event) => {
  const move = MOVES[event.key];
  if (!move || event.target !== buttons[row]?.[column]) return;
  event.preventDefault();
  buttons[row + move[0]]?.[column + move[1]]?.focus();
});

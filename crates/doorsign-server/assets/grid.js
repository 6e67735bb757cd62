// URLs by crawler. The cells are one stop for Tab, and the arrow keys move among them.

import { code, fill, find, link, make } from "./dom.js";
import { goTo, pointAt } from "./editor.js";
import { legible } from "./file.js";
import { robotName, shortList, words } from "./text.js";
import * as work from "./work.js";

/** @import { Cell, Robot, Section, StatedUse } from "./api.js" */

const table = find("grid", HTMLTableElement);
const why = find("why", HTMLElement);
/** @type {Record<string, [number, number]>} */
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const ORIGIN = /^https?:\/\/[^/]+(?=\/)/i;
const LONGEST_HEADING = 36;

/** @type {HTMLButtonElement[][]} */
let buttons = [];
let [row, column] = [0, 0];
/** Whether the file is one that a crawler may be unable to read. */
let isUnsure = false;

const isStale = () => document.documentElement.classList.contains("stale");

/** @param {number} seconds Since 1970. */
const localTime = (seconds) =>
  new Date(seconds * 1000).toLocaleTimeString("en-GB", { timeStyle: "short" });

/** @param {Robot} robot */
function robotLabel({ name, operator, dialect, may_ignore }) {
  const title = [
    name,
    operator,
    dialect !== "standard" && words.dialect(dialect),
    may_ignore && words.page.mayIgnore,
  ];
  return make("bdi", { title: title.filter(Boolean).join(" · ") }, robotName(name));
}

/** @param {StatedUse} use */
const useLabel = ({ purpose, allowed }) => words.signal(words.uses[purpose], allowed);

/** @param {Cell} cell @param {Robot[]} robots @param {string} url */
function explanation({ verdict, cause, line, rule, opens_at, uses }, robots, url) {
  const decided =
    line === null
      ? []
      : [
          " ",
          code(legible(work.current().file, rule ?? "", line)),
          " (",
          link(words.line(line), () => goTo(line)),
          ")",
        ];
  const [{ dialect, may_ignore }] = robots;
  const remarks = [
    dialect !== "standard" && words.dialect(dialect),
    may_ignore && words.page.mayIgnore,
  ];
  return [
    make(
      "p",
      {},
      shortList(robots, 3, robotLabel),
      " · ",
      code(url),
      " · ",
      make("b", {}, words.labels[verdict]),
    ),
    make(
      "p",
      {},
      words.causes[cause],
      ...decided,
      " ",
      opens_at !== null && `${words.opensAt(localTime(opens_at))} `,
      robots.length === 1 && remarks.filter(Boolean).join(" "),
    ),
    ...uses.map((use) => make("p", {}, `${useLabel(use)} (${words.line(use.line)})`)),
  ];
}

/** @param {Cell} cell @param {Robot[]} robots @param {string} url @param {[number, number]} place */
function cellButton(cell, robots, url, place) {
  const { verdict, line, opens_at } = cell;
  const explain = () => {
    const stop = buttons[row]?.[column];
    if (stop) stop.tabIndex = -1;
    [row, column] = place;
    button.tabIndex = 0;
    if (isStale()) return;
    fill(why, explanation(cell, robots, url));
    pointAt(line);
  };
  const onclick = (/** @type {MouseEvent} */ event) => {
    // Safari gives a button no focus when it is clicked.
    button.focus({ preventScroll: true });
    explain();
    // Enter goes to the line. After a click or a tap, the arrow keys stay in the grid.
    if (event.detail === 0 && line !== null && !isStale()) goTo(line);
  };
  const detail = opens_at !== null ? localTime(opens_at) : line !== null && words.line(line);
  const button = make(
    "button",
    { type: "button", className: verdict, tabIndex: -1, onfocus: explain, onclick },
    words.labels[verdict] + (isUnsure && line !== null ? "?" : ""),
    detail && make("small", {}, detail),
  );
  return button;
}

/** Short headings that differ wherever the URLs do. @param {string[]} urls */
function headings(urls) {
  const isOneSite = new Set(urls.flatMap((url) => url.match(ORIGIN) ?? [])).size < 2;
  const paths = urls.map((url) =>
    isOneSite ? url.replace(ORIGIN, "") : url.replace(/^https:\/\//i, ""),
  );
  const half = LONGEST_HEADING / 2;
  const short = paths.map((path) =>
    path.length > LONGEST_HEADING
      ? `${path.slice(0, half)}…${path.slice(-half)}`.toWellFormed()
      : path,
  );
  return short.map((text, place) => {
    const twin = paths.find((path, other) => short[other] === text && path !== paths[place]);
    if (twin === undefined) return text;
    let same = 0;
    while (twin[same] === paths[place][same]) same += 1;
    const difference = paths[place].slice(Math.max(0, same - half / 2), same + half);
    return `${place + 1}: …${difference}…`.toWellFormed();
  });
}

/** @param {Section[]} sections @param {string[]} urls @param {number} leftOut @param {boolean} isUtf16 */
export function showGrid(sections, urls, leftOut, isUtf16) {
  isUnsure = isUtf16;
  const hadFocus = table.contains(document.activeElement);
  buttons = [];
  const heads = headings(urls).map((text, place) => {
    const pieces = text.split(/(?=[/?&])/).flatMap((piece) => [make("wbr", {}), piece]);
    return make("th", { scope: "col", title: urls[place] }, make("code", {}, ...pieces));
  });
  const bodies = sections.map(({ purpose, rows }) => {
    const title = make(
      "th",
      { scope: "rowgroup", colSpan: urls.length + 1 },
      make("span", {}, words.purposes[purpose]),
    );
    const lines = rows.map(({ robots, cells }) => {
      const made = cells.map((cell, place) =>
        cellButton(cell, robots, urls[place], [buttons.length, place]),
      );
      buttons.push(made);
      const names = make("th", { scope: "row" }, shortList(robots, 2, robotLabel));
      return make("tr", {}, names, ...made.map((button) => make("td", {}, button)));
    });
    return make("tbody", {}, make("tr", {}, title), ...lines);
  });
  const corner = make("th", { scope: "col", className: "faint" }, words.page.robot);
  fill(table, [make("thead", {}, make("tr", {}, corner, ...heads)), ...bodies]);
  fill(why, [urls.length ? words.page.gridHint : words.page.noUrls]);
  fill(find("left-out", HTMLElement), [leftOut > 0 && words.robotsLeftOut(leftOut)]);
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

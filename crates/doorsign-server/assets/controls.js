// Presets, and the form that changes the file by what it should do.

import { fill, find, make, once } from "./dom.js";
import { escaped, isUtf16 } from "./encodings.js";
import { menu } from "./menu.js";
import { edit as applyEdit } from "./rewriting.js";
import { words } from "./text.js";
import * as work from "./work.js";

/** @import { Section } from "./api.js" */

/** The grid's other sections. */
const NO_PURPOSES = ["any", "named", "asked", "unlisted"];
const NO_TRAINING = [
  ["refuse", "train-ai"],
  ["block", "ai-training"],
];

/** @type {Record<string, string[][]>} */
const PRESETS = {
  open: [],
  "no-ai-training": NO_TRAINING,
  "no-ai": [
    ...NO_TRAINING,
    ["refuse", "ai-input"],
    ["block", "ai-search"],
    ["block", "ai-user-fetch"],
  ],
  "no-seo": [["block", "seo"]],
  gentle: [
    ["for", ""],
    ["crawl-delay", "10"],
  ],
  closed: [["block", "*"]],
};

/**
 * Each with an example of its value, unless that is a use, and whether it can be for one robot.
 * @type {Record<string, {example?: string, list?: string, isForRobots?: boolean}>}
 */
const ACTIONS = {
  disallow: { example: "/private/", isForRobots: true },
  allow: { example: "/private/logo.png", isForRobots: true },
  remove: { example: "/private/", isForRobots: true },
  block: { example: "GPTBot", list: "robot-names" },
  admit: { example: "Googlebot", list: "robot-names" },
  sitemap: { example: "https://example.com/sitemap.xml" },
  "crawl-delay": { example: "10", isForRobots: true },
  "request-rate": { example: "1/10s 09:00-17:59", isForRobots: true },
  "visit-time": { example: "01:00-05:59", isForRobots: true },
  refuse: { isForRobots: true },
  consent: { isForRobots: true },
  "clean-param": { example: "ref&sid /forum/" },
};

const closePresets = menu("presets");
const [action, use] = [find("action", HTMLSelectElement), find("use", HTMLSelectElement)];
const [value, robot] = [find("value", HTMLInputElement), find("for", HTMLInputElement)];

/** @param {string[][]} steps @param {boolean} isAdded */
const edit = (steps, isAdded) =>
  applyEdit({ steps, offset: -new Date().getTimezoneOffset() }, isAdded);

/** The purpose that has this label in the grid, or else the text. @param {string} text */
const unlabelled = (text) =>
  Object.keys(words.purposes).find(
    (name) => words.purposes[name] === text.trim() && !NO_PURPOSES.includes(name),
  ) ?? text;

/** @param {string} preset @param {boolean} isAdded */
function presetButton(preset, isAdded) {
  const label = isAdded ? words.page.addToFile : words.page.startNew;
  const onclick = once(() => {
    closePresets();
    edit(PRESETS[preset], isAdded);
  });
  return make(
    "button",
    { type: "button", ariaLabel: `${words.presets[preset]}: ${label}`, onclick },
    label,
  );
}

/** @param {HTMLSelectElement} select @param {Record<string, string>} labels */
function offer(select, labels) {
  const chosen = select.value;
  fill(
    select,
    Object.entries(labels).map(([name, label]) => new Option(label, name, false, name === chosen)),
  );
}

function fitForm() {
  const { example, list = "", isForRobots } = ACTIONS[action.value];
  Object.assign(value, {
    placeholder: example ?? "",
    hidden: !example,
    required: Boolean(example),
  });
  value.setAttribute("list", list);
  use.hidden = Boolean(example);
  find("for-field", HTMLElement).hidden = !isForRobots;
}

export function showControls() {
  const rows = Object.keys(PRESETS).flatMap((preset) => [
    make("span", {}, words.presets[preset]),
    preset === "open" ? make("span", {}) : presetButton(preset, true),
    presetButton(preset, false),
  ]);
  fill(find("preset-list", HTMLElement), rows);
  offer(action, words.actions);
  offer(use, words.uses);
  robot.placeholder = words.page.everyRobot;
  fitForm();
}

/** Offers the purposes and names in the grid, unless it shows a search. @param {Section[]} sections */
export function suggestRobots(sections) {
  if (sections[0]?.purpose !== "any" || find("search", HTMLInputElement).value) return;
  const purposes = sections
    .map(({ purpose }) => purpose)
    .filter((name) => !NO_PURPOSES.includes(name));
  const names = sections.flatMap(({ rows }) =>
    rows.flatMap(({ robots }) => robots.map(({ name }) => name)),
  );
  const options = purposes.map((purpose) => new Option(words.purposes[purpose], purpose));
  fill(find("robot-names", HTMLElement), [
    ...options,
    ...names.map((name) => new Option("", name)),
  ]);
}

find("change", HTMLFormElement).onsubmit = async (event) => {
  event.preventDefault();
  const { example, list, isForRobots } = ACTIONS[action.value];
  const { encoding } = work.current().file;
  const given = value.value;
  // The engine writes UTF-8, which in a file of another encoding would look garbled.
  const path = encoding === "utf-8" || isUtf16(encoding) ? given : escaped(given);
  const audience = isForRobots ? [["for", unlabelled(robot.value.trim())]] : [];
  const step = [action.value, !example ? use.value : list ? unlabelled(given) : path];
  if ((await edit([...audience, step], true)) && value.value === given) value.value = "";
};
action.onchange = fitForm;

// Ties the controls to the server, and its answers to the views.

import { Problem, ask, useToken } from "./api.js";
import { showChanges } from "./changes.js";
import { fill, find, make } from "./dom.js";
import * as editor from "./editor.js";
import { showFindings } from "./findings.js";
import { showGrid } from "./grid.js";
import * as history from "./history.js";
import { showSchedules } from "./schedule.js";
import { speak, words } from "./text.js";

/** @import { Finding } from "./api.js" */

const TYPING_PAUSE_MS = 120;
const MOST_FILE_BYTES = 1 << 20;
const root = document.documentElement;
const urlBox = find("urls", HTMLTextAreaElement);
const notice = find("notice", HTMLElement);
const presets = find("presets", HTMLDetailsElement);
const signIn = find("sign-in", HTMLFormElement);
const picker = find("file", HTMLInputElement);

let [isAsking, isOutdated, pause] = [false, false, 0];

/** @param {string} text @param {string} tone */
function tell(text, tone = "note") {
  Object.assign(notice, { textContent: text, className: tone });
}

/** @param {unknown} error */
function complain(error) {
  if (!(error instanceof Problem)) throw error;
  if (error.status === 401) {
    signIn.hidden = false;
    find("token", HTMLElement).focus();
  }
  tell(error.message ? words.page.refused + error.message : words.page.noServer, "error");
}

/** Asks about the text as it is now, one question at a time. */
async function refresh() {
  isOutdated = isAsking;
  if (isAsking) return;
  isAsking = true;
  root.ariaBusy = "true";
  const { text: robots, loaded, encoding } = history.current();
  fill(find("encoding", HTMLElement), [encoding && words.page[encoding]]);
  const urls = urlBox.value.split("\n").map((url) => url.trim()).filter(Boolean);
  try {
    const inspection = await ask("inspect", { robots, loaded, urls });
    showFindings(inspection, fix);
    showGrid(inspection.grid, urls);
    showChanges(inspection.changes, robots !== loaded);
    showSchedules(inspection.schedules);
    if (root.classList.contains("stale")) tell("");
    root.classList.remove("stale");
  } catch (error) {
    root.classList.add("stale");
    complain(error);
  } finally {
    isAsking = false;
    root.ariaBusy = "false";
    if (isOutdated) refresh();
  }
}

function refreshSoon() {
  clearTimeout(pause);
  pause = setTimeout(refresh, TYPING_PAUSE_MS);
}

/** @param {string} text @param {{encoding: string | null}} [newFile] */
function replace(text, newFile) {
  editor.setText(text);
  const origin = newFile ? { loaded: editor.text(), encoding: newFile.encoding } : history.current();
  history.record({ ...origin, text: editor.text() }, false);
  tell("");
  refresh();
}

/** @param {number} direction */
function step(direction) {
  if (!history.step(direction)) return;
  editor.setText(history.current().text);
  tell("");
  refresh();
}

/** @param {"fix" | "preset"} route @param {object} question */
async function rewrite(route, question) {
  const before = editor.text();
  const answer = await ask(route, question).catch(complain);
  // What was typed in the meantime must not be lost.
  if (!answer || editor.text() !== before) return;
  replace(answer.robots);
  tell(answer.notes?.join("; ") ?? "", "warning");
}

/** @param {Finding} [finding] Without it, everything is fixed. */
function fix(finding) {
  // The button is about to go, and the focus must not go with it.
  find("findings-title", HTMLElement).focus({ preventScroll: true });
  rewrite("fix", { robots: editor.text(), only: finding && [finding.code, finding.line] });
}

/** @param {string} preset @param {boolean} isAdded */
function presetButton(preset, isAdded) {
  const label = isAdded ? words.page.addToFile : words.page.startNew;
  const onclick = () => {
    closePresets();
    rewrite("preset", { preset, robots: isAdded ? editor.text() : null });
  };
  return make("button", { type: "button", ariaLabel: `${words.presets[preset]}: ${label}`, onclick }, label);
}

function closePresets() {
  presets.open = false;
  presets.querySelector("summary")?.focus();
}

const isDark = () => (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")) === "dark";

/** Shows the language and theme that were chosen, or else the browser's. */
function applyPreferences() {
  speak(localStorage.getItem("language") ?? navigator.language);
  const theme = localStorage.getItem("theme");
  if (theme) root.dataset.theme = theme;
  fill(find("language", HTMLElement), [words.page.otherLanguage]);
  fill(find("theme", HTMLElement), [isDark() ? words.page.light : words.page.dark]);
  const rows = Object.entries(words.presets).flatMap(([preset, name]) => [
    make("span", {}, name),
    preset === "open" ? make("span", {}) : presetButton(preset, true),
    presetButton(preset, false),
  ]);
  fill(find("preset-list", HTMLElement), rows);
}

/** @param {string} name @param {string} value */
function prefer(name, value) {
  localStorage.setItem(name, value);
  applyPreferences();
  refresh();
}

find("load", HTMLFormElement).onsubmit = async (event) => {
  event.preventDefault();
  const button = find("load-site", HTMLButtonElement);
  button.disabled = true;
  const file = await ask("load", { site: find("site", HTMLInputElement).value }).catch(complain);
  button.disabled = false;
  if (!file) return;
  replace(file.robots, file);
  tell(file.url ? words.loaded(file.url) : words.page.noFile);
};
picker.onchange = async () => {
  const chosen = picker.files?.[0];
  picker.value = "";
  if (!chosen) return;
  if (chosen.size > MOST_FILE_BYTES) return tell(words.page.tooLarge, "error");
  const file = await ask("open", { bytes: [...new Uint8Array(await chosen.arrayBuffer())] }).catch(complain);
  if (!file) return;
  replace(file.robots, file);
  tell(words.loaded(chosen.name));
};
find("undo", HTMLElement).onclick = () => step(-1);
find("redo", HTMLElement).onclick = () => step(1);
document.addEventListener("keydown", (event) => {
  const key = event.ctrlKey || event.metaKey ? event.key.toLowerCase() : "";
  const isInOtherField = event.target instanceof HTMLInputElement || event.target === urlBox;
  if (isInOtherField || (key !== "z" && key !== "y")) return;
  event.preventDefault();
  step(key === "y" || event.shiftKey ? 1 : -1);
});
signIn.addEventListener("submit", (event) => {
  event.preventDefault();
  useToken(find("token", HTMLInputElement).value);
  signIn.hidden = true;
  refresh();
});
presets.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closePresets();
});
document.onclick = ({ target }) => {
  if (target instanceof Node && !presets.contains(target)) presets.open = false;
};
find("open", HTMLElement).onclick = () => picker.click();
find("download", HTMLElement).onclick = editor.download;
find("fix-all", HTMLElement).onclick = () => fix();
find("language", HTMLElement).onclick = () => prefer("language", words.code === "en" ? "zh" : "en");
find("theme", HTMLElement).onclick = () => prefer("theme", isDark() ? "light" : "dark");
urlBox.oninput = refreshSoon;
editor.onInput(() => {
  history.record({ ...history.current(), text: editor.text() }, true);
  refreshSoon();
});

applyPreferences();
replace(await (await fetch("assets/example.txt")).text(), { encoding: null });

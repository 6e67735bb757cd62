// Starts the page, and ties its parts together.

import { refresh, refreshSoon, showAnswers } from "./answers.js";
import { hasServer } from "./backend.js";
import { showControls } from "./controls.js";
import { fill, find, make } from "./dom.js";
import { EXAMPLE } from "./file.js";
import { followLink, makeLink, recall, remember, restore, saveSoon } from "./keeping.js";
import { showNotice, tell } from "./notice.js";
import { showSources } from "./sources.js";
import { speak, words } from "./text.js";
import * as work from "./work.js";

const root = document.documentElement;
const urlBox = find("urls", HTMLTextAreaElement);
const [undo, redo] = [find("undo", HTMLButtonElement), find("redo", HTMLButtonElement)];

/** What was chosen, or else the browser's. */
const preferences = {
  language: recall("language") ?? navigator.language,
  theme: recall("theme") ?? "",
};

const isDark = () =>
  preferences.theme
    ? preferences.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;

function applyPreferences() {
  speak(preferences.language);
  root.dataset.theme = preferences.theme;
  fill(find("language", HTMLElement), [words.page.otherLanguage]);
  fill(find("theme", HTMLElement), [isDark() ? words.page.light : words.page.dark]);
  const description = hasServer && make("a", { href: "openapi.json" }, "OpenAPI");
  fill(find("footer", HTMLElement), [
    hasServer ? words.page.serverFooter : words.page.staticFooter,
    " ",
    description,
  ]);
  for (const show of [showControls, showSources, showNotice, showAnswers]) show();
}

/** @param {keyof typeof preferences} name @param {string} value */
function prefer(name, value) {
  preferences[name] = value;
  remember(name, value);
  applyPreferences();
}

async function share() {
  const { url, isLong } = await makeLink();
  const isCopied = await navigator.clipboard?.writeText(url).then(
    () => true,
    () => false,
  );
  const field = make("input", { id: "link", readOnly: true, value: url });
  field.onfocus = () => field.select();
  tell(() => {
    const text = [
      isCopied && words.page.linkCopied,
      words.page.linkHolds,
      isLong && words.page.linkIsLong,
    ];
    return [make("label", {}, text.filter(Boolean).join(" "), field)];
  });
}

applyPreferences();
work.onChange(() => {
  undo.disabled = !work.canStep(-1);
  redo.disabled = !work.canStep(1);
});
if (!restore()) work.replace(EXAMPLE, null);
work.onChange(refreshSoon);
work.onChange(saveSoon);
await followLink();
find("robots", HTMLTextAreaElement).readOnly = false;
refresh();

undo.onclick = () => work.step(-1);
redo.onclick = () => work.step(1);
document.addEventListener("keydown", (event) => {
  const key = event.ctrlKey || event.metaKey ? event.key.toLowerCase() : "";
  const isInOtherField = event.target instanceof HTMLInputElement || event.target === urlBox;
  if (isInOtherField || event.isComposing || (key !== "z" && key !== "y")) return;
  event.preventDefault();
  work.step(key === "y" || event.shiftKey ? 1 : -1);
});
find("share", HTMLElement).onclick = share;
find("language", HTMLElement).onclick = () => prefer("language", words.code === "en" ? "zh" : "en");
find("theme", HTMLElement).onclick = () => prefer("theme", isDark() ? "light" : "dark");
find("search", HTMLElement).oninput = refreshSoon;
urlBox.oninput = () => {
  refreshSoon();
  saveSoon();
};

// The work outlives the page: in the browser's storage, and in links.

import { button, code, fill, find, make } from "./dom.js";
import { allDrafts, keepDraft } from "./drafts.js";
import { decode, ENCODINGS, fromArray, toArray } from "./encodings.js";
import { EXAMPLE, MOST_BYTES, textOf } from "./file.js";
import { menu } from "./menu.js";
import { tell } from "./notice.js";
import { words } from "./text.js";
import * as work from "./work.js";

/** Kept work and links are in this format, so a change to it needs a new version. */
const VERSION = 1;
const LINK_START = `#v${VERSION}=`;
const MOST_LINK_BYTES = 4 * MOST_BYTES;
/** Some mail and chat programs cut a link that is longer. */
const LONG_LINK = 2000;
const KEY = "doorsign-work";
const SAVING_PAUSE_MS = 1000;

const urlBox = find("urls", HTMLTextAreaElement);
const WRITER_KEY = "doorsign-writer";
let pause = 0;
/** What this tab last read from the storage that all tabs share, or wrote there. */
let known = "";
/** Whether some work could not be kept as a draft. */
let hasLostDraft = false;

function pack() {
  const { file, baseline } = work.current();
  return JSON.stringify({
    version: VERSION,
    robots: btoa(file.bytes),
    encoding: file.encoding,
    baseline: baseline && { robots: btoa(baseline.bytes), name: baseline.name },
    urls: urlBox.value,
  });
}

/** Throws unless it is what `pack` gives. @param {string} json */
function read(json) {
  const { version, robots, encoding, baseline, urls } = JSON.parse(json);
  const texts = [robots, urls, ...(baseline ? [baseline.robots, baseline.name] : [])];
  if (
    version !== VERSION ||
    !ENCODINGS.has(encoding) ||
    texts.some((text) => typeof text !== "string")
  ) {
    throw new TypeError("This is not the tester's format");
  }
  const file = { bytes: atob(robots), encoding };
  const compared = baseline ? { bytes: atob(baseline.robots), name: baseline.name } : null;
  return { file, baseline: compared, urls };
}

/** @param {string} json */
function unpack(json) {
  const { file, baseline, urls } = read(json);
  work.replace(file, baseline, () => {
    urlBox.value = urls;
  });
}

/** Says whether the work is safe now. @param {string} id @param {string} json */
function shelve(id, json) {
  try {
    const { robots, urls } = JSON.parse(json);
    const isUntouched = ["", btoa(EXAMPLE.bytes)].includes(robots) && urls === urlBox.defaultValue;
    if (!isUntouched) keepDraft(id, json);
    showDraftsButton();
    return true;
  } catch (error) {
    return error instanceof SyntaxError;
  }
}

function showDraftsButton() {
  find("drafts", HTMLElement).hidden = allDrafts().length === 0;
}

/** Its name, or else the start of its rules. @param {string} json */
function title(json) {
  try {
    const { file, baseline, urls } = read(json);
    const lines = textOf(file)
      .slice(0, 2000)
      .split("\n")
      .filter((line) => !/^\s*(user-agent:\s*\*\s*)?$/i.test(line));
    return [baseline?.name, lines.slice(0, 3).join(" · ") || urls]
      .filter(Boolean)
      .join(": ")
      .slice(0, 90);
  } catch {
    return "";
  }
}

function showDrafts() {
  const rows = allDrafts().flatMap(([key, draft]) => {
    const when = new Date(draft.time).toLocaleString(words.code, {
      dateStyle: "medium",
      timeStyle: "short",
    });
    const open = () => {
      closeDrafts();
      unpack(draft.work);
    };
    const forget = () => {
      localStorage.removeItem(key);
      showDrafts();
      find("drafts", HTMLElement).focus();
    };
    const label = make(
      "span",
      {},
      code(title(draft.work)),
      make("small", { className: "faint" }, when),
    );
    return [label, button(words.page.openDraft, open), button(words.page.deleteDraft, forget)];
  });
  fill(find("draft-list", HTMLElement), rows.length ? rows : [words.page.noDrafts]);
}

const closeDrafts = menu("drafts", showDrafts);

/** This tab's own value, or else the last that any tab kept. @param {string} key */
export function recall(key) {
  try {
    return sessionStorage.getItem(key) ?? localStorage.getItem(key);
  } catch {
    return null;
  }
}

/** Says whether it could: storage may be full or switched off. @param {string} key @param {string} value */
export function remember(key, value) {
  try {
    sessionStorage.setItem(key, value);
    localStorage.setItem(key, value);
    return true;
  } catch {
    return false;
  }
}

function save() {
  if (!pause) return;
  clearTimeout(pause);
  pause = 0;
  const json = pack();
  let isKept = false;
  try {
    // Another tab may have written since.
    const shared = localStorage.getItem(KEY) ?? known;
    const isSafe = shared === known || shelve(localStorage.getItem(WRITER_KEY) ?? "", shared);
    sessionStorage.setItem(KEY, json);
    isKept = isSafe && remember(KEY, json) && remember(WRITER_KEY, work.current().id);
  } catch {
    // Storage is full, or switched off.
  }
  if (isKept) known = json;
  find("unsaved", HTMLElement).hidden = isKept && !hasLostDraft;
}

export function saveSoon() {
  clearTimeout(pause);
  pause = setTimeout(save, SAVING_PAUSE_MS);
}

/** Brings back the kept work, and says whether there was any. */
export function restore() {
  try {
    known = recall(KEY) ?? "";
    unpack(known);
    return true;
  } catch {
    return false;
  }
}

/** The work is in the fragment, which browsers send to no server. */
export async function makeLink() {
  const packed = new Blob([pack()]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = fromArray(new Uint8Array(await new Response(packed).arrayBuffer()));
  const fragment = btoa(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  const url = new URL(LINK_START + fragment, location.href).href;
  return { url, isLong: url.length > LONG_LINK };
}

/** Throws if it is cut short or holds too much. @param {string} bytes */
async function inflate(bytes) {
  const stream = new Blob([toArray(bytes)])
    .stream()
    .pipeThrough(new DecompressionStream("deflate"));
  const reader = stream.getReader();
  let inflated = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    inflated += fromArray(piece.value);
    if (inflated.length > MOST_LINK_BYTES) throw new RangeError("The link holds too much");
  }
  return decode(inflated, "utf-8");
}

/** Takes up the work in the page's address, if it has any. Undo brings back what was there. */
export async function followLink() {
  const { hash, pathname, search } = location;
  if (!/^#v\d+=/.test(hash)) return;
  // Or else a reload would undo the edits made since.
  history.replaceState(null, "", pathname + search);
  try {
    const bytes = atob(hash.slice(LINK_START.length).replaceAll("-", "+").replaceAll("_", "/"));
    unpack(await inflate(bytes));
    tell(() => [words.page.fromLink]);
  } catch {
    tell(() => [words.page.badLink], "error");
  }
}

work.onLeave(() => {
  const { id } = work.current();
  hasLostDraft = Boolean(id) && !shelve(id, pack());
});
showDraftsButton();
addEventListener("storage", showDraftsButton);
addEventListener("pagehide", save);
document.addEventListener("visibilitychange", save);
addEventListener("hashchange", followLink);

// Files coming in and going out: from a disk or a site, and as a download.

import { assumeUnreachable } from "./answers.js";
import { ask, Problem } from "./api.js";
import { hasServer } from "./backend.js";
import { button, code, fill, find, make } from "./dom.js";
import { showStart } from "./editor.js";
import { ENCODINGS, fromArray, isUtf16, toArray } from "./encodings.js";
import { fileOf, inUtf8, isReadable, MOST_BYTES } from "./file.js";
import { hush, tell, tellProblem } from "./notice.js";
import { words } from "./text.js";
import * as work from "./work.js";

/** @import { Visit } from "./api.js" */

const picker = find("file", HTMLInputElement);
const chooser = find("encoding-choice", HTMLSelectElement);

/** @type {AbortController | null} */
let loading = null;
/** The site that the grid is about, while its file cannot be had. @type {Visit | null} */
let outage = null;

/** @param {string} bytes @param {string} name */
function takeUp(bytes, name) {
  work.replace(fileOf(bytes), { bytes, name });
  showStart();
}

/** @param {globalThis.File | undefined} chosen */
async function open(chosen) {
  if (!chosen) return;
  if (chosen.size > MOST_BYTES) return tell(() => [words.page.tooLarge], "error");
  const buffer = await chosen.arrayBuffer().catch(() => null);
  if (!buffer) return tell(() => [words.page.unreadable], "error");
  takeUp(fromArray(new Uint8Array(buffer)), chosen.name);
  tell(() => [words.opened(chosen.name)]);
}

/** What the site answered, through which redirects, and what crawlers make of it. @param {Visit} visit */
function account({ url, redirects, status, failure, reason, outcome }) {
  const hops = [url, ...redirects].flatMap((hop, place) => [place > 0 && " → ", code(hop)]);
  const answered = [status !== null && words.answered(status), failure && words.failures[failure]];
  const detail = failure !== "status" && words.code === "en" && reason && `(${reason})`;
  const sentences = [...answered, detail, words.outcomes[outcome]].filter(Boolean).join(" ");
  return [make("span", { className: "hops" }, ...hops), sentences];
}

/** @param {Visit} visit */
function show(visit) {
  const { outcome, robots, url } = visit;
  showSources();
  if (outcome === "unreachable") setOutage(visit);
  else takeUp(atob(robots), url);
  tell(() => account(visit), { file: "note", unreachable: "error" }[outcome] ?? "warning");
}

/** @param {Visit | null} visit */
function setOutage(visit) {
  outage = visit;
  assumeUnreachable(visit !== null);
  showSources();
}

/** @param {string} site */
async function load(site) {
  const [before, cancel] = [work.current(), new AbortController()];
  loading?.abort();
  loading = cancel;
  hush();
  showSources();
  const visit = await ask("load", { site }, cancel.signal);
  if (cancel.signal.aborted) return;
  stopLoading();
  if (visit instanceof Problem) return tellProblem(visit);
  if (work.current() === before) return show(visit);
  const offer = [words.page.typedMeanwhile, " ", button(words.page.showLoaded, () => show(visit))];
  fill(find("loading", HTMLElement), offer);
}

function stopLoading() {
  loading?.abort();
  loading = null;
  showSources();
}

function showEncoding() {
  const { file } = work.current();
  const [isWide, canRead] = [isUtf16(file.encoding), isReadable(file)];
  const banner = find("encoding", HTMLElement);
  find("unsure", HTMLElement).hidden = !isWide;
  banner.hidden = file.encoding === "utf-8" && canRead;
  if (banner.hidden) return;
  const warning = [
    isWide ? words.page.isUtf16 : words.page.isNotUtf8,
    !canRead && words.page.isGarbled,
  ];
  find("encoding-warning", HTMLElement).textContent = warning.filter(Boolean).join(" ");
  const choices = [...ENCODINGS].filter(([name]) =>
    isWide ? name === file.encoding : !isUtf16(name),
  );
  fill(
    chooser,
    choices.map(([name, label]) => new Option(label, name, false, name === file.encoding)),
  );
  find("convert", HTMLButtonElement).disabled = !canRead;
}

export function showSources() {
  showEncoding();
  const cancel = () => {
    stopLoading();
    find("site", HTMLElement).focus();
  };
  const progress = loading
    ? [make("progress", { ariaLabel: words.page.loading }), words.page.loading]
    : [];
  fill(find("loading", HTMLElement), [...progress, loading && button(words.page.cancel, cancel)]);
  const back = () => {
    setOutage(null);
    hush();
    find("urls", HTMLElement).focus();
  };
  fill(
    find("outage", HTMLElement),
    outage ? [words.outage(outage.url), " ", button(words.page.backToText, back)] : [],
  );
}

work.onChange(() => (outage ? setOutage(null) : showEncoding()));
find("load", HTMLElement).hidden = !hasServer;
find("no-load", HTMLElement).hidden = hasServer;
find("load", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  load(find("site", HTMLInputElement).value);
};
find("open", HTMLElement).onclick = () => picker.click();
// Left alone, the browser would leave the page for the file.
const carriesFile = (/** @type {DragEvent} */ event) => event.dataTransfer?.types.includes("Files");
document.addEventListener("dragover", (event) => carriesFile(event) && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!carriesFile(event)) return;
  event.preventDefault();
  open(event.dataTransfer?.files[0]);
});
picker.onchange = () => {
  open(picker.files?.[0]);
  picker.value = "";
};
chooser.onchange = () => work.record({ file: { ...work.current().file, encoding: chooser.value } });
find("convert", HTMLElement).onclick = () => {
  work.record({ file: inUtf8(work.current().file) });
  tell(() => [words.page.converted]);
  find("download", HTMLElement).focus();
};
find("download", HTMLElement).onclick = () => {
  const href = URL.createObjectURL(
    new Blob([toArray(work.current().file.bytes)], { type: "text/plain" }),
  );
  make("a", { href, download: "robots.txt" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
};

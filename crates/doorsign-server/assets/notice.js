// What the page has to say about the file as it is now. Any change to the file ends it.

import { fill, find } from "./dom.js";
import * as work from "./work.js";

/**
 * @import { Problem } from "./api.js"
 * @import { Child } from "./dom.js"
 */

const notice = find("notice", HTMLElement);
/** @type {() => Child[]} */
let content = () => [];

/** What the notice is about, if a question failed. @type {Problem | null} */
let problem = null;

/** @param {() => Child[]} words A function, so that it can be said again in another language. */
export function tell(words, tone = "note") {
  content = words;
  problem = null;
  notice.className = `banner ${tone}`;
  showNotice();
  if (tone !== "note") notice.scrollIntoView({ block: "nearest" });
}

export const showNotice = () => fill(notice, content());

export const hush = () => tell(() => []);

/** @param {Problem} failure */
export function tellProblem(failure) {
  tell(() => [failure.describe()], "error");
  problem = failure;
}

/** Ends a notice about a server that did not answer, or wanted its token. */
export function hushOutage() {
  if (problem && !problem.refusal) hush();
}

work.onChange(hush);
// A refusal is about what was in a form.
document.addEventListener("input", ({ target }) => {
  if (problem && target instanceof Element && target.closest("form")) hush();
});

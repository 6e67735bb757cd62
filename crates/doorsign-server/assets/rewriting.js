// Changes that the engine makes to the file.

import { ask, Problem, SLOW_MS } from "./api.js";
import { EXAMPLE, fileOf, withBytes } from "./file.js";
import { tell, tellProblem } from "./notice.js";
import { say, words } from "./text.js";
import * as work from "./work.js";

/** @import { File } from "./file.js" */

let isRewriting = false;
/** @type {Promise<unknown>} */
let lastEdit = Promise.resolve();

/**
 * An edit waits for those before it, and then acts on their result.
 * @param {object} request @param {boolean} isAdded If not, a new file is made.
 */
export function edit(request, isAdded) {
  const own = lastEdit.then(() => {
    const { file } = work.current();
    return rewrite("edit", isAdded && file.bytes !== EXAMPLE.bytes ? file : null, request);
  });
  lastEdit = own;
  return own;
}

/** A fix is for one state of the file, so it cannot wait. @param {File} file @param {object} request */
export function fix(file, request) {
  if (!isRewriting && file.bytes === work.current().file.bytes)
    lastEdit = rewrite("fix", file, request);
}

/**
 * Says whether the answer was taken up.
 * @param {"fix" | "edit"} name
 * @param {File | null} subject The file that the request is about. Without one, a new file is made.
 * @param {object} request
 */
async function rewrite(name, subject, request) {
  const { file } = work.current();
  isRewriting = true;
  const slow = setTimeout(() => tell(() => [words.page.slow]), SLOW_MS);
  const answer = await ask(name, { robots: subject && btoa(subject.bytes), ...request });
  clearTimeout(slow);
  isRewriting = false;
  if (answer instanceof Problem) {
    tellProblem(answer);
    return false;
  }
  if (work.current().file.bytes !== file.bytes) {
    tell(() => [words.page.overtaken], "warning");
    return false;
  }
  const bytes = atob(answer.robots);
  const isSame = subject && bytes === file.bytes;
  if (!subject) work.replace(fileOf(bytes), null);
  else if (!isSame) work.record({ file: withBytes(work.current().file, bytes) });
  const lead = () => [
    isSame && (answer.notes.length ? words.page.unchanged : words.page.alreadySo),
    !subject && file.bytes === EXAMPLE.bytes && words.page.exampleGone,
  ];
  const notes = () => answer.notes.map(({ phrase, text }) => say(phrase, text));
  const sentences = () => [...lead(), ...notes()].filter(Boolean).join(" ");
  tell(() => [sentences() || null], answer.notes.length ? "warning" : "note");
  return true;
}

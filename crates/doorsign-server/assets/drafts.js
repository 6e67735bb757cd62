// Earlier work that other work has taken the place of, in the browser's storage.

/** `work` is as `keeping.js` packs it. @typedef {{version: number, time: number, work: string}} Draft */

/** A draft is kept in this format, so a change to it needs a new version. */
const VERSION = 1;
const PREFIX = "doorsign-draft-";
const MOST_DRAFTS = 30;

/** With their keys, the newest first. @returns {[string, Draft][]} */
export function allDrafts() {
  /** @type {[string, Draft][]} */
  const drafts = [];
  try {
    for (const key of Object.keys(localStorage).filter((name) => name.startsWith(PREFIX))) {
      const draft = JSON.parse(localStorage.getItem(key) ?? "");
      if (draft.version === VERSION) drafts.push([key, draft]);
    }
  } catch {
    // Storage is switched off, or an entry is damaged.
  }
  return drafts.sort(([, one], [, other]) => other.time - one.time);
}

/**
 * Keeps it in place of an earlier state with the same `id`. It throws if storage is full.
 * @param {string} id @param {string} work
 */
export function keepDraft(id, work) {
  const others = allDrafts().filter(([key]) => key !== PREFIX + id);
  localStorage.setItem(PREFIX + id, JSON.stringify({ version: VERSION, time: Date.now(), work }));
  const twins = others.filter(([, draft]) => draft.work === work);
  const oldest = others.filter((each) => !twins.includes(each)).slice(MOST_DRAFTS - 1);
  for (const [key] of [...twins, ...oldest]) localStorage.removeItem(key);
}

// The owner's work, with undo and redo for typing and for everything else alike.

/** @import { File } from "./file.js" */

/**
 * The baseline is the owner's own file, with which edits are compared. Its name is empty unless it
 * came from a disk or a site. The id stays the same until another file takes this one's place.
 * @typedef {Readonly<{id: string, file: File, baseline: {bytes: string, name: string} | null}>} Work
 */

const MOST_STATES = 100;
/** Keystrokes that follow one another this closely are undone together. */
const BURST_MS = 1000;

/** @type {Work[]} */
let states = [];
let place = -1;
let lastTyped = -Infinity;
/** @type {(() => void)[]} */
const listeners = [];

/** @returns {Work} */
export const current = () =>
  states[place] ?? { id: "", file: { bytes: "", encoding: "utf-8" }, baseline: null };

/** @param {() => void} listener */
export const onChange = (listener) => listeners.push(listener);

/** @param {Partial<Work>} change */
export function record(change, isTyped = false) {
  const continues = isTyped && performance.now() - lastTyped < BURST_MS;
  states = [...states.slice(0, continues ? place : place + 1), { ...current(), ...change }].slice(
    -MOST_STATES,
  );
  moveTo(states.length - 1);
  if (isTyped) lastTyped = performance.now();
}

/** @type {(() => void)[]} */
const leavers = [];

/** Calls `listener` just before the work gives way to another file. @param {() => void} listener */
export const onLeave = (listener) => leavers.push(listener);

/** Starts on another file. @param {File} file @param {Work["baseline"]} baseline @param {() => void} [alongside] */
export function replace(file, baseline, alongside) {
  for (const listener of leavers) listener();
  alongside?.();
  record({ id: Math.random().toString(36).slice(2), file, baseline });
}

/** @param {number} direction -1 for back, and 1 for forward. */
export const canStep = (direction) => states[place + direction] !== undefined;

/** @param {number} direction */
export function step(direction) {
  if (!canStep(direction)) return;
  if (states[place + direction].id !== current().id) for (const listener of leavers) listener();
  moveTo(place + direction);
}

/** @param {number} target */
function moveTo(target) {
  [place, lastTyped] = [target, -Infinity];
  for (const listener of listeners) listener();
}

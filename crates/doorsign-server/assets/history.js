// Undo and redo, for typing and for everything else that changes the file alike.

import { find } from "./dom.js";

/**
 * `loaded` is the file that edits are compared with, and `encoding` names a warning about it.
 * @typedef {{text: string, loaded: string, encoding: string | null}} State
 */

const MOST_STATES = 200;
/** Keystrokes that follow one another this closely are undone together. */
const BURST_MS = 1000;

/** @type {State[]} */
let states = [];
let place = -1;
let lastTyped = -Infinity;

/** @returns {State} */
export const current = () => states[place] ?? { text: "", loaded: "", encoding: null };

/** @param {State} state @param {boolean} isTyped */
export function record(state, isTyped) {
  const continues = isTyped && performance.now() - lastTyped < BURST_MS;
  states = [...states.slice(0, continues ? place : place + 1), state].slice(-MOST_STATES);
  moveTo(states.length - 1);
  if (isTyped) lastTyped = performance.now();
}

/** Goes back (-1) or forward (1), and says whether it could. @param {number} direction */
export function step(direction) {
  const exists = states[place + direction] !== undefined;
  if (exists) moveTo(place + direction);
  return exists;
}

/** @param {number} target */
function moveTo(target) {
  [place, lastTyped] = [target, -Infinity];
  find("undo", HTMLButtonElement).disabled = place === 0;
  find("redo", HTMLButtonElement).disabled = place === states.length - 1;
}

// The questions for the engine, which makes every judgement. Nothing on the page knows the protocol.

import { hasServer, send } from "./backend.js";
import { find } from "./dom.js";
import { say, words } from "./text.js";

/**
 * @typedef {{code: string, values: Record<string, string | number>}} Phrase
 * @typedef {{code: string, severity: string, minor: boolean, line: number | null, can_fix: boolean,
 *   message: string, help: string, message_phrase: Phrase, help_phrase: Phrase, unlisted_phrase: Phrase | null}} Finding
 * @typedef {{rows: Finding[], count: number, minor: number, fixable: number}} Findings
 * @typedef {{purpose: string, allowed: boolean, line: number}} StatedUse
 * @typedef {{verdict: string, cause: string, line: number | null, rule: string | null,
 *   opens_at: number | null, uses: StatedUse[]}} Cell
 * @typedef {{name: string, operator: string | null, dialect: string, may_ignore: boolean}} Robot
 * @typedef {{purpose: string, rows: {robots: Robot[], cells: Cell[]}[]}} Section
 * @typedef {{from: number, to: number, open: boolean, interval: number | null}} Stretch
 * @typedef {{agents: string[], ignored_by: string[], is_little_read: boolean, stretches: Stretch[]}} Schedule
 * @typedef {{rows: Schedule[], count: number}} Schedules
 * @typedef {{agents: string[], agent_count: number, everyone: boolean, main: string[], kind: string, path: string | null,
 *   old: string | null, new: string | null, old_line: number | null, old_rule: string | null,
 *   new_line: number | null, new_rule: string | null,
 *   schedules?: Stretch[][], signal?: [string, string]}} Change
 * @typedef {{rows: Change[], count: number, undecided: number}} Changes
 * @typedef {{findings: Findings, grid: Section[], robots_left_out: number, schedules: Schedules,
 *   changes: Changes | null}} Inspection
 * @typedef {{robots: string, url: string, outcome: string, status: number | null, redirects: string[],
 *   failure: string | null, reason: string | null}} Visit
 * @typedef {{robots: string, notes: {text: string, phrase: Phrase}[]}} Rewritten
 * @typedef {{inspect: Inspection, load: Visit, fix: Rewritten, edit: Rewritten}} Answers
 */

/** After this long, the page says that it is waiting. */
export const SLOW_MS = 1500;
/** A little longer than the server gives itself. */
const PATIENCE_MS = 65_000;

export class Problem extends Error {
  /** @param {number} status @param {{detail?: string, refusal?: Phrase} | null} body */
  constructor(status, body) {
    super(body?.detail ?? "");
    this.status = status;
    this.refusal = body?.refusal;
  }

  /** Whether the same question may be answered later. */
  get mayPass() {
    return this.status === 0 || this.status >= 502;
  }

  describe() {
    if (this.refusal) return say(this.refusal, this.message);
    if (this.mayPass) return hasServer ? words.page.noServer : words.page.noEngine;
    return words.statuses[this.status] ?? words.page.bug;
  }
}

let token = "";

/** @param {string} given */
export function useToken(given) {
  token = given.replace(/[^!-~]/g, "");
}

/**
 * Files go to and fro as their own bytes, in Base64.
 * @template {keyof Answers} Name
 * @param {Name} name
 * @param {object} question
 * @param {AbortSignal} [cancel]
 * @returns {Promise<Answers[Name] | Problem>}
 */
export async function ask(name, question, cancel) {
  const json = JSON.stringify(question, (_, value) =>
    typeof value === "string" ? value.toWellFormed() : value,
  );
  const signal = AbortSignal.any([AbortSignal.timeout(PATIENCE_MS), ...(cancel ? [cancel] : [])]);
  const { status, body } = await send(name, json, { token, signal });
  // The focus stays where it is, or what is being typed would be sent as the token.
  if (status === 401) find("sign-in", HTMLElement).hidden = false;
  return status === 200 ? body : new Problem(status, body);
}

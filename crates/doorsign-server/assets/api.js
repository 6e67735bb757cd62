// The server, which makes every judgement. Nothing on the page knows the protocol.

/**
 * @typedef {{code: string, severity: string, line: number | null, message: string, help: string, fix: string | null}} Finding
 * @typedef {{verdict: string, cause: string, line: number | null, rule: string | null}} Cell
 * @typedef {{name: string, operator: string | null, dialect: string, may_ignore: boolean}} Robot
 * @typedef {{purpose: string, rows: {robots: Robot[], cells: Cell[]}[]}} Section
 * @typedef {{from: number, to: number, open: boolean, interval: number | null}} Stretch
 * @typedef {{agents: string[], stretches: Stretch[]}} Schedule
 * @typedef {{agents: string[], everyone: boolean, kind: string, path: string | null, old: string | null, new: string | null,
 *   old_rule: string | null, new_line: number | null, new_rule: string | null}} Change
 * @typedef {{rows: Change[], count: number, undecided: number}} Changes
 * @typedef {{findings: Finding[], finding_count: number, fixable: number, grid: Section[], schedules: Schedule[], changes: Changes}} Inspection
 * @typedef {{
 *   inspect: Inspection,
 *   load: {robots: string, encoding: string | null, url: string | null},
 *   open: {robots: string, encoding: string | null},
 *   fix: {robots: string, notes?: string[]},
 *   preset: {robots: string, notes?: string[]},
 * }} Answers
 */

export class Problem extends Error {
  /** @param {number} status 0 if the server did not answer. @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

let token = "";

/** @param {string} given */
export function useToken(given) {
  token = given.replace(/[^!-~]/g, "");
}

/**
 * @template {keyof Answers} Route
 * @param {Route} route
 * @param {object} question
 * @returns {Promise<Answers[Route]>}
 */
export async function ask(route, question) {
  const response = await fetch(`tester/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify(question, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)),
  }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (!response?.ok || !answer) throw new Problem(response?.status ?? 0, answer?.detail ?? "");
  return answer;
}

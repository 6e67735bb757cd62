// A Gate that asks a `doorsign serve`, and so shares a fleet's pace.

import { camelCased } from "../module.js";
import { type Decision, type Dialect, decided } from "../results.js";
import { engine, type Target } from "./engine.js";
import type { Asking, Turn } from "./local.js";
import type { End } from "./permit.js";
import type { Settings } from "./settings.js";
import { sleep } from "./waiting.js";

/** How soon a server that failed is tried again, and how often for a report. */
const RETRY = 500;
const REPORT_TRIES = 20;
/** The server's own limits, in seconds. */
const LONGEST_HOLD = 3600;
const LONGEST_ANSWER = 65;
/** Stands for the status of a request that got no response. */
const NO_ANSWER = 599;

/** @internal */
export class Remote {
  readonly #settings: Settings;
  readonly #base: URL;
  readonly #headers: Record<string, string>;

  constructor(settings: Settings, address: string, token: string | undefined) {
    if (!/^https?:\/\/[^@]+$/i.test(address) || !URL.canParse(address)) {
      throw new RangeError("service must be a URL like http://127.0.0.1:9309");
    }
    this.#settings = settings;
    this.#base = new URL(address.replace(/\/?$/, "/v1/"));
    this.#headers = {
      "content-type": "application/json",
      ...(token && { authorization: `Bearer ${token}` }),
    };
  }

  /** `undefined` while the server is down. A refusal, as of a wrong token, is an error. */
  async #post<T>(route: string, question: object): Promise<T | undefined> {
    const signal = AbortSignal.timeout(1000 * LONGEST_ANSWER);
    const init = { method: "POST", headers: this.#headers, body: JSON.stringify(question), signal };
    const response = await this.#settings
      .platformFetch(new URL(route, this.#base).href, init)
      .catch(() => undefined);
    const answer = await response?.json().catch(() => undefined);
    if (!response || response.status >= 500 || response.status === 408) return undefined;
    if (!response.ok)
      throw new Error(
        `the service answered ${response.status}: ${answer?.detail ?? "is it a doorsign serve?"}`,
      );
    return camelCased(answer);
  }

  async ask(target: Target, { take, began }: Asking): Promise<Turn> {
    const { reader, hold, maxWait } = this.#settings;
    type Row = Decision & { url: string; agent: string; wait: number; permit?: string };
    const row = take
      ? await this.#post<Row>("acquire", {
          ...reader,
          url: target.given,
          hold: Math.min(hold / 1000, LONGEST_HOLD),
        })
      : (await this.#post<{ results: Row[] }>("check", { ...reader, urls: [target.given] }))
          ?.results?.[0];
    const {
      url: _url,
      agent: _agent,
      wait: seconds,
      permit,
      ...fields
    } = row?.verdict ? row : this.#outage();
    const decision = decided(fields);
    const wait = take ? 1000 * seconds : Number(decision.opensAt) - Date.now();
    const asked = {
      wait: Math.max(Math.ceil(wait) || 0, 0),
      waited: Math.max(Date.now() - began, 0),
      maxWait,
    };
    const isBearable = engine.ask<boolean>({
      bears: { ...asked, cause: decision.cause, mayRecover: false },
    })[0];
    const end: End = (response) => this.#report(target, permit, response);
    return {
      decision,
      wait: isBearable ? wait : null,
      end: take && decision.allowed ? end : undefined,
    };
  }

  #outage() {
    const usage = { "train-ai": "unknown", "ai-input": "unknown", search: "unknown" } as const;
    return {
      ...{
        url: "",
        agent: "",
        wait: RETRY / 1000,
        permit: undefined,
        allowed: false,
        line: null,
        rule: null,
        interval: null,
        usage,
        usageLines: { "train-ai": null, "ai-input": null, search: null },
      },
      verdict: "wait" as const,
      cause: "store-unavailable",
      reason: `The service at ${this.#base.origin} does not answer.`,
      opensAt: new Date(Date.now() + RETRY),
      dialect: this.#settings.reader.dialect as Dialect,
    };
  }

  async #report(
    { url }: Target,
    permit: string | undefined,
    response: Parameters<End>[0],
  ): Promise<void> {
    const [status, lines] = response ?? [NO_ANSWER, []];
    const header = (wanted: string) => lines.find(([name]) => name.toLowerCase() === wanted)?.[1];
    const report = {
      url,
      permit,
      status,
      retry_after: header("retry-after"),
      date: header("date"),
    };
    for (let tries = 0; tries < REPORT_TRIES; tries += 1) {
      // A refusal would not change, and the next question will meet it too.
      if (await this.#post("report", report).catch(() => true)) return;
      await sleep(RETRY);
    }
  }
}

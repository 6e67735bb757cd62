import { type HeaderList, type Lines, lines, wrongType } from "../arguments.js";
import type { Decision } from "../results.js";
import { engine } from "./engine.js";

/** The Gate did not let a request start. It is a `TypeError`, as every failure of `fetch` is. */
export class Refused extends TypeError {
  override readonly name = "Refused";
  /** With no password. */
  readonly url: string;
  readonly decision: Decision;
  /** Why, by whose rules, and when to come back. */
  readonly explanation: string;

  constructor(url: string, decision: Decision) {
    const { verdict, cause, reason, group, opensAt } = decision;
    const refusal = { cause, reason, group, opensAt: opensAt?.getTime() };
    const [explanation] = engine.ask<string>({ refusal });
    super(`${verdict}: ${url}: ${explanation}`);
    this.explanation = explanation;
    this.url = url;
    this.decision = decision;
  }
}

/**
 * Ends a permit, given the response and how many milliseconds ago its request left. It never fails.
 * @internal
 */
export type End = (response: [number, Lines] | null, startedAgo?: number) => Promise<void>;

/** Permission to start one request now. End it, or its host stays busy until `hold` has passed. */
export class Permit {
  /** Why the request is allowed. */
  readonly decision: Decision;
  #end: End | undefined;
  #started: number | undefined;

  /** @internal */
  constructor(decision: Decision, end: End) {
    this.decision = decision;
    this.#end = end;
  }

  /**
   * For a request that leaves later than its permit was granted: now, or within `lag` milliseconds.
   * @internal
   */
  start(lag = 0): void {
    this.#started = performance.now() + lag;
  }

  /**
   * For one whose response has come, and which so has left.
   * @internal
   */
  startedByNow(): void {
    this.#started = Math.min(this.#started ?? Infinity, performance.now());
  }

  /** Ends it with the response's status and headers. 429, 503 and Retry-After slow the host down. */
  report(status: number, headers: HeaderList = []): Promise<void> {
    if (typeof status !== "number") throw wrongType("status", "a number", status);
    if (!(Number.isInteger(status) && status >= 100 && status < 1000))
      throw new RangeError(`${status} is no HTTP status`);
    return this.#finish([status, lines(headers)]);
  }

  /** Ends it with no report. After a report, this does nothing. */
  release(): Promise<void> {
    return this.#finish(null);
  }

  async #finish(response: [number, Lines] | null): Promise<void> {
    const end = this.#end;
    this.#end = undefined;
    const ago = this.#started && Math.max(Math.floor(performance.now() - this.#started), 0);
    await end?.(response, ago);
  }
}

// One Crawlee request's way from its admission to its end, through every request that it makes.

import { type HeaderList, type Lines, lines } from "../arguments.js";
import { Inside, leadsInside, PRIVATE_ADDRESS } from "../gate/addresses.js";
import { prepare, type Route, type Target } from "../gate/engine.js";
import type { Gate } from "../gate/gate.js";
import { type Permit, Refused } from "../gate/permit.js";
import type { Admission, WaitQueue } from "./wait-queue.js";

/**
 * Crawlee does not tell when a request leaves, and may first load its client or open a tab. So the
 * interval counts from the response, or from this many milliseconds after the start if that is sooner.
 */
const LONGEST_LAG = 1000;

/** One request of the client's, and its redirects. */
export class Leg {
  /** Why the last hop was not sent. The client wraps that error in one of its own. */
  refusal: unknown;
  /** Takes the last hop's signature off headers that the client keeps. */
  unsign: (() => unknown) | undefined;
  readonly #trip: Trip;
  readonly #route: Route;
  #last: Target | undefined;
  #permit: Permit | undefined;
  #answer: [number, HeaderList] | undefined;

  constructor(trip: Trip, route: Route) {
    [this.#trip, this.#route] = [trip, route];
  }

  /** Waits until a hop may be sent, and gives its signature. */
  async enter(url: string | URL, headers: HeaderList): Promise<Lines> {
    await this.end();
    const [from, target] = [this.#last, prepare(url, lines(headers), this.#route)];
    this.#last = target;
    try {
      if (from && !target.invalid && (await leadsInside(from.url, target.url, this.#route))) {
        throw new Inside(`it redirects to ${target.url}, and ${PRIVATE_ADDRESS}`);
      }
      this.#permit = await this.#trip.permitFor(target);
    } catch (error) {
      this.refusal = error;
      throw error;
    }
    this.#permit.start(LONGEST_LAG);
    return this.#trip.gate.settings.signature(target.url, lines(headers));
  }

  /** The permit lasts through a page's body. Any other answer must be heeded at once. */
  async answered(status: number, headers: HeaderList): Promise<void> {
    this.#answer = [status, headers];
    this.#permit?.startedByNow();
    if (status >= 300) await this.end();
  }

  async end(): Promise<void> {
    const [permit, answer] = [this.#permit, this.#answer];
    this.#permit = this.#answer = undefined;
    await (answer ? permit?.report(...answer) : permit?.release());
  }
}

export class Trip {
  readonly gate: Gate;
  readonly #queue: WaitQueue;
  readonly #legs: Leg[] = [];
  readonly #over = new AbortController();
  /** The permit that it was admitted with, until that is used. */
  #admitted: Admission | undefined;

  constructor(gate: Gate, queue: WaitQueue, admitted?: Admission) {
    [this.gate, this.#queue, this.#admitted] = [gate, queue, admitted];
    admitted?.permit.start(LONGEST_LAG);
  }

  leg(route: Route): Leg {
    const leg = new Leg(this, route);
    this.#legs.push(leg);
    return leg;
  }

  /** A hook may have changed the URL, the credentials or the proxy since it was admitted. */
  async permitFor(target: Target): Promise<Permit> {
    const { signal } = this.#over;
    this.#queue.learn(target);
    const decision = await this.gate.checkTarget(target);
    signal.throwIfAborted();
    const admitted = this.#admitted;
    this.#admitted = undefined;
    const isSlower = (decision.interval ?? 0) > (admitted?.permit.decision.interval ?? 0);
    if (admitted?.host === target.host && decision.allowed && !isSlower) return admitted.permit;
    await admitted?.permit.release();
    if (!decision.opensAt && !decision.allowed) throw new Refused(target.url, decision);
    const permit = await this.#queue.hop(target, signal);
    // A time-out may have ended the trip meanwhile, and then nobody else would end this.
    if (signal.aborted) await permit.release();
    signal.throwIfAborted();
    return permit;
  }

  /** For a page that Puppeteer has loaded under the permit of its admission. */
  async report(status: number, headers: HeaderList): Promise<void> {
    await this.#admitted?.permit.report(status, headers);
    this.#admitted = undefined;
  }

  async end(): Promise<void> {
    this.#over.abort();
    await Promise.all([this.#admitted?.permit.release(), ...this.#legs.map((leg) => leg.end())]);
  }
}

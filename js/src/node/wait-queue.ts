// Where a Crawlee crawler's requests wait for their turn, so that they hold no worker meanwhile.

import { AsyncResource } from "node:async_hooks";
import { setMaxListeners } from "node:events";
import { prepare, type Route, type Target } from "../gate/engine.js";
import type { Gate } from "../gate/gate.js";
import { Permit, Refused } from "../gate/permit.js";
import { browserProxy } from "./browser.js";
import { routeThrough } from "./http-client.js";
import type { CrawleeRequest, Crawler, HttpClient } from "./seams.js";

/** How many origins' credentials and routes are remembered. */
const MOST_SCOUTED = 10_000;
/** The outcome for a request that goes ahead with no permit, and takes one inside the client. */
const SCOUT = Symbol("scout");

export interface Admission {
  permit: Permit;
  host: string;
}

export class WaitQueue {
  readonly #crawler: Crawler;
  readonly #gate: Gate;
  /** By key, all that were taken from the queue and are not done with. */
  readonly #taken = new Map<string, CrawleeRequest>();
  readonly #ready: CrawleeRequest[] = [];
  /** A permit, or the error that the request is to fail with. */
  readonly #outcomes = new Map<string, unknown>();
  /** Where the redirects lead that wait for their turn. */
  readonly #hops = new Set<Target>();
  readonly #client: HttpClient;
  /**
   * The caller's hooks may add a login or a proxy, which robots.txt needs too. So then an origin's
   * first request is a scout, and the others wait to hear how it went.
   */
  readonly #scouted = new Map<string, Target | Promise<void>>();
  readonly #scouts = new Map<string, () => void>();
  #closing = new AbortController();
  /** Crawlee keeps time-outs in the async context, and the tasks that this starts must not share one. */
  readonly #admitApart = AsyncResource.bind((request: CrawleeRequest) => void this.#admit(request));

  constructor(crawler: Crawler, gate: Gate) {
    [this.#crawler, this.#gate, this.#client] = [crawler, gate, crawler.httpClient];
    const fetchNext = crawler._fetchNextRequest.bind(crawler);
    const isTaskReady = crawler._isTaskReadyFunction.bind(crawler);
    const run = crawler.run.bind(crawler);

    crawler._isTaskReadyFunction = async () => this.#ready.length > 0 || isTaskReady();
    crawler._fetchNextRequest = async () => {
      const request = this.#ready.length ? null : await fetchNext();
      // The queue hands a request out again if its lock runs out while it waits here.
      if (request && !this.#taken.has(request.uniqueKey)) this.#admitApart(request);
      return this.#ready.shift() ?? null;
    };
    // The Gate has decided, and Crawlee's own delay would send a request back with its permit.
    crawler.respectRobotsTxtFile = false;
    crawler.delayRequest = () => false;
    crawler.run = async (...settings) => {
      this.#closing = new AbortController();
      setMaxListeners(0, this.#closing.signal);
      try {
        return await run(...settings);
      } finally {
        await this.#close();
      }
    };
  }

  async #admit(request: CrawleeRequest): Promise<void> {
    const [crawler, { signal }] = [this.#crawler, this.#closing];
    this.#taken.set(request.uniqueKey, request);
    let outcome: unknown;
    try {
      outcome = await this.#waitForTurn(request, signal).catch((error) => {
        if (!(error instanceof Refused && error.decision.verdict === "disallow")) throw error;
      });
      if (!outcome) {
        await crawler.requestManager.markRequestHandled(request);
        this.leave(request);
        return await crawler.handleSkippedRequest({ url: request.url, reason: "robotsTxt" });
      }
    } catch (error) {
      outcome = error;
    }
    if (signal.aborted) return outcome instanceof Permit ? outcome.release() : undefined;
    this.#outcomes.set(request.uniqueKey, outcome);
    this.#ready.push(request);
    this.#makeWayForHops();
    await crawler.autoscaledPool?.notify();
  }

  /** The last hook is ours. A browser's hooks cannot change how robots.txt would be fetched. */
  #needsScout({ origin, invalid }: Target): boolean {
    const { preNavigationHooks = [], browserPool } = this.#crawler;
    return preNavigationHooks.length > 1 && !browserPool && !invalid && !this.#scouted.has(origin);
  }

  async #waitForTurn(request: CrawleeRequest, signal: AbortSignal): Promise<Permit | typeof SCOUT> {
    const plain = prepare(request.url);
    const known = this.#scouted.get(plain.origin);
    if (known instanceof Promise) await known;
    if (!this.#needsScout(plain) || request.skipNavigation)
      return this.#gate.wait(this.#target(request), true, signal);
    const heard = new Promise<void>((resolve) => {
      this.#scouts.set(request.uniqueKey, () => {
        if (this.#scouted.get(plain.origin) === heard) this.#scouted.set(plain.origin, plain);
        resolve();
      });
    });
    this.#scouted.set(plain.origin, heard);
    return SCOUT;
  }

  /** The request as it will most likely be sent. */
  #target({ url, headers = {} }: Pick<CrawleeRequest, "url" | "headers">): Target {
    const known = this.#scouted.get(prepare(url).origin);
    const { credentials = [], route } = known instanceof Promise ? {} : (known ?? {});
    const all = [...new Map([...credentials, ...new Headers(headers)])];
    return prepare(url, all, route ?? this.#usualRoute());
  }

  /** A proxy is chosen only for a real request, so that the pages' rotation stays as it was. */
  #usualRoute(): Route {
    const { proxyConfiguration, ignoreSslErrors } = this.#crawler;
    const browsers = browserProxy(this.#crawler);
    const https = {
      rejectUnauthorized: !(ignoreSslErrors || proxyConfiguration?.isManInTheMiddle),
    };
    const fetch: Route["fetch"] = async (url, init) => {
      const proxyUrl = (await proxyConfiguration?.newUrl()) ?? browsers;
      return routeThrough(this.#client, { proxyUrl, https }).fetch(url, init);
    };
    return {
      fetch: this.#gate.settings.ownFetch ?? fetch,
      isProxied: Boolean(proxyConfiguration ?? browsers),
    };
  }

  /** Takes note of how a request is really sent. */
  learn(target: Target): void {
    if (!this.#scouted.has(target.origin)) return;
    this.#scouted.set(target.origin, target);
    for (const [origin, known] of this.#scouted) {
      if (this.#scouted.size <= MOST_SCOUTED || known instanceof Promise) break;
      this.#scouted.delete(origin);
    }
  }

  /** Whether robots.txt is known to forbid it, or can be asked without a scout. */
  async isClosed(request: Pick<CrawleeRequest, "url" | "headers">): Promise<boolean> {
    const plain = prepare(request.url);
    if (this.#needsScout(plain) || this.#scouted.get(plain.origin) instanceof Promise) return false;
    return (await this.#gate.checkTarget(this.#target(request))).verdict === "disallow";
  }

  isAdmitted(url: string): boolean {
    return [...this.#outcomes.keys()].some((key) => this.#taken.get(key)?.url === url);
  }

  isScout(request: CrawleeRequest): boolean {
    return this.#outcomes.get(request.uniqueKey) === SCOUT;
  }

  /** The permit for a redirect. It holds a worker, so it goes before those who would need one. */
  async hop(target: Target, signal: AbortSignal): Promise<Permit> {
    this.#hops.add(target);
    try {
      const permit = this.#gate.cutIn(target, signal);
      this.#makeWayForHops();
      return await permit;
    } finally {
      this.#hops.delete(target);
    }
  }

  #makeWayForHops(): void {
    const hosts = new Set([...this.#hops].map(({ host }) => host));
    for (const request of hosts.size ? [...this.#ready] : []) {
      const outcome = this.#outcomes.get(request.uniqueKey);
      if (!(outcome instanceof Permit && hosts.has(prepare(request.url).host))) continue;
      this.#ready.splice(this.#ready.indexOf(request), 1);
      this.#outcomes.delete(request.uniqueKey);
      void outcome.release();
      this.#admitApart(request);
    }
  }

  /** The request's permit. One that was refused fails, and so reaches `failedRequestHandler`. */
  enter(request: CrawleeRequest): Admission | undefined {
    const outcome = this.#outcomes.get(request.uniqueKey);
    if (outcome === SCOUT) return undefined;
    if (outcome instanceof Permit) return { permit: outcome, host: prepare(request.url).host };
    request.noRetry = true;
    throw outcome;
  }

  leave(request: CrawleeRequest): void {
    this.#scouts.get(request.uniqueKey)?.();
    this.#scouts.delete(request.uniqueKey);
    this.#outcomes.delete(request.uniqueKey);
    this.#taken.delete(request.uniqueKey);
  }

  /** What still waits goes back to the queue, for the next run. */
  async #close(): Promise<void> {
    this.#closing.abort();
    this.#ready.length = 0;
    for (const request of [...this.#taken.values()]) {
      const outcome = this.#outcomes.get(request.uniqueKey);
      this.leave(request);
      if (outcome instanceof Permit) await outcome.release();
      await this.#crawler.requestManager.reclaimRequest(request);
    }
  }
}

// Where a Crawlee crawler's requests wait for their turn, so that they hold no worker meanwhile.

import { AsyncResource } from "node:async_hooks";
import { setMaxListeners } from "node:events";
import { prepare, type Target } from "../gate/engine.js";
import type { Gate } from "../gate/gate.js";
import { Permit, Refused } from "../gate/permit.js";
import type { CrawleeRequest, Crawler } from "./seams.js";

export class WaitQueue {
  readonly #crawler: Crawler;
  readonly #gate: Gate;
  /** By id, all that were taken from the queue and are not done with. */
  readonly #taken = new Map<string, CrawleeRequest>();
  readonly #ready: CrawleeRequest[] = [];
  /** A permit, or the error that the request is to fail with. */
  readonly #outcomes = new Map<string, unknown>();
  /** Where the redirects lead that wait for their turn. */
  readonly #hops = new Set<Target>();
  #closing = new AbortController();
  /** Crawlee keeps time-outs in the async context, and the tasks that this starts must not share one. */
  readonly #admitApart = AsyncResource.bind((request: CrawleeRequest) => void this.#admit(request));

  constructor(crawler: Crawler, gate: Gate) {
    [this.#crawler, this.#gate] = [crawler, gate];
    const fetchNext = crawler._fetchNextRequest.bind(crawler);
    const isTaskReady = crawler._isTaskReadyFunction.bind(crawler);
    const run = crawler.run.bind(crawler);

    crawler._isTaskReadyFunction = async () => this.#ready.length > 0 || isTaskReady();
    crawler._fetchNextRequest = async () => {
      const request = this.#ready.length ? null : await fetchNext();
      // The queue hands a request out again if its lock runs out while it waits here.
      if (request && !this.#taken.has(request.id)) this.#admitApart(request);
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
    this.#taken.set(request.id, request);
    let outcome: unknown;
    try {
      outcome = await this.#gate.wait(prepare(request.url), true, signal).catch((error) => {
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
    this.#outcomes.set(request.id, outcome);
    this.#ready.push(request);
    this.#makeWayForHops();
    await crawler.autoscaledPool?.notify();
  }

  /** The permit for a redirect. It holds a worker, so it goes before those who would need one. */
  async hop(url: string | URL): Promise<Permit> {
    const target = prepare(url);
    this.#hops.add(target);
    try {
      const permit = this.#gate.cutIn(target);
      this.#makeWayForHops();
      return await permit;
    } finally {
      this.#hops.delete(target);
    }
  }

  #makeWayForHops(): void {
    const hosts = new Set([...this.#hops].map(({ host }) => host));
    for (const request of hosts.size ? [...this.#ready] : []) {
      const outcome = this.#outcomes.get(request.id);
      if (!(outcome instanceof Permit && hosts.has(prepare(request.url).host))) continue;
      this.#ready.splice(this.#ready.indexOf(request), 1);
      this.#outcomes.delete(request.id);
      void outcome.release();
      this.#admitApart(request);
    }
  }

  /** The request's permit. One that was refused fails, and so reaches `failedRequestHandler`. */
  enter(request: CrawleeRequest): Permit {
    const outcome = this.#outcomes.get(request.id);
    if (outcome instanceof Permit) return outcome;
    request.noRetry = true;
    throw outcome;
  }

  leave(request: CrawleeRequest): void {
    this.#outcomes.delete(request.id);
    this.#taken.delete(request.id);
  }

  /** What still waits goes back to the queue, for the next run. */
  async #close(): Promise<void> {
    this.#closing.abort();
    this.#ready.length = 0;
    for (const request of [...this.#taken.values()]) {
      const outcome = this.#outcomes.get(request.id);
      this.leave(request);
      if (outcome instanceof Permit) await outcome.release();
      await this.#crawler.requestManager.reclaimRequest(request);
    }
  }
}

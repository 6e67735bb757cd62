// What is done around each request of one context, whichever browser makes it.

import type { Lines } from "../arguments.js";
import { Inside, leadsInside, PRIVATE_ADDRESS } from "../gate/addresses.js";
import { engine, type Fetch, prepare, type Route, type Target } from "../gate/engine.js";
import type { Gate } from "../gate/gate.js";
import { type Permit, Refused } from "../gate/permit.js";
import { Limit } from "../gate/waiting.js";
import {
  type Response as Answer,
  type Context,
  frameOf,
  type HeaderObject,
  type Page,
  type Request,
} from "./playwright.js";

const MOST_FETCHES = 4;

function withFailure(error: Error): never {
  const code = /\b(ERR_\w+|E[A-Z]{5,}|certificate|socket hang up|aborted)\b/.exec(
    error.message,
  )?.[0];
  const kind = code ? engine.ask<string>({ browserFailure: code })[0] : "local";
  throw Object.assign(error, {
    failure: [kind, `the browser reports ${code ?? "a fault of its own"}`],
  });
}

/**
 * What is known of a page's main frame.
 * @internal
 */
export interface Tab {
  /** Taken ahead for its next navigation, if that goes to this host. */
  ahead?: { permit: Permit; host: string };
  /** A crawler's own way to its turns. */
  turn?(target: Target): Promise<Permit>;
  refusal?: Error;
}

/**
 * One navigation's request. Its permit ends with the body, or after the Gate's time-out.
 * @internal
 */
export class Visit {
  readonly url: string;
  answer: [number, Lines] | undefined;
  readonly #permit: Permit;
  readonly #visits: Set<Visit>;
  readonly #timer: ReturnType<typeof setTimeout>;

  constructor(polite: Polite, url: string, permit: Permit) {
    [this.url, this.#permit, this.#visits] = [url, permit, polite.visits];
    this.#timer = setTimeout(() => this.end(), polite.gate.settings.timeout);
    this.#visits.add(this);
    permit.start();
  }

  answered(status: number, headers: Lines): void {
    this.answer = [status, headers];
    if (status >= 300) this.end();
  }

  end(): void {
    this.#visits.delete(this);
    clearTimeout(this.#timer);
    void (this.answer ? this.#permit.report(...this.answer) : this.#permit.release());
  }
}

/** @internal */
export class Polite {
  readonly context: Context;
  gate: Gate;
  readonly #route: Route | undefined;
  /** The browser's driver sets this to its way of making the Gate's own requests. */
  fetch!: Fetch;
  #proxyCheck: Promise<void> | undefined;
  readonly tabs = new Map<Page, Tab>();
  readonly visits = new Set<Visit>();
  /** Whether the context's own User-Agent is a made-up one, which gives way to the Gate's. */
  hasMadeUpAgent = false;
  /** Frames and redirects go before the calls of `goto` that wait, whose time-outs have not begun. */
  turn = (target: Target, signal: AbortSignal): Promise<Permit> => this.gate.cutIn(target, signal);
  /** The browser's driver puts these around each `goto`. */
  beforeGoto?: (page: Page) => Promise<unknown>;
  afterGoto?: (page: Page) => Promise<unknown>;
  readonly #loading = new Map<Request, Page>();
  readonly #closed = new AbortController();

  constructor(context: Context, gate: Gate) {
    [this.context, this.gate] = [context, gate];
    const fetches = new Limit(MOST_FETCHES);
    const route: Route = {
      fetch: (url, init) => fetches.run(() => this.fetch(url, init)).catch(withFailure),
      // Until a response shows otherwise.
      isProxied: true,
      isGone: () => this.#closed.signal.aborted && !route.isProxied,
    };
    this.#route = gate.settings.ownFetch ? undefined : route;
    context.once("response", (response: Answer) => {
      const { port, protocol } = new URL(response.url());
      this.#proxyCheck = response
        .serverAddr()
        .catch(() => null)
        .then((peer) => {
          route.isProxied = peer?.port !== Number(port || (protocol === "https:" ? 443 : 80));
        });
    });
    context.on("page", (page: Page) => this.tab(page));
    context.on("request", (request: Request) => {
      const page = request.isNavigationRequest() && frameOf(request)?.page();
      if (page) this.#loading.set(request, page);
    });
    context.on("requestfinished", (request: Request) => this.#noteEnd(request, false));
    context.on("requestfailed", (request: Request) => this.#noteEnd(request, true));
    context.on("close", () => {
      this.#closed.abort();
      for (const visit of this.visits) visit.end();
    });
    for (const page of context.pages()) this.tab(page);
  }

  tab(page: Page): Tab {
    const known = this.tabs.get(page);
    if (known) return known;
    const tab: Tab = {};
    this.tabs.set(page, tab);
    const goto = page.goto.bind(page);
    page.goto = (url, options) => this.#goto(page, tab, url, () => goto(url, options));
    page.on("close", () => {
      this.tabs.delete(page);
      for (const [request, own] of this.#loading) if (own === page) this.#noteEnd(request, true);
    });
    return tab;
  }

  #noteEnd(request: Request, hasFailed: boolean): void {
    this.#loading.delete(request);
    const isIt = ({ url, answer }: Visit) => url === request.url() && (hasFailed || answer);
    if (request.isNavigationRequest()) [...this.visits].find(isIt)?.end();
  }

  /** It throws unless the URL may be fetched, now or `later`. `after` is the URL that led here. */
  async check(
    url: string,
    headers: HeaderObject,
    after?: string,
    later = false,
  ): Promise<[Target, number]> {
    await this.#proxyCheck;
    const target = prepare(url, Object.entries(headers), this.#route);
    if (
      !target.invalid &&
      after?.startsWith("http") &&
      (await leadsInside(after, target.url, this.#route))
    )
      throw new Inside(`it leads to ${target.url}, and ${PRIVATE_ADDRESS}`);
    const decision = await this.gate.checkTarget(target);
    if (!decision.allowed && !(later && decision.cause === "outside-visit-time"))
      throw new Refused(target.url, decision);
    return [target, decision.interval ?? 0];
  }

  /** Waits until a navigation's request may start. */
  async visit(url: string, headers: HeaderObject, after?: string, tab?: Tab): Promise<Visit> {
    const [target, interval] = await this.check(url, headers, after, true);
    const { ahead } = tab ?? {};
    if (tab) tab.ahead = undefined;
    // The request may have another URL or login than was expected.
    if (ahead?.host === target.host && interval <= (ahead.permit.decision.interval ?? 0))
      return new Visit(this, url, ahead.permit);
    await ahead?.permit.release();
    return new Visit(
      this,
      url,
      await (tab?.turn?.(target) ?? this.turn(target, this.#closed.signal)),
    );
  }

  /** Before `goto` starts its time-out. */
  async #waitAhead(url: string): Promise<Tab["ahead"]> {
    const { extraHTTPHeaders = [] } = this.context._options;
    const headers = extraHTTPHeaders.map(({ name, value }): Lines[0] => [name, value]);
    const cookies = (await this.context.cookies(url)).map(({ name, value }) => `${name}=${value}`);
    if (cookies.length) headers.push(["cookie", cookies.join("; ")]);
    const [target] = await this.check(url, Object.fromEntries(headers), undefined, true);
    return { permit: await this.gate.wait(target, false, this.#closed.signal), host: target.host };
  }

  async #goto(page: Page, tab: Tab, url: string, goto: () => Promise<unknown>): Promise<unknown> {
    tab.refusal = undefined;
    try {
      await this.beforeGoto?.(page);
      // A refusal is left to the navigation itself.
      if (!tab.turn && /^https?:/i.test(url))
        tab.ahead = await this.#waitAhead(url).catch(() => undefined);
      const response = await goto();
      await this.afterGoto?.(page);
      return response;
    } catch (error) {
      const refusal = tab.refusal as Error | undefined;
      if (!refusal || refusal instanceof DOMException) throw error;
      // Callers look for the browser's own message.
      throw Object.assign(refusal, { message: `${(error as Error).message}\n${refusal.message}` });
    } finally {
      await tab.ahead?.permit.release();
      tab.ahead = undefined;
    }
  }
}

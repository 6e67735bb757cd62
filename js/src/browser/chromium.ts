// Chromium's own interception, for the whole browser. Playwright's routes see no redirect, and give
// way to the caller's. This sees each hop of every frame, pop-up and worker, after those routes.

import { type HeaderList, type Lines, lines } from "../arguments.js";
import { Inside } from "../gate/addresses.js";
import { Refused } from "../gate/permit.js";
import type { Polite, Tab, Visit } from "./context.js";
import { HiddenPage } from "./hidden.js";
import type { Browser, Context, Frame, Page, Paused, Session } from "./playwright.js";

interface Info {
  targetInfo: { targetId: string; browserContextId: string };
}

interface Tree {
  frame: { id: string };
  childFrames?: Tree[];
}

/** How many of the latest frames and requests are remembered. */
const MOST_KEPT = 4096;
/** A site that is down fails as it would without us. */
const REASONS = {
  ERR_CONNECTION_REFUSED: "ConnectionRefused",
  ERR_NAME_NOT_RESOLVED: "NameNotResolved",
  "timed out": "TimedOut",
};

class Recent<T> extends Map<string, T> {
  override set(key: string, value: T): this {
    if (this.size >= MOST_KEPT) this.delete(this.keys().next().value ?? key);
    return super.set(key, value);
  }
}

async function ask<T>(context: Context, target: Page | Frame, method: string): Promise<T> {
  const session = await context.newCDPSession(target);
  return session.send<T>(method).finally(() => session.detach().catch(() => {}));
}

const hasFrame = ({ frame, childFrames = [] }: Tree, id: string): boolean =>
  frame.id === id || childFrames.some((each) => hasFrame(each, id));

function reasonFor(error: unknown): string {
  if (error instanceof Refused && error.decision.verdict === "unreachable")
    return (
      Object.entries(REASONS).find(([text]) => error.message.includes(text))?.[1] ??
      "BlockedByClient"
    );
  return error instanceof Inside ||
    (error instanceof Refused && error.decision.cause !== "local-fault")
    ? "BlockedByClient"
    : "Failed";
}

class Interceptor {
  readonly #browser: Browser;
  readonly #session: Session;
  readonly #usualAgent: string | undefined;
  readonly #contexts = new Map<Context | undefined, Polite>();
  /** Chromium's names for Playwright's pages and contexts. */
  readonly #ids = new WeakMap<Page | Context, string>();
  readonly #owners = new Recent<Context | undefined>();
  readonly #hidden = new Recent<true>();
  readonly #urls = new Recent<string>();
  readonly #visits = new Recent<Visit>();

  constructor(browser: Browser, session: Session, flags: string, userAgent: string) {
    [this.#browser, this.#session] = [browser, session];
    this.#usualAgent = flags.includes("--user-agent=") ? undefined : userAgent;
    session.on("Fetch.requestPaused", (event: Paused) => this.#handle(event));
  }

  static async start(browser: Browser): Promise<Interceptor> {
    const session = await browser.newBrowserCDPSession();
    const { commandLine } = await session
      .send<{ commandLine: string }>("SystemInfo.getInfo")
      .catch(() => ({ commandLine: "" }));
    const { userAgent } = await session.send<{ userAgent: string }>("Browser.getVersion");
    const own = new Interceptor(browser, session, commandLine, userAgent);
    await session.send("Fetch.enable", {
      patterns: [{ urlPattern: "http://*" }, { urlPattern: "https://*" }],
    });
    return own;
  }

  add(polite: Polite): void {
    this.#contexts.set(polite.context, polite);
    polite.context.once("close", () => this.#contexts.delete(polite.context));
    // Its open pages were taken for a stranger's.
    this.#owners.clear();
  }

  async learn(page: Page): Promise<void> {
    if (this.#ids.has(page)) return;
    const info = await ask<Info>(page.context(), page, "Target.getTargetInfo").catch(() => {});
    if (info)
      this.#ids
        .set(page, info.targetInfo.targetId)
        .set(page.context(), info.targetInfo.browserContextId);
  }

  async #idOf(context: Context): Promise<string | undefined> {
    for (const page of context.pages()) if (!this.#ids.has(context)) await this.learn(page);
    return this.#ids.get(context);
  }

  async fetch(
    context: Context,
    url: string,
    { headers = [], signal }: RequestInit,
  ): Promise<Response> {
    const own = await this.#idOf(context);
    const made = await this.#session.send<{ browserContextIds: string[] }>(
      "Target.getBrowserContexts",
    );
    if (!own || !this.#contexts.has(context))
      throw new Error("the browser's context is closed, or has no page");
    // The default context cannot be named.
    const place = made.browserContextIds.includes(own) ? { browserContextId: own } : {};
    const page = new HiddenPage(this.#session, context, url, lines(headers as HeaderList));
    return page.fetch(place, (target) => this.#hidden.set(target, true), signal);
  }

  async #contextOf(targetId: string): Promise<Context | undefined> {
    if (this.#hidden.has(targetId)) return undefined;
    const info = await this.#session
      .send<Info>("Target.getTargetInfo", { targetId })
      .catch(() => {});
    if (!info) return this.#searchFor(targetId);
    for (const { context } of this.#contexts.values()) {
      if ((await this.#idOf(context)) === (info.targetInfo.browserContextId ?? "")) return context;
    }
    return undefined;
  }

  /** A frame in its parent's process is no target, and only its parent knows of it. */
  async #searchFor(frameId: string): Promise<Context | undefined> {
    const contexts = this.#browser.contexts().filter((context) => context.pages().length);
    if (contexts.length === 1) return contexts[0];
    const look = async (context: Context, frame: Frame) => {
      const { frameTree } = await ask<{ frameTree: Tree }>(context, frame, "Page.getFrameTree");
      return hasFrame(frameTree, frameId) ? context : Promise.reject();
    };
    const looks = contexts.flatMap((context) =>
      context.pages().flatMap((page) => page.frames().map((frame) => look(context, frame))),
    );
    // A page answers only once its own navigation is over, so the first to know ends the search.
    // If none does, the frame has gone, but its request may still be sent.
    return Promise.any(looks).catch(() => this.#contexts.keys().next().value);
  }

  async #handle(event: Paused): Promise<void> {
    const { requestId, frameId } = event;
    let tab: Tab | undefined;
    let visit: Visit | undefined;
    try {
      let changes = {};
      if (event.responseStatusCode || event.responseErrorReason) this.#noteResponse(event);
      else {
        const context = this.#owners.has(frameId)
          ? this.#owners.get(frameId)
          : await this.#contextOf(frameId);
        this.#owners.set(frameId, context);
        const polite = this.#contexts.get(context);
        if (polite) {
          const tabs = event.resourceType === "Document" ? [...polite.tabs] : [];
          tab = tabs.find(([page]) => this.#ids.get(page) === frameId)?.[1];
          visit = await this.#admit(polite, event, tab);
          changes = {
            headers: await this.#headers(polite, event),
            interceptResponse: Boolean(visit),
          };
        }
      }
      await this.#session.send("Fetch.continueRequest", { requestId, ...changes });
    } catch (error) {
      // Also a fault of ours must not read as permission.
      if (visit) visit.end();
      else if (tab) tab.refusal = error as Error;
      await this.#session
        .send("Fetch.failRequest", { requestId, errorReason: reasonFor(error) })
        .catch(() => {});
    }
  }

  async #admit(polite: Polite, event: Paused, tab?: Tab): Promise<Visit | undefined> {
    const { url, headers } = event.request;
    this.#urls.set(event.requestId, url);
    const after = this.#urls.get(event.redirectedRequestId ?? "") ?? headers.Referer;
    if (event.resourceType !== "Document") return void (await polite.check(url, headers, after));
    const visit = await polite.visit(url, headers, after, tab);
    this.#visits.set(event.requestId, visit);
    return visit;
  }

  /** All of them, if any is to change. */
  async #headers(
    { gate, hasMadeUpAgent }: Polite,
    { request, resourceType }: Paused,
  ): Promise<object[] | undefined> {
    const given = Object.entries(request.headers);
    const value = (wanted: string) => given.find(([name]) => name.toLowerCase() === wanted)?.[1];
    // On a script's request to another origin, a signature would fail the CORS preflight.
    const origin = value("origin");
    const isCors = resourceType !== "Document" && origin && !request.url.startsWith(`${origin}/`);
    const added = isCors ? [] : await gate.settings.signature(request.url, given);
    if (hasMadeUpAgent || value("user-agent") === this.#usualAgent)
      added.push(["user-agent", gate.settings.userAgent]);
    // The browser adds its cookies afresh to each hop.
    const dropped = ["cookie", ...added.map(([name]) => name)];
    const kept = given.filter(([name]) => !dropped.includes(name.toLowerCase()));
    return added.length ? [...kept, ...added].map(([name, value]) => ({ name, value })) : undefined;
  }

  #noteResponse({ requestId, responseStatusCode, responseHeaders = [] }: Paused): void {
    const visit = this.#visits.get(requestId);
    this.#visits.delete(requestId);
    const headers: Lines = responseHeaders.map(({ name, value }) => [name, value]);
    if (responseStatusCode) visit?.answered(responseStatusCode, headers);
    else visit?.end();
  }
}

const ofBrowser = new WeakMap<Browser, Promise<Interceptor>>();

/** @internal */
export async function interceptChromium(polite: Polite, browser: Browser): Promise<void> {
  const started = ofBrowser.get(browser) ?? Interceptor.start(browser);
  ofBrowser.set(browser, started);
  const interceptor = await started;
  interceptor.add(polite);
  polite.beforeGoto = (page) => interceptor.learn(page);
  polite.fetch = (url, init) => interceptor.fetch(polite.context, url, init);
}

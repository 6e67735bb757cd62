import { address, type Body, settings, string } from "../arguments.js";
import { wrapContext } from "../browser/wrap.js";
import { type PageOptions, readPage, type Terms } from "../page.js";
import { type Decision, decided, type Page } from "../results.js";
import { type Fetched, type FetchPageOptions, fetchWithin } from "./deadline.js";
import { prepare, type Target } from "./engine.js";
import { fetchInTurn } from "./fetch.js";
import { Files } from "./files.js";
import { type Asking, Local, type Turn } from "./local.js";
import { Permit, Refused } from "./permit.js";
import { Remote } from "./remote.js";
import { Routes } from "./routes.js";
import { type GateOptions, Settings } from "./settings.js";
import { IS_MORTAL, Lines, LOOK_EVERY, Pulse, sleep, unlessAborted } from "./waiting.js";

type Abortable = { signal?: AbortSignal | null };

/** Fetches and caches robots.txt, and paces requests. Share one among all that a program fetches. */
export class Gate {
  /** @internal */
  readonly settings: Settings;
  readonly #files: Files;
  readonly #local: Local;
  readonly #decider: Local | Remote;
  readonly #lines = new Lines();
  /** These go before all of `#lines`. */
  readonly #urgent = new Lines();
  /** By host, what wakes the one at the front of each line. */
  readonly #alarms = new Map<string, () => void>();
  readonly #urgentAlarms = new Map<string, () => void>();

  readonly #routes = new Routes();
  /** Where requests may end at any time, the permits that each holds. */
  readonly #pulses = new Map<Permit, Pulse>();

  constructor(userAgent: string, options: GateOptions = {}) {
    this.settings = new Settings(userAgent, options);
    this.#files = new Files(this.settings);
    this.#local = new Local(this.settings, this.#files);
    const { service, token } = options;
    this.#decider = service
      ? new Remote(this.settings, address(service, "service"), token && string(token, "token"))
      : this.#local;
    // The platform's `fetch` works apart from its object too.
    this.fetch = this.fetch.bind(this);
  }

  /** The caller may leave, but a permit that is granted meanwhile must still be ended. */
  async #ask(target: Target, asking: Asking, signal?: AbortSignal | null): Promise<Turn> {
    signal?.throwIfAborted();
    if (this.settings.signer) await this.settings.signer.ready();
    if (target.invalid) return { decision: decided(target.invalid), wait: null };
    for (const [permit, pulse] of this.#pulses) if (pulse.isDead) await permit.release();
    const turn = this.#decide(target, asking);
    return unlessAborted(turn, signal).catch((error) => {
      turn.then(({ end }) => end?.(null)).catch(() => {});
      throw error;
    });
  }

  /** A service is told of no credential but a password, so the rules for others are asked here. */
  async #decide(target: Target, asking: Asking): Promise<Turn> {
    if (this.#decider !== this.#local && target.key !== prepare(target.given).key) {
      const own = await this.#local.ask(target, { ...asking, take: undefined });
      if (!own.decision.allowed) return own;
    }
    return this.#decider.ask(target, asking);
  }

  #permit(target: Target, { decision, end }: Turn): Permit {
    if (!end) throw new Refused(target.url, decision);
    const permit = new Permit(decision, async (response, startedAgo) => {
      this.#pulses.get(permit)?.stop();
      this.#pulses.delete(permit);
      await end(response, startedAgo);
      for (const alarms of [this.#urgentAlarms, this.#alarms]) alarms.get(target.host)?.();
    });
    if (IS_MORTAL) this.#pulses.set(permit, new Pulse());
    return permit;
  }

  /** Whether the site's robots.txt allows the URL at this time of day. It takes no turn. */
  async check(url: string | URL, options: Abortable = {}): Promise<Decision> {
    const { signal } = settings(options, ["signal"]);
    return (await this.#ask(this.#routes.ofSite(url), { began: Date.now() }, signal)).decision;
  }

  /** A permit if the request may start now. Else `Refused`, whose decision says when. */
  async tryAcquire(url: string | URL, options: Abortable = {}): Promise<Permit> {
    return this.tryAcquireTarget(this.#routes.ofSite(url), settings(options, ["signal"]).signal);
  }

  /** @internal */
  async tryAcquireTarget(target: Target, signal?: AbortSignal | null): Promise<Permit> {
    return this.#permit(
      target,
      await this.#ask(target, { take: "in turn", began: Date.now() }, signal),
    );
  }

  /** Waits until the request may start, first come first served, or throws `Refused`. */
  async acquire(url: string | URL, options: Abortable = {}): Promise<Permit> {
    return this.wait(this.#routes.ofSite(url), false, settings(options, ["signal"]).signal);
  }

  /**
   * One who `isPatient` waits for a robots.txt that is down too, as `doorsign crawl` does.
   * @internal
   */
  async wait(target: Target, isPatient: boolean, signal?: AbortSignal | null): Promise<Permit> {
    this.#routes.note(target);
    const asking = { began: Date.now(), isPatient };
    // What can be refused at once need not stand in line.
    const first = await this.#ask(target, asking, signal);
    if (!first.decision.allowed && first.wait === null)
      throw new Refused(target.url, first.decision);
    const atFront = () => this.#untilGranted(target, { ...asking, take: "in turn" }, signal);
    return this.#lines.inTurn(target.host, atFront, signal);
  }

  /**
   * `check`, for a request's own credentials and route.
   * @internal
   */
  async checkTarget(target: Target): Promise<Decision> {
    this.#routes.note(target);
    return (await this.#ask(target, { began: Date.now() })).decision;
  }

  /**
   * `acquire`, before all who wait for the host.
   * @internal
   */
  cutIn(target: Target, signal: AbortSignal): Promise<Permit> {
    this.#routes.note(target);
    const asking: Asking = { began: Date.now(), take: "in turn" };
    const atFront = () => this.#untilGranted(target, asking, signal, this.#urgentAlarms);
    return this.#urgent.inTurn(target.host, atFront, signal);
  }

  async #untilGranted(
    target: Target,
    asking: Asking,
    signal?: AbortSignal | null,
    alarms = this.#alarms,
  ): Promise<Permit> {
    const isInLine = asking.take === "in turn" && !IS_MORTAL;
    try {
      for (;;) {
        const urgent = isInLine && alarms === this.#alarms && this.#urgent.passed(target.host);
        if (urgent) await unlessAborted(urgent, signal);
        // A permit may end between the answer and the sleep.
        let isRung = false;
        if (isInLine)
          alarms.set(target.host, () => {
            isRung = true;
          });
        const turn = await this.#ask(target, asking, signal);
        const isOverdue =
          asking.take === "aside" && Date.now() - asking.began > this.settings.maxWait;
        if (turn.end || turn.wait === null || isOverdue) return this.#permit(target, turn);
        const wait = IS_MORTAL ? Math.min(turn.wait, LOOK_EVERY) : turn.wait;
        if (!isRung) await sleep(wait, signal, (wake) => isInLine && alarms.set(target.host, wake));
      }
    } finally {
      if (isInLine) alarms.delete(target.host);
    }
  }

  /** `fetch`, with every redirect hop waiting its turn and being reported. It throws `Refused`. */
  fetch(input: string | URL | Request, init: RequestInit = {}): Promise<Response> {
    return fetchInTurn(this, input, init);
  }

  /** `page`, with the robots.txt and tdmrep.json of the page's own site. */
  async page(
    url: string | URL,
    body: Body,
    options: Pick<PageOptions, "headers" | "at" | "links"> & Abortable = {},
  ): Promise<Page> {
    const target = this.#routes.ofPage(url);
    const { signal, ...rest } = settings(options, ["headers", "at", "links", "signal"]);
    if (target.invalid) throw new RangeError(target.invalid.reason);
    signal?.throwIfAborted();
    return unlessAborted(this.readPage(target, body, rest), signal);
  }

  /**
   * tdmrep.json counts as unread if `until` ends first, or is "at hand" and it is not.
   * @internal
   */
  async readPage(
    target: Target,
    body: Body,
    options: PageOptions,
    until?: AbortSignal | "at hand",
  ): Promise<Page> {
    await this.settings.signer?.ready();
    const terms: Terms = { site: await this.#local.site(target) };
    // The caller may still hold the page's permit, so this does not wait for permits to end.
    const aside = (next: string) => {
      const credentials = new URL(next).origin === target.origin ? target.credentials : [];
      return this.#untilGranted(
        prepare(next, credentials, target.route),
        {
          take: "aside",
          began: Date.now(),
        },
        until === "at hand" ? null : until,
      );
    };
    try {
      const file =
        until === "at hand"
          ? this.#files.tdmrepAtHand(target)
          : await unlessAborted(this.#files.get(target, aside), until);
      terms.tdmrep = file
        ? { fetched: { about: file.about, length: file.body.length } }
        : { unread: "it was not asked for" };
      terms.tdmrepBody = file?.body;
    } catch (error) {
      const isLate = error instanceof DOMException && error.name === "AbortError";
      if (!(error instanceof Refused || isLate)) throw error;
      const why =
        error instanceof Refused &&
        `it may not be fetched. ${error.decision.reason.replace(/\.$/, "")}`;
      terms.tdmrep = { unread: why || "the deadline came first" };
    }
    return readPage(body, this.settings.reader.agent, { ...options, url: target.url }, terms);
  }

  /** One page with its answer, within one deadline, or else a refusal to show to a person. */
  async fetchPage(url: string | URL, options: FetchPageOptions = {}): Promise<Fetched> {
    return fetchWithin(this, this.#routes.ofSite(url), options);
  }

  /** The Web Bot Auth headers for a request that is sent now, once it has its permit. */
  async signatureHeaders(url: string | URL): Promise<Record<string, string>> {
    return Object.fromEntries(await this.settings.signature(address(url), []));
  }

  /**
   * Makes a Playwright `BrowserContext` polite, and gives it back. Every navigation and redirect hop
   * waits its turn, and a page's resources are checked.
   */
  async wrapBrowser<T extends object>(context: T): Promise<T> {
    await wrapContext(context, this);
    return context;
  }
}

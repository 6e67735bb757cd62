// A Gate that decides by itself.

import { type Decision, decided } from "../results.js";
import { type Compiled, compiled, engine, type Target } from "./engine.js";
import type { Files } from "./files.js";
import type { End } from "./permit.js";
import type { Settings } from "./settings.js";

/** @internal */
export interface Turn {
  decision: Decision;
  /** The milliseconds after which to ask again, if that is of use and not too long. */
  wait: number | null;
  /** If a permit was granted. */
  end?: End;
}

export interface Asking {
  /** Whether a permit is wanted, and whether it may be had beside all others. */
  take?: "in turn" | "aside";
  /** Since when the caller has been asking. */
  began: number;
  /** Whether it would wait for a robots.txt that is down. */
  isPatient?: boolean;
}

interface Pace {
  state: string;
  idleFrom: number;
}

/** @internal */
export class Local {
  readonly #settings: Settings;
  readonly #files: Files;
  readonly #overridden: Map<string, Compiled>;
  /** Not a cache: to forget a host that must still wait would be impolite. */
  readonly #paces = new Map<string, Pace>();
  #sweepAt = 4096;
  #permits = 0;

  constructor(settings: Settings, files: Files) {
    this.#settings = settings;
    this.#files = files;
    this.#overridden = new Map(
      [...settings.rules].map(([host, text]) => [host, compiled(null, text, settings.reader)]),
    );
  }

  async site(target: Target): Promise<Compiled> {
    return this.#overridden.get(target.host) ?? (await this.#files.get(target)).site;
  }

  async ask(target: Target, { take, began, isPatient }: Asking): Promise<Turn> {
    const { host } = target;
    const { delay, maxWait, maxRetryAfter, hold, paces, concurrencies } = this.#settings;
    const concurrency =
      take === "aside" ? 2 ** 31 : (concurrencies.get(host) ?? this.#settings.concurrency);
    const settings = { delay, pace: paces.get(host), maxWait, maxRetryAfter, concurrency, hold };
    const withSite = await this.site(target);
    const number = ++this.#permits;
    const ledger = () => [this.#paces.get(host)?.state ?? null, performance.now(), number];
    const turn = {
      url: target.given,
      settings,
      waited: Math.max(Date.now() - began, 0),
      isPatient: Boolean(isPatient),
    };
    const { decision, wait, pace } = withSite(
      (site) =>
        engine.ask<(Turn & { pace: Pace | null }) | null>({
          turn: { ...turn, site, now: Date.now(), ledger: take && ledger() },
        })[0],
    );
    if (pace) this.#keep(host, pace);
    const end: End = async (response, startedAgo) => {
      const ended = { ledger: ledger(), response, startedAgo, now: Date.now(), maxRetryAfter };
      this.#keep(host, engine.ask<Pace>({ end: ended })[0]);
    };
    return { decision: decided(decision), wait, end: take && decision.allowed ? end : undefined };
  }

  /** Idle hosts are swept out whenever the map has doubled. */
  #keep(host: string, pace: Pace): void {
    this.#paces.set(host, pace);
    if (this.#paces.size < this.#sweepAt) return;
    const now = performance.now();
    for (const [name, { idleFrom }] of this.#paces) if (idleFrom < now) this.#paces.delete(name);
    this.#sweepAt = Math.max(2 * this.#paces.size, 4096);
  }
}

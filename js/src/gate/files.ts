// Each site's robots.txt and tdmrep.json: fetched once, and kept within a budget.

import { leadsInside, PRIVATE_ADDRESS } from "./addresses.js";
import { type Compiled, compiled, engine, type Target } from "./engine.js";
import { exchange, type Hop, type Wanted } from "./exchange.js";
import type { Permit } from "./permit.js";
import type { Settings } from "./settings.js";
import { IS_MORTAL, Limit, LOOK_EVERY, Pulse, sleep } from "./waiting.js";

export interface File {
  about: string;
  body: Uint8Array;
  freshUntil: number;
  site: Compiled;
}

/** Leaves most of the usual 1,024 descriptors to the program. */
const MOST_AT_ONCE = 64;
/** The objects around a file, and the room that the garbage collector keeps for as many again. */
const OVERHEAD = 3000;

const weight = (key: string, file: File) =>
  OVERHEAD + key.length + file.about.length + file.body.length;

function agree(one: File, other?: File): boolean {
  if (!other) return false;
  return one.site((first) =>
    other.site((second) => engine.ask<boolean | null>({ agree: [first, second] })[0] ?? false),
  );
}

/** @internal */
export class Files {
  readonly #settings: Settings;
  /** The one that was used longest ago comes first. */
  readonly #kept = new Map<string, File>();
  readonly #coming = new Map<string, [Promise<File>, Pulse]>();
  readonly #sockets = new Limit(MOST_AT_ONCE);
  #bytes = 0;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** robots.txt takes no turn, so that a verdict never waits for one. With `inTurn`, tdmrep.json. */
  async get(site: Target, inTurn?: (url: string) => Promise<Permit>): Promise<File> {
    if (inTurn) return this.#fetched(`tdmrep ${site.family ?? site.key}`, site, inTurn);
    const known = this.#fresh(site.key) ?? (site.family && this.#fresh(site.family));
    if (known) return known;
    const file = await this.#fetched(site.key, site);
    // Cookies change, and must not cost a fetch each time. So once two values, or one and none,
    // were shown the same rules, those hold for all values.
    if (site.family && file.freshUntil > 0) {
      const last = `${site.family} last`;
      const isSettled = [last, site.origin].some((key) => agree(file, this.#fresh(key)));
      this.#keep(isSettled ? site.family : last, file);
    }
    return file;
  }

  tdmrepAtHand(site: Target): File | undefined {
    return this.#fresh(`tdmrep ${site.family ?? site.key}`);
  }

  #fresh(key: string): File | undefined {
    const kept = this.#kept.get(key);
    return kept && Date.now() < kept.freshUntil ? this.#keep(key, kept) : undefined;
  }

  async #fetched(
    key: string,
    site: Target,
    inTurn?: (url: string) => Promise<Permit>,
  ): Promise<File> {
    for (;;) {
      const [fresh, [coming, pulse] = []] = [this.#fresh(key), this.#coming.get(key)];
      if (fresh) return fresh;
      if (!coming || pulse?.isDead) break;
      if (!IS_MORTAL) return coming;
      await sleep(LOOK_EVERY / 4);
    }
    const pulse = new Pulse();
    const coming = this.#download(site, this.#kept.get(key), inTurn)
      // A fault of our own is never fresh, and must not take a good copy's place.
      .then((file) => (file.freshUntil > 0 ? this.#keep(key, file) : file))
      .finally(() => {
        pulse.stop();
        this.#coming.delete(key);
      });
    this.#coming.set(key, [coming, pulse]);
    return coming;
  }

  #drop(key: string): void {
    const file = this.#kept.get(key);
    this.#bytes -= file ? weight(key, file) : 0;
    this.#kept.delete(key);
  }

  #keep(key: string, file: File): File {
    this.#drop(key);
    this.#kept.set(key, file);
    this.#bytes += weight(key, file);
    while (this.#bytes > this.#settings.cacheBytes)
      this.#drop(this.#kept.keys().next().value ?? key);
    return file;
  }

  async #download(
    site: Target,
    stale?: File,
    inTurn?: (url: string) => Promise<Permit>,
  ): Promise<File> {
    const settings = this.#settings;
    const previous = stale && { about: stale.about, length: stale.body.length };
    const hops: Hop[] = [];
    const fetch = {
      site: site.url,
      credentials: site.credentials,
      isTdmrep: Boolean(inTurn),
      previous,
      hops,
      maxRetryAfter: settings.maxRetryAfter,
    };
    let last: Uint8Array = new Uint8Array();
    let from = site.url;
    for (;;) {
      const [next, body] = engine.ask<Wanted | File>(
        { download: { ...fetch, now: Date.now() } },
        stale?.body ?? "",
        last,
      );
      if ("about" in next)
        return { ...next, body, site: compiled(next.about, body, settings.reader) };
      if (await leadsInside(from, next.url, site.route)) {
        hops.push({ status: 0, headers: [], failure: ["private-address", PRIVATE_ADDRESS] });
        continue;
      }
      from = next.url;
      const permit = await inTurn?.(next.url);
      const [hop, bytes] = await this.#sockets.run(() => {
        permit?.start();
        return exchange(next, settings, site.route);
      });
      await (hop.status ? permit?.report(hop.status, hop.headers) : permit?.release());
      hops.push(hop);
      last = bytes;
    }
  }
}

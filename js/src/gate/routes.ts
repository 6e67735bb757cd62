// What a Gate has seen of its callers' requests, so that none of its own goes round their proxy.

import { prepare, type Route, type Target } from "./engine.js";

/** How many of the latest origins and URLs are remembered. */
const MOST_KEPT = 512;

/** @internal */
export class Routes {
  readonly #recent = new Map<string, Target>();
  #last: Route | undefined;

  note(target: Target): void {
    if (target.invalid || !(target.route || target.credentials.length)) return;
    this.#last = target.route ?? this.#last;
    for (const key of [target.origin, target.url]) {
      this.#recent.delete(key);
      this.#recent.set(key, target);
    }
    for (const key of this.#recent.keys()) {
      if (this.#recent.size <= MOST_KEPT) break;
      this.#recent.delete(key);
    }
  }

  ofSite(url: unknown): Target {
    const target = prepare(url);
    const route = this.#recent.get(target.origin)?.route ?? this.#last;
    return { ...target, route: route?.isGone?.() ? undefined : route };
  }

  /** With the credentials that fetched it. */
  ofPage(url: unknown): Target {
    const target = this.ofSite(url);
    const known = target.key === target.origin && this.#recent.get(target.url);
    return known && !known.route?.isGone?.() ? known : target;
  }
}

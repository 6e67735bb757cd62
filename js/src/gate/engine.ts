// The module that makes the Gate's decisions.

import { address, type Lines } from "../arguments.js";
import { Module, type Text } from "../module.js";
import type { Reader } from "../policy.js";
import type { Decision } from "../results.js";
import { load } from "../wasm/gate.js";

export const engine = /* @__PURE__ */ new Module(load);

/** A URL as a client would send it. */
export interface Target {
  /** As it was given, with any password. */
  given: string;
  /** With no password. */
  url: string;
  origin: string;
  host: string;
  /** Names its site in a cache. Each password has one of its own. */
  key: string;
  /** If a credential may change with each request, as a cookie does: one key for all its values. */
  family: string | null;
  credentials: Lines;
  invalid?: Decision;
  /** How the Gate's own requests for it go, if not as usual. */
  route?: Route;
}

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/** A client's way to a site. */
export interface Route {
  fetch: Fetch;
  /** Then no name is looked up, since that would tell the site's DNS who we are. */
  isProxied: boolean;
  /** Whether its client has closed, and hid no proxy, so that the Gate may fetch by itself again. */
  isGone?(): boolean;
}

/** `headers` are those of the request, whose credentials may get another robots.txt. */
export function prepare(url: unknown, headers: Lines = [], route?: Route): Target {
  return { ...engine.ask<Target>({ prepare: [address(url), headers] })[0], route };
}

/** Asks about a policy by its number, which is answered with null once the module has let it go. */
export type Compiled = <T>(ask: (site: number) => T | null) => T;

/** @internal */
export function compiled(about: string | null, body: Text, reader: Reader): Compiled {
  let [site, life] = [0, -1];
  return (ask) => {
    for (;;) {
      const answer = life === engine.life ? ask(site) : null;
      if (answer !== null) return answer;
      const kept = about && { about, length: body.length };
      [site, life] = [engine.ask<number>({ compile: [kept, reader] }, body)[0], engine.life];
    }
  };
}

// `fetch`, hop by hop.

import { leadsInside, PRIVATE_ADDRESS } from "./addresses.js";
import { endingWithBody } from "./body.js";
import { engine, prepare, type Route, type Target } from "./engine.js";
import type { Hop } from "./exchange.js";
import type { Gate } from "./gate.js";
import type { Permit } from "./permit.js";

/** The options by which Node, Bun, Deno and node-fetch choose a proxy or TLS settings. */
const OF_ROUTE = ["dispatcher", "agent", "proxy", "tls", "unix", "client"];

async function settingsOf(input: unknown, init: RequestInit): Promise<RequestInit> {
  if (!(input instanceof Request)) return init;
  const { method, headers, signal, redirect, referrer, credentials, cache, integrity } = input;
  // Node keeps a request's dispatcher under a symbol.
  const key = Object.getOwnPropertySymbols(input).find(
    ({ description }) => description === "dispatcher",
  );
  return {
    ...{ method, headers, signal, redirect, referrer, credentials, cache, integrity },
    ...(key && { dispatcher: Reflect.get(input, key) }),
    body: input.body && (await input.arrayBuffer()),
    ...init,
  };
}

function routeOf(gate: Gate, init: RequestInit): Route | undefined {
  const own = Object.entries(init).filter(([name, value]) => value && OF_ROUTE.includes(name));
  if (!own.length) return undefined;
  return {
    fetch: (url, rest) => gate.settings.fetch(url, { ...rest, ...Object.fromEntries(own) }),
    isProxied: own.some(([name, value]) => /proxy/i.test(name + value.constructor?.name)),
  };
}

interface Onward {
  url: string;
  becomesGet: boolean;
  dropped: string[];
}

/** Where the last answer leads, or null if it is no redirect. It fails as `fetch` would. */
function follow(first: string, hops: Hop[], method = "GET"): Onward | null {
  try {
    return engine.ask<Onward | null>({ follow: [first, hops, method] })[0];
  } catch (error) {
    throw new TypeError(`fetch failed: ${(error as Error).message}`);
  }
}

/** @internal */
export async function fetchInTurn(
  gate: Gate,
  input: unknown,
  given: RequestInit,
  way: { route?: Route; wait?(target: Target): Promise<Permit> } = {},
): Promise<Response> {
  const first = input instanceof Request ? input.url : input;
  // These reach no site, and the platform's `fetch` has them.
  if (/^(data|blob):/i.test(String(first))) return gate.settings.fetch(String(first), given);
  const init = { ...(await settingsOf(input, given)) };
  const [own, hops, route]: [Headers, Hop[], Route?] = [
    new Headers(init.headers),
    [],
    way.route ?? routeOf(gate, init),
  ];
  if (!own.has("user-agent")) own.set("user-agent", gate.settings.userAgent);
  for (let url = first; ; ) {
    const [target, headers] = [prepare(url, [...own], route), new Headers(own)];
    for (const [name, value] of target.credentials ?? []) headers.set(name, value);

    const permit = await (way.wait?.(target) ?? gate.wait(target, false, init.signal));
    let response: Response;
    try {
      for (const line of await gate.settings.signature(target.url, [...headers]))
        headers.set(...line);
      permit.start();
      response = await (way.route ?? gate.settings).fetch(target.url, {
        ...init,
        headers,
        redirect: "manual",
      });
      if (response.status === 0 || response.redirected) {
        throw new TypeError("fetch failed: it redirects, and this fetch does not show where to");
      }
    } catch (error) {
      await permit.release();
      throw error;
    }
    const { status, headers: got } = response;
    if (hops.length) Object.defineProperty(response, "redirected", { value: true });
    response = await endingWithBody(response, () => permit.report(status, got));
    hops.push({ status, headers: [...got] });
    const next =
      init.redirect === "manual" ? null : follow(prepare(first).given, hops, init.method);
    if (!next) return response;
    await response.body?.cancel().catch(() => {});
    if (init.redirect === "error") throw new TypeError("fetch failed: it redirects");
    if (await leadsInside(target.url, next.url, route))
      throw new TypeError(`fetch failed: ${PRIVATE_ADDRESS}`);

    if (next.becomesGet) [init.method, init.body] = ["GET", null];
    for (const name of next.dropped) own.delete(name);
    url = next.url;
  }
}

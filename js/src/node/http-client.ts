// The Gate inside a Crawlee HTTP client, where every request and redirect hop passes.

import { finished, Readable } from "node:stream";
import { lines } from "../arguments.js";
import type { Route } from "../gate/engine.js";
import { prepare } from "../gate/engine.js";
import type { Gate } from "../gate/gate.js";
import { Refused } from "../gate/permit.js";
import { SIGNATURE_HEADERS } from "../gate/signer.js";
import type { Answer, HttpClient, HttpRequest } from "./seams.js";
import type { Leg, Trip } from "./trip.js";

/** The option under which a request carries its trip. Crawlee passes options on by spreading them. */
export const TRIP = Symbol("trip");

function derived(client: HttpClient, own: Partial<HttpClient>): HttpClient {
  return Object.assign(Object.create(client), own);
}

/** So that robots.txt comes by the same way as the pages. */
export function routeThrough(client: HttpClient, { proxyUrl, https }: Partial<HttpRequest>): Route {
  // Impit heeds only its own setting.
  const direct = client.getClient ? derived(client, { followRedirects: false }) : client;
  const fetch: Route["fetch"] = async (url, { headers, signal }) => {
    const request = {
      url,
      proxyUrl,
      signal,
      ...(https && { https }),
      headers: Object.fromEntries(new Headers(headers)),
      method: "GET",
    };
    const plain = { followRedirect: false, throwHttpErrors: false, useHeaderGenerator: false };
    const {
      stream,
      statusCode: status,
      headers: got,
    } = await direct.stream({ ...request, ...plain });
    const isEmpty = [204, 205, 304].includes(status);
    const own = lines(got).filter(([name]) => !name.startsWith(":"));
    return new Response(isEmpty ? null : (Readable.toWeb(stream) as ReadableStream), {
      status,
      headers: own,
    });
  };
  return { fetch, isProxied: Boolean(proxyUrl) };
}

/** Impit's client follows redirects with one `fetch` for each hop. */
function withImpit(client: HttpClient, leg: Leg): HttpClient {
  return derived(client, {
    getClient: (options) => ({
      async fetch(url, init) {
        const headers = new Headers(init.headers);
        for (const line of await leg.enter(url, headers)) headers.set(...line);
        const response = await (client.getClient as NonNullable<HttpClient["getClient"]>)(
          options,
        ).fetch(url, { ...init, headers });
        await leg.answered(response.status, response.headers);
        return response;
      },
    }),
  });
}

/** got runs these hooks for each hop, and ours come after the caller's. */
function withHooks({ hooks = {}, ...request }: HttpRequest, leg: Leg): HttpRequest {
  const beforeRequest = [...(hooks.beforeRequest ?? [])];
  const beforeRedirect = [...(hooks.beforeRedirect ?? [])];
  beforeRequest.push(async ({ url, headers }) => {
    // got copies the headers to the next hop, and to its errors.
    if (leg.unsign) for (const name of SIGNATURE_HEADERS) delete headers[name];
    const signature = await leg.enter(url, headers);
    Object.assign(headers, Object.fromEntries(signature));
    leg.unsign = signature.length
      ? () => signature.map(([name]) => delete headers[name])
      : undefined;
  });
  beforeRedirect.unshift((_, { statusCode, headers }) => leg.answered(statusCode, headers));
  return { ...request, hooks: { ...hooks, beforeRequest, beforeRedirect } };
}

export function politeClient(client: HttpClient, gate: Gate, newTrip: () => Trip): HttpClient {
  const isGot = isKindOf(client, "GotScrapingHttpClient");
  if (gate.settings.signer && !(isGot || client.getClient))
    throw new RangeError("this HTTP client cannot sign each hop; use got's or Impit's");

  async function send<T extends Answer & { stream?: Readable }>(
    { [TRIP]: given, ...request }: HttpRequest & { [TRIP]?: Trip },
    call: (client: HttpClient, request: HttpRequest) => Promise<T>,
  ): Promise<T> {
    const [trip, route] = [given ?? newTrip(), routeThrough(client, request)];
    route.fetch = gate.settings.ownFetch ?? route.fetch;
    const leg = trip.leg(route);
    if (!Object.keys(request.headers ?? {}).some((name) => /^user-agent$/i.test(name))) {
      request.headers = { ...request.headers, "user-agent": gate.settings.userAgent };
    }
    try {
      let answer: T;
      if (client.getClient) answer = await call(withImpit(client, leg), request);
      else if (isGot) answer = await call(client, withHooks(request, leg));
      else {
        await leg.enter(request.url, request.headers ?? []);
        answer = await call(client, request);
        await refuseClosedHops(gate, answer, route);
      }
      await leg.answered(answer.statusCode, answer.headers);
      if (answer.stream) finished(answer.stream, { writable: false }, () => void leg.end());
      else await leg.end();
      return answer;
    } catch (error) {
      const { response } = Object(error);
      if (response?.statusCode) await leg.answered(response.statusCode, response.headers);
      await leg.end();
      throw leg.refusal ?? error;
    } finally {
      leg.unsign?.();
    }
  }

  return derived(client, {
    sendRequest: (request) => send(request, (inner, own) => inner.sendRequest(own)),
    stream: (request, onRedirect) => send(request, (inner, own) => inner.stream(own, onRedirect)),
  });
}

function isKindOf(value: object | null, name: string): boolean {
  return (
    value !== null &&
    (value.constructor?.name === name || isKindOf(Object.getPrototypeOf(value), name))
  );
}

/** A client of another kind cannot be stopped before a hop, but a closed page must not be handed over. */
async function refuseClosedHops(
  gate: Gate,
  { redirectUrls = [] }: Answer,
  route: Route,
): Promise<void> {
  for (const target of redirectUrls.map((url) => prepare(url, [], route))) {
    const decision = await gate.checkTarget(target);
    if (!decision.allowed) throw new Refused(target.url, decision);
  }
}

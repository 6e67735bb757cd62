// One of the Gate's own requests, within its limits of time and size.

import type { Lines } from "../arguments.js";
import type { Route } from "./engine.js";
import type { Settings } from "./settings.js";
import { unlessAborted } from "./waiting.js";

/** What came of a request. With no response, the status is 0. */
export interface Hop {
  status: number;
  headers: Lines;
  failure?: [kind: string, message: string];
}

export interface Wanted {
  url: string;
  headers: Lines;
  limit: number;
}

const KINDS: [RegExp, string][] = [
  [/^(EMFILE|ENFILE|ENOBUFS|ENOMEM)$/, "local"],
  [/TIMEOUT|ETIMEDOUT/, "timeout"],
  [/CERT|TLS|SSL|SIGNATURE/, "tls"],
  [/^ENOTFOUND$/, "dns"],
  [/^(ECONNREFUSED|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH)$/, "connect"],
  [/^(Z_|ERR__ERROR)/, "coding"],
];

/** Only codes are told, since an error's own text may quote a proxy's password. */
export function explain(error: unknown, isProxied?: boolean): [string, string] {
  const { code, cause, name, message, failure } = Object(error);
  if (Array.isArray(failure)) return failure as [string, string];
  // Impit has no codes.
  const inText = /ConnectionRefused/.test(message) ? "ECONNREFUSED" : undefined;
  const told = String(cause?.code ?? inText ?? code ?? name);
  const kind = KINDS.find(([pattern]) => pattern.test(told))?.[1] ?? "cut-off";
  if (isProxied && (kind === "dns" || kind === "connect"))
    return ["proxy", `our proxy cannot be used: ${told}`];
  // A mistake in the program says nothing of the site.
  const isOurs =
    error instanceof ReferenceError || /is not a function|Cannot read prop/.test(message);
  return [isOurs ? "local" : kind, `the request failed with ${told}`];
}

function joined(chunks: Uint8Array[]): Uint8Array {
  const body = new Uint8Array(chunks.reduce((sum, { length }) => sum + length, 0));
  chunks.reduce((place, chunk) => {
    body.set(chunk, place);
    return place + chunk.length;
  }, 0);
  return body;
}

/**
 * A longer body gives one byte more than `limit`. After an error, `chunks` has what had come.
 * @internal
 */
export async function readUpTo(
  response: Response,
  limit: number,
  signal: AbortSignal,
  chunks: Uint8Array[] = [],
): Promise<Uint8Array> {
  const reader = response.body?.getReader();
  for (let length = 0; reader && length <= limit; ) {
    const { value } = await unlessAborted(reader.read(), signal);
    if (!value) break;
    chunks.push(value);
    length += value.length;
  }
  return joined(chunks).subarray(0, limit + 1);
}

/** @internal */
export async function exchange(
  wanted: Wanted,
  settings: Settings,
  route?: Route,
): Promise<[Hop, Uint8Array]> {
  const hop: Hop = { status: 0, headers: [] };
  const chunks: Uint8Array[] = [];
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), settings.timeout);
  // The platform would pass a gzip that was cut short for a whole one.
  const headers: Lines = [
    ["user-agent", settings.userAgent],
    ["accept-encoding", "identity"],
    ...wanted.headers,
  ];
  try {
    const { signal } = stop;
    headers.push(...(await settings.signature(wanted.url, headers)));
    const response = await unlessAborted(
      (route ?? settings).fetch(wanted.url, { headers, redirect: "manual", signal }),
      signal,
    );
    if (response.status === 0 || response.redirected) {
      hop.failure = ["redirect", "it redirects, and this fetch does not show where to"];
      return [hop, new Uint8Array()];
    }
    Object.assign(hop, { status: response.status, headers: [...response.headers] });
    return [hop, await readUpTo(response, wanted.limit, signal, chunks)];
  } catch (error) {
    hop.failure = stop.signal.aborted
      ? ["timeout", `it timed out after ${settings.timeout / 1000} s`]
      : explain(error, route?.isProxied);
    return [hop, joined(chunks)];
  } finally {
    clearTimeout(timer);
    stop.abort();
  }
}

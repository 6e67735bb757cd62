// One page within a deadline, for a tool that a person is waiting on.

import { millis, settings } from "../arguments.js";
import type { Decision, Page } from "../results.js";
import { Inside, isPrivate, PRIVATE_ADDRESS } from "./addresses.js";
import { prepare, type Target } from "./engine.js";
import { explain, readUpTo } from "./exchange.js";
import { fetchInTurn } from "./fetch.js";
import type { Gate } from "./gate.js";
import { type Permit, Refused } from "./permit.js";
import { unlessAborted } from "./waiting.js";

const MOST_PAGE_BYTES = 16 << 20;

export interface FetchPageOptions {
  /** Seconds for everything. The default is 30. */
  timeout?: number;
  allowPrivate?: boolean;
  /** Also waits for tdmrep.json, without which `page.train` is false. */
  tdmrep?: boolean;
}

/** `url` is the last one that it came to. With a refusal, that is the one to ask for later. */
export type Fetched = { url: string } & (
  | { refusal: null; status: number; headers: Headers; body: Uint8Array; page: Page }
  | { refusal: string; decision: Decision | null }
);

/** A turn that would come too late is refused at once. */
async function acquireBy(
  gate: Gate,
  target: Target,
  end: number,
  signal: AbortSignal,
): Promise<Permit> {
  try {
    return await gate.tryAcquireTarget(target, signal);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    const { cause, opensAt } = error.decision;
    if (cause !== "host-busy" && !(opensAt && opensAt.getTime() < end)) throw error;
    return gate.wait(target, false, signal);
  }
}

/** @internal */
export async function fetchWithin(
  gate: Gate,
  first: Target,
  options: FetchPageOptions,
): Promise<Fetched> {
  const {
    timeout = 30,
    allowPrivate,
    tdmrep,
  } = settings(options, ["timeout", "allowPrivate", "tdmrep"]);
  const limit = Math.min(millis(timeout, "timeout"), 2 ** 31 - 1);
  const [end, stop] = [Date.now() + limit, new AbortController()];
  const [{ signal }, timer] = [stop, setTimeout(() => stop.abort(), limit)];
  const { route } = first;
  let { url } = first;
  const wait = async (target: Target) => {
    url = target.url;
    if (!(allowPrivate || target.invalid) && (await unlessAborted(isPrivate(url, route), signal)))
      throw new Inside();
    return acquireBy(gate, target, end, signal);
  };
  const refused = (why: string): Fetched => ({
    url,
    refusal: `${url} was not fetched: ${why}.`,
    decision: null,
  });
  try {
    if (first.invalid) throw new Refused(url, first.invalid);
    const response = await unlessAborted(
      fetchInTurn(gate, first.given, { signal }, { route, wait }),
      signal,
    );
    const { status, headers } = response;
    const body = await readUpTo(response, MOST_PAGE_BYTES, signal);
    if (body.length > MOST_PAGE_BYTES) return refused("it is larger than 16 MiB");
    const target = {
      ...prepare(url, url.startsWith(`${first.origin}/`) ? first.credentials : []),
      route,
    };
    const page = await gate.readPage(target, body, { headers }, tdmrep ? signal : "at hand");
    return { url, refusal: null, status, headers, body, page };
  } catch (error) {
    if (error instanceof Refused)
      return {
        url,
        refusal: `${url} was not fetched. ${error.explanation}`,
        decision: error.decision,
      };
    if (signal.aborted) return refused(`it did not load within ${timeout} s`);
    if (error instanceof Inside) return refused(PRIVATE_ADDRESS);
    if (error instanceof RangeError) throw error;
    return refused(/^fetch failed: (.*)/.exec(Object(error).message)?.[1] ?? explain(error)[1]);
  } finally {
    clearTimeout(timer);
    stop.abort();
  }
}

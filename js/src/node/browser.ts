// The Gate inside a Crawlee browser crawler.

import type { Page } from "../browser/playwright.js";
import { wrapContext } from "../browser/wrap.js";
import { prepare } from "../gate/engine.js";
import type { Gate } from "../gate/gate.js";
import { Refused } from "../gate/permit.js";
import type { Context, Crawler } from "./seams.js";
import type { Trip } from "./trip.js";
import type { WaitQueue } from "./wait-queue.js";

/** The one in its launch options, which robots.txt must not go round. */
export function browserProxy({ launchContext = {} }: Crawler): string | undefined {
  const { args = [], proxy = {} } = launchContext.launchOptions ?? {};
  const flag = args.find((each) => each.startsWith("--proxy-server="));
  const server = proxy.server ?? flag?.slice(flag.indexOf("=") + 1);
  if (!server) return launchContext.proxyUrl;
  const { username = "", password = "" } = proxy;
  const url = new URL(server.includes("://") ? server : `http://${server}`);
  return Object.assign(url, { username, password }).href;
}

/** @internal */
export async function beforeNavigation(
  crawler: Crawler,
  { page, request }: Context,
  trip: Trip,
  queue: WaitQueue,
): Promise<void> {
  if (!page?.context) return;
  const polite = await wrapContext(page.context(), trip.gate);
  const { userAgent, launchOptions } = crawler.launchContext ?? {};
  // Crawlee's fingerprint is no choice of the caller's.
  polite.hasMadeUpAgent = !(
    userAgent ??
    launchOptions?.userAgent ??
    new Headers(request.headers).get("user-agent")
  );
  polite.turn = (target, signal) => queue.hop(target, signal);
  polite.tab(page as unknown as Page).turn = (target) => trip.permitFor(target);
}

/** Puppeteer is not stopped before a hop, but a closed page must not reach the handler. */
export async function refuseClosedPage(gate: Gate, url: string): Promise<void> {
  const decision = /^https?:/.test(url) && (await gate.check(url));
  if (decision && !decision.allowed) throw new Refused(prepare(url).url, decision);
}

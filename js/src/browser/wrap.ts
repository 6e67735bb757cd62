// Makes a Playwright browser context polite.

import { wrongType } from "../arguments.js";
import type { Gate } from "../gate/gate.js";
import { interceptChromium } from "./chromium.js";
import { Polite } from "./context.js";
import { interceptOthers } from "./others.js";
import type { Context } from "./playwright.js";

const wrapped = new WeakMap<object, Promise<Polite>>();

async function start(context: Context, gate: Gate): Promise<Polite> {
  await gate.settings.signer?.ready();
  const [polite, browser] = [new Polite(context, gate), context.browser()];
  const isChromium = browser?.browserType().name() === "chromium";
  await (isChromium ? interceptChromium(polite, browser) : interceptOthers(polite));
  return polite;
}

/**
 * A context that is wrapped again only changes its Gate.
 * @internal
 */
export async function wrapContext(context: object, gate: Gate): Promise<Polite> {
  if (typeof (context as Context)?.newCDPSession !== "function")
    throw wrongType("context", "a Playwright BrowserContext", context);
  const started = wrapped.get(context) ?? start(context as Context, gate);
  wrapped.set(context, started);
  return Object.assign(await started, { gate });
}

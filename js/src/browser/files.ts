// Fetches robots.txt with the browser, and so through its proxy and from its machine. Each fetch has
// a context of its own, so the caller's sees no page, request or cookie of ours.

import { engine, type Route } from "../gate/engine.js";
import { Limit, unlessAborted } from "../gate/waiting.js";
import type { Response as Answer, Browser, Context, Request } from "./playwright.js";

const MOST_AT_ONCE = 4;
/** Past the limits for a robots.txt and for a page. */
const MOST_BYTES = (16 << 20) + 1;
/** From a page of the same origin, no CORS rule hides the body. The icon would be another request. */
const BLANK = "<link rel=icon href=data:,>";
const READ = `async (url) => {
  const reader = (await fetch(url, { redirect: "manual", cache: "no-store" })).body?.getReader();
  let text = "";
  for (let part; text.length <= ${MOST_BYTES} && (part = (await reader?.read())?.value); )
    text += Array.from(part, (byte) => String.fromCharCode(byte)).join("");
  return text;
}`;

async function fetchIn(context: Context, url: string): Promise<Response> {
  const page = await context.newPage();
  await page.route("**/*", (route) => route.fulfill({ body: BLANK, contentType: "text/html" }));
  await page.goto(url);
  await page.unroute("**/*");
  // Neither a redirect nor the cause of a failure is shown to a script.
  const answered = new Promise<Answer>((resolve) => page.once("response", resolve));
  const failed = new Promise<Request>((resolve) => page.once("requestfailed", resolve));
  const text = await page
    .evaluate<string>(`(${READ})(${JSON.stringify(url)})`)
    .catch(async (error) => {
      throw /TypeError/.test(error.message)
        ? new Error((await failed).failure()?.errorText)
        : error;
    });
  const answer = await answered;
  const headers = new Headers();
  for (const { name, value } of await answer.headersArray())
    if (!/^(:|content-encoding$)/i.test(name)) headers.append(name, value);
  const body = Uint8Array.from(text, (each) => each.charCodeAt(0));
  return new Response(body.length ? body : null, { status: answer.status(), headers });
}

function failure(error: Error): Error {
  const code = /\b(net::ERR|NS_ERROR|SEC_ERROR)_\w+/.exec(error.message)?.[0];
  const kind = code ? engine.ask<string>({ browserFailure: code })[0] : "local";
  return Object.assign(error, {
    failure: [kind, `the browser reports ${code ?? "a fault of its own"}`],
  });
}

/** Until the browser's driver finds out otherwise, a proxy may hide in the launch options. */
export function routeThrough(browser: Browser, { _options: options }: Context): Route {
  const places = new Limit(MOST_AT_ONCE);
  const { proxy, httpCredentials, clientCertificates, ignoreHTTPSErrors } = options;
  async function fetch(url: string, { headers, signal }: RequestInit): Promise<Response> {
    signal?.throwIfAborted();
    const {
      "user-agent": userAgent,
      "accept-encoding": _,
      ...extraHTTPHeaders
    } = Object.fromEntries(new Headers(headers));
    const context = await browser.newContext({
      ...{ proxy, httpCredentials, clientCertificates, ignoreHTTPSErrors, extraHTTPHeaders },
      userAgent: options.userAgent ?? userAgent,
    });
    try {
      return await unlessAborted(fetchIn(context, url), signal);
    } finally {
      await context.close().catch(() => {});
    }
  }
  const route: Route = {
    fetch: (url, init) =>
      places.run(() => fetch(url, init).catch((error) => Promise.reject(failure(error)))),
    isProxied: true,
    isGone: () => !(route.isProxied || browser.isConnected()),
  };
  return route;
}

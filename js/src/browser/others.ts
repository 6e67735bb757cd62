// Firefox and WebKit, through Playwright's routes. Those do not stop at a redirect. So a hop is judged
// once it is sent, and a closed page is emptied.

import type { Polite } from "./context.js";
import { frameOf, type Request, type Response, type Route, responseOf } from "./playwright.js";

/** @internal */
export async function interceptOthers(polite: Polite): Promise<void> {
  if (polite.gate.settings.signer)
    throw new RangeError("only Chromium can sign each hop; use it, or a Gate with no signingKey");
  const routed = new WeakSet<Request>();
  const checks = new Set<Promise<unknown>>();

  function tabOf(request: Request) {
    const frame = request.isNavigationRequest() ? frameOf(request) : undefined;
    return frame && !frame.parentFrame() ? polite.tabs.get(frame.page()) : undefined;
  }

  async function handle(route: Route): Promise<void> {
    const request = route.request();
    const [url, headers, tab] = [request.url(), request.headers(), tabOf(request)];
    routed.add(request);
    try {
      if (request.isNavigationRequest()) await polite.visit(url, headers, headers.referer, tab);
      else await polite.check(url, headers, headers.referer);
    } catch (error) {
      if (tab) tab.refusal = error as Error;
      return route.abort("blockedbyclient").catch(() => {});
    }
    if (polite.context._options.userAgent && !polite.hasMadeUpAgent) return route.fallback();
    return route.fallback({
      headers: { ...headers, "user-agent": polite.gate.settings.userAgent },
    });
  }

  async function checkLate(request: Request): Promise<void> {
    try {
      await polite.check(request.url(), request.headers(), request.redirectedFrom()?.url());
    } catch (error) {
      Object.assign(tabOf(request) ?? {}, { refusal: error });
      await frameOf(request)
        ?.goto("about:blank")
        .catch(() => {});
    }
  }

  // The context's own client has its proxy and its login.
  polite.fetch = async (url, init) => {
    const { request, _options } = polite.context;
    // It adds these to each request, but robots.txt may redirect to a stranger.
    const blank = (_options.extraHTTPHeaders ?? []).map(({ name }) => [name.toLowerCase(), ""]);
    const headers = Object.fromEntries([...blank, ...new Headers(init.headers)]);
    const response = await request.get(url, {
      headers,
      maxRedirects: 0,
      timeout: polite.gate.settings.timeout,
    });
    const body = await response.body().finally(() => response.dispose());
    return responseOf(response.status(), response.headersArray(), body);
  };
  polite.afterGoto = async (page) => {
    await Promise.all(checks);
    if (polite.tabs.get(page)?.refusal)
      throw new Error("page.goto: it redirects to a page that may not be fetched");
  };
  polite.context.on("response", (response: Response) => {
    const request = response.request();
    if (!request.isNavigationRequest()) return;
    const visit = [...polite.visits].find(({ url, answer }) => url === request.url() && !answer);
    visit?.answered(response.status(), Object.entries(response.headers()));
    if (routed.has(request)) return;
    const check: Promise<unknown> = checkLate(request).then(() => checks.delete(check));
    checks.add(check);
  });
  await polite.context.route("**/*", handle);
}

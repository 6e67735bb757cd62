// A real Crawlee crawler, judged at the server.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
  CheerioCrawler,
  Configuration,
  LogLevel,
  log,
  ProxyConfiguration,
  RequestList,
} from "@crawlee/cheerio";
import { polite } from "doorsign/crawlee";
import { AGENT, links, STAR, serve, siteWithDuties } from "./helpers.js";

log.setLevel(LogLevel.OFF);

async function crawl(sites, options, own = {}) {
  const [failed, skipped] = [[], []];
  const settings = {
    requestHandler: ({ enqueueLinks }) => enqueueLinks(),
    failedRequestHandler: ({ request }) => void failed.push(request.url),
    onSkippedRequest: ({ url, reason }) => void (reason === "robotsTxt" && skipped.push(url)),
    ...own,
  };
  const crawler = polite(
    new CheerioCrawler(settings, new Configuration({ persistStorage: false })),
    AGENT,
    options,
  );
  await crawler.run(sites.map((site) => `${site.origin}/`));
  return { failed: failed.sort(), skipped, crawler };
}

test("it obeys rules, delay, hours, Retry-After and nofollow, and fetches nothing after a 5xx", async (t) => {
  const hour = String((new Date().getUTCHours() + 6) % 24).padStart(2, "0");
  const site = await siteWithDuties(t);
  const closed = await serve(t, { "/robots.txt": `${STAR}Visit-time: ${hour}00-${hour}59` });
  const down = await serve(t, { "/robots.txt": [503, { "retry-after": "600" }, ""] });
  const busy = await serve(t, {
    "/": (_, __, earlier) => (earlier ? "" : [429, { "retry-after": "2" }, ""]),
  });
  const recovering = await serve(t, {
    "/robots.txt": (_, __, earlier) => (earlier ? "" : [503, { "retry-after": "1" }, ""]),
  });
  const { failed, skipped } = await crawl([site, closed, down, busy, recovering], { delay: 0 });

  assert.deepEqual(site.pages().sort(), ["/", "/a", "/meta", "/to-a", "/to-x"]);
  assert.ok(site.keeps(300));
  assert.deepEqual([...new Set(site.log.map(({ headers }) => headers["user-agent"]))], [AGENT]);
  assert.deepEqual(
    [closed.pages(), down.paths(), busy.pages(), recovering.pages()],
    [[], ["/robots.txt"], ["/", "/"], ["/"]],
  );
  assert.ok(busy.keeps(2000));
  assert.deepEqual(skipped, [`${site.origin}/x`]);
  assert.deepEqual(failed, [`${site.origin}/to-x`, `${closed.origin}/`, `${down.origin}/`].sort());
});

test("a request that leaves late does not make the next one early", async (t) => {
  const site = await serve(t, { "/robots.txt": `${STAR}Crawl-delay: 0.3`, "/": links(1) });
  const { crawler } = await crawl([], { delay: 0 });
  let left;
  crawler.preNavigationHooks.push(async ({ request }) => {
    if (request.url.endsWith("/")) left = await sleep(200).then(() => performance.now());
  });
  await crawler.run([`${site.origin}/`]);
  assert.deepEqual(site.pages(), ["/", "/1"]);
  assert.ok(site.log.at(-1).at - left >= 299);
});

test("a slow host holds no worker, and what still waits at the end stays in the queue", async (t) => {
  const slow = await serve(t, {
    "/robots.txt": `${STAR}Crawl-delay: 200`,
    "/": links(...Array(30).keys()),
  });
  const quick = await serve(
    t,
    Object.fromEntries(["", 1, 2, 3, 4, 5].map((page) => [`/${page}`, links(Number(page) + 1)])),
  );
  const { crawler } = await crawl(
    [slow, quick],
    { delay: 0 },
    {
      maxConcurrency: 1,
      requestHandler: async ({ enqueueLinks, request, crawler }) => {
        await enqueueLinks();
        if (request.url === `${quick.origin}/6`) crawler.stop();
      },
    },
  );
  assert.deepEqual([slow.pages().length, quick.pages().length], [1, 7]);
  assert.equal((await crawler.requestQueue.getInfo()).pendingRequestCount, 30);
});

test("a redirect does not wait behind requests that need its worker", async (t) => {
  for (const delay of [0, 0.1]) {
    const site = await serve(t, {
      "/robots.txt": `${STAR}Crawl-delay: ${delay}`,
      "/": links("/moved", 1, 2, 3),
      "/moved": [302, { location: "/new" }, ""],
    });
    const { failed } = await crawl([site], { delay: 0 }, { maxConcurrency: 1 });
    assert.deepEqual(failed, []);
    assert.deepEqual(site.pages().sort(), ["/", "/1", "/2", "/3", "/moved", "/new"]);
    assert.equal(site.pages().indexOf("/new"), site.pages().indexOf("/moved") + 1);
    assert.ok(site.keeps(delay * 1000));
  }
});

test("a handler that times out fails its own request alone", async (t) => {
  const site = await serve(t, { "/": links("/stuck", 1, 2) });
  const requestHandler = ({ request, enqueueLinks }) =>
    request.url.endsWith("/stuck") ? new Promise(() => {}) : enqueueLinks();
  const own = { requestHandler, requestHandlerTimeoutSecs: 3, maxRequestRetries: 0 };
  const { failed } = await crawl([site], { delay: 0 }, own);
  assert.deepEqual(failed, [`${site.origin}/stuck`]);
  assert.deepEqual(site.pages().sort(), ["/", "/1", "/2", "/stuck"]);
});

test("robots.txt comes through the crawler's proxy", async (t) => {
  const behind = await serve(t, {});
  const proxy = await serve(t, { [`${behind.origin}/robots.txt`]: `${STAR}Disallow: /` });
  const { skipped } = await crawl(
    [behind],
    {},
    { proxyConfiguration: new ProxyConfiguration({ proxyUrls: [proxy.origin] }) },
  );
  assert.deepEqual([skipped.length, behind.paths()], [1, []]);
});

test("a request list is crawled to its end", async (t) => {
  const site = await serve(t, {});
  Configuration.getGlobalConfig().set("persistStorage", false);
  const requestList = await RequestList.open(
    null,
    [1, 2, 3].map((n) => `${site.origin}/${n}`),
  );
  await crawl([], { delay: 0 }, { requestList });
  assert.deepEqual(site.pages().sort(), ["/1", "/2", "/3"]);
});

test("closed links do not use up maxRequestsPerCrawl", async (t) => {
  const site = await serve(t, {
    "/robots.txt": `${STAR}Disallow: /x`,
    "/": links("x1", "x2", "x3", 1, 2, 3),
  });
  const { skipped } = await crawl([site], { delay: 0 }, { maxRequestsPerCrawl: 4 });
  assert.deepEqual([site.pages().sort(), skipped.length], [["/", "/1", "/2", "/3"], 3]);
});

test("sendRequest and a URL that a hook rewrites are judged", async (t) => {
  const site = await serve(t, { "/robots.txt": `${STAR}Disallow: /x`, "/": links("old") });
  const requestHandler = async ({ sendRequest, enqueueLinks }) => {
    await sendRequest({ url: `${site.origin}/api` });
    await assert.rejects(sendRequest({ url: `${site.origin}/x/api` }), { name: "Refused" });
    await enqueueLinks();
  };
  const preNavigationHooks = [
    ({ request }) => void Object.assign(request, { url: request.url.replace("old", "x") }),
  ];
  const { skipped } = await crawl([site], { delay: 0 }, { requestHandler, preNavigationHooks });
  assert.deepEqual([site.pages(), skipped], [["/", "/api"], [`${site.origin}/x`]]);
  assert.deepEqual([...new Set(site.log.map(({ headers }) => headers["user-agent"]))], [AGENT]);
});

test("a time-out during a redirect's wait leaves the host free", { timeout: 60_000 }, async (t) => {
  const site = await serve(t, {
    "/robots.txt": `${STAR}Crawl-delay: 3`,
    "/": [302, { location: "/new" }, ""],
  });
  const { crawler, failed } = await crawl(
    [site],
    {},
    { navigationTimeoutSecs: 1.5, maxRequestRetries: 0 },
  );
  await crawler.run([`${site.origin}/next`]);
  assert.deepEqual([failed, site.pages()], [[`${site.origin}/`], ["/", "/next"]]);
});

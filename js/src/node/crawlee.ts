// Makes a Crawlee 3 crawler polite: `polite(crawler, "ExampleBot/1.0")`.

import { Readable } from "node:stream";
import { type HeaderList, lines, wrongType } from "../arguments.js";
import { prepare } from "../gate/engine.js";
import type { Hop } from "../gate/exchange.js";
import { follow } from "../gate/fetch.js";
import { Gate } from "../gate/gate.js";
import type { Permit } from "../gate/permit.js";
import type { Fetch, GateOptions } from "../gate/settings.js";
import { page } from "../page.js";
import type { Context, Crawler, GotOptions } from "./seams.js";
import { WaitQueue } from "./wait-queue.js";

export interface CrawleeOptions extends GateOptions {
  /** `false` lets `enqueueLinks` follow what a page marks nofollow. */
  nofollow?: boolean;
}

/** The engine's limit for a page is 16 MiB, and the start of a longer one still has the tags. */
const MOST_CHARACTERS = 5 << 20;

/**
 * Crawlee does not tell when a request leaves, and may first load its client or open a tab. So the
 * interval counts from the response, or from this many milliseconds after the start if that is sooner.
 */
const LONGEST_LAG = 1000;

/** So that robots.txt comes by the same way as the pages. */
function throughProxy(crawler: Crawler): Fetch {
  return async (url, { headers, signal }) => {
    const proxyUrl = await crawler.proxyConfiguration?.newUrl();
    const request = {
      url,
      proxyUrl,
      signal,
      headers: Object.fromEntries(new Headers(headers)),
      method: "GET",
    };
    const plain = { followRedirect: false, throwHttpErrors: false, useHeaderGenerator: false };
    const {
      stream,
      statusCode: status,
      headers: got,
    } = await crawler.httpClient.stream({ ...request, ...plain });
    const isEmpty = [204, 205, 304].includes(status);
    const own = lines(got).filter(([name]) => !name.startsWith(":"));
    return new Response(isEmpty ? null : (Readable.toWeb(stream) as ReadableStream), {
      status,
      headers: own,
    });
  };
}

function answerOf({ response }: Context): [number, HeaderList] | undefined {
  if (!response) return undefined;
  const { statusCode, status, headers } = response;
  return [
    statusCode ?? status.call(response),
    typeof headers === "function" ? headers.call(response) : headers,
  ];
}

async function dropNofollow(context: Context, agent: string): Promise<void> {
  const { request, enqueueLinks } = context;
  const body = (await context.page?.content()) ?? context.body ?? "";
  const [url, headers] = [request.loadedUrl ?? request.url, answerOf(context)?.[1]];
  const read = page(body.slice(0, MOST_CHARACTERS), agent, { url, headers });
  const plain = (link: string) => prepare(link).url;
  const forbidden = new Set(
    read.links.filter((link) => !link.follow).map((link) => plain(link.url)),
  );
  for (const link of read.links) if (link.follow) forbidden.delete(plain(link.url));
  context.enqueueLinks = (options = {}) =>
    enqueueLinks({
      ...options,
      transformRequestFunction: (next) => {
        // URLs that the handler names itself, such as a sitemap's entries, are no links.
        const isForbidden = forbidden.has(plain(next.url)) || (!read.follow && !options.urls);
        const { transformRequestFunction: own = (same) => same } = options;
        return isForbidden ? false : own(next);
      },
    });
}

/**
 * Makes the crawler obey robots.txt with its delay and hours, Retry-After and nofollow, and gives it
 * back. `robot` is its User-Agent, or a Gate that it shares with others.
 */
export function polite<T extends object>(
  given: T,
  robot: string | Gate,
  options: CrawleeOptions = {},
): T {
  const crawler = given as unknown as Crawler;
  if (typeof crawler?._fetchNextRequest !== "function")
    throw wrongType("crawler", "a Crawlee 3 crawler", given);
  const { nofollow = true, ...own } = options;
  const fetch = crawler.proxyConfiguration && throughProxy(crawler);
  const gate = robot instanceof Gate ? robot : new Gate(robot, { fetch, ...own });
  const waitQueue = new WaitQueue(crawler, gate);
  const permits = new WeakMap<object, Permit>();

  const handle = crawler._runRequestHandler.bind(crawler);
  crawler._runRequestHandler = async (context) => {
    const { request } = context;
    try {
      const permit = waitQueue.enter(request);
      permits.set(request, permit);
      permit.start(LONGEST_LAG);
      await handle(context);
    } finally {
      await permits.get(request)?.release();
      waitQueue.leave(request);
    }
  };

  crawler.preNavigationHooks?.push(({ request, page: tab }, got: GotOptions) => {
    permits.get(request)?.start(LONGEST_LAG);
    if (tab) return;
    const hasOwn = Object.keys({ ...request.headers, ...got.headers }).some((name) =>
      /^user-agent$/i.test(name),
    );
    if (!hasOwn) got.headers = { ...got.headers, "user-agent": gate.settings.userAgent };
    const hops: Hop[] = [];
    got.hooks = { ...got.hooks, beforeRedirect: [...(got.hooks?.beforeRedirect ?? [])] };
    got.hooks.beforeRedirect?.push(async ({ url }, { statusCode: status, headers }) => {
      await permits.get(request)?.report(status, headers);
      hops.push({ status, headers: lines(headers) });
      try {
        follow(request.url, hops);
        const permit = await waitQueue.hop(url);
        permits.set(request, permit);
        permit.start(LONGEST_LAG);
      } catch (error) {
        request.noRetry = true;
        throw error;
      }
    });
  });
  crawler.postNavigationHooks?.unshift(async (context) => {
    const answer = answerOf(context);
    if (answer) await permits.get(context.request)?.report(...answer);
  });

  const { requestHandler } = crawler;
  if (nofollow && crawler.preNavigationHooks) {
    // A browser crawler keeps the user's handler under a name of its own.
    const name = crawler.userProvidedRequestHandler
      ? "userProvidedRequestHandler"
      : "requestHandler";
    const handler = crawler.userProvidedRequestHandler ?? requestHandler;
    crawler[name] = async (context) => {
      await dropNofollow(context, gate.settings.reader.agent);
      await handler(context);
    };
  }
  return given;
}

// Makes a Crawlee 3 crawler polite: `polite(crawler, "ExampleBot/1.0")`.

import { type HeaderList, wrongType } from "../arguments.js";
import { Inside } from "../gate/addresses.js";
import { prepare } from "../gate/engine.js";
import { Gate } from "../gate/gate.js";
import { Refused } from "../gate/permit.js";
import type { GateOptions } from "../gate/settings.js";
import { page } from "../page.js";
import { beforeNavigation, refuseClosedPage } from "./browser.js";
import { politeClient, TRIP } from "./http-client.js";
import type { Context, Crawler } from "./seams.js";
import { Trip } from "./trip.js";
import { WaitQueue } from "./wait-queue.js";

export interface CrawleeOptions extends GateOptions {
  /** `false` lets `enqueueLinks` follow what a page marks nofollow. */
  nofollow?: boolean;
}

/** The engine's limit for a page is 16 MiB, and the start of a longer one still has the tags. */
const MOST_CHARACTERS = 5 << 20;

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

/** Crawlee counts a request against its limits when it is queued, so a closed one must not be. */
function keepClosedOutOfLimits(crawler: Crawler, queue: WaitQueue): void {
  const enqueue = crawler.enqueueLinksWithCrawlDepth.bind(crawler);
  crawler.enqueueLinksWithCrawlDepth = (options, request, usual) => {
    if ((options.limit ?? crawler.maxRequestsPerCrawl) === undefined)
      return enqueue(options, request, usual);
    const inner = options.requestQueue ?? usual;
    const addRequestsBatched: typeof inner.addRequestsBatched = async (requests, settings) => {
      const closed = await Promise.all(requests.map((each) => queue.isClosed(each)));
      for (const { url } of requests.filter((_, place) => closed[place])) {
        await crawler.handleSkippedRequest({ url, reason: "robotsTxt" });
        await options.onSkippedRequest?.({ url, reason: "robotsTxt" });
      }
      return inner.addRequestsBatched(
        requests.filter((_, place) => !closed[place]),
        settings,
      );
    };
    return enqueue({ ...options, requestQueue: { addRequestsBatched } }, request, usual);
  };
  // `addRequests` asks this, and so does a worker about a request that has its permit already.
  crawler.isAllowedBasedOnRobotsTxtFile = async (url) =>
    crawler.maxRequestsPerCrawl === undefined ||
    queue.isAdmitted(url) ||
    !(await queue.isClosed({ url }));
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
  const gate = robot instanceof Gate ? robot : new Gate(robot, own);
  const waitQueue = new WaitQueue(crawler, gate);
  const trips = new WeakMap<object, Trip>();
  crawler.httpClient = politeClient(crawler.httpClient, gate, () => new Trip(gate, waitQueue));
  keepClosedOutOfLimits(crawler, waitQueue);

  const handle = crawler._runRequestHandler.bind(crawler);
  crawler._runRequestHandler = async (context) => {
    const { request, sendRequest } = context;
    try {
      const trip = new Trip(gate, waitQueue, waitQueue.enter(request));
      trips.set(request, trip);
      context.sendRequest = (options) => sendRequest({ ...options, [TRIP]: trip });
      await handle(context);
    } catch (error) {
      if (!(error instanceof Refused || error instanceof Inside)) throw error;
      // A scout learns only now what the others learn before they take a worker.
      const isOwn = error instanceof Refused && error.url === prepare(request.url).url;
      if (isOwn && error.decision.verdict === "disallow") {
        return await crawler.handleSkippedRequest({ url: request.url, reason: "robotsTxt" });
      }
      if (!(isOwn && waitQueue.isScout(request))) request.noRetry = true;
      throw error;
    } finally {
      await trips.get(request)?.end();
      waitQueue.leave(request);
    }
  };

  crawler.preNavigationHooks?.push(async (context, options) => {
    const trip = trips.get(context.request);
    if (!context.page) Object.assign(options, { [TRIP]: trip });
    else if (trip) await beforeNavigation(crawler, context, trip, waitQueue);
  });
  crawler.postNavigationHooks?.unshift(async (context) => {
    const [{ page: tab }, answer] = [context, answerOf(context)];
    if (!tab || tab.context || !answer) return;
    await trips.get(context.request)?.report(...answer);
    await refuseClosedPage(gate, tab.url());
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

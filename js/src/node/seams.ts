// The parts of Crawlee 3 that the plug-in uses. Some of them are meant for subclasses.

import type { Readable } from "node:stream";
import type { HeaderList } from "../arguments.js";

export interface CrawleeRequest {
  uniqueKey: string;
  skipNavigation?: boolean;
  url: string;
  loadedUrl?: string;
  headers?: Record<string, string>;
  noRetry: boolean;
}

export interface Answer {
  statusCode: number;
  headers: HeaderList;
  redirectUrls?: URL[];
}

export interface HttpRequest {
  url: string | URL;
  headers?: Record<string, string>;
  proxyUrl?: string;
  https?: object;
  /** got's. */
  hooks?: {
    beforeRequest?: ((next: { url: URL; headers: Record<string, string> }) => Promise<void>)[];
    beforeRedirect?: ((next: unknown, answer: Answer) => Promise<void>)[];
  };
}

export interface HttpClient {
  sendRequest(request: HttpRequest): Promise<Answer>;
  stream(request: HttpRequest, onRedirect?: unknown): Promise<Answer & { stream: Readable }>;
  /** Impit's. */
  getClient?(options: object): {
    fetch(url: string, init: { headers?: Headers }): Promise<Response>;
  };
  followRedirects?: boolean;
}

interface Skipped {
  url: string;
  reason: string;
}

interface Queue {
  addRequestsBatched(requests: CrawleeRequest[], settings: object): Promise<unknown>;
}

interface EnqueueOptions {
  urls?: string[];
  limit?: number;
  requestQueue?: Queue;
  onSkippedRequest?(skipped: Skipped): unknown;
  transformRequestFunction?: (request: { url: string }) => unknown;
}

export interface Context {
  request: CrawleeRequest;
  /** An HTTP crawler's, or a browser's, which has methods. */
  response?: { statusCode?: number; status(): number; headers: HeaderList | (() => HeaderList) };
  body?: string | Uint8Array;
  /** Playwright's has a context, and Puppeteer's has none. */
  page?: { content(): Promise<string>; url(): string; context?(): object };
  enqueueLinks(options?: EnqueueOptions): Promise<unknown>;
  sendRequest(options?: object): Promise<unknown>;
}

type Handler = (context: Context) => Promise<void>;

export interface Crawler {
  run(...settings: unknown[]): Promise<unknown>;
  requestHandler: Handler;
  userProvidedRequestHandler?: Handler;
  preNavigationHooks?: ((context: Context, options: object) => unknown)[];
  postNavigationHooks?: Handler[];
  proxyConfiguration?: { newUrl(): Promise<string | undefined>; isManInTheMiddle: boolean };
  ignoreSslErrors?: boolean;
  browserPool?: unknown;
  launchContext?: {
    userAgent?: string;
    proxyUrl?: string;
    launchOptions?: { args?: string[]; proxy?: Record<string, string>; userAgent?: string };
  };
  maxRequestsPerCrawl?: number;
  httpClient: HttpClient;
  autoscaledPool?: { notify(): Promise<void> };
  requestManager: {
    markRequestHandled(request: CrawleeRequest): Promise<unknown>;
    reclaimRequest(request: CrawleeRequest): Promise<unknown>;
  };
  respectRobotsTxtFile: boolean;
  delayRequest(): boolean;
  handleSkippedRequest(skipped: Skipped): Promise<void>;
  isAllowedBasedOnRobotsTxtFile(url: string): Promise<boolean>;
  enqueueLinksWithCrawlDepth(
    options: EnqueueOptions,
    request: CrawleeRequest,
    queue: Queue,
  ): Promise<unknown>;
  _fetchNextRequest(): Promise<CrawleeRequest | null>;
  _isTaskReadyFunction(): Promise<boolean>;
  _runRequestHandler: Handler;
}

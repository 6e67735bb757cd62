// The parts of Playwright that the adapter uses, so that it need not depend on it.

export type HeaderObject = Record<string, string>;

interface Emitter {
  on(event: string, listener: (value: never) => unknown): unknown;
  once(event: string, listener: (value: never) => unknown): unknown;
}

export interface Session extends Emitter {
  send<T = unknown>(method: string, parameters?: object): Promise<T>;
  detach(): Promise<void>;
}

export interface Browser extends Emitter {
  browserType(): { name(): string };
  contexts(): Context[];
  isConnected(): boolean;
  newBrowserCDPSession(): Promise<Session>;
  newContext(options: object): Promise<Context>;
}

export interface Context extends Emitter {
  /** Playwright has no public way to ask what a context was made with. */
  _options: {
    proxy?: object;
    httpCredentials?: object;
    clientCertificates?: object[];
    ignoreHTTPSErrors?: boolean;
    userAgent?: string;
    extraHTTPHeaders?: { name: string; value: string }[];
  };
  browser(): Browser | null;
  close(): Promise<void>;
  cookies(url: string): Promise<{ name: string; value: string }[]>;
  newCDPSession(target: Page | Frame): Promise<Session>;
  newPage(): Promise<Page>;
  pages(): Page[];
  route(pattern: string, handler: (route: Route) => unknown): Promise<unknown>;
}

export interface Page extends Emitter {
  context(): Context;
  evaluate<T>(script: string): Promise<T>;
  frames(): Frame[];
  goto(url: string, options?: object): Promise<unknown>;
  route(pattern: string, handler: (route: Route) => unknown): Promise<unknown>;
  unroute(pattern: string): Promise<void>;
}

export interface Frame {
  goto(url: string): Promise<unknown>;
  page(): Page;
  parentFrame(): Frame | null;
}

export interface Request {
  failure(): { errorText: string } | null;
  /** It throws for a pop-up's first request. */
  frame(): Frame;
  headers(): HeaderObject;
  isNavigationRequest(): boolean;
  redirectedFrom(): Request | null;
  url(): string;
}

export interface Response {
  headersArray(): Promise<{ name: string; value: string }[]>;
  headers(): HeaderObject;
  request(): Request;
  status(): number;
}

export interface Route {
  abort(code: string): Promise<void>;
  fallback(changes?: object): Promise<void>;
  fulfill(response: object): Promise<void>;
  request(): Request;
}

export function frameOf(request: Request): Frame | undefined {
  try {
    return request.frame();
  } catch {
    return undefined;
  }
}

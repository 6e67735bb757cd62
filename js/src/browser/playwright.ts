// The parts of Playwright that the adapter uses, so that it need not depend on it.

export type HeaderObject = Record<string, string>;

interface Emitter {
  on(event: string, listener: (value: never) => unknown): unknown;
  once(event: string, listener: (value: never) => unknown): unknown;
}

export interface Session extends Emitter {
  send<T = unknown>(method: string, parameters?: object): Promise<T>;
  off(event: string, listener: (value: never) => unknown): unknown;
  detach(): Promise<void>;
}

type HeaderArray = { name: string; value: string }[];
type Login = { username: string; password: string; origin?: string };

/** A request or a response that Chromium holds until it is told to go on. */
export interface Paused {
  requestId: string;
  redirectedRequestId?: string;
  frameId: string;
  resourceType: string;
  request: { url: string; headers: HeaderObject };
  authChallenge?: object;
  responseStatusCode?: number;
  responseErrorReason?: string;
  responseHeaders?: HeaderArray;
}

export interface Browser extends Emitter {
  browserType(): { name(): string };
  contexts(): Context[];
  newBrowserCDPSession(): Promise<Session>;
}

export interface Context extends Emitter {
  /** Playwright has no public way to ask what a context was made with. */
  _options: {
    httpCredentials?: Login | Login[];
    ignoreHTTPSErrors?: boolean;
    userAgent?: string;
    extraHTTPHeaders?: HeaderArray;
  };
  request: {
    get(
      url: string,
      options: object,
    ): Promise<{
      status(): number;
      headersArray(): HeaderArray;
      body(): Promise<Uint8Array>;
      dispose(): Promise<void>;
    }>;
  };
  browser(): Browser | null;
  cookies(url: string): Promise<{ name: string; value: string }[]>;
  newCDPSession(target: Page | Frame): Promise<Session>;
  pages(): Page[];
  route(pattern: string, handler: (route: Route) => unknown): Promise<unknown>;
}

export interface Page extends Emitter {
  context(): Context;
  frames(): Frame[];
  goto(url: string, options?: object): Promise<unknown>;
}

export interface Frame {
  goto(url: string): Promise<unknown>;
  page(): Page;
  parentFrame(): Frame | null;
}

export interface Request {
  /** It throws for a pop-up's first request. */
  frame(): Frame;
  headers(): HeaderObject;
  isNavigationRequest(): boolean;
  redirectedFrom(): Request | null;
  url(): string;
}

export interface Response {
  serverAddr(): Promise<{ port: number } | null>;
  url(): string;
  headers(): HeaderObject;
  request(): Request;
  status(): number;
}

export interface Route {
  abort(code: string): Promise<void>;
  fallback(changes?: object): Promise<void>;
  request(): Request;
}

export function frameOf(request: Request): Frame | undefined {
  try {
    return request.frame();
  } catch {
    return undefined;
  }
}

/** For a body that is decoded already. */
export function responseOf(
  status: number,
  lines: HeaderArray,
  body: Uint8Array,
): globalThis.Response {
  const kept = lines.filter(({ name }) => !/^(:|content-encoding$)/i.test(name));
  const headers = kept.map(({ name, value }): [string, string] => [name, value]);
  return new globalThis.Response(body.length ? (body as BodyInit) : null, { status, headers });
}

import { type Body, type Lines, millis, settings, string, wrongType } from "../arguments.js";
import type { Text } from "../module.js";
import { kept } from "../policy.js";
import type { Dialect } from "../results.js";
import { engine, type Fetch, prepare } from "./engine.js";
import { Signer } from "./signer.js";

/** Times are seconds. */
export interface GateOptions {
  /** The robot whose rules are obeyed, if not the one that the User-Agent names. */
  agent?: string;
  dialect?: Dialect;
  /** Your least interval. If neither you nor the site gives one, it is 1. */
  delay?: number;
  /** A longer wait is refused, and never shortened. The default is 300. */
  maxWait?: number;
  /** The longest Retry-After that is heeded. The default is a day. */
  maxRetryAfter?: number;
  /** For each of the Gate's own requests. The default is 30. */
  timeout?: number;
  /** How many permits a host may have at once. The default is 1. */
  concurrency?: number;
  /** How long a permit lasts unless it is ended. The default is 300. */
  hold?: number;
  /** For cached files. The default is 64 MiB. */
  cacheBytes?: number;
  /** By host that gave permission: a robots.txt, an interval, or a number of permits. */
  overrideRules?: Record<string, Body>;
  overridePace?: Record<string, number>;
  overrideConcurrency?: Record<string, number>;
  /** Signs each request (Web Bot Auth): an Ed25519 key in PEM or JWK, or in Node its file's path. */
  signingKey?: Body | JsonWebKey;
  /** The site that serves your public key, such as `https://bot.example`. */
  signatureAgent?: string;
  /** Makes every request to a site, in place of the platform's own. */
  fetch?: Fetch;
  /** The address of a `doorsign serve`, which then decides by its own settings, and its token. */
  service?: string | URL;
  token?: string;
}

/** What only a Gate that decides by itself can heed. */
const LOCAL = [
  "delay",
  "concurrency",
  "maxRetryAfter",
  "overrideRules",
  "overridePace",
  "overrideConcurrency",
] as const;

function count(value: unknown, name: string): number {
  if (typeof value !== "number") throw wrongType(name, "a number", value);
  if (!(value >= 1)) throw new RangeError(`${name} must be at least 1`);
  return Math.floor(Math.min(value, 2 ** 31));
}

function byHost<T>(
  values: object | undefined,
  name: string,
  read: (value: never, name: string) => T,
): Map<string, T> {
  if (typeof (values ?? {}) !== "object") throw wrongType(name, "an object", values);
  return new Map(
    Object.entries(values ?? {}).map(([host, value]) => {
      const target = prepare(`http://${host}:1/`);
      if (target.invalid || host.includes("/"))
        throw new RangeError(`${name} takes host names, like example.com`);
      return [target.host, read(value as never, name)];
    }),
  );
}

/**
 * The options once they are checked. Times are milliseconds.
 * @internal
 */
export class Settings {
  readonly userAgent: string;
  readonly reader: { agent: string; dialect: string };
  readonly delay: number | undefined;
  readonly maxWait: number;
  readonly maxRetryAfter: number;
  readonly timeout: number;
  readonly concurrency: number;
  readonly hold: number;
  readonly cacheBytes: number;
  readonly rules: Map<string, Text>;
  readonly paces: Map<string, number>;
  readonly concurrencies: Map<string, number>;
  readonly signer: Signer | undefined;
  readonly fetch: Fetch;
  readonly ownFetch: Fetch | undefined;
  readonly platformFetch: Fetch;

  constructor(userAgent: string, options: GateOptions) {
    settings(options, [
      "agent",
      "dialect",
      "maxWait",
      "timeout",
      "hold",
      "cacheBytes",
      "fetch",
      "service",
      "token",
      "signingKey",
      "signatureAgent",
      ...LOCAL,
    ]);
    this.userAgent = string(userAgent, "userAgent").trim();
    if (!/^[ -~\xA0-\xFF]+$/.test(this.userAgent))
      throw new RangeError("the User-Agent cannot be sent as a header");
    const ignored = options.service && LOCAL.find((name) => options[name] !== undefined);
    if (ignored) throw new RangeError(`with a service, ${ignored} is the server's to set`);
    this.reader = {
      agent: string(options.agent ?? userAgent, "agent"),
      dialect: string(options.dialect ?? "standard", "dialect"),
    };
    engine.ask({ compile: [null, this.reader] });
    this.delay = options.delay === undefined ? undefined : millis(options.delay, "delay");
    this.maxWait = millis(options.maxWait ?? 300, "maxWait");
    this.maxRetryAfter = millis(options.maxRetryAfter ?? 86_400, "maxRetryAfter");
    this.timeout = Math.min(millis(options.timeout ?? 30, "timeout"), 2 ** 31 - 1);
    this.concurrency = count(options.concurrency ?? 1, "concurrency");
    this.hold = millis(options.hold ?? 300, "hold");
    this.cacheBytes = count(options.cacheBytes ?? 64 << 20, "cacheBytes");
    this.rules = byHost(options.overrideRules, "overrideRules", kept);
    this.paces = byHost(options.overridePace, "overridePace", millis);
    this.concurrencies = byHost(options.overrideConcurrency, "overrideConcurrency", count);
    this.signer = Signer.of(options);
    const own = options.fetch;
    if (own !== undefined && typeof own !== "function") throw wrongType("fetch", "a function", own);
    // The Gate's own `fetch` may be put in the platform's place.
    const platform = globalThis.fetch;
    this.ownFetch = own;
    this.platformFetch = (url, init) => platform(url, init);
    this.fetch = (url, init) => (own ?? platform)(url, init);
  }

  /** For a request that is sent now. A signature of the caller's own stays. */
  async signature(url: string, headers: Lines): Promise<Lines> {
    const isSigned = headers.some(([name]) => name.toLowerCase() === "signature");
    return (!isSigned && (await this.signer?.headers(url))) || [];
  }
}

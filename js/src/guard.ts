// Holds crawlers to robots.txt inside an application. Every decision is the engine's.

import { type Body, file, type Lines, settings, strings } from "./arguments.js";
import { Module, type Text } from "./module.js";
import { load } from "./wasm/guard.js";

const engine = /* @__PURE__ */ new Module<{ is_browser(length: number): number }>(load);
/** How many milliseconds a file from a function is used before it is asked for again. */
const FRESH = 1000;
/** How long a request waits for that. Then the last good file counts, or else the request passes. */
const LONGEST_WAIT = 500;

/** The text of a robots.txt, or a function that gives it. */
export type RobotsSource = Body | (() => Body | Promise<Body>);

export interface GuardOptions {
  /** Refuse with 403 and 429. Without this, the guard only logs what it would refuse. */
  enforce?: boolean;
  strict?: boolean;
  paceAll?: boolean;
  burst?: number;
  exemptPaths?: Iterable<string>;
  exemptAddresses?: Iterable<string>;
  exemptAgents?: Iterable<string>;
  /** It is given a JSON line for each robot's request. The default is `console.log`. */
  log?: ((line: string) => unknown) | null;
}

type Refusal = [status: number, headers: Lines];
type Sent = [method: string, host: string, target: string, userAgent: string, address: string];

class Guard {
  readonly #options: object;
  readonly #log: GuardOptions["log"];
  readonly #read: (() => Body | Promise<Body>) | undefined;
  /** The last good file, since the module may let go of its copy. */
  #text: Text | undefined;
  #number: number;
  #life = engine.life;
  #due = 0;
  #reading: Promise<void> | undefined;
  #faults = 0;

  constructor(robots: RobotsSource, options: GuardOptions) {
    const names = [
      "enforce",
      "strict",
      "paceAll",
      "burst",
      "exemptPaths",
      "exemptAddresses",
      "exemptAgents",
      "log",
    ] as const;
    const {
      enforce,
      strict,
      paceAll,
      burst,
      log = (line: string) => console.log(line),
    } = settings(options, names);
    const list = (name: Extract<keyof GuardOptions, `exempt${string}`>) => {
      const given = options[name] ?? [];
      return typeof given === "string" ? [given] : strings(given, name);
    };
    this.#options = {
      ...{ enforce, strict, burst, pace_all: paceAll },
      exempt_paths: list("exemptPaths"),
      exempt_addresses: list("exemptAddresses"),
      exempt_agents: list("exemptAgents"),
    };
    this.#log = log;
    [this.#number] = engine.ask<number>({ new: this.#options });
    if (typeof robots === "function") this.#read = robots;
    else this.#offer(robots);
  }

  #ask<T>(question: (number: number) => object, text: Text = ""): T {
    for (;;) {
      const [answer] =
        this.#life === engine.life
          ? engine.ask<T | "gone">(question(this.#number), text)
          : ["gone" as const];
      if (answer !== "gone") return answer;
      [this.#number] = engine.ask<number>({ new: this.#options });
      this.#life = engine.life;
      if (this.#text) engine.ask({ offer: [this.#number, Date.now()] }, this.#text);
    }
  }

  #offer(robots: unknown): void {
    const text = file(robots, "the robots.txt");
    this.#ask((number) => ({ offer: [number, Date.now()] }), text);
    this.#text = text;
  }

  report = (fault: unknown): undefined => {
    this.#faults += 1;
    if (Number.isInteger(Math.log2(this.#faults)))
      console.warn(`doorsign: a request was not fully judged (${this.#faults} so far): ${fault}`);
  };

  async #refresh(): Promise<void> {
    // The function may call the application, and so us again.
    if (this.#read && Date.now() >= this.#due) {
      this.#due = Date.now() + FRESH;
      const reading = Promise.resolve()
        .then(this.#read)
        .then((text) => this.#offer(text))
        .catch(this.report)
        .then(() => {
          if (this.#reading === reading) this.#reading = undefined;
        });
      this.#reading = reading;
    }
    if (!this.#reading) return;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const late = new Promise((resolve) => {
      timer = setTimeout(resolve, LONGEST_WAIT, "the function has not given the robots.txt yet");
    });
    await Promise.race([this.#reading, late.then(this.report)]);
    clearTimeout(timer);
  }

  /** It never fails: after a fault, the request passes. */
  async judge(sent: Sent): Promise<Refusal | undefined> {
    try {
      await this.#refresh();
      const outcome = this.#ask<{ line: string; refusal: Refusal | null } | null>((number) => ({
        judge: [number, Date.now(), sent],
      }));
      if (outcome && this.#log) Promise.resolve(outcome.line).then(this.#log).catch(this.report);
      return outcome?.refusal ?? undefined;
    } catch (fault) {
      return this.report(fault);
    }
  }
}

function isBrowser(userAgent: string): boolean {
  try {
    return userAgent.length < 1000 && engine.exports.is_browser(engine.write(userAgent)) === 1;
  } catch {
    // The slower way meets the same fault, and reports it.
    return false;
  }
}

/**
 * A function that gives the `Response` which refuses a request, or `undefined` if it may pass. The
 * client's `address` is only needed for `exemptAddresses` and the log.
 */
export function guard(
  robots: RobotsSource,
  options: GuardOptions = {},
): (request: Request, client?: { address?: string | null }) => Promise<Response | undefined> {
  const own = new Guard(robots, options);
  return async (request, client) => {
    const userAgent = request.headers.get("user-agent") ?? "";
    if (isBrowser(userAgent)) return undefined;
    const { host, href, origin } = new URL(request.url);
    const { address } = Object(client);
    const refusal = await own.judge([
      request.method,
      host,
      href.slice(origin.length),
      userAgent,
      typeof address === "string" ? address : "",
    ]);
    return refusal && new Response(null, { status: refusal[0], headers: refusal[1] });
  };
}

interface NodeRequest {
  method?: string;
  url?: string;
  originalUrl?: string;
  ip?: string;
  headers: { host?: string; "user-agent"?: string };
  socket?: { remoteAddress?: string };
}

interface NodeResponse {
  statusCode: number;
  setHeader(name: string, value: string): unknown;
  end(): unknown;
}

/** The same as middleware for Express and Connect. */
export function expressGuard(
  robots: RobotsSource,
  options: GuardOptions = {},
): (request: NodeRequest, response: NodeResponse, next: () => void) => Promise<void> | void {
  const own = new Guard(robots, options);
  return (request, response, next) => {
    const { host = "", "user-agent": userAgent = "" } = request.headers;
    if (isBrowser(userAgent)) return next();
    // A mounted router shortens `url`.
    const target = request.originalUrl ?? request.url ?? "/";
    const address = request.ip ?? request.socket?.remoteAddress ?? "";
    return own
      .judge([request.method ?? "GET", host, target, userAgent, address])
      .then((refusal) => {
        if (!refusal) return next();
        response.statusCode = refusal[0];
        for (const line of refusal[1]) response.setHeader(...line);
        response.end();
      });
  };
}

// Waiting that an AbortSignal ends.

/** A longer time-out would fire at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** `promise`, unless `signal` is aborted first. What it waits for goes on. */
export function unlessAborted<T>(promise: Promise<T>, signal?: AbortSignal | null): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** `onStart` is given a way to end the sleep early. */
export function sleep(
  millis: number,
  signal?: AbortSignal | null,
  onStart?: (wake: () => void) => void,
): Promise<void> {
  let timer: ReturnType<typeof setTimeout>;
  const asleep = new Promise<void>((wake) => {
    timer = setTimeout(wake, Math.min(millis, LONGEST_TIMER));
    onStart?.(wake);
  });
  return unlessAborted(asleep, signal).finally(() => clearTimeout(timer));
}

/** There, a request that ends takes its timers, its fetches and so its promises with it. */
export const IS_MORTAL = /* @__PURE__ */ (() =>
  globalThis.navigator?.userAgent === "Cloudflare-Workers")();
/** How often one who may not rely on being woken looks for itself. */
export const LOOK_EVERY = 200;

/** Shows other requests whether the one that made it still runs. */
export class Pulse {
  #last = Date.now();
  readonly #timer = IS_MORTAL && setInterval(() => (this.#last = Date.now()), LOOK_EVERY);

  get isDead(): boolean {
    return IS_MORTAL && Date.now() - this.#last > 5 * LOOK_EVERY;
  }

  stop(): void {
    if (this.#timer) clearInterval(this.#timer);
  }
}

/** First come, first served, separately for each key. A line exists only while someone is in it. */
export class Lines {
  readonly #last = new Map<string, Promise<unknown>>();

  /** Settles when all who are in the line now have left it. */
  passed(key: string): Promise<unknown> | undefined {
    return this.#last.get(key);
  }

  /** Runs `work` at the front. One who leaves the line holds up nobody. */
  async inTurn<T>(key: string, work: () => Promise<T>, signal?: AbortSignal | null): Promise<T> {
    if (IS_MORTAL) return work();
    const ahead = this.#last.get(key);
    const own = ahead ? unlessAborted(ahead, signal).then(work) : work();
    const done = Promise.allSettled([ahead, own]).then(() => {
      if (this.#last.get(key) === done) this.#last.delete(key);
    });
    this.#last.set(key, done);
    return own;
  }
}

/** Lets only so many run at once. */
export class Limit {
  #free: number;
  readonly #waiting: (() => void)[] = [];

  constructor(most: number) {
    this.#free = most;
  }

  async run<T>(work: () => Promise<T>): Promise<T> {
    if (IS_MORTAL) return work();
    if (--this.#free < 0) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await work();
    } finally {
      this.#free += 1;
      this.#waiting.shift()?.();
    }
  }
}

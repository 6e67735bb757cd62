// Fetches robots.txt in a hidden page of the caller's own Chromium context. So it goes through that
// context's proxy, which Playwright does not tell, and from the browser's machine. The caller sees no
// page, request or cookie of it.

import type { Lines } from "../arguments.js";
import { unlessAborted } from "../gate/waiting.js";
import { type Context, type Paused, responseOf, type Session } from "./playwright.js";

/** Past the limits for a robots.txt and for a page. */
const MOST_BYTES = (16 << 20) + 1;
/** From a page of the same origin, no CORS rule hides the body. The icon would be another request. */
const BLANK = "<link rel=icon href=data:,>";
const READ = `async (url, credentials) => {
  const response = await fetch(url, { redirect: "manual", cache: "no-store", credentials });
  const reader = response.body?.getReader();
  let text = "";
  for (let part; text.length <= ${MOST_BYTES} && (part = (await reader?.read())?.value); )
    text += Array.from(part, (byte) => String.fromCharCode(byte)).join("");
  return text;
}`;

interface Message {
  id?: number;
  result?: unknown;
  error?: { message: string };
  method?: string;
  params: Paused & { errorText: string; canceled?: boolean };
}

/** One fetch. Playwright has no session for such a page, so messages go by the browser's. */
export class HiddenPage {
  readonly #browser: Session;
  readonly #options: Context["_options"];
  readonly #url: string;
  readonly #headers: Headers;
  readonly #replies = new Map<number | undefined, (reply: Message) => void>();
  readonly #challenged = new Set<string>();
  #sessionId = "";
  #head: Paused | undefined;
  #fail = (_: string) => {};
  readonly #failure = new Promise<string>((resolve) => {
    this.#fail = resolve;
  });

  constructor(browser: Session, { _options }: Context, url: string, headers: Lines) {
    [this.#browser, this.#options, this.#url] = [browser, _options, url];
    this.#headers = new Headers([["accept", "*/*"], ...headers]);
    this.#headers.delete("accept-encoding");
    if (_options.userAgent) this.#headers.set("user-agent", _options.userAgent);
  }

  /** `place` names the context. */
  async fetch(
    place: object,
    noteTarget: (id: string) => void,
    signal?: AbortSignal | null,
  ): Promise<Response> {
    const page = { url: "about:blank", hidden: true, background: true, ...place };
    const target = await this.#browser.send<{ targetId: string }>("Target.createTarget", page);
    noteTarget(target.targetId);
    this.#browser.on("Target.receivedMessageFromTarget", this.#receive);
    try {
      const attached = await this.#browser.send<{ sessionId: string }>(
        "Target.attachToTarget",
        target,
      );
      this.#sessionId = attached.sessionId;
      return await unlessAborted(this.#fetch(), signal);
    } finally {
      this.#browser.off("Target.receivedMessageFromTarget", this.#receive);
      await this.#browser.send("Target.closeTarget", target).catch(() => {});
    }
  }

  async #send<T>(method: string, params: object = {}): Promise<T> {
    const id = this.#replies.size + 1;
    const reply = new Promise<Message>((resolve) => this.#replies.set(id, resolve));
    const message = JSON.stringify({ id, method, params });
    await this.#browser.send("Target.sendMessageToTarget", { sessionId: this.#sessionId, message });
    const { error, result } = await reply;
    if (error) throw new Error(error.message);
    return result as T;
  }

  #receive = (event: { sessionId: string; message: string }): void => {
    if (event.sessionId !== this.#sessionId) return;
    const message: Message = JSON.parse(event.message);
    const { id, method, params } = message;
    this.#replies.get(id)?.(message);
    if (method === "Network.loadingFailed" && !params.canceled) this.#fail(params.errorText);
    if (method === "Fetch.requestPaused" || method === "Fetch.authRequired")
      this.#answer(params).catch(() => {});
  };

  #answer(event: Paused): Promise<unknown> {
    const { requestId } = event;
    if (event.authChallenge)
      return this.#send("Fetch.continueWithAuth", {
        requestId,
        authChallengeResponse: this.#login(event),
      });
    if (event.resourceType === "Document") {
      const responseHeaders = [{ name: "Content-Type", value: "text/html" }];
      return this.#send("Fetch.fulfillRequest", {
        requestId,
        responseCode: 200,
        responseHeaders,
        body: btoa(BLANK),
      });
    }
    if (event.responseStatusCode || event.responseErrorReason) {
      this.#head = event;
      return this.#send("Fetch.continueRequest", { requestId });
    }
    const headers = [...this.#headers].map(([name, value]) => ({ name, value }));
    return this.#send("Fetch.continueRequest", { requestId, headers, interceptResponse: true });
  }

  /** As Playwright would answer. It lists a proxy's password among these too. */
  #login({ requestId, request }: Paused): object {
    const logins = [this.#options.httpCredentials ?? []].flat();
    const login = logins.find(
      ({ origin }) => !origin || origin.toLowerCase() === new URL(request.url).origin,
    );
    if (!login || this.#challenged.has(requestId)) return { response: "CancelAuth" };
    this.#challenged.add(requestId);
    return { response: "ProvideCredentials", username: login.username, password: login.password };
  }

  async #read(credentials: string): Promise<string> {
    const expression = `(${READ})(...${JSON.stringify([this.#url, credentials])})`;
    const read = await this.#send<{ exceptionDetails?: object; result: { value: string } }>(
      "Runtime.evaluate",
      { expression, awaitPromise: true },
    );
    if (read.exceptionDetails) throw new Error(await this.#failure);
    return read.result.value;
  }

  async #fetch(): Promise<Response> {
    await this.#send("Network.enable");
    await this.#send("Network.setBypassServiceWorker", { bypass: true });
    await this.#send("Security.setIgnoreCertificateErrors", {
      ignore: Boolean(this.#options.ignoreHTTPSErrors),
    });
    await this.#send("Fetch.enable", { handleAuthRequests: true });
    await this.#send("Page.navigate", { url: this.#url });
    // With credentials, the answer could set cookies.
    let text = await this.#read("omit");
    if (this.#head?.responseStatusCode === 401 && this.#options.httpCredentials)
      text = await this.#read("include");
    const { responseStatusCode = 0, responseHeaders = [] } = this.#head ?? {};
    return responseOf(
      responseStatusCode,
      responseHeaders,
      Uint8Array.from(text, (each) => each.charCodeAt(0)),
    );
  }
}

// Web Bot Auth. The engine says what to sign, and WebCrypto holds the key.

import { file, type Lines, string } from "../arguments.js";
import { toBytes, toText } from "../module.js";
import { engine } from "./engine.js";
import type { GateOptions } from "./settings.js";

const decode = (text: string) =>
  Uint8Array.from(atob(text.replace(/-/g, "+").replace(/_/g, "/")), (each) => each.charCodeAt(0));
const encode = (bytes: ArrayBuffer) => btoa(String.fromCharCode(...new Uint8Array(bytes)));
const PEM = /-----BEGIN PRIVATE KEY-----([^-]*)-----END/;

export const SIGNATURE_HEADERS = ["signature-agent", "signature-input", "signature"];

/** No error repeats the argument, since it may be a damaged key. */
function textOf(key: NonNullable<GateOptions["signingKey"]>): string {
  if (typeof key === "object" && "kty" in key) return JSON.stringify(key);
  const given = file(key, "signingKey");
  if (typeof given !== "string") return toText(given).trim();
  if (/-----BEGIN|^\s*\{/.test(given)) return given.trim();
  try {
    const files = Reflect.get(globalThis, "process").getBuiltinModule("node:fs");
    return files.readFileSync(given, "utf8").trim();
  } catch {
    throw new RangeError("signingKey is neither a key nor the path of a file that can be read");
  }
}

async function load(text: string): Promise<[CryptoKey, string]> {
  const { subtle } = crypto;
  try {
    const pem = PEM.exec(text)?.[1];
    const { kty, crv, d, x } = pem ? ({} as JsonWebKey) : JSON.parse(text);
    const key = await (pem
      ? subtle.importKey("pkcs8", decode(pem), "Ed25519", true, ["sign"])
      : subtle.importKey("jwk", { kty, crv, d, x }, "Ed25519", true, ["sign"]));
    const half = decode((await subtle.exportKey("jwk", key)).x ?? "");
    const input = toBytes(engine.ask<string>({ key: "thumbprint" }, half)[0]);
    const id = encode(await subtle.digest("SHA-256", input as BufferSource));
    return [key, id.replace(/\+/g, "-").replace(/\//g, "_").replace(/=/g, "")];
  } catch {
    return engine.ask<never>({ key: "malformed" })[0];
  }
}

/** @internal */
export class Signer {
  readonly #agent: string;
  readonly #key: Promise<[CryptoKey, string]>;

  static of({ signingKey, signatureAgent }: GateOptions): Signer | undefined {
    if (signingKey === undefined && signatureAgent === undefined) return undefined;
    const agent = signingKey && signatureAgent ? string(signatureAgent, "signatureAgent") : null;
    engine.ask({ key: { check: [agent, ""] } });
    return new Signer(textOf(signingKey ?? ""), agent ?? "");
  }

  constructor(text: string, agent: string) {
    this.#agent = agent;
    this.#key = load(text).then((key) => {
      engine.ask({ key: { check: [agent, key[1]] } });
      return key;
    });
    this.#key.catch(() => {});
  }

  /** WebCrypto cannot refuse a bad key at once. It must not pass for a site's fault later. */
  async ready(): Promise<void> {
    await this.#key;
  }

  async headers(url: string): Promise<Lines> {
    const [key, keyId] = await this.#key;
    const [unsigned] = engine.ask<Record<"agent" | "label" | "input" | "base", string> | null>(
      { sign: { url, agent: this.#agent, keyId, now: Date.now() } },
      crypto.getRandomValues(new Uint8Array(64)),
    );
    if (!unsigned) return [];
    const bytes = await crypto.subtle.sign("Ed25519", key, toBytes(unsigned.base) as BufferSource);
    return [
      ["signature-agent", unsigned.agent],
      ["signature-input", unsigned.input],
      ["signature", `${unsigned.label}=:${encode(bytes)}:`],
    ];
  }
}

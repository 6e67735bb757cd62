// Whether a public site leads to a private address.

import { engine, type Route } from "./engine.js";

interface Dns {
  lookup(name: string, options: { all: true }): Promise<{ address: string }[]>;
}

/** Only Node and its like can look a name up. No `import`, which every bundler would trip over. */
const dns = (): Dns | undefined =>
  Reflect.get(globalThis, "process")?.getBuiltinModule?.("node:dns")?.promises;

/** @internal */
export async function isPrivate(url: string, route?: Route): Promise<boolean> {
  if (engine.ask<boolean>({ plainlyPrivate: url })[0]) return true;
  if (route?.isProxied) return false;
  const name = new URL(url).hostname;
  const found = await dns()
    ?.lookup(name, { all: true })
    .catch(() => []);
  const addresses = (found ?? []).map(({ address }) => address.split("%")[0]);
  return engine.ask<boolean>({ hasPrivate: addresses })[0];
}

/** @internal */
export async function leadsInside(from: string, to: string, route?: Route): Promise<boolean> {
  if (new URL(from).hostname === new URL(to).hostname) return false;
  return (await isPrivate(to, route)) && !(await isPrivate(from, route));
}

/** A public site has led to a private address. */
export class Inside extends Error {}

export const PRIVATE_ADDRESS = "the address is a private one, which is refused";

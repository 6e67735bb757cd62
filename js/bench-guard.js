// Times the middleware for one request, and weighs its bundle for an edge runtime.

import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expressGuard, guard } from "doorsign/guard";

const ROBOTS = "User-agent: *\nDisallow: /cart\n\nUser-agent: GPTBot\nDisallow: /\n";
const AGENTS = {
  "a browser":
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36",
  Googlebot: "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
};
const CALLS = 20_000;

async function microseconds(call) {
  const rounds = [];
  for (let round = 0; round < 5; round++) {
    const start = performance.now();
    for (let count = 0; count < CALLS; count++) await call();
    rounds.push(((performance.now() - start) * 1000) / CALLS);
  }
  return rounds.sort((one, other) => one - other)[2].toFixed(1);
}

const options = { enforce: true, log: () => {} };
const refuse = guard(ROBOTS, options);
const middleware = expressGuard(ROBOTS, options);
for (const [name, agent] of Object.entries(AGENTS)) {
  const headers = { host: "shop.example", "user-agent": agent };
  const request = new Request("https://shop.example/shoes", { headers });
  const incoming = { method: "GET", url: "/shoes", headers, socket: {} };
  const express = () => new Promise((next) => middleware(incoming, {}, next));
  console.log(`Request, ${name}: ${await microseconds(() => refuse(request))} µs`);
  console.log(`Express, ${name}: ${await microseconds(express)} µs`);
}
const module = readFileSync(new URL("../dist/wasm/guard.wasm", import.meta.url));
console.log(`guard.wasm: ${Math.round(gzipSync(module).length / 1000)} KB gzipped`);

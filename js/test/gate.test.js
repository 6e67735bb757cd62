// The Gate against loopback sites. It asserts least gaps, which no slow machine breaks.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { Gate, page, Refused } from "doorsign";
import { AGENT, COMMAND, has, STAR, serve, siteWithDuties } from "./helpers.js";

const BLOCK_X = `${STAR}Disallow: /x\n`;
const env = { ...process.env, NO_PROXY: "*" };
const cause = (promise) =>
  promise.then(
    () => "granted",
    (error) => (error instanceof Refused ? error.decision.cause : error.name),
  );
/** Sites that exist only in memory. */
const fake = (answer, options) =>
  new Gate(AGENT, { fetch: async (url) => answer(url), ...options });

test("fetch and page keep the same duties as crawl", async (t) => {
  if (!has(t, COMMAND, "the command")) return;
  const [site, crawled, gate] = [await siteWithDuties(t), await siteWithDuties(t), new Gate(AGENT)];
  const queue = [`${site.origin}/`];
  for (const url of queue) {
    const response = await gate
      .fetch(url)
      .catch((error) => assert.ok(error instanceof Refused, error));
    const found =
      response &&
      page(await response.text(), AGENT, { url: response.url, headers: response.headers });
    queue.push(...(found?.links ?? []).filter((link) => link.follow).map((link) => link.url));
  }
  await promisify(execFile)(COMMAND, ["crawl", crawled.origin, "--no-sitemaps"], { env });
  assert.deepEqual(
    [site.pages(), crawled.pages()],
    Array(2).fill(["/", "/to-a", "/a", "/to-x", "/meta"]),
  );
  assert.ok(site.keeps(300) && site.log.every(({ headers }) => headers["user-agent"] === AGENT));
});

test("the status table holds, and no fault reads as permission", async (t) => {
  const cookie = (request) =>
    request.headers.cookie ? BLOCK_X : [302, { location: "/robots.txt", "set-cookie": "a=b" }, ""];
  const cut = (_, response) =>
    void response.writeHead(200, { "content-length": 99 }).write(STAR, () => response.destroy());
  for (const [reply, expected] of [
    [
      [
        200,
        { "content-encoding": "gzip" },
        Buffer.concat([gzipSync(STAR), gzipSync("Disallow: /x")]),
      ],
      "disallow-rule",
    ],
    [gzipSync(BLOCK_X), "disallow-rule"],
    [cookie, "disallow-rule"],
    [[403, {}, ""], "no-robots-txt"],
    [[302, { location: "/robots.txt" }, ""], "no-robots-txt"],
    ...[407, 429, 500, 202].map((status) => [[status, {}, ""], "robots-unreachable"]),
    ...["gzip", "br", "zstd", "compress"].map((label) => [
      [200, { "content-encoding": label }, `${STAR}Allow: /`],
      "robots-unreachable",
    ]),
    [cut, "robots-unreachable"],
    [(_, response) => void response.destroy(), "robots-unreachable"],
  ]) {
    const site = await serve(t, { "/robots.txt": reply });
    assert.equal(
      (await new Gate(AGENT).check(`${site.origin}/x`)).cause,
      expected,
      JSON.stringify(reply) ?? String(reply),
    );
  }
  const stalled = await serve(t, { "/robots.txt": (_, response) => void response.write(STAR) });
  assert.match((await new Gate(AGENT, { timeout: 0.3 }).check(stalled.origin)).reason, /timed out/);
  assert.equal(await cause(new Gate(AGENT).fetch("/a")), "invalid-url");
});

test("askers share one fetch, a stale copy stands in, and the cache keeps to its budget", async (t) => {
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() });
  let fetches = 0;
  const gate = fake(() => new Response(BLOCK_X, { status: ++fetches > 1 ? 503 : 200 }));
  const verdicts = () =>
    Promise.all(
      ["/a", "/x", "/a"].map(
        async (path) => (await gate.check(`https://example.com${path}`)).verdict,
      ),
    );
  for (const [days, expected, count] of [
    [0, "allow,disallow,allow", 1],
    [2, "allow,disallow,allow", 2],
    [29, "unreachable,unreachable,unreachable", 3],
  ]) {
    t.mock.timers.tick(days * 86_400_000);
    assert.deepEqual([String(await verdicts()), fetches], [expected, count]);
  }

  fetches = 0;
  const small = fake(() => new Response(`#${++fetches}`.padEnd(10_000)), { cacheBytes: 50_000 });
  for (const number of [1, 2, 3, 1, 4, 5, 6, 7, 1]) await small.check(`https://${number}.example/`);
  assert.equal(fetches, 8);
});

test("a back-off is heeded up to its ceiling, and a long wait is refused with its time", async (t) => {
  const site = await serve(t, { "/busy": [429, { "retry-after": "1790000000" }, ""] });
  const gate = new Gate(AGENT, { delay: 0 });
  assert.equal((await gate.fetch(`${site.origin}/busy`)).status, 429);
  const { decision } = await gate.fetch(site.origin).catch((error) => error);
  assert.equal(decision.cause, "back-off");
  assert.ok(Math.abs(decision.opensAt - Date.now() - 86_400_000) < 60_000);
});

test("one who aborts or fails holds up nobody, and the rest keep their order", async () => {
  const gate = fake(
    (url) => (url.endsWith("/fails") ? Promise.reject(new TypeError()) : new Response()),
    { delay: 0 },
  );
  const [url, order, leaving] = ["https://example.com/", [], new AbortController()];
  assert.equal(await cause(gate.fetch(`${url}fails`)), "TypeError");
  const held = await gate.acquire(url);
  assert.equal(await cause(gate.tryAcquire(url)), "host-busy");
  const waiting = [0, 1, 2, 3].map((place) =>
    cause(
      gate
        .acquire(url, { signal: place % 2 ? null : leaving.signal })
        .then((permit) => order.push(place) && permit.release()),
    ),
  );
  await (await gate.acquire("https://example.org/")).release();
  leaving.abort();
  assert.deepEqual([await waiting[0], await waiting[2]], ["AbortError", "AbortError"]);
  await held.report(200);
  await Promise.all(waiting);
  assert.deepEqual(order, [1, 3]);
});

test("a password stays with its origin, and is in no refusal", async (t) => {
  const other = await serve(t, {});
  const site = await serve(t, {
    "/robots.txt": ({ headers }) => (headers.authorization ? BLOCK_X : [401, {}, ""]),
    "/away": [303, { location: `${other.origin}/b` }, ""],
  });
  const [gate, signedIn] = [
    new Gate(AGENT, { delay: 0 }),
    site.origin.replace("//", "//me:hunter2@"),
  ];
  const refused = await gate.fetch(`${signedIn}/x`).catch((error) => error);
  assert.ok(
    refused instanceof Refused && !JSON.stringify([refused.message, refused]).includes("hunter2"),
  );
  assert.equal(
    await cause(gate.fetch(`${site.origin}/x`, { headers: { authorization: "Basic YTpi" } })),
    "disallow-rule",
  );
  assert.equal((await gate.check(`${site.origin}/x`)).cause, "no-robots-txt");
  const response = await gate.fetch(`${signedIn}/away`, {
    method: "POST",
    body: "a",
    headers: { cookie: "a=b" },
  });
  const { method, headers } = other.log.at(-1);
  assert.deepEqual(
    [response.redirected, method, headers.authorization, headers.cookie],
    [true, "GET", undefined, undefined],
  );
});

test("a public site cannot lead to a private one", async () => {
  const asked = [];
  const gate = fake(
    (url) =>
      asked.push(url) &&
      (url.endsWith("org/robots.txt") ? new Response() : Response.redirect("http://127.0.0.1:1/")),
  );
  assert.match((await gate.check("https://example.com/")).reason, /private/);
  await assert.rejects(gate.fetch("https://example.org/"), /private/);
  assert.ok(asked.every((url) => !url.includes("127")));
});

test("a page's answer has the site's own files in it", async (t) => {
  const tdmrep = "/.well-known/tdmrep.json";
  for (const [pages, train] of [
    [{ "/robots.txt": `${STAR}Content-Signal: ai-train=no` }, false],
    [{ [tdmrep]: '[{"location": "/", "tdm-reservation": 1}]' }, false],
    [{ "/robots.txt": `${STAR}Disallow: /.well-known` }, false],
    [{}, true],
  ]) {
    const [site, gate] = [await serve(t, pages), new Gate(AGENT, { delay: 0 })];
    const held = await gate.acquire(site.origin);
    assert.equal((await gate.page(site.origin, "")).train, train);
    await held.release();
  }
});

test("gates that ask one service share a pace, and wait while it is down", async (t) => {
  if (!has(t, COMMAND, "the command")) return;
  const server = spawn(
    COMMAND,
    ["serve", "--listen", "127.0.0.1:0", "--allow-private", "--token", "open"],
    { env },
  );
  t.after(() => server.kill());
  const service = String(await once(server.stdout, "data"))
    .trim()
    .split(" ")
    .pop();
  const site = await serve(t, {
    "/robots.txt": `${BLOCK_X}Crawl-delay: 0.2`,
    "/busy": [503, { "retry-after": "900" }, ""],
  });
  const [one, other] = [0, 1].map(() => new Gate(AGENT, { service, token: "open", maxWait: 2 }));
  await Promise.all([one, other, one, other].map((gate) => gate.fetch(site.origin)));
  assert.deepEqual(site.paths(), ["/robots.txt", "/", "/", "/", "/"]);
  assert.ok(site.log.at(-1).at - site.log[0].at >= 600);
  assert.deepEqual(
    await one.check(`${site.origin}/x`),
    await new Gate(AGENT).check(`${site.origin}/x`),
  );
  await one.fetch(`${site.origin}/busy`);
  assert.equal(await cause(other.acquire(site.origin)), "back-off");
  await assert.rejects(new Gate(AGENT, { service }).check(site.origin), /401/);
  server.kill("SIGKILL");
  assert.equal(await cause(other.acquire(site.origin)), "store-unavailable");
});

test("bad settings are named", () => {
  for (const [options, kind] of [
    [{ delay: "1" }, TypeError],
    [{ maxwait: 1 }, TypeError],
    [{ delay: -1 }, RangeError],
    [{ dialect: "bing" }, RangeError],
    [{ overridePace: { "https://a.b": 1 } }, RangeError],
    [{ service: "http://127.0.0.1:1", delay: 1 }, RangeError],
  ]) {
    assert.throws(() => new Gate(AGENT, options), kind, JSON.stringify(options));
  }
  assert.throws(() => new Gate("a\nb"), RangeError);
});

test("fetch works unbound and in the platform's place, and an unread body holds nobody up", async (t) => {
  const site = await serve(t, { "/robots.txt": `${STAR}Crawl-delay: 0`, "/big": "x".repeat(5e6) });
  const platform = globalThis.fetch;
  t.after(() => Object.assign(globalThis, { fetch: platform }));
  globalThis.fetch = new Gate(AGENT).fetch;
  const [big, small] = [await fetch(`${site.origin}/big`), await fetch(`${site.origin}/`)];
  assert.deepEqual(
    [small.status, big.clone().url, (await big.text()).length],
    [200, `${site.origin}/big`, 5e6],
  );
});

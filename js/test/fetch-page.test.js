import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { test } from "node:test";
import { Gate } from "doorsign";
import { AGENT, STAR, serve } from "./helpers.js";

const RULES = `${STAR}Disallow: /x\nCrawl-delay: `;
const MOVED = {
  "/old": [301, { location: "/new" }, ""],
  "/new": "<meta name=robots content=noindex>",
};
const allowPrivate = true;

test("a page comes with its answer, and tdmrep.json only if asked", async (t) => {
  const [site, gate] = [await serve(t, { "/robots.txt": `${RULES}0`, ...MOVED }), new Gate(AGENT)];
  const { url, status, body, page, refusal } = await gate.fetchPage(`${site.origin}/old`, {
    allowPrivate,
  });
  assert.deepEqual([url, status, refusal], [`${site.origin}/new`, 200, null]);
  assert.equal(String(Buffer.from(body)), MOVED["/new"]);
  assert.deepEqual([page.index, page.train, site.log.length], [false, false, 3]);
  assert.ok((await gate.fetchPage(site.origin, { allowPrivate, tdmrep: true })).page.train);
  assert.ok((await gate.fetchPage(site.origin, { allowPrivate })).page.train);
});

test("each refusal is a sentence", async (t) => {
  const [site, gate] = [
    await serve(t, { "/robots.txt": `${RULES}100`, ...MOVED }),
    new Gate(AGENT),
  ];
  assert.match((await gate.fetchPage(site.origin)).refusal, /private/);
  assert.equal(site.log.length, 0);
  assert.match(
    (await gate.fetchPage(`${site.origin}/x`, { allowPrivate })).refusal,
    /Disallow: \/x/,
  );
  assert.match((await gate.fetchPage("data:,a")).refusal, /not an http/);
  const late = await gate.fetchPage(`${site.origin}/old`, { allowPrivate });
  assert.deepEqual([late.url, late.decision.verdict], [`${site.origin}/new`, "wait"]);
  assert.match(late.refusal, /Come back at/);
  const silent = await serve(t, { "/": () => {} });
  assert.match(
    (await gate.fetchPage(silent.origin, { allowPrivate, timeout: 0.2 })).refusal,
    /within 0.2 s/,
  );
});

test("a key signs alike as PEM and JWK, and a bad one is the caller's error", async () => {
  const { privateKey } = generateKeyPairSync("ed25519");
  const gate = (signingKey) =>
    new Gate(AGENT, { signingKey, signatureAgent: "https://bot.example" });
  const idOf = async (key) =>
    /keyid="[^"]+/.exec(
      (await gate(key).signatureHeaders("https://example.com/"))["signature-input"],
    )[0];
  const pem = privateKey.export({ format: "pem", type: "pkcs8" });
  assert.equal(await idOf(pem), await idOf(privateKey.export({ format: "jwk" })));
  assert.deepEqual(await gate(pem).signatureHeaders("http://example.com/"), {});
  await assert.rejects(gate("{}").check("http://127.0.0.1:1/"), /not an Ed25519 private key/);
  assert.throws(() => gate(pem.split("\n")[1]), /neither a key nor/);
  assert.throws(() => new Gate(AGENT, { signingKey: pem }), /needs both/);
});

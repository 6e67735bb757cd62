import assert from "node:assert/strict";
import { test } from "node:test";
import { guard } from "doorsign/guard";
import { STAR } from "./helpers.js";

const ROBOTS = `${STAR}Disallow: /cart\n`;
const ask = async (refuse, agent = "GPTBot/1.2", client = {}) =>
  (
    await refuse(
      new Request("https://shop.example/cart", { headers: { "user-agent": agent } }),
      client,
    )
  )?.status;
const quiet = { enforce: true, log: null };

test("it watches by default, and takes the guard's exemptions", async () => {
  const lines = [];
  assert.equal(
    await ask(guard(ROBOTS, { log: (line) => lines.push(JSON.parse(line)) })),
    undefined,
  );
  assert.equal(lines[0].status, 403);
  const refuse = guard(ROBOTS, { ...quiet, exemptAddresses: ["10.0.0.0/8"], strict: true });
  assert.equal(await ask(refuse, "curl/8.0"), 403);
  assert.equal(await ask(refuse, "curl/8.0", { address: "10.0.0.1" }), undefined);
  assert.throws(() => guard("public/robots.txt"), /not a robots.txt/);
  assert.throws(() => guard(ROBOTS, { enforced: true }), /no option enforced/);
});

test("a fault lets the request pass, but lifts no rule", async (t) => {
  t.mock.timers.enable({ apis: ["Date"], now: 1e12 });
  const warn = t.mock.method(console, "warn", () => {});
  const texts = [new Error("down"), ROBOTS, "", new Error("down"), `${STAR}Allow: /`];
  const read = async () =>
    texts[0] instanceof Error ? Promise.reject(texts.shift()) : texts.shift();
  const refuse = guard(read, quiet);
  for (const expected of [undefined, 403, 403, 403, undefined]) {
    assert.deepEqual(await Promise.all([ask(refuse), ask(refuse)]), [expected, expected]);
    t.mock.timers.tick(1000);
  }
  assert.match(warn.mock.calls[0].arguments[0], /down/);
  assert.equal(await ask(guard(() => new Promise(() => {}), quiet)), undefined);
});

test("a guard outlasts a flood of others", async () => {
  const first = guard(ROBOTS, quiet);
  for (let made = 0; made < 300; made += 1) guard(ROBOTS);
  assert.equal(await ask(first), 403);
});

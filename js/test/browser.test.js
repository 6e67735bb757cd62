import assert from "node:assert/strict";
import { test } from "node:test";
import { Gate, Refused } from "doorsign";
import { chromium } from "playwright-core";
import { AGENT, CHROMIUM, has, STAR, serve } from "./helpers.js";

const RULES = `${STAR}Disallow: /x\nCrawl-delay: 0`;

async function open(t) {
  const browser = await chromium.launch(CHROMIUM);
  t.after(() => browser.close());
  return (await new Gate(AGENT).wrapBrowser(await browser.newContext())).newPage();
}

test("no frame, pop-up or resource reaches a closed path, and other contexts are free", async (t) => {
  if (!has(t, CHROMIUM.executablePath, "chromium")) return;
  const hops = {
    "/to-x1": [302, { location: "/x1" }, ""],
    "/to-x2": [302, { location: "/x2" }, ""],
  };
  const other = await serve(t, { "/robots.txt": RULES, "/frame": "<img src=/to-x1>", ...hops });
  const site = await serve(t, {
    "/robots.txt": RULES,
    "/": `<img src=/x><iframe src=/to-x1></iframe><iframe src=${other.origin}/frame></iframe>`,
    ...hops,
  });
  const page = await open(t);
  const stranger = await page.context().browser().newPage();
  await stranger.goto(`${site.origin}/x-stranger`);
  await page.goto(site.origin);
  const failed = page.context().waitForEvent("requestfailed");
  await page.evaluate('void open("/to-x2")');
  await failed;
  assert.deepEqual(site.pages(), ["/x-stranger", "/", "/to-x1", "/to-x2"]);
  assert.deepEqual(other.pages(), ["/frame", "/to-x1"]);
  assert.equal(other.log.at(-1).headers["user-agent"], AGENT);
  const isIt = (error) => error instanceof Refused && /ERR_BLOCKED_BY_CLIENT/.test(error.message);
  await assert.rejects(page.goto(`${site.origin}/to-x1`), isIt);
});

test("waiting in line uses up no time-out", async (t) => {
  if (!has(t, CHROMIUM.executablePath, "chromium")) return;
  const site = await serve(t, { "/robots.txt": `${STAR}Crawl-delay: 3` });
  const context = (await open(t)).context();
  const load = async (path) =>
    (await context.newPage()).goto(site.origin + path, { timeout: 5000 });
  await Promise.all(["/1", "/2", "/3", "/4"].map(load));
  assert.equal(site.pages().length, 4);
});

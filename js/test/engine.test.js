import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { create, diff, edit, fix, Gate, lint, Policy, page, Robots, readSitemap } from "doorsign";
import { AGENT, cases, has, jsonLines, robotsOf, root, STAR, serve } from "./helpers.js";

const shared = (path) => join(root, "../shared", path);

test("the cases hold", () => {
  const all = [...cases("tests/cases/classic.jsonl"), ...cases("tests/cases/reported.jsonl")];
  assert.ok(all.length > 100);
  for (const each of all) {
    const robots = Robots.parse(robotsOf(each), { dialect: each.dialect });
    const decision = robots.forAgent(each.agent).check(each.url, each.at && new Date(each.at));
    const found = {
      ...decision,
      opens_at: decision.opensAt?.toISOString().replace(".000", ""),
      sitemaps: robots.sitemaps,
    };
    for (const field of ["verdict", "line", "interval", "opens_at", "sitemaps"].filter(
      (name) => name in each,
    )) {
      assert.deepEqual(found[field] ?? null, each[field], `${each.id}: ${field}`);
    }
  }
});

test("the pages' cases hold", () => {
  for (const each of cases("tests/cases/pages.jsonl")) {
    const read = page(each.html, each.agent, { headers: each.headers });
    for (const field of ["index", "follow", "archive", "snippet", "train"].filter(
      (name) => name in each,
    )) {
      assert.equal(read[field], each[field], `${each.id}: ${field}`);
    }
  }
});

test("the training token is reported with its line", async (t) => {
  const file = readFileSync(join(root, "tests/cases/training-token.txt"));
  const site = await serve(t, { "/robots.txt": file });
  const [policy, gate] = [Policy.parse(file, "ExampleBot"), new Gate(AGENT)];
  for (const [path, ...expected] of [
    ["/news", "disallow", 5],
    ["/press/1", "allow", 6],
    ["/other", "unknown", null],
  ]) {
    for (const { usage, usageLines } of [
      policy.check(path),
      await gate.check(site.origin + path),
    ]) {
      assert.deepEqual([usage["train-ai"], usageLines["train-ai"]], expected);
    }
  }
  assert.equal((await gate.page(`${site.origin}/news`, "<p>")).train, false);
});

test("the google dialect passes Google's suite", (t) => {
  if (!has(t, shared("data/google-suite.jsonl"), "../shared")) return;
  const suite = cases("../shared/data/google-suite.jsonl");
  assert.equal(suite.length, 146);
  for (const each of suite) {
    const policy = Policy.parse(robotsOf(each), each.agent, { dialect: "google", fallbacks: [] });
    assert.equal(policy.allows(each.url), each.allowed, each.file);
  }
});

test("it equals the native engine on the corpus", (t) => {
  const python = join(root, ".venv/bin/python");
  if (!has(t, shared("data/robots"), "../shared") || !has(t, python, ".venv")) return;
  const run = (line, input) => execFileSync(python, line, { input, maxBuffer: 1 << 30 });
  const workload = run([shared("tools/workload.py"), shared("data/robots"), "--urls", "12"]);
  const files = jsonLines(run([join(root, "tests/oracles/native.py")], workload));
  assert.ok(files.length > 8000);
  for (const { path, agent, dialect, urls, allowed, line } of files) {
    const policy = Policy.parse(readFileSync(path), agent, { dialect });
    assert.deepEqual([policy.allowsMany(urls), policy.check(urls[0]).line], [allowed, line], path);
  }
});

test("import and require give the same classes, and the linter is loaded only when it is used", () => {
  assert.equal(createRequire(import.meta.url)("doorsign").Policy, Policy);
  const script = `const fs = require("fs"), read = fs.readFileSync;
    fs.readFileSync = (path, ...more) => (/wasm$/.test(path) && console.log(path.split("/").pop()), read(path, ...more));
    require("doorsign").Policy.parse("", "Bot").check("/");`;
  assert.equal(
    String(execFileSync(process.execPath, ["--input-type=commonjs", "-e", script], { cwd: root })),
    "rules.wasm\n",
  );
});

test("a million policies in a loop that never yields take bounded memory, and an old one still answers", () => {
  const bytes = Buffer.from(`${STAR}Disallow: /first`);
  const first = Policy.parse(bytes, "Bot");
  bytes.fill(0);
  const make = (count) => {
    for (let number = 0; number < count; number += 1)
      Policy.parse(`${STAR}Disallow: /${number}\nAllow: /*.css$`, "Other");
    return process.memoryUsage().external;
  };
  const [full, later] = [make(300_000), make(700_000)];
  assert.ok(later < 96 << 20 && later - full < 16 << 20, `${full} and ${later} bytes`);
  assert.deepEqual(
    [first.allows("/first"), first.check("/first").line, first.allows("/a")],
    [false, 2, true],
  );
});

test("bad arguments throw, and leave the module usable", () => {
  const policy = Policy.parse(`${STAR}Disallow: /a`, "Bot");
  for (const [call, kind] of [
    [() => Policy.parse(null, "Bot"), TypeError],
    [() => Policy.parse(""), TypeError],
    [() => Policy.parse("", "Bot", "google"), TypeError],
    [() => Policy.parse("", "Bot", { dialekt: "google" }), TypeError],
    [() => Policy.parse("", "Bot", { fallbacks: "Other" }), TypeError],
    [() => Policy.parse("", "Bot", { dialect: "bing" }), RangeError],
    [() => new Policy("", "Bot"), TypeError],
    [() => policy.allows(7), TypeError],
    [() => policy.allowsMany("/a"), TypeError],
    [() => policy.check("/a", new Date("soon")), RangeError],
    [() => page("", "Bot", { policy }), RangeError],
    [() => page(new Uint8Array((16 << 20) + 1)), RangeError],
    [() => lint("", { ignore: ["nothing"] }), RangeError],
    [() => lint(new Uint8Array(65 << 20)), RangeError],
    [() => edit("", { disallow: "/a" }), TypeError],
    [() => edit("", { disallow: ["/a\nAllow: /"] }), RangeError],
    [() => readSitemap("<html><body>Welcome"), RangeError],
  ]) {
    assert.throws(call, kind, String(call));
    assert.deepEqual(policy.allowsMany(["/a", "/b", "\ud800", `/${"b".repeat(2 << 20)}`]), [
      false,
      true,
      false,
      false,
    ]);
    assert.equal(Policy.parse(`${STAR}Disallow: /a`, "Bot").allows("/a"), false);
  }
});

test("an owner's file is made, checked, mended and compared", () => {
  const made = create({
    block: ["ai-training"],
    disallow: ["/cart"],
    crawlDelay: 2,
    usage: { "train-ai": false },
  });
  assert.equal(Policy.parse(made, "GPTBot").allows("/"), false);
  assert.equal(Policy.parse(made, "Bot").schedule.crawlDelay, 2);
  const broken = `${STAR}Disalow: /é\n`;
  const [finding] = lint(broken);
  assert.deepEqual([finding.code, finding.span], ["misspelt-key", { start: 14, end: 21 }]);
  assert.equal(fix(broken), broken.replace("Disalow", "Disallow"));
  assert.ok(fix(Buffer.from(broken)) instanceof Uint8Array);
  const [change] = diff(made, edit(made, { remove: ["/cart"] }).file, { agents: ["Bot"] });
  assert.deepEqual(
    [change.path, change.new, change.oldRule],
    ["/cart", "allow", "Disallow: /cart"],
  );
});

test("pages and sitemaps are read from text or bytes", () => {
  const policy = Policy.parse(`${STAR}Content-Signal: ai-train=no`, "Bot");
  const headers = new Headers({ "X-Robots-Tag": "nofollow" });
  const read = page("<meta charset=gbk><a href=/中>", "Bot", {
    url: new URL("https://example.com"),
    headers,
    policy,
  });
  assert.deepEqual(
    [read.train, read.links],
    [false, [{ url: "https://example.com/%E4%B8%AD", follow: false }]],
  );
  const xml =
    "<urlset><url><loc>https://example.com/a</loc></url><url><loc>None</loc></url></urlset>";
  for (const body of [xml, gzipSync(xml)]) {
    const { entries, warnings } = readSitemap(body, "https://example.com/sitemap.xml");
    assert.deepEqual(
      [entries, warnings.length],
      [[{ url: "https://example.com/a", lastmod: null, isSitemap: false }], 1],
    );
  }
});

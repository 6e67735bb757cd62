// A Gate that requests share in real workerd, where a request that ends takes its promises with it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import workerd from "workerd";
import { root, STAR, serve } from "./helpers.js";

const WORKER = `import { Gate } from "./worker/index.js";
let gate;
export default {
  async fetch(request) {
    gate ??= new Gate("ExampleBot/1.0");
    const asked = new URL(request.url).searchParams;
    const page = gate.fetch(asked.get("url")).then((response) => response.text());
    const early = new Promise((leave) => setTimeout(leave, Number(asked.get("leave")), "left"));
    return new Response(await Promise.race([page, early]));
  },
};`;

async function start(t) {
  const folder = mkdtempSync(join(tmpdir(), "workerd-"));
  for (const name of ["worker", "wasm"])
    cpSync(join(root, "dist", name), join(folder, name), { recursive: true });
  const files = readdirSync(folder, { recursive: true }).filter((name) =>
    /\.(js|wasm)$/.test(name),
  );
  writeFileSync(join(folder, "main.js"), WORKER);
  const modules = ["main.js", ...files].map(
    (name) => `(name = "${name}", ${name.endsWith(".js") ? "esModule" : "wasm"} = embed "${name}")`,
  );
  writeFileSync(
    join(folder, "config.capnp"),
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [
        (name = "main", worker = (modules = [${modules}], compatibilityDate = "2026-01-01")),
        (name = "internet", network = (allow = ["local"]))],
      sockets = [(name = "http", address = "127.0.0.1:0", service = "main")]);`,
  );
  const line = ["serve", "config.capnp", "--control-fd=3"];
  const server = spawn(workerd.default, line, {
    cwd: folder,
    stdio: ["ignore", "ignore", "inherit", "pipe"],
  });
  t.after(() => {
    server.kill("SIGKILL");
    rmSync(folder, { recursive: true });
  });
  const { port } = JSON.parse((await once(server.stdio[3], "data"))[0]);
  return async (url, leave) =>
    (await fetch(`http://127.0.0.1:${port}/?${new URLSearchParams({ url, leave })}`)).text();
}

test("a request that ends early leaves neither robots.txt nor its permit stuck", {
  timeout: 90_000,
}, async (t) => {
  const site = await serve(t, {
    "/robots.txt": (_, __, earlier) => (earlier ? `${STAR}Crawl-delay: 0` : undefined),
    "/stuck": () => undefined,
    "/": "page",
  });
  const ask = await start(t);
  for (const path of ["/", "/stuck"]) {
    assert.equal(await ask(site.origin + path, 1500), "left");
    assert.equal(await ask(`${site.origin}/`, 20_000), "page");
  }
});

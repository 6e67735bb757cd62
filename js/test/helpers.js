import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const STAR = "User-agent: *\n";
export const AGENT = "ExampleBot/1.0 (+https://example.org/bot)";
/** The command, as `cargo test` leaves it. */
export const COMMAND = join(root, "target/debug/doorsign");

export const CHROMIUM = {
  executablePath: process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync),
  args: ["--disable-background-networking", "--disable-component-update"],
};

/** Whether `path` exists. If not, the test is skipped, and `./test` says so. */
export function has(test, path, what) {
  if (path && existsSync(path)) return true;
  const log = process.env.DOORSIGN_SKIP_LOG;
  if (log) appendFileSync(log, `skipped ${test.name}: it needs ${what}\n`);
  test.skip(`it needs ${what}`);
  return false;
}

export const jsonLines = (text) =>
  String(text)
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
export const cases = (path) => jsonLines(readFileSync(join(root, path)));
export const robotsOf = (each) => each.robots ?? Buffer.from(each.robots_b64, "base64");
export const links = (...targets) => targets.map((target) => `<a href="${target}"></a>`).join("");

let sites = 0;

/**
 * A site on a loopback address of its own, since pace belongs to the host. A page is a body,
 * [status, headers, body], or a function of the request, the response and how often it came before.
 */
export async function serve(test, pages) {
  const log = [];
  const server = createServer((request, response) => {
    const earlier = log.filter(({ path }) => path === request.url).length;
    log.push({
      path: request.url,
      at: performance.now(),
      headers: request.headers,
      method: request.method,
    });
    let reply = pages[request.url] ?? (request.url.includes(".") ? [404, {}, ""] : "");
    if (typeof reply === "function") reply = reply(request, response, earlier);
    if (reply === undefined) return;
    const [status, headers, body] = Array.isArray(reply) ? reply : [200, {}, reply];
    response.writeHead(status, { "content-type": "text/html", ...headers }).end(body);
  });
  const host = `127.0.2.${(sites++ % 250) + 1}`;
  await new Promise((resolve) => server.listen(0, host, resolve));
  test.after(() => server.close().closeAllConnections());
  const paced = () => log.filter(({ path }) => !path.endsWith(".txt"));
  return {
    host,
    log,
    origin: `http://${host}:${server.address().port}`,
    paths: () => log.map(({ path }) => path),
    pages: () =>
      paced()
        .map(({ path }) => path)
        .filter((path) => !path.includes(".")),
    /**
     * Whether no request came before its turn. The turns count from the request for robots.txt, which
     * precedes them all. So a slow machine can only make this more true.
     */
    keeps: (millis) =>
      paced().length > 1 && paced().every(({ at }, place) => at - log[0].at >= place * millis),
  };
}

/** A site that asks for each duty of a polite crawler. */
export const siteWithDuties = (test) =>
  serve(test, {
    "/robots.txt": [301, { location: "/real.txt" }, ""],
    "/real.txt": `${STAR}Disallow: /x\nCrawl-delay: 0.3`,
    "/": `${links("/x", "/to-a", "/to-x", "/meta")}<a href=/paid rel=nofollow></a>`,
    "/to-a": [302, { location: "/a" }, ""],
    "/to-x": [302, { location: "/x/2" }, ""],
    "/meta": `<meta name=robots content=nofollow>${links("/hidden")}`,
  });

// Runs the duties' jobs from stdin with one client: `duties.js NAME polite|plain`.

import { json } from "node:stream/consumers";
import { CheerioCrawler, Configuration, LogLevel, log, ProxyConfiguration } from "@crawlee/cheerio";
import { ImpitHttpClient } from "@crawlee/impit-client";
import { Gate, Refused } from "doorsign";
import { polite } from "doorsign/crawlee";
import { ProxyAgent } from "undici";

const [name, mode] = process.argv.slice(2);
const AGENT = "ExampleBot/1.0";
log.setLevel(LogLevel.OFF);

const isRefusal = (error) =>
  (error instanceof Refused && !error.decision.opensAt) || /private one/.test(error.message);

async function withFetch({ urls, headers, proxy, post, parallel, retries }) {
  const send = mode === "polite" ? new Gate(AGENT).fetch : fetch;
  const dispatcher = proxy ? new ProxyAgent(proxy) : undefined;
  const init = { headers: headers ?? {}, dispatcher, method: post ? "POST" : "GET", body: post };
  async function attempt(url, left = retries) {
    try {
      const response = await send(url, init);
      await response.text();
      return response.status === 503 && left ? attempt(url, left - 1) : response.status;
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      return isRefusal(error) ? "refused" : "failed";
    }
  }
  const results = [];
  for (const url of urls) results.push(parallel ? attempt(url) : await attempt(url));
  return Promise.all(results);
}

async function withCrawlee({ urls, headers, proxy, post, retries, max_wait }) {
  const got = new Map();
  const settings = {
    requestHandler: ({ request, response }) => void got.set(request.url, response.statusCode),
    failedRequestHandler: ({ request }, error) =>
      void got.set(request.url, isRefusal(error) ? "refused" : "failed"),
    onSkippedRequest: ({ url }) => void got.set(url, "refused"),
    maxRequestRetries: retries ?? 0,
    minConcurrency: 3,
    // As the templates do it, and so unseen until a request is sent.
    preNavigationHooks: headers
      ? [(_, options) => void Object.assign(options, { headers: { ...headers } })]
      : [],
    proxyConfiguration: proxy ? new ProxyConfiguration({ proxyUrls: [proxy] }) : undefined,
    httpClient: name === "crawlee-impit" ? new ImpitHttpClient() : undefined,
  };
  const crawler = new CheerioCrawler(settings, new Configuration({ persistStorage: false }));
  if (mode === "polite") polite(crawler, AGENT, { maxWait: max_wait ?? 300 });
  await crawler.run(urls.map((url) => ({ url, ...(post && { method: "POST", payload: post }) })));
  return urls.map((url) => got.get(url));
}

const jobs = await json(process.stdin);
console.log(
  JSON.stringify(await Promise.all(jobs.map(name === "fetch" ? withFetch : withCrawlee))),
);
process.exit();

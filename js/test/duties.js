// Runs the duties' jobs from stdin with one client: `duties.js NAME polite|plain`.

import { json } from "node:stream/consumers";
import { CheerioCrawler, Configuration, LogLevel, log, ProxyConfiguration } from "@crawlee/cheerio";
import { ImpitHttpClient } from "@crawlee/impit-client";
import { PlaywrightCrawler } from "@crawlee/playwright";
import { Gate, Refused } from "doorsign";
import { polite } from "doorsign/crawlee";
import { chromium } from "playwright-core";
import { ProxyAgent } from "undici";
import { CHROMIUM } from "./helpers.js";

const [name, mode] = process.argv.slice(2);
const AGENT = "ExampleBot/1.0";
log.setLevel(LogLevel.OFF);

const isRefusal = (error) =>
  (error instanceof Refused && !error.decision.opensAt) || /private one/.test(error.message);

const signing = (key) => (key ? { signingKey: key, signatureAgent: "https://bot.example" } : {});

async function withFetch({ urls, headers, proxy, post, parallel, retries, key }) {
  const send = mode === "polite" ? new Gate(AGENT, signing(key)).fetch : fetch;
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

async function signIn(context, { Cookie: cookie }, url) {
  const [name, value] = cookie?.split("=") ?? [];
  if (name) await context.addCookies([{ name, value, url }]);
}

const withoutCookie = ({ Cookie: _, ...rest }) => rest;

async function withPlaywright({ urls, headers, proxy, post, parallel, retries, key }) {
  const browser = await chromium.launch(CHROMIUM);
  const extraHTTPHeaders = withoutCookie(headers ?? {});
  const context = await browser.newContext({
    extraHTTPHeaders,
    proxy: proxy ? { server: proxy } : undefined,
  });
  await signIn(context, headers ?? {}, urls[0]);
  if (mode === "polite") await new Gate(AGENT, signing(key)).wrapBrowser(context);
  async function attempt(url, left = retries) {
    const page = await context.newPage();
    if (post) await page.route(url, (route) => route.continue({ method: "POST", postData: post }));
    try {
      const status = (await page.goto(url)).status();
      return status === 503 && left ? attempt(url, left - 1) : status;
    } catch (error) {
      if (!error.message.includes(isRefusal(error) ? "BLOCKED_BY_CLIENT" : "CONNECTION_REFUSED"))
        throw error;
      return isRefusal(error) ? "refused" : "failed";
    }
  }
  const results = [];
  for (const url of urls) results.push(parallel ? attempt(url) : await attempt(url));
  return Promise.all(results).finally(() => browser.close());
}

function inBrowser({ httpClient: _, ...settings }, { urls, headers }) {
  async function hook({ page }) {
    await page.setExtraHTTPHeaders(withoutCookie(headers));
    await signIn(page.context(), headers, urls[0]);
  }
  const launchContext = { launcher: chromium, launchOptions: CHROMIUM };
  return { ...settings, preNavigationHooks: headers ? [hook] : [], launchContext };
}

async function withCrawlee(job) {
  const { urls, headers, proxy, post, retries, max_wait, key } = job;
  const got = new Map();
  const settings = {
    requestHandler({ request, response }) {
      got.set(request.url, response.statusCode ?? response.status());
      // The proxy that Crawlee puts before a browser answers for a dead site.
      if (got.get(request.url) === 594) got.set(request.url, "failed");
      // An HTTP crawler does this by itself.
      if (got.get(request.url) === 503) throw new Error("try again");
    },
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
  const configuration = new Configuration({ persistStorage: false });
  const crawler =
    name === "crawlee_playwright"
      ? new PlaywrightCrawler(inBrowser(settings, job), configuration)
      : new CheerioCrawler(settings, configuration);
  if (mode === "polite") polite(crawler, AGENT, { maxWait: max_wait ?? 300, ...signing(key) });
  await crawler.run(urls.map((url) => ({ url, ...(post && { method: "POST", payload: post }) })));
  return urls.map((url) => got.get(url));
}

const jobs = await json(process.stdin);
const run = { fetch: withFetch, playwright: withPlaywright }[name] ?? withCrawlee;
const results = [];
// A browser for each job at once would be too much for a small machine.
for (const job of jobs) results.push(name.endsWith("playwright") ? await run(job) : run(job));
console.log(JSON.stringify(await Promise.all(results)));
process.exit();

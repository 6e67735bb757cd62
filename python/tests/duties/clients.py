"""Runs jobs from stdin with one Python client, as its users would: `clients.py NAME polite|plain`.

For each job it prints, for each URL, a status, "refused", or "failed" for the client's own error.
"""

import asyncio
import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import doorsign

AGENT = "ExampleBot/1.0"
CHROMIUM = {
    "executable_path": shutil.which("chromium"),
    "args": ["--disable-background-networking", "--disable-component-update"],
}
name, is_polite, jobs = sys.argv[1], sys.argv[2] == "polite", json.load(sys.stdin)


def signing(job):
    return {"signing_key": job["key"], "signature_agent": job["key"] and "https://bot.example"}


def wrapped(job, kind, client):
    return kind(AGENT, **signing(job)).wrap(client) if is_polite else client


def told(error, dead):
    assert isinstance(error, dead | doorsign.Refused), repr(error)
    is_barred = getattr(error, "failure", None) == "private-address"
    return "failed" if isinstance(error, dead) and not is_barred else "refused"


def method(job):
    return "POST" if job["post"] else "GET"


def in_threads(job, send, errors, dead):
    def attempt(url):
        try:
            return send(url).status_code
        except errors as error:
            return told(error, dead)

    with ThreadPoolExecutor(9 if job["parallel"] else 1) as pool:
        return list(pool.map(attempt, job["urls"]))


async def in_tasks(job, send, errors, dead):
    async def attempt(url):
        try:
            for _ in range(job["retries"] or 0):
                if (status := await send(url)) != 503:
                    return status
            return await send(url)
        except errors as error:
            return told(error, dead)

    if job["parallel"]:
        return await asyncio.gather(*map(attempt, job["urls"]))
    return [await attempt(url) for url in job["urls"]]


def with_requests(job):
    import requests
    import urllib3

    session = requests.Session()
    session.trust_env, session.proxies = False, {"http": job["proxy"]} if job["proxy"] else {}
    session.headers.update(job["headers"] or {})
    retry = urllib3.Retry(job["retries"] or 0, status_forcelist=[503])
    session.mount("http://", requests.adapters.HTTPAdapter(max_retries=retry))
    wrapped(job, doorsign.Gate, session)

    def send(url):
        return session.request(method(job), url, data=job["post"])

    return in_threads(job, send, requests.RequestException, requests.ConnectionError)


def httpx_settings(job, transport):
    import httpx

    proxy = job["proxy"] and httpx.Proxy(job["proxy"])
    return {
        "headers": job["headers"],
        "follow_redirects": True,
        "transport": transport(proxy=proxy),
        "timeout": 30,
    }


def with_httpx(job):
    import httpx

    client = wrapped(job, doorsign.Gate, httpx.Client(**httpx_settings(job, httpx.HTTPTransport)))

    def send(url):
        tries = (client.request(method(job), url, content=job["post"]) for _ in range(4))
        return next(response for response in tries if response.status_code != 503)

    return in_threads(job, send, httpx.HTTPError, httpx.ConnectError)


async def with_httpx_async(job):
    import httpx

    client = httpx.AsyncClient(**httpx_settings(job, httpx.AsyncHTTPTransport))

    async def send(url):
        return (await client.request(method(job), url, content=job["post"])).status_code

    async with wrapped(job, doorsign.AsyncGate, client):
        return await in_tasks(job, send, httpx.HTTPError, httpx.ConnectError)


async def with_aiohttp(job):
    import aiohttp

    session = aiohttp.ClientSession(headers=job["headers"], proxy=job["proxy"])

    async def send(url):
        async with session.request(method(job), url, data=job["post"]) as response:
            await response.read()
            return response.status

    async with wrapped(job, doorsign.AsyncGate, session):
        return await in_tasks(job, send, aiohttp.ClientError, aiohttp.ClientConnectorError)


async def with_playwright():
    from playwright.async_api import Error, async_playwright

    async def load(context, job, url):
        page = await context.new_page()
        if job["post"]:
            await page.route(
                url, lambda route: route.continue_(method="POST", post_data=job["post"])
            )
        try:
            for _ in range(1 + (job["retries"] or 0)):
                if (status := (await page.goto(url)).status) != 503:
                    break
            return status
        except Error as error:
            if "ERR_CONNECTION_REFUSED" in error.message:
                return "failed"
            assert isinstance(error, doorsign.Refused) and "BLOCKED_BY_CLIENT" in error.message
            return "refused"
        finally:
            await page.close()

    async def run(browser, job):
        headers = dict(job["headers"] or {})
        name, _, value = headers.pop("Cookie", "").partition("=")
        proxy = job["proxy"] and {"server": job["proxy"]}
        context = await browser.new_context(extra_http_headers=headers, proxy=proxy)
        await context.add_cookies(
            [{"name": name, "value": value, "url": job["urls"][0]}] if name else []
        )
        if is_polite:
            await doorsign.AsyncGate(AGENT, **signing(job)).wrap_browser(context)
        loads = (load(context, job, url) for url in job["urls"])
        got = await asyncio.gather(*loads) if job["parallel"] else [await each for each in loads]
        await context.close()
        return got

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(**CHROMIUM)
        return [await run(browser, job) for job in jobs]


def with_scrapy():
    import scrapy
    from scrapy.crawler import CrawlerProcess
    from scrapy.exceptions import IgnoreRequest

    def spider(job, got):
        own = {f"DOORSIGN_{name.upper()}": value for name, value in signing(job).items()}
        own["DOORSIGN_MAX_WAIT"] = job["max_wait"] or 300
        if name == "scrapy_playwright":
            handler = "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"
            proxy = job["proxy"] and {"server": job["proxy"]}
            own["DOWNLOAD_HANDLERS"] = {"http": handler}
            own["PLAYWRIGHT_LAUNCH_OPTIONS"] = CHROMIUM | {"proxy": proxy}

        class Spider(scrapy.Spider):
            name = "duty"
            custom_settings = own

            async def start(self):
                headers = dict(job["headers"] or {})
                cookies = dict([headers.pop("Cookie").split("=")]) if "Cookie" in headers else None
                for place, url in enumerate(job["urls"]):
                    meta = {"place": place, "proxy": job["proxy"]}
                    if name == "scrapy_playwright":
                        meta = {"place": place, "playwright": True}
                    yield scrapy.Request(
                        url,
                        method=method(job),
                        body=job["post"],
                        headers=headers,
                        cookies=cookies,
                        meta=meta,
                        errback=self.failed,
                    )

            def parse(self, response):
                got[response.meta["place"]] = response.status

            def failed(self, failure):
                is_ours = (
                    failure.check(IgnoreRequest) and not failure.value.__cause__.decision.opens_at
                )
                got[failure.request.meta["place"]] = "refused" if is_ours else "failed"

        return Spider

    settings = {"USER_AGENT": AGENT, "HTTPERROR_ALLOWED_CODES": [404], "LOG_LEVEL": "ERROR"}
    settings |= {"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}
    process = CrawlerProcess(
        settings | {"ADDONS": {"doorsign.scrapy.Addon": 0} if is_polite else {}}
    )
    results = [[None] * len(job["urls"]) for job in jobs]
    for job, got in zip(jobs, results, strict=True):
        process.crawl(spider(job, got))
    process.start()
    return results


def run(job):
    result = globals()[f"with_{name}"](job)
    return asyncio.run(result) if asyncio.iscoroutine(result) else result


if name.startswith("scrapy"):
    print(json.dumps(with_scrapy()))
elif name == "playwright":
    print(json.dumps(asyncio.run(with_playwright())))
else:
    __import__(name.removesuffix("_async"))
    with ThreadPoolExecutor(len(jobs)) as pool:
        print(json.dumps(list(pool.map(run, jobs))))

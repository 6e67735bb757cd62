"""Fetches robots.txt and tdmrep.json for the Gate, through Scrapy's downloader."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from scrapy import Request, exceptions, signals
from scrapy.downloadermiddlewares.httpcache import HttpCacheMiddleware
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from twisted.internet import defer
from twisted.internet import error as twisted

from doorsign import _core
from doorsign._page import header_pairs
from doorsign._results import Decision
from doorsign._routes import Errors, failures_told, origin_of
from doorsign.scrapy._keeper import LOGIN_META, Keeper
from doorsign.scrapy._parser import Parser
from doorsign.scrapy._playwright import proxy_of
from doorsign.scrapy._signing import HEADERS as SIGNATURE_HEADERS

# They are fetched as the page would be. Scrapy moves a proxy's password from the meta to the
# header, and notes in `_auth_proxy` which proxy it is for, so that no other gets it.
_KEPT_META = ["proxy", "_auth_proxy"]
_SITES_META = ["cookiejar", *LOGIN_META]
_KEPT_HEADERS = ["User-Agent", "Proxy-Authorization"]
_META = {
    "dont_obey_robotstxt": True,
    "dont_redirect": True,
    "dont_retry": True,
    # A 503 from the cache would close the site for good, and an old copy would never change.
    "dont_cache": True,
    "allow_offsite": True,
    "download_fail_on_dataloss": True,
    "download_maxsize": 64 << 20,
    "download_timeout": 30,
}


def _scrapys(*names: str) -> list[type[BaseException]]:
    """Older releases let Twisted's errors through instead."""
    return [getattr(exceptions, name) for name in names if hasattr(exceptions, name)]


_ERRORS: Errors = {
    "timeout": (twisted.TimeoutError, defer.TimeoutError, *_scrapys("DownloadTimeoutError")),
    "dns": (twisted.DNSLookupError, exceptions.IgnoreRequest, *_scrapys("CannotResolveHostError")),
    "connect": (twisted.ConnectError, *_scrapys("DownloadConnectionRefusedError")),
}


class Files:
    """The requests that one page's site needs made."""

    def __init__(self, keeper: Keeper, page: Request) -> None:
        self._keeper, self._page = keeper, page
        self._hops: list[tuple[Request, Response | Exception]] = []

    async def check(self) -> tuple[Decision, bool]:
        """The page's decision, and whether an unreachable robots.txt may soon recover."""
        keeper, gate, url = self._keeper, self._keeper.gate(self._page), self._page.url
        checked = await keeper.run(gate.check(url), self.send)
        if self._hops:
            last = self._hops[-1][1]
            keeper.count("request_count")
            text = await keeper.run(gate.robots_txt(url), self.send)
            if isinstance(last, Exception):
                keeper.count(f"exception_count/{type(last)}")
            else:
                keeper.count("response_count")
                keeper.count(f"response_status_count/{last.status}")
                await self._announce(text or b"")
            if text is not None:
                self._keep_in_cache()
        return checked

    async def terms(self, with_tdmrep: bool) -> _core.Terms:
        task = self._keeper.gate(self._page).terms(self._page.url, with_tdmrep)
        terms = await self._keeper.run(task, self.send)
        self._keep_in_cache()
        return terms

    async def _announce(self, text: bytes) -> None:
        if parsed := getattr(signals, "robots_parsed", None):
            send = self._keeper.crawler.signals.send_catch_log_async
            await send(parsed, robotparser=Parser(text), request=self._page)

    async def send(self, exchange: _core.Exchange) -> None:
        page = self._page
        meta = {key: page.meta[key] for key in _KEPT_META if key in page.meta} | _META
        if proxy := proxy_of(self._keeper.crawler.settings, page):
            meta["proxy"] = proxy
        kept = [(name, value) for name in _KEPT_HEADERS for value in page.headers.getlist(name)]
        own = [(name, text.encode("latin-1")) for name, text in exchange.headers]
        headers = [*(line for line in own if line[0] != "user-agent"), *kept]
        request = Request(exchange.url, NO_CALLBACK, headers=headers, meta=meta, priority=1000)
        if origin_of(exchange.url) == origin_of(page.url):
            request.meta.update({key: page.meta[key] for key in _SITES_META if key in page.meta})
            request.cookies = page.cookies
        # A dead proxy fails the page as it would without us, and Scrapy's retries may pick another.
        with failures_told(exchange, _ERRORS, is_proxied=bool(meta.get("proxy"))):
            response = await self._download(request)
            exchange.answer(response.status, list(header_pairs(response.headers)), response.body)

    async def _download(self, request: Request) -> Response:
        """The HTTP cache stands in only with no network, so that a crawl can be replayed."""
        cache, spider = http_cache(self._keeper), self._keeper.crawler.spider
        response: Response | None = None
        try:
            if cache and cache.ignore_missing:
                raise exceptions.IgnoreRequest
            response = await self._keeper.engine.download(request)
        except Exception as error:
            self._hops.append((request, error))
            if not cache or (response := cache.storage.retrieve_response(spider, request)) is None:
                raise
        else:
            self._hops.append((request, response))
        finally:
            # The cache would write them to disk.
            for name in SIGNATURE_HEADERS:
                request.headers.pop(name, None)
        return response

    def _keep_in_cache(self) -> None:
        if cache := http_cache(self._keeper):
            for request, response in self._hops:
                if isinstance(response, Response) and response.status != 304:
                    cache.storage.store_response(self._keeper.crawler.spider, request, response)


def http_cache(keeper: Keeper) -> Any:
    if keeper.crawler.settings.getbool("HTTPCACHE_ENABLED"):
        return keeper.crawler.get_downloader_middleware(HttpCacheMiddleware)
    return None


def is_in_cache(keeper: Keeper, request: Request) -> bool:
    """Whether the HTTP cache will deal with the request, which then needs no turn."""
    cache = http_cache(keeper)
    if cache and not request.meta.get("dont_cache") and cache.policy.should_cache_request(request):
        # The cache itself reports an entry that it cannot read.
        with suppress(Exception):
            cached = cache.storage.retrieve_response(keeper.crawler.spider, request)
            if cached is None:
                return bool(cache.ignore_missing)
            return bool(cache.policy.is_cached_response_fresh(cached, request))
    return False

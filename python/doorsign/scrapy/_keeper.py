"""What one crawl's middlewares share: the Gate, and fetching robots.txt for it."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import ClassVar
from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.asyncio import sleep
from scrapy.utils.defer import maybe_deferred_to_future
from scrapy.utils.httpobj import urlparse_cached
from twisted.internet.defer import DeferredLock

from doorsign import _core
from doorsign._gate import Settings
from doorsign._page import header_pairs
from doorsign._results import Decision
from doorsign.scrapy._parser import Parser

logger = logging.getLogger("doorsign.scrapy")

# Past this many waiting requests, Scrapy takes no more from its scheduler.
_MOST_STEPPED_ASIDE = 10_000
# robots.txt is fetched as the page would be. Scrapy moves a proxy's password from the meta to the
# header, and notes in `_auth_proxy` which proxy it is for, so that no other gets it.
_KEPT_META = ["proxy", "_auth_proxy"]
_KEPT_HEADERS = ["User-Agent", "Proxy-Authorization"]
_ROBOTS_META = {
    "dont_obey_robotstxt": True,
    "dont_redirect": True,
    "dont_retry": True,
    "allow_offsite": True,
    "download_fail_on_dataloss": True,
    "download_maxsize": 64 << 20,
    "download_timeout": 30,
}


def is_exempt(request: Request) -> bool:
    is_web = request.url.startswith(("http:", "https:"))
    return not is_web or bool(request.meta.get("dont_obey_robotstxt"))


class Lines:
    """First come, first served, separately for each key."""

    def __init__(self) -> None:
        self._locks: dict[str, DeferredLock] = {}

    async def enter(self, key: str) -> None:
        lock = self._locks.setdefault(key, DeferredLock())
        if lock.locked:
            await maybe_deferred_to_future(lock.acquire())
            # Under Twisted's own reactor a long line would otherwise unwind as one deep recursion.
            await sleep(0)
        else:
            lock.acquire()

    def leave(self, key: str) -> None:
        lock = self._locks[key]
        if not lock.waiting:
            del self._locks[key]
        lock.release()


class Keeper:
    _of_crawler: ClassVar[WeakKeyDictionary[Crawler, Keeper]] = WeakKeyDictionary()

    @classmethod
    def of(cls, crawler: Crawler) -> Keeper:
        if crawler not in cls._of_crawler:
            cls._of_crawler[crawler] = cls(crawler)
        return cls._of_crawler[crawler]

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        # Scrapy's own default delay is no wish of the user's, so the Gate's second applies then.
        delay = settings.get("DOORSIGN_DELAY")
        if delay is None and settings.getpriority("DOWNLOAD_DELAY"):
            delay = settings["DOWNLOAD_DELAY"]
        gate = _core.DrivenGate(
            Settings(
                "Scrapy",
                delay=None if delay is None else float(delay),
                max_wait=settings.getfloat("DOORSIGN_MAX_WAIT", Settings.max_wait),
                store=settings.get("DOORSIGN_STORE") or None,
                override_rules=settings.getdict("DOORSIGN_OVERRIDE_RULES"),
                override_pace=settings.getdict("DOORSIGN_OVERRIDE_PACE"),
            )
        )
        dialect = settings.get("DOORSIGN_DIALECT", Settings.dialect)
        self.crawler = crawler
        self._gate_for = lru_cache(256)(lambda agent: gate.for_agent(agent, dialect))
        self._fetches = Lines()
        self._stepped_aside = 0
        self._dropped: Counter[str] = Counter()
        crawler.signals.connect(self._close, signals.spider_closed)

    def agent(self, request: Request) -> str | bytes:
        settings = self.crawler.settings
        own = settings["ROBOTSTXT_USER_AGENT"] or request.headers.get(b"User-Agent")
        return own or settings["USER_AGENT"] or "*"

    async def gate(self, request: Request) -> _core.DrivenGate:
        """The Gate for the request's robot, with a fresh robots.txt for its origin."""
        gate: _core.DrivenGate = self._gate_for(self.agent(request))
        if not gate.knows(request.url):
            origin = "://".join(urlparse_cached(request)[:2])
            with self.stepping_aside():
                await self._fetches.enter(origin)
                try:
                    download, pause = gate.pending_download(request.url)
                    while pause:
                        await sleep(pause)
                        download, pause = gate.pending_download(request.url)
                    if download:
                        await self._fetch(download, request)
                finally:
                    self._fetches.leave(origin)
        return gate

    @contextmanager
    def stepping_aside(self) -> Iterator[None]:
        """Lends a waiting request's place among CONCURRENT_REQUESTS to other hosts."""
        downloader = self.crawler.engine.downloader
        lent = int(downloader.total_concurrency > 0 and self._stepped_aside < _MOST_STEPPED_ASIDE)
        downloader.total_concurrency += lent
        self._stepped_aside += lent
        if slot := self.crawler.engine._slot:
            slot.nextcall.schedule()
        try:
            yield
        finally:
            downloader.total_concurrency -= lent
            self._stepped_aside -= lent

    async def _fetch(self, download: _core.Download, request: Request) -> None:
        stats, body = self.crawler.stats, None
        meta = {key: request.meta[key] for key in _KEPT_META if key in request.meta} | _ROBOTS_META
        kept = [(name, value) for name in _KEPT_HEADERS for value in request.headers.getlist(name)]
        stats.inc_value("robotstxt/request_count")
        while body is None:
            url, validators = download.request()
            headers = [*validators, *kept]
            fetch = Request(url, NO_CALLBACK, headers=headers, meta=meta, priority=1000)
            try:
                response = await self.crawler.engine.download_async(fetch)
            except Exception as error:
                stats.inc_value(f"robotstxt/exception_count/{type(error)}")
                download.failed(type(error).__name__)
                return
            peer = None if "proxy" in fetch.meta else response.ip_address
            body = download.answered(
                response.status,
                list(header_pairs(response.headers)),
                response.body,
                str(peer) if peer else None,
            )
        stats.inc_value("robotstxt/response_count")
        stats.inc_value(f"robotstxt/response_status_count/{response.status}")
        await self.crawler.signals.send_catch_log_async(
            signals.robots_parsed, robotparser=Parser(body), request=request
        )

    def refusal(self, request: Request, decision: Decision) -> IgnoreRequest:
        """Counts and logs a dropped request, and gives the exception that drops it."""
        extra = {"spider": self.crawler.spider}
        if decision.verdict in ("disallow", "invalid"):
            logger.debug("Forbidden by robots.txt: %s. %s", request, decision.reason, extra=extra)
            self.crawler.stats.inc_value("robotstxt/forbidden")
            return IgnoreRequest("Forbidden by robots.txt")
        is_wait = decision.verdict == "wait"
        why = (
            "it would wait longer than DOORSIGN_MAX_WAIT" if is_wait else "its site is unreachable"
        )
        self.crawler.stats.inc_value(f"robotstxt/{'wait_too_long' if is_wait else 'unreachable'}")
        self._dropped[why] += 1
        level = logging.WARNING if self._dropped[why] <= 10 else logging.DEBUG
        logger.log(level, "Dropped %s, since %s. %s", request, why, decision.reason, extra=extra)
        return IgnoreRequest(f"Dropped, since {why}. {decision.reason}")

    def _close(self) -> None:
        for why, count in self._dropped.items():
            logger.warning("Requests dropped since %s: %d", why, count)
        self._of_crawler.pop(self.crawler, None)

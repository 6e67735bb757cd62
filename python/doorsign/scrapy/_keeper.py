"""What one crawl's parts share: the settings, the Gate, and the count of what was not fetched."""

from __future__ import annotations

import logging
import os
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import ClassVar, TypeVar
from urllib.request import getproxies
from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers
from scrapy.settings import BaseSettings
from scrapy.utils.python import without_none_values

from doorsign import _core, _tasks
from doorsign._gate import Settings
from doorsign._page import header_pairs
from doorsign._results import Decision, Refused
from doorsign.scrapy._engine import Alarm, Engine
from doorsign.scrapy._traffic import Traffic

T = TypeVar("T")
logger = logging.getLogger("doorsign.scrapy")

# How often whatever waits in the downloader looks whether the crawl is closing.
LONGEST_SLEEP = 0.5
LOGIN_META = ["http_user", "http_pass", "http_auth_domain"]


class Closing(Exception):
    """The crawl is closing, and does not wait for this."""


def is_exempt(request: Request) -> bool:
    is_web = request.url.startswith(("http:", "https:"))
    return not is_web or bool(request.meta.get("dont_obey_robotstxt"))


def _wished(settings: BaseSettings, own: str, scrapys: str) -> str | float | None:
    """Scrapy's own default is no wish of the user's."""
    value: str | float | None = settings.get(own)
    return settings[scrapys] if value is None and settings.getpriority(scrapys) else value


def _gate_settings(settings: BaseSettings) -> Settings:
    delay = _wished(settings, "DOORSIGN_DELAY", "DOWNLOAD_DELAY")
    concurrency = _wished(settings, "DOORSIGN_CONCURRENCY", "CONCURRENT_REQUESTS_PER_DOMAIN")
    store = settings.get("DOORSIGN_STORE") or None
    if not store and (job := settings.get("JOBDIR")):
        Path(job).mkdir(parents=True, exist_ok=True)
        store = f"sqlite:{Path(job, 'doorsign.sqlite').absolute()}"
    return Settings(
        "Scrapy",
        dialect=settings.get("DOORSIGN_DIALECT", Settings.dialect),
        delay=None if delay is None else float(delay),
        concurrency=int(concurrency or 0) or Settings.concurrency,
        max_wait=settings.getfloat("DOORSIGN_MAX_WAIT", Settings.max_wait),
        max_retry_after=settings.getfloat("DOORSIGN_MAX_RETRY_AFTER", Settings.max_retry_after),
        store=store,
        signing_key=os.fsdecode(key) if (key := settings.get("DOORSIGN_SIGNING_KEY")) else None,
        signature_agent=settings.get("DOORSIGN_SIGNATURE_AGENT") or None,
        override_rules=settings.getdict("DOORSIGN_OVERRIDE_RULES"),
        override_pace=settings.getdict("DOORSIGN_OVERRIDE_PACE"),
        override_concurrency=settings.getdict("DOORSIGN_OVERRIDE_CONCURRENCY"),
    )


class Keeper:
    _of_crawler: ClassVar[WeakKeyDictionary[Crawler, Keeper]] = WeakKeyDictionary()

    @classmethod
    def of(cls, crawler: Crawler) -> Keeper:
        if crawler not in cls._of_crawler:
            cls._of_crawler[crawler] = cls(crawler)
        return cls._of_crawler[crawler]

    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self.engine = crawler, Engine(crawler)
        self.settings = settings = _gate_settings(crawler.settings)
        self.retry_time = crawler.settings.getfloat("DOORSIGN_ROBOTS_RETRY_TIME", settings.max_wait)
        self.reads_tdmrep = crawler.settings.getbool("DOORSIGN_TDMREP", True)
        self.obeys_nofollow = crawler.settings.getbool("DOORSIGN_NOFOLLOW", True)
        gate = _core.NativeGate(settings)
        self.gate_for = lru_cache(256)(lambda agent: gate.for_agent(agent, settings.dialect))
        self._default_headers = Headers(
            without_none_values(crawler.settings["DEFAULT_REQUEST_HEADERS"])
        )
        self._has_usual_proxy = bool(getproxies().keys() - {"no"})
        own = {host.lower(): most for host, most in settings.override_concurrency.items()}
        self.traffic = Traffic(self.engine, lambda host: own.get(host, settings.concurrency))
        # Requests that stay in the job for its next run.
        self.kept = 0
        self._dropped: Counter[str] = Counter()
        crawler.signals.connect(self._close, signals.spider_closed)

    def agent(self, request: Request) -> str | bytes:
        settings = self.crawler.settings
        own = settings["ROBOTSTXT_USER_AGENT"] or request.headers.get(b"User-Agent")
        return own or settings["USER_AGENT"] or "*"

    def gate(self, request: Request) -> _core.NativeGate:
        """For this request's robot and credentials, by which a site may show another robots.txt."""
        gate: _core.NativeGate = self.gate_for(self.agent(request))
        headers = Headers({**self._default_headers, **request.headers})
        lines = list(header_pairs(headers))
        if isinstance(request.cookies, dict) and request.cookies and b"Cookie" not in headers:
            lines.append(
                (
                    b"Cookie",
                    "; ".join(
                        f"{name!s}={value!s}" for name, value in request.cookies.items()
                    ).encode(),
                )
            )
        is_proxied = bool(request.meta.get("proxy", self._has_usual_proxy))
        after = request.meta.get("redirect_urls", [None])[-1]
        return gate.driven(lines, signer=self._signer(request), after=after, is_proxied=is_proxied)

    def _signer(self, request: Request) -> str | None:
        """Scrapy adds these later, and to robots.txt's request too."""
        spider, settings = self.crawler.spider, self.crawler.settings
        logins = [
            *(request.meta.get(name) for name in LOGIN_META),
            *(getattr(spider, name, None) for name in ("http_user", "http_pass")),
            *(settings.get(name) for name in ("HTTPAUTH_USER", "HTTPAUTH_PASS")),
            None if isinstance(request.cookies, dict) else request.cookies or None,
        ]
        return repr(logins) if any(logins) else None

    def asker(self, request: Request) -> object:
        """What decides whose rules a request gets."""
        return self.agent(request), request.headers.get(b"Authorization")

    def count(self, name: str, count: int = 1) -> None:
        if self.crawler.stats:
            self.crawler.stats.inc_value(f"robotstxt/{name}", count)

    async def run(self, task: _core.Task[T], send: _tasks.SendAsync) -> T:
        """The task's result. It raises `Closing` sooner than keep the crawl open."""
        with _tasks.cancelled_on_error(task):
            while True:
                while not task.is_ready():
                    with self.engine.lending(), _tasks.watching(task, (alarm := Alarm()).ring):
                        await alarm.wait(LONGEST_SLEEP)
                    if self.engine.is_closing() and not task.is_ready():
                        raise Closing
                if not isinstance(step := task.take(), _core.Exchange):
                    return step
                with self.engine.lending():
                    await send(step)

    def refusal(self, request: Request, decision: Decision) -> IgnoreRequest:
        """Counts and logs a dropped request, and gives the exception that its errback gets."""
        extra = {"spider": self.crawler.spider}
        if decision.verdict in ("disallow", "invalid"):
            logger.debug("Forbidden by robots.txt: %s. %s", request, decision.reason, extra=extra)
            self.count("forbidden")
            error = IgnoreRequest("Forbidden by robots.txt")
            error.__cause__ = Refused(request.url, decision)
            return error
        is_wait = decision.verdict == "wait"
        why = (
            "it would wait longer than DOORSIGN_MAX_WAIT" if is_wait else "its site is unreachable"
        )
        self.count("wait_too_long" if is_wait else "unreachable")
        self._dropped[why] += 1
        level = logging.WARNING if self._dropped[why] <= 10 else logging.DEBUG
        logger.log(level, "Dropped %s, since %s. %s", request, why, decision.reason, extra=extra)
        error = IgnoreRequest(f"Dropped, since {why}. {decision.reason}")
        error.__cause__ = Refused(request.url, decision)
        return error

    def _close(self) -> None:
        self.traffic.close()
        for why, count in self._dropped.items():
            logger.warning("Requests dropped since %s: %d. JOBDIR would keep them.", why, count)
        if self.kept:
            self.count("kept_for_next_run", self.kept)
            logger.warning(
                "Requests that must wait, and stay in JOBDIR for its next run: %d", self.kept
            )
        self._of_crawler.pop(self.crawler, None)

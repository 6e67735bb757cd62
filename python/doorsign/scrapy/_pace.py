"""Each request waits for its host's turn, and its response is reported."""

from __future__ import annotations

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.asyncio import sleep
from scrapy.utils.httpobj import urlparse_cached

from doorsign import _core
from doorsign._results import Refused
from doorsign.scrapy._keeper import Keeper, Lines, is_exempt, logger

# A permit lasts through the download time-out, and this much for Scrapy's own delay.
_SPARE_HOLD = 60
# How often a waiting request looks whether the crawl is closing.
_LONGEST_SLEEP = 0.5
# Stands for the status of a request that got no response.
_NO_ANSWER = 599


class PaceMiddleware:
    """One request at a time goes to a host, and the next interval counts from when Scrapy really
    sent it. So AutoThrottle and jitter can add to the site's interval, but take nothing from it."""

    def __init__(self, crawler: Crawler) -> None:
        self._keeper = Keeper.of(crawler)
        self._hosts = Lines()
        self._turns: dict[Request, _core.NativePermit] = {}
        self._store_is_down = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> PaceMiddleware:
        return cls(crawler)

    def _is_closing(self) -> bool:
        slot = self._keeper.crawler.engine._slot
        return slot is None or slot.closing is not None

    async def process_request(self, request: Request) -> None:
        if is_exempt(request):
            return
        # A request keeps the front of its host's line until its response comes.
        with self._keeper.stepping_aside():
            await self._hosts.enter(_host(request))
            try:
                self._turns[request] = await self._wait_for_turn(request)
            except BaseException:
                self._hosts.leave(_host(request))
                raise

    async def _wait_for_turn(self, request: Request) -> _core.NativePermit:
        hold = float(request.meta.get("download_timeout") or 180) + _SPARE_HOLD
        while not self._is_closing():
            gate = await self._keeper.gate(request)
            try:
                permit, pause, outage = gate.try_acquire(request.url, hold)
            except Refused as refused:
                raise self._keeper.refusal(request, refused.decision) from None
            self._note(outage)
            if permit:
                return permit
            await sleep(min(pause, _LONGEST_SLEEP))
        # Back in the scheduler, JOBDIR keeps it for the next run.
        self._keeper.crawler.engine.crawl(request.replace(dont_filter=True))
        raise IgnoreRequest("The crawl is closing")

    def _note(self, outage: str | None) -> None:
        if outage and not self._store_is_down:
            logger.warning("%s Requests wait until it returns.", outage)
        elif self._store_is_down and not outage:
            logger.info("The shared store is back.")
        self._store_is_down = bool(outage)

    def process_response(self, request: Request, response: Response) -> Response:
        latency = request.meta.get("download_latency", 0.0)
        self._end_turn(request, response.status, response.headers.get(b"Retry-After"), latency)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._end_turn(request, _NO_ANSWER, None, 0.0)

    def _end_turn(
        self, request: Request, status: int, retry_after: bytes | None, started_ago: float
    ) -> None:
        if permit := self._turns.pop(request, None):
            try:
                permit.report(status, retry_after, started_ago)
            finally:
                self._hosts.leave(_host(request))


def _host(request: Request) -> str:
    return urlparse_cached(request).hostname or ""

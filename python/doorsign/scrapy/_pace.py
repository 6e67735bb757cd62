"""The last word before a request is sent, and the report of its response."""

from __future__ import annotations

from time import monotonic

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from doorsign import _tasks
from doorsign._page import Headers, header_pairs
from doorsign._results import Refused
from doorsign.scrapy import _playwright
from doorsign.scrapy._admission import Admission
from doorsign.scrapy._files import Files
from doorsign.scrapy._keeper import Closing, Keeper, is_exempt
from doorsign.scrapy._signing import Signatures
from doorsign.scrapy._traffic import Trip

# Stands for the status of a request that got no response.
_NO_ANSWER = 599
# A request that took longer than usual may have left late, behind a handshake.
_LATEST_START = 0.25


class PaceMiddleware:
    """The next interval counts from when Scrapy really sent a request. So AutoThrottle and jitter
    can add to the site's interval, but take nothing from it."""

    def __init__(self, crawler: Crawler) -> None:
        self._keeper = Keeper.of(crawler)
        self._admission = Admission(self._keeper)
        self._signatures = Signatures(self._keeper)
        crawler.signals.connect(self._note_start, signals.headers_received)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> PaceMiddleware:
        return cls(crawler)

    async def process_request(
        self, request: Request, spider: Spider | None = None
    ) -> Request | None:
        keeper = self._keeper
        trip = keeper.traffic.trips.get(request)
        if trip is None or is_exempt(request):
            return None
        if again := await self._admit(request, trip):
            return again
        if request.meta.get("playwright"):
            _playwright.attach(keeper, request, trip)
        else:
            self._signatures.add(request)
        return None

    async def _admit(self, request: Request, trip: Trip) -> Request | None:
        keeper = self._keeper
        if trip.permit is None:
            # The HTTP cache was expected to answer, and did not.
            return await self._admission.admit(request, trip, heeds_cache=False)
        if trip.asker != keeper.asker(request):
            # A middleware has chosen another User-Agent or login since the rules were asked.
            try:
                decision, _ = await Files(keeper, request).check()
            except Closing:
                decision = None
            if not decision:
                self._report(request, _NO_ANSWER, ())
                return await self._admission.admit(request, trip, heeds_cache=False)
        return None

    def _note_start(self, request: Request) -> None:
        if trip := self._keeper.traffic.trips.get(request):
            host, latency = trip.site.host, request.meta.get("download_latency", 0.0)
            if self._keeper.traffic.has_lagged_since(monotonic() - latency):
                # It may have left at any moment before its answer came.
                trip.sent = monotonic()
                return
            late = min(max(latency - (host.least_latency or 0.0), 0.0), _LATEST_START)
            trip.sent = monotonic() - latency + late
            host.least_latency = min(latency, host.least_latency or latency)

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Response:
        self._report(request, response.status, response.headers)
        return response

    def process_exception(
        self, request: Request, exception: Exception, spider: Spider | None = None
    ) -> None:
        self._report(request, _NO_ANSWER, ())
        if isinstance(exception, Refused):
            # A browser met a closed hop.
            self._keeper.traffic.end(request)
            raise self._keeper.refusal(request.replace(url=exception.url), exception.decision)

    def _report(self, request: Request, status: int, headers: Headers) -> None:
        self._signatures.remove(request)
        _playwright.detach(request)
        trip = self._keeper.traffic.trips.get(request)
        if trip and trip.permit:
            # Where it is not known when the request was sent, the interval counts from now.
            ago = 0.0 if trip.sent is None else max(monotonic() - trip.sent, 0.0)
            _tasks.leave(trip.permit.report(status, list(header_pairs(headers)), ago))
            trip.permit = None
            self._keeper.traffic.ring(trip.site.host)

"""The rules and pace of robots.txt on the way out, and the page's own rules on the way in."""

from __future__ import annotations

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response

from doorsign import _core
from doorsign._page import header_pairs
from doorsign._results import Page
from doorsign.scrapy._admission import RETURNED, Admission
from doorsign.scrapy._files import Files
from doorsign.scrapy._keeper import Closing, Keeper, is_exempt
from doorsign.scrapy._playwright import as_loaded

META_KEY = "doorsign"


def read_page(
    keeper: Keeper, request: Request, response: Response, terms: _core.Terms | None, *, links: bool
) -> Page:
    # Past the engine's limit for a page, the start still has the tags.
    body, headers = response.body[: _core.MAX_PAGE_BYTES], list(header_pairs(response.headers))
    url = request.url if terms else response.url
    return _core.page(body, keeper.agent(request), headers, url, None, None, None, links, terms)


class RulesMiddleware:
    """It comes early, so that a middleware which downloads pages by itself is paced too."""

    def __init__(self, crawler: Crawler) -> None:
        self._keeper = Keeper.of(crawler)
        self._admission = Admission(self._keeper)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> RulesMiddleware:
        return cls(crawler)

    async def process_request(
        self, request: Request, spider: Spider | None = None
    ) -> Request | None:
        # A request made from another's meta must not carry that page's directives.
        request.meta.pop(META_KEY, None)
        if request.meta.pop(RETURNED, False):
            request.dont_filter = False
        if is_exempt(request):
            return None
        traffic = self._keeper.traffic
        trip = traffic.trips.get(request)
        if trip is None or not trip.expected:
            trip = traffic.begin(request, is_scheduled=False, is_in_job=False)
        return await self._admission.admit(request, trip, heeds_cache=True)

    async def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Response:
        if not is_exempt(request):
            loaded = as_loaded(request, response)
            terms = await self._terms(loaded)
            request.meta[META_KEY] = read_page(self._keeper, loaded, response, terms, links=False)
            self._keeper.traffic.end(request)
        return response

    def process_exception(
        self, request: Request, exception: Exception, spider: Spider | None = None
    ) -> None:
        self._keeper.traffic.end(request)

    async def _terms(self, request: Request) -> _core.Terms:
        files, with_tdmrep = Files(self._keeper, request), self._keeper.reads_tdmrep
        is_cut_short = False
        while True:
            try:
                terms = await files.terms(with_tdmrep and not is_cut_short)
            except Closing:
                is_cut_short = True
            else:
                is_unread = with_tdmrep and is_cut_short
                return terms.unread("the crawl closed before its turn") if is_unread else terms

"""The rules of robots.txt on the way out, and those of the page on the way in."""

from __future__ import annotations

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from doorsign._page import page
from doorsign._results import Page
from doorsign.scrapy._keeper import Keeper, is_exempt

META_KEY = "doorsign"
# Past the engine's limit for a page, the start still has the tags.
_MOST_BYTES = 16 << 20


def read_page(keeper: Keeper, request: Request, response: Response, *, links: bool) -> Page:
    body, agent = response.body[:_MOST_BYTES], keeper.agent(request)
    return page(body, agent, headers=response.headers, url=response.url, links=links)


class RulesMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._keeper = Keeper.of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> RulesMiddleware:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        # A request made from another's meta must not carry that page's directives.
        request.meta.pop(META_KEY, None)
        if not is_exempt(request):
            decision = (await self._keeper.gate(request)).check(request.url)
            if decision.verdict not in ("allow", "wait"):
                raise self._keeper.refusal(request, decision)

    def process_response(self, request: Request, response: Response) -> Response:
        if not is_exempt(request):
            request.meta[META_KEY] = read_page(self._keeper, request, response, links=False)
        return response

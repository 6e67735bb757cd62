"""Drops the requests for links that a page asks robots not to follow."""

from __future__ import annotations

from functools import lru_cache

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware
from w3lib.url import canonicalize_url

from doorsign.scrapy._keeper import Keeper, is_exempt, logger
from doorsign.scrapy._rules import META_KEY, read_page


class NofollowMiddleware(BaseSpiderMiddleware):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._keeper = Keeper.of(crawler)
        if not self._keeper.obeys_nofollow:
            raise NotConfigured
        # A page's requests come one after another, so its links are read once.
        self._forbidden_links = lru_cache(16)(self._read_forbidden_links)

    def _read_forbidden_links(self, request: Request, response: Response) -> set[str]:
        links = read_page(self._keeper, request, response, None, links=True).links
        forbidden = {canonicalize_url(link.url) for link in links if not link.follow}
        return forbidden and forbidden - {
            canonicalize_url(link.url) for link in links if link.follow
        }

    def get_processed_request(self, request: Request, response: Response | None) -> Request | None:
        if response is None or response.request is None or is_exempt(request):
            return request
        page = response.meta.get(META_KEY)
        # Neither the same page again nor a form that is sent is a link.
        if page is None or request.url == response.url or request.method != "GET":
            return request
        forbidden = self._forbidden_links(response.request, response)
        if not forbidden or canonicalize_url(request.url) not in forbidden:
            return request
        logger.debug("Not following %s, since %s says nofollow of it", request, response.url)
        self._keeper.count("nofollow")
        return None

"""Requests that scrapy-playwright's browser makes."""

from __future__ import annotations

from inspect import isawaitable
from typing import Any
from urllib.parse import quote

from scrapy import Request
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from doorsign._routes import host_of
from doorsign.scrapy._keeper import Keeper
from doorsign.scrapy._traffic import Trip

_CALLBACK = "playwright_page_init_callback"


class _Opening:
    """Stands in for the spider's callback for a new page, while the request is downloaded."""

    def __init__(self, keeper: Keeper, trip: Trip, own: Any) -> None:
        self._keeper, self._trip, self.own = keeper, trip, own

    async def __call__(self, page: Any, request: Request) -> None:
        from doorsign import _browser

        keeper = self._keeper
        agent = request.headers.get(b"User-Agent")
        robot = _browser.Robot(
            keeper.gate_for(keeper.agent(request)),
            agent.decode("latin-1") if agent else None,
            keeper.settings.timeout,
        )
        try:
            tab = (await _browser.wrap(page.context, robot)).tab(page)
        except Exception:
            # scrapy-playwright would log this, and go on unchecked.
            await page.close()
            raise
        tab.permit, tab.host = self._trip.permit, host_of(request.url)
        if self.own and isawaitable(result := load_object(self.own)(page, request)):
            await result


def attach(keeper: Keeper, request: Request, trip: Trip) -> None:
    request.meta[_CALLBACK] = _Opening(keeper, trip, request.meta.get(_CALLBACK))


def detach(request: Request) -> None:
    if isinstance(opening := request.meta.get(_CALLBACK), _Opening):
        del request.meta[_CALLBACK]
        request.meta.update({_CALLBACK: opening.own} if opening.own else {})


def as_loaded(request: Request, response: Response) -> Request:
    """The request for where the browser has come to, whose site has the say on the page."""
    has_moved = "playwright" in response.flags and response.url != request.url
    if not (has_moved and response.url.startswith(("http:", "https:"))):
        return request
    loaded = request.replace(url=response.url)
    if host_of(response.url) != host_of(request.url):
        # It may hold the first site's login.
        loaded = Request(response.url, meta=dict(request.meta))
        loaded.headers.setlist(b"User-Agent", request.headers.getlist(b"User-Agent"))
    return loaded


def proxy_of(settings: BaseSettings, request: Request) -> str | None:
    """The browser's proxy, which robots.txt must not go round."""
    if not request.meta.get("playwright"):
        return None
    launch = settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS")
    named = settings.getdict("PLAYWRIGHT_CONTEXTS").get(
        request.meta.get("playwright_context", "default")
    )
    context = named or request.meta.get("playwright_context_kwargs") or {}
    flags = (flag.partition("--proxy-server=")[2] for flag in launch.get("args", []))
    proxy = context.get("proxy") or launch.get("proxy") or {"server": max(flags, default="")}
    scheme, _, place = proxy["server"].rpartition("://")
    login = ":".join(quote(proxy.get(part, ""), safe="") for part in ("username", "password"))
    return f"{scheme or 'http'}://{login + '@' if login != ':' else ''}{place}" if place else None

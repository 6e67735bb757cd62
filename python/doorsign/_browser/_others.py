"""Firefox and WebKit, through Playwright's routes.

Those do not stop at a redirect. So a hop is judged once it is sent, and a closed page is emptied.
"""

from __future__ import annotations

import asyncio
from contextlib import suppress
from weakref import WeakSet

from playwright.async_api import Error, Page, Request, Response, Route

from doorsign import _core
from doorsign._browser._context import Polite, Tab, options_of
from doorsign._results import Refused
from doorsign._routes import without_coding


class _Interceptor:
    def __init__(self, polite: Polite) -> None:
        self._polite = polite
        self._checks: set[asyncio.Task[None]] = set()
        self._routed: WeakSet[Request] = WeakSet()

    def _tab(self, request: Request) -> Tab | None:
        # A pop-up's first request has no frame yet.
        with suppress(Error):
            if request.is_navigation_request() and not request.frame.parent_frame:
                return self._polite.tabs.get(request.frame.page)
        return None

    async def handle(self, route: Route, request: Request) -> None:
        polite, url, headers = self._polite, request.url, request.headers
        try:
            if request.is_navigation_request():
                self._routed.add(request)
                await polite.visit(url, headers, headers.get("referer"), self._tab(request))
            else:
                await polite.check(url, headers, headers.get("referer"))
        except (Refused, Error) as error:
            if tab := self._tab(request):
                tab.refusal = error
            return await route.abort("blockedbyclient")
        agent = None if "userAgent" in options_of(polite.context) else polite.robot.user_agent
        await route.fallback(headers=headers | {"user-agent": agent} if agent else None)

    def note_response(self, response: Response) -> None:
        request = response.request
        if not request.is_navigation_request():
            return
        for visit in self._polite.visits:
            if visit.url == request.url and not visit.is_answered:
                visit.answered(response.status, list(response.headers.items()))
                break
        if request in self._routed:
            return self._routed.remove(request)
        check = asyncio.create_task(self._check_late(request))
        self._checks.add(check)
        check.add_done_callback(self._checks.discard)

    async def _check_late(self, request: Request) -> None:
        after = request.redirected_from.url if request.redirected_from else None
        try:
            await self._polite.check(request.url, request.headers, after)
        except (Refused, Error) as error:
            if tab := self._tab(request):
                tab.refusal = error
            with suppress(Error):
                await request.frame.goto("about:blank")

    async def fetch(self, exchange: _core.Exchange) -> None:
        """The context's own client has its proxy and its login."""
        context = self._polite.context
        # It adds these to each request, but robots.txt may redirect to a stranger.
        blank = {
            line["name"].lower(): "" for line in options_of(context).get("extraHTTPHeaders", [])
        }
        headers = blank | dict(exchange.headers)
        response = await context.request.get(
            exchange.url, headers=headers, max_redirects=0, timeout=0
        )
        lines = without_coding([(line["name"], line["value"]) for line in response.headers_array])
        exchange.answer(response.status, lines, await response.body())
        await response.dispose()

    async def after_goto(self, page: Page) -> None:
        await asyncio.gather(*self._checks)
        if (tab := self._polite.tabs.get(page)) and tab.refusal:
            raise Error("Page.goto: it redirects to a page that may not be fetched")


async def intercept(polite: Polite) -> None:
    if polite.robot.native.signature("https://example.com/"):
        raise ValueError("only Chromium can sign each hop; use it, or a Gate with no signing_key")
    interceptor = _Interceptor(polite)
    polite.fetch = interceptor.fetch
    polite.after_goto = interceptor.after_goto
    polite.context.on("response", interceptor.note_response)
    await polite.context.route("**/*", interceptor.handle)

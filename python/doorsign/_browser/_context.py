"""What is done around each request of one context, whichever browser makes it."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import Any
from urllib.parse import urldefrag, urlsplit
from weakref import WeakValueDictionary

from playwright.async_api import BrowserContext, Error, Page, Request, Response

from doorsign import _core, _tasks
from doorsign._page import Headers, header_pairs
from doorsign._results import Refused
from doorsign._routes import Route, Routes, host_of

# By Gate and host, the calls of `goto` that wait. Only the first stands in the Gate's own line, so
# that redirects and frames, whose time-outs are running, need not wait behind them all.
_lines: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()


_MOST_FETCHES = 4


def options_of(context: BrowserContext) -> dict[str, Any]:
    """Playwright has no public way to ask what a context was made with."""
    options: dict[str, Any] = context._impl_obj._options
    return options


@dataclass
class Robot:
    """On whose behalf a context browses."""

    native: _core.NativeGate
    # `None` leaves the browser's own.
    user_agent: str | None
    timeout: float
    # The Gate's, which learn of the browser, and its own way to fetch if it was given one.
    routes: Routes | None = None
    own_route: Callable[[], Route | None] | None = None


class RefusedNavigation(Refused, Error):
    """It begins with the browser's own message, which callers look for."""

    def __init__(self, refused: Refused, message: str) -> None:
        Error.__init__(self, f"{message}\n{refused}")
        Refused.__init__(self, refused.url, refused.decision, refused.failure)

    def __str__(self) -> str:
        return self.message


@dataclass
class Tab:
    """What is known of a page's main frame."""

    # Taken ahead for its next navigation, if that goes to this host.
    permit: _core.NativePermit | None = None
    host: str = ""
    refusal: Exception | None = None

    def give_back(self) -> None:
        permit, self.permit = self.permit, None
        _tasks.leave(permit.release() if permit else None)


class Visit:
    """One navigation's request. Its permit ends with the body, or after the Gate's time-out."""

    def __init__(self, polite: Polite, url: str, permit: _core.NativePermit) -> None:
        self.url, self.is_answered = url, False
        self._visits, self._permit, self._started = polite.visits, permit, monotonic()
        self._timer = asyncio.get_running_loop().call_later(polite.robot.timeout, self.end)
        self._visits.append(self)

    def answered(self, status: int, headers: Headers) -> None:
        self.is_answered = True
        _tasks.leave(
            self._permit.report_head(
                status, list(header_pairs(headers)), monotonic() - self._started
            )
        )
        self._permit.set_reading(True)
        if status >= 300:
            self.end()

    def end(self) -> None:
        if self in self._visits:
            self._visits.remove(self)
            self._timer.cancel()
            _tasks.leave(self._permit.release())


class Polite:
    # The browser's driver sets this to its way of making the Gate's own requests.
    fetch: Callable[[_core.Exchange], Awaitable[None]]

    def __init__(self, context: BrowserContext, robot: Robot) -> None:
        self.context, self.robot = context, robot
        self.tabs: dict[Page, Tab] = {}
        self.visits: list[Visit] = []
        # The browser's driver puts these around each `goto`.
        self.before_goto: Callable[[Page], Awaitable[object]] | None = None
        self.after_goto: Callable[[Page], Awaitable[object]] | None = None
        self._loading: dict[Request, Page] = {}
        self._fetches = asyncio.Semaphore(_MOST_FETCHES)
        self._is_closed = False
        # Until a response shows otherwise.
        self._is_proxied = True
        self._proxy_check: asyncio.Task[None] | None = None
        context.on("page", self._note_page)
        context.once("response", self._note_first_response)
        context.on("request", self._note_request)
        context.on("requestfinished", lambda request: self._note_end(request, has_failed=False))
        context.on("requestfailed", lambda request: self._note_end(request, has_failed=True))
        context.on("close", self._note_context_close)
        for page in context.pages:
            self.tab(page)

    def tab(self, page: Page) -> Tab:
        if page not in self.tabs:
            self.tabs[page] = Tab()
            vars(page)["goto"] = partial(self._goto, page, page.goto)
            page.on("close", self._note_close)
        return self.tabs[page]

    def _note_page(self, page: Page) -> None:
        self.tab(page)

    def _note_context_close(self, _: BrowserContext) -> None:
        self._is_closed = True
        for visit in list(self.visits):
            visit.end()

    def _note_first_response(self, response: Response) -> None:
        async def check() -> None:
            url = urlsplit(response.url)
            with suppress(Error):
                if peer := await response.server_addr():
                    self._is_proxied = peer["port"] != (
                        url.port or (443 if url.scheme == "https" else 80)
                    )

        self._proxy_check = asyncio.create_task(check())

    async def _send(self, exchange: _core.Exchange) -> None:
        try:
            async with self._fetches:
                await asyncio.wait_for(self.fetch(exchange), self.robot.timeout)
        except asyncio.TimeoutError:
            exchange.fail("timeout", f"it timed out after {self.robot.timeout:g} s")
        except Error as error:
            code = re.search(
                r"\b(ERR_\w+|E[A-Z]{5,}|certificate|socket hang up|aborted)\b", error.message
            )
            kind = _core.browser_failure(code[0]) if code else "local"
            exchange.fail(kind, f"the browser reports {code[0] if code else 'a fault of its own'}")
            if kind in ("local", "proxy"):
                raise

    def _route(self) -> Route:
        return Route(
            self._send, self._is_proxied, is_gone=lambda: self._is_closed and not self._is_proxied
        )

    def _note_request(self, request: Request) -> None:
        # A pop-up's first request has no frame yet.
        with suppress(Error):
            if request.is_navigation_request():
                self._loading[request] = request.frame.page

    def _note_end(self, request: Request, *, has_failed: bool) -> None:
        self._loading.pop(request, None)
        for visit in self.visits if request.is_navigation_request() else []:
            if visit.url == request.url and (has_failed or visit.is_answered):
                return visit.end()

    def _note_close(self, page: Page) -> None:
        self.tabs.pop(page, Tab()).give_back()
        for request in [each for each, own in self._loading.items() if own is page]:
            self._note_end(request, has_failed=True)

    async def _way(
        self, url: str, headers: Mapping[str, str], after: str | None
    ) -> tuple[_core.NativeGate, Any]:
        if self._proxy_check:
            await asyncio.shield(self._proxy_check)
        robot = self.robot
        route = robot.own_route() if robot.own_route else self._route()
        if route is None:
            return robot.native, None
        login = [
            options_of(self.context).get(name) for name in ("httpCredentials", "clientCertificates")
        ]
        signed_in = route.signed_in([*headers.items()], repr(login) if any(login) else None)
        if robot.routes and not robot.own_route:
            robot.routes.note(url, signed_in, route)
        return signed_in.drive(robot.native, after), route.send

    async def check(self, url: str, headers: Mapping[str, str], after: str | None) -> float:
        """The site's interval, or else `Refused`. `after` is the URL that led here."""
        native, send = await self._way(url, headers, after)
        decision = await _tasks.run_async(native.require(url), send)
        return decision.interval or 0

    async def _acquire(
        self, url: str, headers: Mapping[str, str], after: str | None
    ) -> _core.NativePermit:
        native, send = await self._way(url, headers, after)
        return await _tasks.run_async(native.acquire(url), send)

    async def visit(
        self, url: str, headers: Mapping[str, str], after: str | None, tab: Tab | None
    ) -> Visit:
        """Waits until a navigation's request may start."""
        permit = None
        if tab and tab.permit:
            # The request may have another URL or login than was expected.
            with suppress(Refused):
                interval = await self.check(url, headers, after)
                if tab.permit and tab.host == host_of(url) and interval <= tab.permit.interval:
                    permit, tab.permit = tab.permit, None
            tab.give_back()
        return Visit(self, urldefrag(url).url, permit or await self._acquire(url, headers, after))

    async def _wait_ahead(self, tab: Tab, url: str) -> None:
        """Before `goto` starts its time-out. A refusal is left to the navigation itself."""
        options = options_of(self.context)
        headers = {line["name"]: line["value"] for line in options.get("extraHTTPHeaders", [])}
        with suppress(Refused, Error):
            if cookies := await self.context.cookies(url):
                headers["Cookie"] = "; ".join(f"{each['name']}={each['value']}" for each in cookies)
            await self.check(url, headers, None)
            async with _lines.setdefault((self.robot.native, host_of(url)), asyncio.Lock()):
                tab.permit, tab.host = await self._acquire(url, headers, None), host_of(url)

    async def _goto(
        self, page: Page, goto: Callable[..., Awaitable[Response | None]], url: str, **options: Any
    ) -> Response | None:
        tab = self.tabs.get(page) or Tab()
        tab.refusal = None
        try:
            if self.before_goto:
                await self.before_goto(page)
            if not tab.permit and url.lower().startswith(("http:", "https:")):
                await self._wait_ahead(tab, url)
            response = await goto(url, **options)
            if self.after_goto:
                await self.after_goto(page)
        except Error as error:
            if isinstance(tab.refusal, Refused):
                raise RefusedNavigation(tab.refusal, error.message) from None
            raise tab.refusal or error from None
        finally:
            tab.give_back()
        return response

"""Chromium's own interception, for the whole browser.

Playwright's routes see no redirect, and give way to the caller's. This sees each hop of every
frame, pop-up and worker, after those routes.
"""

from __future__ import annotations

import asyncio
from collections import OrderedDict
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from playwright.async_api import Browser, BrowserContext, CDPSession, Error, Frame, Page

from doorsign import _core
from doorsign._browser._context import Polite, Tab, Visit, options_of
from doorsign._browser._hidden import HiddenPage, Json
from doorsign._results import Refused

# A site that is down fails as it would without us.
_REASONS = {
    "connect": "ConnectionRefused",
    "dns": "NameNotResolved",
    "timeout": "TimedOut",
    "cut-off": "ConnectionReset",
}
# How many of the latest frames and requests are remembered.
_MOST_KEPT = 4096
_of_browser: WeakKeyDictionary[Browser, asyncio.Task[_Interceptor]] = WeakKeyDictionary()


class _Recent(OrderedDict[str, Any]):
    def __setitem__(self, key: str, value: Any) -> None:
        super().__setitem__(key, value)
        if len(self) > _MOST_KEPT:
            self.popitem(last=False)


async def _ask(context: BrowserContext, target: Page | Frame, method: str) -> Json:
    session = await context.new_cdp_session(target)
    try:
        return await session.send(method)
    finally:
        with suppress(Error):
            await session.detach()


def _has_frame(tree: Json, frame_id: str) -> bool:
    below = tree.get("childFrames", [])
    return tree["frame"]["id"] == frame_id or any(_has_frame(each, frame_id) for each in below)


class _Interceptor:
    def __init__(self, browser: Browser, session: CDPSession, flags: str, user_agent: str) -> None:
        self._browser, self._session = browser, session
        self._usual_agent = None if "--user-agent=" in flags else user_agent
        self.contexts: dict[BrowserContext, Polite] = {}
        # Chromium's names for Playwright's objects.
        self._context_ids: WeakKeyDictionary[BrowserContext, str] = WeakKeyDictionary()
        self._page_ids: WeakKeyDictionary[Page, str] = WeakKeyDictionary()
        self._owners, self._urls, self._visits = _Recent(), _Recent(), _Recent()
        self._hidden = _Recent()
        self._tasks: set[asyncio.Task[None]] = set()

    @classmethod
    async def start(cls, browser: Browser) -> _Interceptor:
        session = await browser.new_browser_cdp_session()
        flags = ""
        with suppress(Error):
            flags = (await session.send("SystemInfo.getInfo"))["commandLine"]
        own = cls(browser, session, flags, (await session.send("Browser.getVersion"))["userAgent"])
        browser.once("disconnected", lambda _: _of_browser.__delitem__(browser))
        session.on("Fetch.requestPaused", own._begin)
        patterns = [{"urlPattern": "http://*"}, {"urlPattern": "https://*"}]
        await session.send("Fetch.enable", {"patterns": patterns})
        return own

    def add(self, polite: Polite) -> None:
        self.contexts[polite.context] = polite
        polite.context.once("close", lambda context: self.contexts.__delitem__(context))
        # Its open pages were taken for a stranger's.
        self._owners.clear()

    async def learn(self, page: Page) -> None:
        if page not in self._page_ids:
            with suppress(Error):
                info = (await _ask(page.context, page, "Target.getTargetInfo"))["targetInfo"]
                self._page_ids[page] = info["targetId"]
                self._context_ids[page.context] = info["browserContextId"]

    async def _id_of(self, context: BrowserContext) -> str | None:
        for page in context.pages:
            if context not in self._context_ids:
                await self.learn(page)
        return self._context_ids.get(context)

    async def fetch(self, context: BrowserContext, exchange: _core.Exchange) -> None:
        own = await self._id_of(context)
        made = (await self._session.send("Target.getBrowserContexts"))["browserContextIds"]
        if own is None or context not in self.contexts:
            raise Error("the browser's context is closed, or has no page")
        # The default context cannot be named.
        place = {"browserContextId": own} if own in made else {}
        page = HiddenPage(self._session, options_of(context), exchange)
        await page.fetch(place, lambda target: self._hidden.update({target: True}))

    async def _context_of(self, frame_id: str) -> BrowserContext | None:
        if frame_id in self._hidden:
            return None
        try:
            info = await self._session.send("Target.getTargetInfo", {"targetId": frame_id})
        except Error:
            return await self._search_for(frame_id)
        for context in list(self.contexts):
            if await self._id_of(context) == info["targetInfo"].get("browserContextId", ""):
                return context
        return None

    async def _search_for(self, frame_id: str) -> BrowserContext | None:
        """A frame in its parent's process is no target, and only its parent knows of it."""
        contexts = [context for context in self._browser.contexts if context.pages]
        if len(contexts) == 1:
            return contexts[0]

        async def look(context: BrowserContext, frame: Frame) -> BrowserContext | None:
            with suppress(Error):
                tree = (await _ask(context, frame, "Page.getFrameTree"))["frameTree"]
                return context if _has_frame(tree, frame_id) else None
            return None

        # A page answers only once its own navigation is over, so the first to know ends the search.
        frames = [
            (each, frame) for each in contexts for page in each.pages for frame in page.frames
        ]
        looks = [asyncio.create_task(look(*pair)) for pair in frames]
        try:
            for found in asyncio.as_completed(looks):
                if context := await found:
                    return context
        finally:
            for each in looks:
                each.cancel()
        # Its frame has gone, but the request may still be sent.
        return next(iter(self.contexts), None)

    def _begin(self, event: Json) -> None:
        task = asyncio.create_task(self._handle(event))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _handle(self, event: Json) -> None:
        request_id, tab, visit = event["requestId"], None, None
        try:
            if "responseStatusCode" in event or "responseErrorReason" in event:
                return await self._note_response(event)
            frame_id = event["frameId"]
            is_known = frame_id in self._owners
            context: Any = self._owners[frame_id] if is_known else await self._context_of(frame_id)
            self._owners[frame_id] = context
            changes: Json = {}
            if polite := self.contexts.get(context):
                tab = self._tab(polite, event)
                visit = await self._admit(polite, event, tab)
                changes = self._changes(polite, event) | {"interceptResponse": bool(visit)}
            await self._session.send("Fetch.continueRequest", {"requestId": request_id} | changes)
        except Exception as error:
            # Also a fault of ours must not read as permission.
            if visit:
                visit.end()
            elif tab:
                tab.refusal = error
            is_refusal = isinstance(error, Refused)
            usual = "BlockedByClient" if is_refusal else "Failed"
            reason = _REASONS.get(getattr(error, "failure", ""), usual)
            with suppress(Error):
                failing = {"requestId": request_id, "errorReason": reason}
                await self._session.send("Fetch.failRequest", failing)

    def _tab(self, polite: Polite, event: Json) -> Tab | None:
        tabs = polite.tabs.items() if event["resourceType"] == "Document" else []
        return next(
            (tab for page, tab in tabs if self._page_ids.get(page) == event["frameId"]), None
        )

    async def _admit(self, polite: Polite, event: Json, tab: Tab | None) -> Visit | None:
        url, headers = event["request"]["url"], event["request"]["headers"]
        self._urls[event["requestId"]] = url
        after = self._urls.get(event.get("redirectedRequestId", "")) or headers.get("Referer")
        if event["resourceType"] != "Document":
            await polite.check(url, headers, after)
            return None
        visit = self._visits[event["requestId"]] = await polite.visit(url, headers, after, tab)
        return visit

    def _changes(self, polite: Polite, event: Json) -> Json:
        url = event["request"]["url"]
        headers = {name.lower(): (name, text) for name, text in event["request"]["headers"].items()}
        added = {}
        if polite.robot.user_agent and headers.get("user-agent", [None])[-1] == self._usual_agent:
            added["User-Agent"] = polite.robot.user_agent
        # On a script's request to another origin, a signature would fail the CORS preflight.
        is_cors = "origin" in headers and not url.startswith(f"{headers['origin'][1]}/")
        if "signature" not in headers and (event["resourceType"] == "Document" or not is_cors):
            added.update(polite.robot.native.signature(url))
        if not added:
            return {}
        # The browser adds its cookies afresh to each hop.
        headers.pop("cookie", None)
        headers.update({name.lower(): (name, text) for name, text in added.items()})
        return {"headers": [{"name": name, "value": text} for name, text in headers.values()]}

    async def _note_response(self, event: Json) -> None:
        if visit := self._visits.pop(event["requestId"], None):
            if status := event.get("responseStatusCode"):
                lines = event.get("responseHeaders", [])
                visit.answered(status, [(line["name"], line["value"]) for line in lines])
            else:
                visit.end()
        await self._session.send("Fetch.continueRequest", {"requestId": event["requestId"]})


async def intercept(polite: Polite) -> None:
    context, browser = polite.context, polite.context.browser
    assert browser
    if browser not in _of_browser:
        _of_browser[browser] = asyncio.create_task(_Interceptor.start(browser))
    interceptor = await _of_browser[browser]
    interceptor.add(polite)
    polite.before_goto = interceptor.learn
    polite.fetch = partial(interceptor.fetch, context)

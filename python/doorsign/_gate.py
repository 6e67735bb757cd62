"""The Gate, blocking and for asyncio."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from datetime import datetime
from functools import wraps
from typing import Any, ClassVar, ParamSpec, TypeVar, cast

from doorsign import _core, _tasks, _wrap
from doorsign._page import Headers, header_pairs
from doorsign._results import Decision, Fetched, Page, Refused, SitemapEntry
from doorsign._routes import Route, Routes, Transport, by_transport, quietly
from doorsign._wrap._hop import user_agent

Client = TypeVar("Client")
Arguments = ParamSpec("Arguments")
Text = str | bytes


@dataclass(eq=False)
class Settings:
    """The arguments of both Gates. Times are seconds. Later changes have no effect."""

    user_agent: Text
    _: KW_ONLY
    agent: Text | None = None
    dialect: str = "standard"
    delay: float | None = None
    max_wait: float = 300
    timeout: float = 30
    concurrency: int = 1
    hold: float = 300
    cache_bytes: int = 256 << 20
    # The URL may hold a password.
    store: str | None = field(default=None, repr=False)
    public_only: bool = False
    override_rules: Mapping[str, Text] = field(default_factory=dict)
    override_pace: Mapping[str, float] = field(default_factory=dict)
    override_concurrency: Mapping[str, int] = field(default_factory=dict)
    max_retry_after: float = 24 * 3600
    proxy: str | None = field(default=None, repr=False)
    transport: Transport | None = None
    # An Ed25519 key in PEM or JWK, or the path of its file.
    signing_key: Text | os.PathLike[str] | None = field(default=None, repr=False)
    signature_agent: str | None = None


def _retry_header(value: Text | float | None) -> list[tuple[Text, Text]]:
    if value is None:
        return []
    return [("Retry-After", f"{value:f}" if isinstance(value, int | float) else value)]


class Permit:
    """Permission to start one request now. It ends with its report, or its `with` block."""

    def __init__(
        self,
        native: _core.NativePermit,
        end: Callable[[_core.Task[object] | None], None] = _tasks.finish,
    ) -> None:
        self._native = native
        self._end = end

    def report(self, status: int, retry_after: Text | float | None = None) -> None:
        """End it with the response's status and Retry-After. 429 and 503 slow the host down."""
        self._end(self._native.report(status, _retry_header(retry_after)))

    def report_headers(self, status: int, headers: Headers) -> None:
        """The same from all headers, so that a date counts by the host's own clock."""
        self._end(self._native.report(status, list(header_pairs(headers))))

    def release(self) -> None:
        """End it with no report."""
        self._end(self._native.release())

    def __enter__(self) -> Permit:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    async def __aenter__(self) -> Permit:
        return self

    async def __aexit__(self, *_: object) -> None:
        _tasks.leave(self._native.release())


class _Acquiring(Coroutine[Any, Any, Permit]):
    """A coroutine that gives a permit, and may stand in `async with` as it is."""

    def __init__(self, inner: Coroutine[Any, Any, Permit]) -> None:
        self._inner = inner

    def __await__(self) -> Generator[Any, None, Permit]:
        return self._inner.__await__()

    def send(self, value: Any) -> Any:
        return self._inner.send(value)

    def throw(self, *error: Any) -> Any:
        return self._inner.throw(*error)

    def close(self) -> None:
        self._inner.close()

    async def __aenter__(self) -> Permit:
        self._permit = await self._inner
        return self._permit

    async def __aexit__(self, *error: object) -> None:
        await self._permit.__aexit__(*error)


def _or_async_with(
    method: Callable[Arguments, Coroutine[Any, Any, Permit]],
) -> Callable[Arguments, _Acquiring]:
    @wraps(method)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> _Acquiring:
        return _Acquiring(method(*args, **kwargs))

    return call


@dataclass(eq=False)
class _Gate(Settings):
    _is_async: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.transport and self.proxy:
            raise ValueError("give a proxy or a transport, not both")
        self._routes = Routes()
        if self.signing_key is not None:
            key = os.fsdecode(self.signing_key)
            self.signing_key = key if _core.is_key_text(key) else os.path.abspath(key)
        given = {each.name: getattr(self, each.name) for each in fields(Settings)}
        self._given: dict[str, Any] = {
            name: dict(value) if isinstance(value, Mapping) else value
            for name, value in given.items()
        }
        self._of_process = {os.getpid(): _core.NativeGate(Settings(**self._given))}

    @property
    def _native(self) -> _core.NativeGate:
        """A forked child gets a Gate of its own, with the same settings."""
        if (process := os.getpid()) not in self._of_process:
            self._of_process.setdefault(process, _core.NativeGate(Settings(**self._given)))
        return self._of_process[process]

    def _way(self, url: Text, *, is_page: bool = False) -> tuple[_core.NativeGate, Any]:
        """The native Gate for a call of our own, and what makes its requests if it does not."""
        route: Route | None = None
        if transport := self._given.get("transport"):
            route = by_transport(transport, self._is_async)
        elif not self._given.get("proxy") and isinstance(url, str | bytes):
            route = self._routes.of_page(url) if is_page else self._routes.of_site(url)
        if route is None or (route.is_gone and route.is_gone()):
            return self._native, None
        return route.drive(self._native), quietly(route, self._is_async).send

    def __getstate__(self) -> dict[str, Any]:
        if _core.is_key_text(self._given["signing_key"] or ""):
            raise TypeError("a pickle must not hold the signing key; give the Gate its file's path")
        return self._given

    def __setstate__(self, given: dict[str, Any]) -> None:
        vars(self).update(given)
        self.__post_init__()

    def _end(self, task: _core.Task[object] | None) -> None:
        _tasks.finish(task)

    def _page(
        self,
        terms: _core.Terms,
        url: Text,
        body: Text,
        headers: Headers,
        at: datetime | None,
        links: bool,
    ) -> Page:
        agent, lines = self._given["agent"] or self._given["user_agent"], header_pairs(headers)
        return _core.page(body, agent, list(lines), url, None, None, at, links, terms)

    def _fetched(self, url: str, outcome: _core._Outcome) -> Fetched:
        if isinstance(outcome, Refused):
            told = f"{url} was not fetched. {outcome.explanation}"
            return Fetched(url=url, refusal=told, decision=outcome.decision)
        if isinstance(outcome, str):
            return Fetched(url=url, refusal=f"{url} was not fetched: {outcome}.")
        status, headers, body, terms = outcome
        page = self._page(terms, url, body, headers, None, True)
        return Fetched(url=url, status=status, headers=headers, body=body, page=page)

    def signature_headers(self, url: Text) -> dict[str, str]:
        """The Web Bot Auth headers for a request that is sent now, once it has its permit."""
        return dict(self._native.signature(url))

    def report(self, url: Text, status: int, retry_after: Text | float | None = None) -> None:
        """Like `Permit.report`, for the oldest permit for this URL. It does not wait."""
        self._end(self._native.report(url, status, _retry_header(retry_after)))


class Gate(_Gate):
    """Fetches and caches robots.txt and paces requests. Threads may share one."""

    def check(self, url: Text) -> Decision:
        """Whether the site's robots.txt allows the URL at this time of day."""
        native, send = self._way(url)
        return _tasks.run(native.check(url), send)[0]

    def acquire(self, url: Text) -> Permit:
        """Wait until the request may start, or raise `Refused`."""
        native, send = self._way(url)
        return Permit(_tasks.run(native.acquire(url), send))

    def try_acquire(self, url: Text) -> Permit:
        """A permit if the request may start now. Else `Refused`, whose decision says when."""
        native, send = self._way(url)
        return Permit(_tasks.run(native.try_acquire(url, self._given["hold"]), send))

    def fetch_page(
        self, url: Text, *, timeout: float = 30, allow_private: bool = False, tdmrep: bool = False
    ) -> Fetched:
        """One page, within `timeout` seconds in all, or else a refusal to show to a person.

        `tdmrep=True` also waits for tdmrep.json, without which `page.train` is false.
        """
        native, send = self._way(url)
        task = native.fetch_within(url, timeout, allow_private, tdmrep)
        return self._fetched(*_tasks.run(task, send and _tasks.in_background(send)))

    def wrap(self, client: Client) -> Client:
        """Make a `requests.Session` or an `httpx.Client` polite, and return it.

        Every request and redirect hop waits its turn and is reported, or raises `Refused`.
        """
        _wrap.wrap(self, client, is_async=False)
        return client

    def page(
        self,
        url: Text,
        body: Text,
        *,
        headers: Headers = (),
        at: datetime | None = None,
        links: bool = True,
    ) -> Page:
        """`doorsign.page`, with the robots.txt and tdmrep.json of the page's own site."""
        native, send = self._way(url, is_page=True)
        return self._page(_tasks.run(native.terms(url, True), send), url, body, headers, at, links)

    def sitemaps(self, url: Text) -> Iterator[SitemapEntry]:
        """The pages of a site's sitemaps or of one sitemap, following indexes."""
        native, send = self._way(url)
        task, walk = native.sitemaps(url)

        def step() -> SitemapEntry | bool | None:
            walk.advance()
            return _tasks.run(task, send)

        def pages(found: SitemapEntry | bool | None) -> Iterator[SitemapEntry]:
            with _tasks.cancelled_on_error(task):
                while found:
                    if isinstance(found, SitemapEntry):
                        yield found
                    found = step()

        # The first step is taken now, so that a bad URL fails here.
        return pages(step())


class AsyncGate(_Gate):
    """The Gate for asyncio. Nothing blocks the loop, and a cancelled call blocks nobody."""

    _is_async = True

    def _end(self, task: _core.Task[object] | None) -> None:
        _tasks.leave(task)

    async def check(self, url: Text) -> Decision:
        """Whether the site's robots.txt allows the URL at this time of day."""
        native, send = self._way(url)
        return (await _tasks.run_async(native.check(url), send))[0]

    @_or_async_with
    async def acquire(self, url: Text) -> Permit:
        """Wait until the request may start, or raise `Refused`."""
        native, send = self._way(url)
        return Permit(await _tasks.run_async(native.acquire(url), send), self._end)

    @_or_async_with
    async def try_acquire(self, url: Text) -> Permit:
        """A permit if the request may start now. Else `Refused`, whose decision says when."""
        native, send = self._way(url)
        task = native.try_acquire(url, self._given["hold"])
        return Permit(await _tasks.run_async(task, send), self._end)

    async def fetch_page(
        self, url: Text, *, timeout: float = 30, allow_private: bool = False, tdmrep: bool = False
    ) -> Fetched:
        """One page, within `timeout` seconds in all, or else a refusal to show to a person.

        `tdmrep=True` also waits for tdmrep.json, without which `page.train` is false.
        """
        native, send = self._way(url)
        task = native.fetch_within(url, timeout, allow_private, tdmrep)
        with _tasks.in_background_async(send) as start:
            last, outcome = await _tasks.run_async(task, start)
        return await asyncio.to_thread(self._fetched, last, outcome)

    async def wrap_browser(self, context: Client) -> Client:
        """Make a Playwright `BrowserContext` polite, and return it.

        Every navigation and redirect hop waits its turn, and a page's resources are checked.
        """
        from doorsign import _browser

        transport, proxy = self._given["transport"], self._given["proxy"]
        robot = _browser.Robot(self._native, user_agent(self), self.timeout, self._routes)
        if transport or proxy:
            robot.own_route = lambda: by_transport(transport, True) if transport else None
        await _browser.wrap(cast(Any, context), robot)
        return context

    def wrap(self, client: Client) -> Client:
        """Make an `httpx.AsyncClient` or an `aiohttp.ClientSession` polite, and return it.

        Every request and redirect hop waits its turn and is reported, or raises `Refused`.
        """
        _wrap.wrap(self, client, is_async=True)
        return client

    async def page(
        self,
        url: Text,
        body: Text,
        *,
        headers: Headers = (),
        at: datetime | None = None,
        links: bool = True,
    ) -> Page:
        """`doorsign.page`, with the robots.txt and tdmrep.json of the page's own site."""
        native, send = self._way(url, is_page=True)
        terms = await _tasks.run_async(native.terms(url, True), send)
        return await asyncio.to_thread(self._page, terms, url, body, headers, at, links)

    async def sitemaps(self, url: Text) -> AsyncIterator[SitemapEntry]:
        """The pages of a site's sitemaps or of one sitemap, following indexes."""
        native, send = self._way(url)
        task, walk = native.sitemaps(url)
        with _tasks.cancelled_on_error(task):
            walk.advance()
            while step := await _tasks.run_async(task, send):
                if isinstance(step, SitemapEntry):
                    yield step
                await asyncio.sleep(0)
                walk.advance()

    async def __aenter__(self) -> AsyncGate:
        return self

    async def __aexit__(self, *_: object) -> None:
        """Wait until a shared store has taken every report, as the process's exit does too."""
        await asyncio.to_thread(_tasks.flush)

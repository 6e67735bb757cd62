"""The ways by which a Gate's own requests go, so that none goes round a client's proxy."""

from __future__ import annotations

import asyncio
import errno
import socket
import ssl
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from doorsign import _core
from doorsign._page import Headers, Text, header_pairs

Errors = Mapping[str, tuple[type[BaseException], ...]]
Transport = Callable[[str, dict[str, str]], Any]

# How many of the latest origins and URLs are remembered.
_MOST_KEPT = 512
_SHORTAGES = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)
_USUAL_ERRORS: Errors = {
    "proxy": (),
    "timeout": (TimeoutError, asyncio.TimeoutError),
    "tls": (ssl.SSLError,),
    "dns": (socket.gaierror,),
    "connect": (ConnectionRefusedError,),
}


@dataclass(frozen=True)
class Route:
    """How one request goes, and as whom."""

    # It takes an exchange, and is a coroutine function for an AsyncGate.
    send: Callable[[_core.Exchange], Any]
    is_proxied: bool
    headers: list[tuple[Text, Text]] = field(default_factory=list)
    # Names a way of signing in that the headers do not show.
    signer: str | None = None
    # Whether its client has closed, and hid no proxy, so that the Gate may fetch by itself again.
    is_gone: Callable[[], bool] | None = None

    def signed_in(self, headers: list[tuple[Text, Text]], signer: str | None) -> Route:
        return replace(self, headers=headers, signer=signer)

    def drive(self, gate: _core.NativeGate, after: str | None = None) -> _core.NativeGate:
        return gate.driven(
            self.headers, signer=self.signer, after=after, is_proxied=self.is_proxied
        )


def origin_of(url: Text) -> tuple[str, str]:
    with suppress(ValueError):
        parts = urlsplit(url if isinstance(url, str) else url.decode())
        return parts.scheme, parts.netloc.rpartition("@")[2].lower()
    return "", ""


def host_of(url: str) -> str:
    return origin_of(url)[1].partition(":")[0]


class Routes:
    """What a Gate has seen of its wrapped clients."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent: OrderedDict[object, Route] = OrderedDict()
        self._last: Route | None = None
        # By the settings of the client that was wrapped last.
        self.usual: Callable[[str], Route] | None = None

    def note(self, url: str, signed_in: Route, anonymous: Route) -> None:
        # A forked child may have inherited the lock while it was held.
        if self._lock.acquire(timeout=0.1):
            for key, route in [(url, signed_in), (origin_of(url), anonymous)]:
                self._recent[key] = route
                self._recent.move_to_end(key)
            while len(self._recent) > _MOST_KEPT:
                self._recent.popitem(last=False)
            self._lock.release()
        self._last = anonymous

    def of_page(self, url: Text) -> Route | None:
        """With the credentials that fetched it."""
        return self._recent.get(url) or self.of_site(url)

    def of_site(self, url: Text) -> Route | None:
        if not (self.usual or self._last):
            return None
        if known := self._recent.get(origin := origin_of(url)):
            return known
        routes = [self._last]
        with suppress(ValueError):
            routes.insert(0, self.usual("://".join(origin)) if self.usual and all(origin) else None)
        return max(filter(None, routes), key=lambda route: route.is_proxied, default=None)


def quietly(route: Route, is_async: bool) -> Route:
    """For the Gate's own calls, whose answer tells of a fault of ours in place of an exception."""

    def send(exchange: _core.Exchange) -> None:
        with suppress(Exception):
            route.send(exchange)

    async def send_async(exchange: _core.Exchange) -> None:
        with suppress(Exception):
            await route.send(exchange)

    return replace(route, send=send_async if is_async else send)


def by_transport(transport: Transport, is_async: bool) -> Route:
    """It may hide a proxy, so no name is looked up."""

    def answer(exchange: _core.Exchange, status: int, headers: Headers, body: bytes) -> None:
        exchange.answer(status, without_coding(headers), bytes(body))

    def send(exchange: _core.Exchange) -> None:
        with failures_told(exchange, {}, is_proxied=False):
            answer(exchange, *transport(exchange.url, dict(exchange.headers)))

    async def send_async(exchange: _core.Exchange) -> None:
        with failures_told(exchange, {}, is_proxied=False):
            answer(exchange, *await transport(exchange.url, dict(exchange.headers)))

    return Route(send_async if is_async else send, is_proxied=True)


def without_coding(headers: Headers) -> list[tuple[Text, Text]]:
    """For a body that is decoded already."""
    names = ("content-encoding", b"content-encoding")
    return [line for line in header_pairs(headers) if line[0].lower() not in names]


class Body(bytearray):
    """The body of one of the Gate's own requests, within its limits of size and time."""

    def __init__(self, exchange: _core.Exchange, timeout: float) -> None:
        self._limit, self._deadline = exchange.limit, time.monotonic() + timeout

    def take(self, chunk: bytes) -> bool:
        """Whether more is wanted."""
        self.extend(chunk)
        if time.monotonic() > self._deadline:
            raise TimeoutError
        return bool(chunk) and len(self) <= self._limit


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(20):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


@contextmanager
def failures_told(exchange: _core.Exchange, errors: Errors, *, is_proxied: bool) -> Iterator[None]:
    """Tells the Gate of a client's error, by the types among its causes.

    One that is the proxy's or the program's says nothing of the site, and is raised again.
    """
    try:
        yield
    except Exception as error:
        causes = list(_causes(error))
        kinds = (
            kind
            for kind, usual in _USUAL_ERRORS.items()
            if any(isinstance(cause, usual + errors.get(kind, ())) for cause in causes)
        )
        kind = next(kinds, "cut-off")
        # An error's own text may quote a proxy's password.
        told = (c.strerror for c in reversed(causes) if isinstance(c, OSError) and c.strerror)
        reason = str(next(told, type(error).__name__))
        if any(isinstance(cause, OSError) and cause.errno in _SHORTAGES for cause in causes):
            exchange.fail("local", reason)
        elif kind == "proxy" or (is_proxied and kind in ("dns", "connect")):
            exchange.fail("proxy", f"our proxy cannot be used: {reason}")
            raise
        elif type(error).__module__ == "builtins" and not isinstance(error, OSError):
            exchange.fail("local", f"the client raised {reason}")
            raise
        else:
            exchange.fail(kind, reason)

"""The Gate as the last middleware of each of an `aiohttp.ClientSession`'s requests."""

from __future__ import annotations

import asyncio
import copy
from functools import partial
from typing import Any

import aiohttp
from aiohttp.helpers import get_env_proxy_for_url
from yarl import URL

from doorsign import _core
from doorsign._gate import _Gate
from doorsign._routes import Body, Errors, Route, failures_told, origin_of
from doorsign._wrap import _hop

if not hasattr(aiohttp, "ClientHandlerType"):
    raise TypeError("to wrap a session, doorsign needs aiohttp 3.12 or later")

_ERRORS: Errors = {
    "proxy": (aiohttp.ClientProxyConnectionError,),
    "connect": (aiohttp.ClientConnectorError,),
}
_REFUSALS = _hop.Refusals(
    {
        None: aiohttp.ClientError,
        "timeout": aiohttp.ConnectionTimeoutError,
        "proxy": aiohttp.ClientProxyConnectionError,
        "other": aiohttp.ClientConnectorError,
    }
)
# How often to look whether a body is still being downloaded.
_LOOK_EVERY = 0.25
_FOREVER = 1e9


class _Clock:
    """A request's total time-out, which stands still while the request waits for its turn."""

    def __init__(self, total: float | None) -> None:
        self._left, self._loop = total, asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None

    def start(self, request: Any) -> None:
        if self._left is not None:
            self._timer = self._loop.call_later(self._left, request._timer.timeout)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._left, self._timer = self._timer.when() - self._loop.time(), None


def _end_with_body(hop: _hop.Hop, response: aiohttp.ClientResponse) -> None:
    if (connection := response.connection) is None:
        return hop.end()

    def look(was_reading: bool) -> None:
        # aiohttp downloads by itself, until the caller leaves its buffer full.
        if transport := connection.transport:
            if (is_reading := transport.is_reading()) != was_reading:
                hop.set_reading(is_reading)
            asyncio.get_running_loop().call_later(_LOOK_EVERY, look, is_reading)

    connection.add_callback(hop.end)
    look(False)


class _Polite:
    def __init__(self, gate: _Gate, session: aiohttp.ClientSession) -> None:
        self._gate, self._session, self._connector = gate, session, session.connector
        self._send = partial(type(session)._request, session)

    async def request(self, method: str, url: Any, **settings: Any) -> aiohttp.ClientResponse:
        own = settings.get("middlewares")
        others = tuple(self._session._middlewares if own is None else own)
        timeout = settings.get("timeout", self._session.timeout)
        if timeout is None or isinstance(timeout, int | float):
            timeout = aiohttp.ClientTimeout(timeout)
        if total := getattr(timeout, "total", None):
            # aiohttp's own timer is there for ours to fire. The class is frozen.
            settings["timeout"] = timeout = copy.copy(timeout)
            object.__setattr__(timeout, "total", _FOREVER)
        clock = _Clock(total or None)
        settings["middlewares"] = (*others, partial(self._hop, others, clock))
        try:
            response = await self._send(method, url, **settings)
        except BaseException:
            clock.stop()
            raise
        if response.connection:
            response.connection.add_callback(clock.stop)
        else:
            clock.stop()
        return response

    def usual_route(self, url: str) -> Route:
        proxy, auth = self._session._default_proxy, self._session._default_proxy_auth
        if not proxy and self._session.trust_env:
            try:
                proxy, auth = get_env_proxy_for_url(URL(url))
            except LookupError:
                proxy = None
        return self._route({"proxy": proxy, "proxy_auth": auth})

    def _route(
        self,
        way: dict[str, Any],
        request: aiohttp.ClientRequest | None = None,
        others: tuple[Any, ...] = (),
    ) -> Route:
        is_proxied = bool(way["proxy"]) or "Proxy" in type(self._connector).__name__
        if request is None:
            return Route(partial(self._fetch, way, {}), is_proxied)
        digests = [each for each in others if isinstance(each, aiohttp.DigestAuthMiddleware)]
        signer = (
            repr([(each._login_str, each._password_bytes) for each in digests]) if digests else None
        )
        send = partial(
            self._fetch, way, {origin_of(str(request.url)): [copy.copy(each) for each in digests]}
        )
        return Route(send, is_proxied, _hop.sent_as(request.headers, signer), signer)

    async def _hop(
        self,
        others: tuple[Any, ...],
        clock: _Clock,
        request: aiohttp.ClientRequest,
        handler: aiohttp.ClientHandlerType,
    ) -> aiohttp.ClientResponse:
        way = {
            name: getattr(request, name) for name in ("proxy", "proxy_auth", "proxy_headers", "ssl")
        }
        hop = _hop.Hop(
            self._gate, str(request.url), self._route(way, request, others), self._route(way)
        )
        clock.stop()
        with _REFUSALS.raised(_conn_key=request.connection_key, _os_error=OSError()), hop:
            await hop.wait_async()
            clock.start(request)
            with hop.signing(request.headers):
                response = await handler(request)
            hop.answered(response.status, response.raw_headers, response.headers.get("Location"))
            _end_with_body(hop, response)
        return response

    def _bare_session(self) -> aiohttp.ClientSession:
        """It has the caller's connections, but none of its headers, cookies or logins."""
        connector = self._connector
        if is_closed := connector is None or connector.closed:
            if type(connector) is not aiohttp.TCPConnector:
                raise RuntimeError(
                    "the session is closed, and its connector may have hidden a proxy"
                )
            source = next((info[4] for info in connector._local_addr_infos or []), None)
            connector = aiohttp.TCPConnector(ssl=connector._ssl, local_addr=source and source[:2])
        return aiohttp.ClientSession(
            connector=connector,
            connector_owner=is_closed,
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
        )

    async def _fetch(
        self, way: dict[str, Any], digests: dict[tuple[str, str], Any], exchange: _core.Exchange
    ) -> None:
        with failures_told(exchange, _ERRORS, is_proxied=False):
            body = Body(exchange, self._gate.timeout)
            async with (
                self._bare_session() as session,
                session.get(
                    exchange.url,
                    headers={"Accept-Encoding": "gzip", **dict(exchange.headers)},
                    timeout=aiohttp.ClientTimeout(self._gate.timeout),
                    allow_redirects=False,
                    middlewares=digests.get(origin_of(exchange.url), ()),
                    **{name: value for name, value in way.items() if value is not None},
                ) as response,
            ):
                while body.take(await response.content.readany()):
                    pass
            exchange.answer(response.status, list(response.raw_headers), bytes(body))


def wrap(gate: _Gate, session: aiohttp.ClientSession) -> None:
    polite = _Polite(gate, session)
    # A request's own middlewares replace the session's, so ours is added to each request.
    vars(session)["_request"] = polite.request
    gate._routes.usual = polite.usual_route
    session.headers.setdefault("User-Agent", _hop.user_agent(gate))

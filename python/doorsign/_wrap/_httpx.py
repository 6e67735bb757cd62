"""The Gate around each of an httpx client's transports."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from contextlib import closing, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

import httpx

from doorsign import _core
from doorsign._gate import _Gate
from doorsign._routes import Body, Errors, Route, failures_told, origin_of
from doorsign._wrap import _hop

_ERRORS: Errors = {"timeout": (httpx.TimeoutException,), "connect": (httpx.ConnectError,)}
_REFUSALS = _hop.Refusals(
    {
        None: httpx.RequestError,
        "timeout": httpx.ConnectTimeout,
        "proxy": httpx.ProxyError,
        "cut-off": httpx.RemoteProtocolError,
        "other": httpx.ConnectError,
    }
)
# The `auth` of this thread's or task's request, which a transport is not told.
_auth: ContextVar[httpx.Auth | None] = ContextVar("auth", default=None)
_Auths = dict[tuple[str, str], httpx.Auth]


def _signing(request: httpx.Request) -> tuple[httpx.Auth, str | None]:
    """What signs each request anew, if anything does, and a name for that."""
    auth = _auth.get()
    if isinstance(auth, httpx.DigestAuth):
        login = auth._username, auth._password
        return httpx.DigestAuth(*login), repr(login)
    if (
        auth
        and type(auth) is not httpx.Auth
        and _hop.is_signature(request.headers.get("Authorization"))
    ):
        return auth, repr(auth)
    return httpx.Auth(), None


class _Polite:
    _fetch: Any

    def __init__(self, gate: _Gate, client: httpx.Client | httpx.AsyncClient, inner: Any) -> None:
        self.gate, self.client, self.inner = gate, client, inner
        self._is_proxied = "Proxy" in type(getattr(inner, "_pool", None)).__name__

    def route(self, request: httpx.Request | None = None) -> Route:
        if request is None:
            return Route(partial(self._fetch, {}), self._is_proxied)
        auth, signer = _signing(request)
        send = partial(self._fetch, {origin_of(str(request.url)): auth})
        return Route(send, self._is_proxied, _hop.sent_as(request.headers.raw, signer), signer)

    def _hop(self, request: httpx.Request) -> _hop.Hop:
        return _hop.Hop(self.gate, str(request.url), self.route(request), self.route())

    def _own_request(self, exchange: _core.Exchange) -> httpx.Request:
        # Nobody would close a connection that a closed client keeps.
        lines = [
            ("Accept-Encoding", "gzip"),
            *exchange.headers,
            *[("Connection", "close")] * self.client.is_closed,
        ]
        return httpx.Request(
            "GET",
            exchange.url,
            headers=[(name.encode(), value.encode("latin-1")) for name, value in lines],
            extensions={"timeout": httpx.Timeout(self.gate.timeout).as_dict()},
        )

    def _polite_for(self, url: httpx.URL | str) -> Any:
        """It depends on the host, where some have a proxy."""
        return self.client._transport_for_url(httpx.URL(url))


class _Stream(httpx.SyncByteStream, httpx.AsyncByteStream):
    """A body whose end is the permit's."""

    def __init__(self, hop: _hop.Hop, inner: Any) -> None:
        self._hop, self._inner = hop, inner

    @classmethod
    def watch(cls, hop: _hop.Hop, response: httpx.Response) -> httpx.Response:
        hop.answered(response.status_code, response.headers, response.headers.get("Location"))
        if response.is_closed:
            hop.end()
        else:
            response.stream = cls(hop, response.stream)
        return response

    def __iter__(self) -> Iterator[bytes]:
        with self._hop, self._hop.reading():
            for chunk in self._inner:
                self._hop.set_reading(False)
                yield chunk
                self._hop.set_reading(True)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with self._hop, self._hop.reading():
            async for chunk in self._inner:
                self._hop.set_reading(False)
                yield chunk
                self._hop.set_reading(True)

    def close(self) -> None:
        self._hop.end()
        self._inner.close()

    async def aclose(self) -> None:
        self._hop.end()
        await self._inner.aclose()


class _Transport(_Polite, httpx.BaseTransport):
    def handle_request(self, request: httpx.Request) -> httpx.Response:
        with _REFUSALS.raised(_request=request), self._hop(request) as hop:
            hop.wait()
            with hop.signing(request.headers):
                return _Stream.watch(hop, self.inner.handle_request(request))

    def _fetch(self, auths: _Auths, exchange: _core.Exchange) -> None:
        is_proxied = self._polite_for(exchange.url)._is_proxied
        with failures_told(exchange, _ERRORS, is_proxied=is_proxied):
            flow = auths.get(origin_of(exchange.url), httpx.Auth()).sync_auth_flow(
                self._own_request(exchange)
            )
            with suppress(StopIteration):
                request = next(flow)
                while True:
                    body = Body(exchange, self.gate.timeout)
                    with closing(
                        self._polite_for(request.url).inner.handle_request(request)
                    ) as response:
                        all(map(body.take, filter(None, response.stream)))
                    response.request = request
                    request = flow.send(response)
            exchange.answer(response.status_code, response.headers.raw, bytes(body))

    def __enter__(self) -> _Transport:
        self.inner.__enter__()
        return self

    def close(self) -> None:
        self.inner.close()


class _AsyncTransport(_Polite, httpx.AsyncBaseTransport):
    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        with _REFUSALS.raised(_request=request), self._hop(request) as hop:
            await hop.wait_async()
            with hop.signing(request.headers):
                return _Stream.watch(hop, await self.inner.handle_async_request(request))

    async def _fetch(self, auths: _Auths, exchange: _core.Exchange) -> None:
        is_proxied = self._polite_for(exchange.url)._is_proxied
        with failures_told(exchange, _ERRORS, is_proxied=is_proxied):
            flow = auths.get(origin_of(exchange.url), httpx.Auth()).async_auth_flow(
                self._own_request(exchange)
            )
            with suppress(StopAsyncIteration):
                request = await anext(flow)
                while True:
                    body = Body(exchange, self.gate.timeout)
                    response = await self._polite_for(request.url).inner.handle_async_request(
                        request
                    )
                    try:
                        async for chunk in response.stream:
                            if chunk and not body.take(chunk):
                                break
                    finally:
                        await response.aclose()
                    response.request = request
                    request = await flow.asend(response)
            exchange.answer(response.status_code, response.headers.raw, bytes(body))

    async def __aenter__(self) -> _AsyncTransport:
        await self.inner.__aenter__()
        return self

    async def aclose(self) -> None:
        await self.inner.aclose()


def wrap(gate: _Gate, client: httpx.Client | httpx.AsyncClient) -> None:
    def polite(inner: Any) -> Any:
        kind = _Transport if isinstance(client, httpx.Client) else _AsyncTransport
        return inner and kind(gate, client, inner.inner if isinstance(inner, _Polite) else inner)

    def build_request_auth(*arguments: Any) -> httpx.Auth:
        _auth.set(auth := type(client)._build_request_auth(client, *arguments))
        return auth

    def usual_route(url: str) -> Route:
        try:
            transport: Any = client._transport_for_url(httpx.URL(url))
        except httpx.InvalidURL as error:
            raise ValueError(url) from error
        route: Route = transport.route()
        return route

    # httpx's hooks are not called when a request fails, so they could not end its permit.
    client._transport = polite(client._transport)
    client._mounts = {pattern: polite(inner) for pattern, inner in client._mounts.items()}
    vars(client)["_build_request_auth"] = build_request_auth
    gate._routes.usual = usual_route
    if client.headers.get("User-Agent", "python-httpx/").startswith("python-httpx/"):
        client.headers["User-Agent"] = _hop.user_agent(gate)

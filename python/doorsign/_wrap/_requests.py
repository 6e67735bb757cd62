"""The Gate around each of a `requests.Session`'s adapters."""

from __future__ import annotations

import weakref
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from http.client import IncompleteRead
from typing import Any

import requests
from requests.adapters import BaseAdapter, HTTPAdapter
from requests.auth import HTTPDigestAuth
from requests.exceptions import ProxyError, SSLError
from requests.hooks import dispatch_hook
from requests.structures import CaseInsensitiveDict
from urllib3 import HTTPResponse
from urllib3.exceptions import NewConnectionError, ReadTimeoutError

from doorsign import _core
from doorsign._gate import _Gate
from doorsign._routes import Body, Errors, Route, failures_told, origin_of, without_coding
from doorsign._wrap import _hop, _retry

_ERRORS: Errors = {
    "timeout": (requests.Timeout, ReadTimeoutError),
    "connect": (NewConnectionError,),
}
_REFUSALS = _hop.Refusals(
    {
        None: requests.RequestException,
        "timeout": requests.ConnectTimeout,
        "tls": SSLError,
        "proxy": ProxyError,
        "other": requests.ConnectionError,
    }
)
# The `auth` of the request that this thread prepared last, which an adapter is not told.
_auth: ContextVar[Any] = ContextVar("auth", default=None)


def _signing(request: requests.PreparedRequest) -> tuple[Any, str | None]:
    """What signs each request anew, if anything does, and a name for that."""
    for hook in request.hooks["response"]:
        if isinstance(auth := getattr(hook, "__self__", None), HTTPDigestAuth):
            login: Any = auth.username, auth.password
            return HTTPDigestAuth(*login), repr(login)
    if callable(auth := _auth.get()) and _hop.is_signature(request.headers.get("Authorization")):
        return auth, repr(auth)
    return None, None


class _SharedHeaders(CaseInsensitiveDict[Any]):
    """urllib3 retries with a copy, which a new signature would not reach."""

    def copy(self) -> _SharedHeaders:
        return self


@contextmanager
def _signed(request: requests.PreparedRequest, hop: _hop.Hop) -> Iterator[None]:
    own = request.headers
    with hop.signing(shared := _SharedHeaders(own)):
        request.headers = own if shared == own else shared
        try:
            yield
        finally:
            request.headers = own


def _chunks(raw: Any) -> Iterator[bytes]:
    """Each part of the body as soon as it has come, and still encoded."""
    if hasattr(raw, "read1"):
        yield from iter(partial(raw.read1, 1 << 16, decode_content=False), b"")
    else:
        # Before 2.2, urllib3 can only wait for a full buffer.
        yield from iter(partial(raw._fp.read1, 1 << 16), b"")
        if raw._fp.length:
            raise IncompleteRead(b"")


def _end_with_body(hop: _hop.Hop, raw: Any) -> None:
    if not isinstance(raw, HTTPResponse) or raw.closed or raw.length_remaining == 0:
        return hop.end()
    # No cycle, so that a response that is dropped unread still closes at once.
    proxy, kind = weakref.proxy(raw), type(raw)

    # urllib3 does each read inside this.
    @contextmanager
    def error_catcher() -> Iterator[None]:
        with hop.reading(), kind._error_catcher(proxy):
            yield

    def release_conn() -> None:
        kind.release_conn(proxy)
        hop.end()

    vars(raw).update(_error_catcher=error_catcher, release_conn=release_conn)


class _Polite:
    gate: _Gate
    inner: BaseAdapter

    def __init__(self, gate: _Gate, inner: BaseAdapter) -> None:
        vars(self).update(gate=gate, inner=inner)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.inner, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.inner, name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.gate, self.inner)

    def route(
        self, url: str, settings: dict[str, Any], request: requests.PreparedRequest | None = None
    ) -> Route:
        is_proxied = bool(requests.utils.select_proxy(url, settings.get("proxies") or {}))
        auth, signer = _signing(request) if request else (None, None)
        headers = _hop.sent_as(request.headers, signer) if request else []
        if certificate := settings.get("cert"):
            signer = repr((signer, certificate))
        return Route(
            partial(self._fetch, settings, is_proxied, {origin_of(url): auth}),
            is_proxied,
            headers,
            signer,
        )

    def send(self, request: requests.PreparedRequest, **settings: Any) -> requests.Response:
        url = str(request.url)
        if not url.lower().startswith(("http:", "https:")):
            return self.inner.send(request, **settings)
        hop = _hop.Hop(
            self.gate, url, self.route(url, settings, request), self.route(url, settings)
        )
        with _REFUSALS.raised(request=request, response=None), hop:
            hop.wait()
            with _retry.sending(self.inner, hop), _signed(request, hop):
                response = self.inner.send(request, **settings)
            hop.answered(response.status_code, response.headers, response.headers.get("Location"))
            _end_with_body(hop, response.raw)
        # Digest sends its second request through this.
        vars(response)["connection"] = self
        return response

    def _fetch(
        self,
        settings: dict[str, Any],
        is_proxied: bool,
        auths: dict[tuple[str, str], Any],
        exchange: _core.Exchange,
    ) -> None:
        timeout = self.gate.timeout
        headers = {"Accept-Encoding": "gzip", **dict(exchange.headers)}
        own: dict[str, Any] = settings | {"stream": True, "timeout": timeout}
        with (
            failures_told(exchange, _ERRORS, is_proxied=is_proxied),
            _retry.sending(self.inner, "own"),
        ):
            body, auth = Body(exchange, timeout), auths.get(origin_of(exchange.url))
            request = requests.Request("GET", exchange.url, headers, auth=auth).prepare()
            first = self.inner.send(request, **own)
            with dispatch_hook("response", request.hooks, first, **own) as response:
                if type(self.inner).send is HTTPAdapter.send:
                    lines = list(response.raw.headers.iteritems())
                    all(map(body.take, _chunks(response.raw)))
                else:
                    # Another adapter, such as a cache, may have only the decoded body.
                    lines = without_coding(response.headers)
                    all(map(body.take, response.iter_content(1024)))
                exchange.answer(response.status_code, lines, bytes(body))


class _Adapters(OrderedDict[str, Any]):
    """So that an adapter which is mounted later is polite too."""

    def __init__(self, gate: _Gate, adapters: dict[str, Any]) -> None:
        self.gate = gate
        super().__init__(adapters)

    def __setitem__(self, prefix: str, adapter: Any) -> None:
        inner = adapter.inner if isinstance(adapter, _Polite) else adapter
        super().__setitem__(prefix, _Polite(self.gate, inner))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.gate, dict(self))


def wrap(gate: _Gate, session: requests.Session) -> None:
    def prepare_request(request: requests.Request) -> requests.PreparedRequest:
        _auth.set(request.auth or session.auth)
        return type(session).prepare_request(session, request)

    def usual_route(url: str) -> Route:
        polite: Any = session.get_adapter(url)
        route: Route = polite.route(
            url, dict(session.merge_environment_settings(url, {}, True, None, None))
        )
        return route

    session.adapters = _Adapters(gate, dict(session.adapters))
    vars(session)["prepare_request"] = prepare_request
    gate._routes.usual = usual_route
    if session.headers.get("User-Agent") in (None, requests.utils.default_user_agent()):
        session.headers["User-Agent"] = _hop.user_agent(gate)

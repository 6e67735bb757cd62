"""What is done around one request, whichever client makes it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

from doorsign import _core, _tasks
from doorsign._page import Headers, Text, header_pairs
from doorsign._results import Refused
from doorsign._routes import Route, host_of

if TYPE_CHECKING:
    from doorsign._gate import _Gate

# The last response of this thread or task, if it was a redirect: its URL, and the host it names.
_redirect: ContextVar[tuple[str, str] | None] = ContextVar("redirect", default=None)


def user_agent(gate: _Gate) -> str:
    text: Text = gate._given["user_agent"]
    return (text.encode() if isinstance(text, str) else text).decode("latin-1").strip()


def is_signature(authorization: Text | None) -> bool:
    """Whether it holds for one request only, so that the client must sign robots.txt's anew."""
    return "," in str(authorization)


def sent_as(headers: Headers, signer: str | None) -> list[tuple[Text, Text]]:
    """The headers that may go on robots.txt's request as they are."""
    signed = ("authorization", b"authorization") if signer else ()
    return [line for line in header_pairs(headers) if line[0].lower() not in signed]


class Refusals:
    """Refusals that are also a client's own errors, so that its callers' `except` catches them."""

    def __init__(self, errors: Mapping[str | None, type[Exception]]) -> None:
        """By the kind of robots.txt's failure, with "other" for the rest and `None` for none."""
        self._classes = {
            kind: type("Refused", (Refused, error), {}) for kind, error in errors.items()
        }

    @contextmanager
    def raised(self, **attributes: object) -> Iterator[None]:
        try:
            yield
        except Refused as refused:
            kind = refused.failure if refused.failure in self._classes else "other"
            error = self._classes[kind](refused.url, refused.decision, refused.failure)
            vars(error).update(attributes)
            raise error from None


class Hop:
    """One request and its permit, which ends with the body or with an exception."""

    def __init__(self, gate: _Gate, url: str, route: Route, anonymous: Route) -> None:
        source, target = _redirect.get() or (None, None)
        _redirect.set(None)
        gate._routes.note(url, route, anonymous)
        self._gate, self._url, self._send = gate, url, route.send
        self._native = route.drive(gate._native, source if target == host_of(url) else None)
        self._permit: _core.NativePermit | None = None
        self._headers: MutableMapping[str, Any] | None = None
        self._signature: dict[str, str] = {}

    def wait(self) -> None:
        self._permit = _tasks.run(self._native.acquire(self._url), self._send)
        self._sign()

    async def wait_async(self) -> None:
        self._permit = await _tasks.run_async(self._native.acquire(self._url), self._send)

    def _sign(self) -> None:
        if self._headers is not None:
            self._signature = dict(self._native.signature(self._url))
            self._headers.update(self._signature)

    @contextmanager
    def signing(self, headers: MutableMapping[str, Any]) -> Iterator[None]:
        """Only while the request is sent, since clients copy its headers to hops and errors.

        A signature of the caller's own stays.
        """
        self._headers = None if "Signature" in headers else headers
        self._sign()
        try:
            yield
        finally:
            self._headers = None
            for name in self._signature:
                headers.pop(name, None)

    def __enter__(self) -> Hop:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error:
            self.end()

    def answered(self, status: int, headers: Headers, location: str | None) -> None:
        if self._permit:
            self._gate._end(self._permit.report_head(status, list(header_pairs(headers))))
        if location:
            with suppress(ValueError):
                _redirect.set((self._url, host_of(urljoin(self._url, location))))

    def set_reading(self, is_reading: bool) -> None:
        if self._permit:
            self._permit.set_reading(is_reading)

    @contextmanager
    def reading(self) -> Iterator[None]:
        self.set_reading(True)
        try:
            yield
        finally:
            self.set_reading(False)

    def end(self) -> None:
        permit, self._permit = self._permit, None
        if permit:
            self._gate._end(permit.release())

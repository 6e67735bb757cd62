"""Holds crawlers to robots.txt in Flask or Django: `Guard(app, robots_text, enforce=True)`."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from http import HTTPStatus
from typing import Any

from doorsign import _core, _middleware

__all__ = ["Guard"]


class Guard(_middleware.Guard):
    """A WSGI application around `app`. It only watches until `enforce` is set."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._reading = threading.RLock()

    def __call__(
        self, environ: dict[str, Any], start_response: Callable[..., Any]
    ) -> Iterable[bytes]:
        refusal = None
        try:
            agent = environ.get("HTTP_USER_AGENT", "").encode("latin-1")
            if not _core.is_browser(agent):
                refusal = self._answer(environ, agent)
        except Exception as fault:
            self._report(fault)
        if refusal is None:
            body: Iterable[bytes] = self.app(environ, start_response)
            return body
        start_response(f"{refusal[0]} {HTTPStatus(refusal[0]).phrase}", refusal[1])
        return []

    def _refresh(self) -> None:
        if self._read and self._reading.acquire(timeout=_middleware.LONGEST_WAIT):
            try:
                if read := self._claim_reading():
                    self._native.offer(read())
            except Exception as fault:
                self._report(fault)
            finally:
                self._reading.release()

    def _answer(self, environ: dict[str, Any], agent: bytes) -> _middleware.Refusal | None:
        def raw(name: str) -> bytes:
            text: str = environ.get(name, "")
            return text.encode("latin-1")

        self._refresh()
        if not (target := raw("RAW_URI") or raw("REQUEST_URI")):
            target = _middleware.target_of(raw("SCRIPT_NAME") + raw("PATH_INFO") or b"/")
            target += b"?" + query if (query := raw("QUERY_STRING")) else b""
        method, address = environ["REQUEST_METHOD"], environ.get("REMOTE_ADDR") or ""
        return self._judge(method, raw("HTTP_HOST"), target, agent, address)

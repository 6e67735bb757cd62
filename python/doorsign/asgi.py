"""Holds crawlers to robots.txt in FastAPI or Django: `Guard(app, robots_text, enforce=True)`."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, MutableMapping
from inspect import isawaitable
from typing import Any

from doorsign import _core, _middleware

__all__ = ["Guard"]

Scope = MutableMapping[str, Any]


def _header(scope: Scope, wanted: bytes) -> bytes:
    for name, value in scope["headers"]:
        if name == wanted:
            return bytes(value)
    return b""


class Guard(_middleware.Guard):
    """An ASGI application around `app`. It only watches until `enforce` is set."""

    _reading: asyncio.Task[None] | None = None

    async def __call__(
        self,
        scope: Scope,
        receive: Callable[[], Awaitable[Any]],
        send: Callable[[Any], Awaitable[None]],
    ) -> None:
        refusal = None
        try:
            if scope["type"] == "http" and not _core.is_browser(
                agent := _header(scope, b"user-agent")
            ):
                refusal = await self._answer(scope, agent)
        except Exception as fault:
            self._report(fault)
        if refusal is None:
            await self.app(scope, receive, send)
        else:
            headers = [(name.encode(), value.encode()) for name, value in refusal[1]]
            await send({"type": "http.response.start", "status": refusal[0], "headers": headers})
            await send({"type": "http.response.body", "body": b""})

    async def _take(self, read: Callable[[], Any]) -> None:
        try:
            # A plain function may block, as Django's models do.
            text = await asyncio.to_thread(read)
            self._native.offer(await text if isawaitable(text) else text)
        except Exception as fault:
            self._report(fault)

    async def _answer(self, scope: Scope, agent: bytes) -> _middleware.Refusal | None:
        is_idle = self._reading is None or self._reading.done()
        if is_idle and (read := self._claim_reading()):
            self._reading = asyncio.create_task(self._take(read))
        if self._reading and not self._reading.done():
            _, late = await asyncio.wait([self._reading], timeout=_middleware.LONGEST_WAIT)
            if late:
                self._report(TimeoutError("the function has not given the robots.txt yet"))
        # Some servers leave the query on the raw path.
        path = (scope.get("raw_path") or b"").partition(b"?")[0]
        target = path or _middleware.target_of(scope["path"].encode())
        target += b"?" + query if (query := scope.get("query_string")) else b""
        address = (scope.get("client") or [""])[0]
        return self._judge(scope["method"], _header(scope, b"host"), target, agent, address)

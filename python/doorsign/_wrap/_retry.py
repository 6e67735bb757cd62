"""Makes each of urllib3's retries take a turn, and keeps the Gate's own requests from retrying."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, Literal

from urllib3 import Retry

from doorsign._wrap._hop import Hop

# What this thread is sending. An adapter may also serve a session that is not wrapped.
_sending: ContextVar[Hop | Literal["own"] | None] = ContextVar("sending", default=None)


class _Polite(Retry):
    def is_retry(self, *arguments: Any, **settings: Any) -> bool:
        return _sending.get() != "own" and super().is_retry(*arguments, **settings)

    def increment(self, *arguments: Any, **settings: Any) -> Any:
        hop, response = _sending.get(), settings.get("response")
        if hop == "own":
            return Retry(0, read=False).increment(*arguments, **settings)
        if isinstance(hop, Hop):
            if response is not None:
                hop.answered(response.status, response.headers, None)
            hop.end()
        return super().increment(*arguments, **settings)

    def sleep(self, *arguments: Any, **settings: Any) -> None:
        super().sleep(*arguments, **settings)
        if isinstance(hop := _sending.get(), Hop):
            hop.wait()

    def __reduce__(self) -> tuple[Any, ...]:
        return _remade, (type(self).__bases__[1], vars(self))


def _remade(kind: type[Retry], state: dict[str, Any]) -> Retry:
    retry = object.__new__(kind)
    vars(retry).update(state)
    return retry


@cache
def _polite(kind: type[Retry]) -> type[Retry]:
    return type(kind.__name__, (_Polite, kind), {})


@contextmanager
def sending(adapter: Any, what: Hop | Literal["own"]) -> Iterator[None]:
    retry = getattr(adapter, "max_retries", None)
    if isinstance(retry, Retry) and not isinstance(retry, _Polite) and retry.total != 0:
        kind: Any = type(retry)
        adapter.max_retries = _remade(_polite(kind), vars(retry))
    token = _sending.set(what)
    try:
        yield
    finally:
        _sending.reset(token)

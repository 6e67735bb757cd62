"""What the ASGI and WSGI guards share. Every decision is the native guard's."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from time import monotonic
from typing import Any
from urllib.parse import quote

from doorsign import _core

Refusal = tuple[int, list[tuple[str, str]]]

logger = logging.getLogger("doorsign.guard")
# How long a file from a function or a path is used before it is asked for again.
_FRESH_SECONDS = 1
# How long a request waits for that. Then the last good file counts, or else the request passes.
LONGEST_WAIT = 0.5


def _to_stdout(line: str) -> None:
    sys.stdout.write(f"{line}\n")
    sys.stdout.flush()


def target_of(path: bytes) -> bytes:
    """For a server that gives only the decoded path."""
    return quote(path, safe="/!$&'()*+,;=:@[]").encode()


@dataclass(eq=False)
class Guard:
    app: Any
    # The text, a `pathlib.Path`, or a function that gives the text.
    robots: str | bytes | os.PathLike[str] | Callable[[], Any]
    _: KW_ONLY
    enforce: bool = False
    strict: bool = False
    pace_all: bool = False
    burst: int | None = None
    exempt_paths: Iterable[str] = ()
    exempt_addresses: Iterable[str] = ()
    exempt_agents: Iterable[str] = ()
    # It is given a JSON line for each robot's request.
    log: Callable[[str], object] | None = _to_stdout

    def __post_init__(self) -> None:
        options = {name: getattr(self, name) for name in ("enforce", "strict", "pace_all", "burst")}
        for name in ("exempt_paths", "exempt_addresses", "exempt_agents"):
            values = getattr(self, name)
            options[name] = [values] if isinstance(values, str) else list(values)
        self._native = _core.NativeGuard(options)
        self._faults, self._due = 0, 0.0
        robots = (
            Path(self.robots).read_bytes if isinstance(self.robots, os.PathLike) else self.robots
        )
        self._read = robots if callable(robots) else None
        if not callable(robots):
            self._native.offer(robots)

    def _claim_reading(self) -> Callable[[], Any] | None:
        """The function, if it is time to ask it. It may call the application, and so us again."""
        if self._read is None or monotonic() < self._due:
            return None
        self._due = monotonic() + _FRESH_SECONDS
        return self._read

    def _report(self, fault: Exception) -> None:
        self._faults += 1
        if self._faults.bit_count() == 1:
            logger.warning("A request was not fully judged (%d so far): %r", self._faults, fault)

    def _judge(
        self, method: str, host: bytes, target: bytes, agent: bytes, address: str
    ) -> Refusal | None:
        line, refusal = self._native.judge(method, host, target, agent, address) or (None, None)
        try:
            if line and self.log:
                self.log(line)
        except Exception as fault:
            self._report(fault)
        return refusal and (refusal[0], [*refusal[1], ("content-length", "0")])

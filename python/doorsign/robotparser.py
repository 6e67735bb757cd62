"""A drop-in for urllib's: `from doorsign.robotparser import RobotFileParser`."""

from __future__ import annotations

import math
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterable
from typing import NamedTuple

from doorsign._policies import Policies

__all__ = ["RobotFileParser"]

_TIMEOUT = 30
# One byte past the engine's limit, so that it knows to drop a line that was cut.
_MOST_BYTES = (8 << 20) + 1


class RequestRate(NamedTuple):
    requests: int
    seconds: int


class RobotFileParser:
    def __init__(self, url: str = "") -> None:
        self.sitemaps: list[str] = []
        self.allow_all = False
        self.disallow_all = False
        self.last_checked: float = 0
        self._body = b""
        self._policies = Policies(b"")
        self.set_url(url)

    def set_url(self, url: str) -> None:
        self.url = url
        self.host, self.path = urllib.parse.urlsplit(url)[1:3]

    def mtime(self) -> float:
        return self.last_checked

    def modified(self) -> None:
        self.last_checked = time.time()

    def read(self) -> None:
        """Fetch the file through urllib, with urllib's own reading of the status."""
        try:
            response = urllib.request.urlopen(self.url, timeout=_TIMEOUT)
        except urllib.error.HTTPError as error:
            with error:
                self.disallow_all = error.code in (401, 403, 429) or error.code >= 500
                self.allow_all = not self.disallow_all and error.code >= 400
        else:
            with response:
                body = response.read(_MOST_BYTES)
                if len(body) < _MOST_BYTES:
                    # This raises if the body was cut off, which reading a number of bytes does not.
                    response.read()
            self.allow_all = self.disallow_all = False
            self._body = b""
            self._add(body)

    def parse(self, lines: Iterable[str]) -> None:
        """Read these lines, after any that were given before."""
        self._add("\n".join(line.rstrip("\r\n") for line in lines).encode(errors="surrogateescape"))

    def _add(self, text: bytes) -> None:
        self._body = self._body + b"\n" + text if self._body else text
        self._policies = Policies(self._body)
        self.sitemaps = self._policies.robots().sitemaps
        self.modified()

    def can_fetch(self, useragent: str, url: str) -> bool:
        if self.disallow_all or self.allow_all:
            return not self.disallow_all
        return bool(self.last_checked) and self._policies[useragent]._allows_reference(url)

    def crawl_delay(self, useragent: str) -> int | None:
        delay = self._policies[useragent].schedule.crawl_delay
        return None if delay is None else math.ceil(delay)

    def request_rate(self, useragent: str) -> RequestRate | None:
        rate = self._policies.slowest_rate(useragent)
        return None if rate is None else RequestRate(rate.requests, math.ceil(rate.seconds))

    def site_maps(self) -> list[str] | None:
        return self.sitemaps or None

    def __str__(self) -> str:
        return "\n\n".join("\n".join(group) for group in self._policies.robots()._groups())

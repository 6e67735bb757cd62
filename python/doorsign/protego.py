"""A drop-in for Protego: `from doorsign.protego import Protego`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from datetime import time
from typing import NamedTuple

from doorsign._policies import Policies

__all__ = ["Protego", "RequestRate", "VisitTime"]


class RequestRate(NamedTuple):
    requests: int
    seconds: int
    start_time: time | None
    end_time: time | None


class VisitTime(NamedTuple):
    start_time: time
    end_time: time


class Protego:
    def __init__(self) -> None:
        self._policies = Policies("")

    @classmethod
    def parse(cls, content: str | bytes) -> Protego:
        parser = cls()
        parser._policies = Policies(content)
        return parser

    def can_fetch(self, url: str, user_agent: str) -> bool:
        return self._policies[user_agent]._allows_reference(url)

    def crawl_delay(self, user_agent: str) -> float | None:
        return self._policies[user_agent].schedule.crawl_delay

    def request_rate(self, user_agent: str) -> RequestRate | None:
        rate = self._policies.slowest_rate(user_agent)
        if rate is None:
            return None
        start, end = rate.window or (None, None)
        return RequestRate(rate.requests, math.ceil(rate.seconds), start, end)

    def visit_time(self, user_agent: str) -> VisitTime | None:
        windows = self._policies[user_agent].schedule.visit_times
        return VisitTime(*windows[-1]) if windows else None

    @property
    def sitemaps(self) -> Iterator[str]:
        return iter(self._policies.robots().sitemaps)

    @property
    def preferred_host(self) -> str | None:
        return self._policies.robots().host

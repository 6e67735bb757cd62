"""A signature stands on a request only while it is in the downloader.

Retries, redirects, the HTTP cache and a job's queue all copy a request's headers.
"""

from __future__ import annotations

from scrapy import Request

from doorsign.scrapy._engine import Timer, call_later
from doorsign.scrapy._keeper import Keeper

# Scrapy's own delays may hold a request back for longer than a signature lasts.
_RENEW_EVERY = 20
HEADERS = ("signature", "signature-agent", "signature-input")


class Signatures:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self._timers: dict[Request, Timer] = {}

    def add(self, request: Request) -> None:
        """A signature of the spider's own stays."""
        if self._keeper.settings.signing_key and b"Signature" not in request.headers:
            self._renew(request)

    def _renew(self, request: Request) -> None:
        if lines := self._keeper.gate_for("*").signature(request.url):
            request.headers.update(lines)
            self._timers[request] = call_later(_RENEW_EVERY, lambda: self._renew(request))

    def remove(self, request: Request) -> None:
        if timer := self._timers.pop(request, None):
            timer.cancel()
            for name in HEADERS:
                request.headers.pop(name, None)

"""Whether a request goes on now, goes back to the scheduler, or is refused."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from time import monotonic

from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from doorsign import _core
from doorsign._results import Decision, Refused
from doorsign.scrapy._engine import Alarm
from doorsign.scrapy._files import Files, is_in_cache
from doorsign.scrapy._keeper import LONGEST_SLEEP, Closing, Keeper, logger
from doorsign.scrapy._traffic import Trip

# Marks a request that went back with `dont_filter` set, to pass the duplicate filter once more.
RETURNED = "_doorsign_returned"
# A permit lasts through the download time-out, and this much for Scrapy's own delay.
_SPARE_HOLD = 60
# A longer wait is spent in the scheduler.
_SHORT_WAIT = 0.3
# Someone may clear a host in a shared store, so a waiting site is asked about this often.
_SHARED_LOOK = 5
_OUR_FAULTS = ("store-unavailable", "local-fault")


class _Later(Exception):
    """The request goes back to the scheduler."""


class Admission:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self._is_out_of_order = False

    async def admit(self, request: Request, trip: Trip, *, heeds_cache: bool) -> Request | None:
        """`None` if it may go on, and the request if it must be scheduled again."""
        keeper = self._keeper
        trip.expected = 0
        try:
            with self._in_line(trip):
                await self._wait(request, trip, heeds_cache)
        except (_Later, Closing):
            if not trip.is_scheduled and keeper.traffic.listeners:
                raise IgnoreRequest("The crawl is closing") from None
            if not request.dont_filter:
                request.dont_filter = request.meta[RETURNED] = True
            if not trip.is_scheduled:
                # It is not known whether the engine would schedule it, or ask again at once.
                keeper.crawler.engine.crawl(request)
                raise IgnoreRequest("The crawl is closing") from None
            keeper.traffic.end(request)
            return request
        trip.asker = keeper.asker(request)
        keeper.traffic.passed(trip)
        return None

    @contextmanager
    def _in_line(self, trip: Trip) -> Iterator[None]:
        host = trip.site.host
        host.line.append(trip)
        try:
            yield
        finally:
            host.line.remove(trip)
            self._keeper.traffic.ring(host)

    async def _sleep(self, trip: Trip, seconds: float) -> None:
        trip.alarm = Alarm()
        with self._keeper.engine.lending():
            await trip.alarm.wait(min(seconds, LONGEST_SLEEP))
        if self._keeper.engine.is_closing():
            raise Closing

    async def _wait(self, request: Request, trip: Trip, heeds_cache: bool) -> None:
        keeper, site, began = self._keeper, trip.site, monotonic()
        while True:
            decision, may_recover = await Files(keeper, request).check()
            if decision.verdict != "unreachable":
                site.unreachable_since = None
            is_open = decision.verdict in ("allow", "wait") and decision.cause not in _OUR_FAULTS
            if is_open and heeds_cache and is_in_cache(keeper, request):
                return
            if decision:
                while site.host.line[0] is not trip:
                    await self._sleep(trip, LONGEST_SLEEP)
                if (refusal := await self._try(request, trip)) is None:
                    return
                decision = refusal
            wait = self._bearable_wait(request, trip, decision, may_recover)
            if trip.is_scheduled and monotonic() - began + wait > _SHORT_WAIT:
                self._put_off(trip, wait, is_shelved=False)
                raise _Later
            await self._sleep(trip, wait)

    async def _try(self, request: Request, trip: Trip) -> Decision | None:
        """`None` once the trip has its permit."""
        keeper = self._keeper
        hold = float(request.meta.get("download_timeout") or 180) + _SPARE_HOLD
        task = keeper.gate(request).try_acquire(request.url, hold)
        try:
            trip.permit = await keeper.run(task, Files(keeper, request).send)
        except Refused as refused:
            return refused.decision
        trip.site.is_shelved = False
        if self._is_out_of_order:
            self._is_out_of_order = False
            logger.info("Requests go on again.")
        return None

    def _put_off(self, trip: Trip, wait: float, *, is_shelved: bool) -> None:
        if self._keeper.settings.store:
            wait = min(wait, _SHARED_LOOK)
        trip.site.opens, trip.site.is_shelved = monotonic() + wait, is_shelved

    def _bearable_wait(
        self, request: Request, trip: Trip, decision: Decision, may_recover: bool
    ) -> float:
        """The seconds until it is worth asking again, unless that is too long for this run."""
        keeper, site = self._keeper, trip.site
        if decision.opens_at is None:
            raise keeper.refusal(request, decision)
        wait = max((decision.opens_at - datetime.now(timezone.utc)).total_seconds(), 0.001)
        max_wait, waited = keeper.settings.max_wait, 0.0
        if decision.cause in _OUR_FAULTS:
            # However long that lasts, to drop the requests would lose the whole crawl.
            max_wait = math.inf
            if not self._is_out_of_order:
                self._is_out_of_order = True
                logger.warning("%s Requests wait until that has passed.", decision.reason)
        elif decision.verdict == "unreachable":
            site.unreachable_since = site.unreachable_since or monotonic()
            max_wait, waited = keeper.retry_time, monotonic() - site.unreachable_since
        if _core.bears(decision.cause, wait, waited, max_wait, may_recover):
            return wait
        self._put_off(trip, wait, is_shelved=True)
        raise _Later if trip.is_in_job else keeper.refusal(request, decision)

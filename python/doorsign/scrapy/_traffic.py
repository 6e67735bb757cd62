"""Which requests are under way, and which sites are ready for their next.

This is only a forecast that spares the downloader from waiting. The Gate decides.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from time import monotonic

from scrapy import Request
from scrapy.utils.httpobj import urlparse_cached

from doorsign import _core, _tasks
from doorsign.scrapy._engine import Alarm, Engine, Timer, call_later

# A request leaves the scheduler this much before its turn, to pass the middlewares in time.
_LEAD = 0.02
# How often to look for requests that left the downloader by a way that tells no middleware.
_SWEEP_EVERY = 0.1
# A timer that is this late shows that the event loop is behind.
_LAG = 0.02


def origin_of(request: Request) -> str:
    url = urlparse_cached(request)
    return f"{url.scheme}://{url.netloc.rpartition('@')[2].lower()}"


@dataclass(eq=False, slots=True)
class Host:
    """Pace belongs to the host's name."""

    name: str
    concurrency: int
    sites: dict[str, Site] = field(default_factory=dict)
    under_way: int = 0
    # Those of them that have yet to get their permit.
    asking: int = 0
    next_start: float = 0
    timer: Timer | None = None
    least_latency: float | None = None
    # Those who wait for a permit in the downloader, in their order.
    line: deque[Trip] = field(default_factory=deque)


@dataclass(eq=False, slots=True)
class Site:
    """Rules, hours and outages belong to the origin."""

    origin: str
    host: Host
    queued: int = 0
    opens: float = 0
    # Its wait is too long for this run.
    is_shelved: bool = False
    unreachable_since: float | None = None


@dataclass(eq=False, slots=True)
class Trip:
    """One request's way through the downloader."""

    site: Site
    # Whether it came from our queue, and so can go back there, and whether that is on disk.
    is_scheduled: bool
    is_in_job: bool
    is_asking: bool = True
    # Until then it may still be on its way to the downloader.
    expected: float = 0
    asker: object = None
    permit: _core.NativePermit | None = None
    sent: float | None = None
    alarm: Alarm | None = None


class Traffic:
    def __init__(self, engine: Engine, concurrency: Callable[[str], int]) -> None:
        self._engine, self._concurrency = engine, concurrency
        self._hosts: dict[str, Host] = {}
        self._sweeper: Timer | None = None
        self._sweep_due = self._lagged_at = 0.0
        self.trips: dict[Request, Trip] = {}
        # Each queue's way to hear that a site may be ready.
        self.listeners: list[Callable[[Site], None]] = []

    def site(self, origin: str) -> Site:
        place = origin.partition("://")[2]
        name = (place.partition("]")[0] + "]" if "[" in place else place.split(":")[0]).rstrip(".")
        host = self._hosts.get(name) or Host(name, self._concurrency(name))
        self._hosts[name] = host
        return host.sites.get(origin) or host.sites.setdefault(origin, Site(origin, host))

    def is_ready(self, site: Site, is_in_job: bool) -> bool:
        host = site.host
        if host.asking or host.under_way >= host.concurrency:
            return False
        # With no job to keep them, the requests of a shelved site go to their errbacks.
        is_given_up = site.is_shelved and not is_in_job
        return is_given_up or monotonic() + _LEAD >= max(host.next_start, site.opens)

    def begin(self, request: Request, *, is_scheduled: bool, is_in_job: bool) -> Trip:
        # A middleware may send the same object round again.
        self.end(request)
        trip = Trip(
            self.site(origin_of(request)), is_scheduled, is_in_job, expected=monotonic() + 1
        )
        self.trips[request] = trip
        trip.site.host.under_way += 1
        trip.site.host.asking += 1
        if not self._sweeper:
            self._plan_sweep()
        return trip

    def passed(self, trip: Trip) -> None:
        """The request has got its permit, or needs none."""
        host = trip.site.host
        host.asking -= trip.is_asking
        trip.is_asking = False
        if trip.permit:
            host.next_start = monotonic() + trip.permit.interval
        self.review(host)

    def end(self, request: Request) -> None:
        if trip := self.trips.pop(request, None):
            _tasks.leave(trip.permit.release() if trip.permit else None)
            trip.permit = None
            trip.site.host.under_way -= 1
            self.passed(trip)
            self.ring(trip.site.host)

    def ring(self, host: Host) -> None:
        if host.line and (alarm := host.line[0].alarm):
            alarm.ring()

    def sweep(self) -> None:
        now = monotonic()
        for request, trip in list(self.trips.items()):
            if now > trip.expected and not self._engine.is_downloading(request):
                self.end(request)

    def _plan_sweep(self) -> None:
        self._sweep_due = monotonic() + _SWEEP_EVERY
        self._sweeper = call_later(_SWEEP_EVERY, self._sweep_again)

    def _sweep_again(self) -> None:
        self._note_lag()
        self.sweep()
        self._sweeper = None
        if self.trips:
            self._plan_sweep()

    def _note_lag(self) -> None:
        if self._sweeper and (now := monotonic()) > self._sweep_due + _LAG:
            self._lagged_at = now

    def has_lagged_since(self, moment: float) -> bool:
        self._note_lag()
        return self._lagged_at > moment

    def review(self, host: Host, has_timer_fired: bool = False) -> None:
        """Tells the queues of the host's sites, and looks again when the next of them opens."""
        if host.timer and not has_timer_fired:
            host.timer.cancel()
        now = monotonic()
        for site in host.sites.values():
            for listener in self.listeners if site.queued else []:
                listener(site)
        starts = (max(host.next_start, site.opens) - _LEAD for site in host.sites.values())
        wait = min((start - now for start in starts if start > now), default=None)
        host.timer = None if wait is None else call_later(wait, partial(self.review, host, True))
        is_idle = not (host.timer or host.under_way or any(s.queued for s in host.sites.values()))
        if is_idle and not any(site.unreachable_since for site in host.sites.values()):
            self._hosts.pop(host.name, None)

    def close(self) -> None:
        self.listeners.clear()
        for request in list(self.trips):
            self.end(request)
        for timer in [self._sweeper, *(host.timer for host in self._hosts.values())]:
            if timer:
                timer.cancel()

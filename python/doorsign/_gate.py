"""The Gate, blocking and for asyncio."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field

from doorsign import _core
from doorsign._results import Decision, SitemapEntry

Text = str | bytes


@dataclass(eq=False)
class Settings:
    """The arguments of both Gates. Times are seconds. Later changes have no effect."""

    user_agent: Text
    _: KW_ONLY
    agent: Text | None = None
    dialect: str = "standard"
    delay: float | None = None
    max_wait: float = 300
    timeout: float = 30
    concurrency: int = 1
    hold: float = 300
    cache_bytes: int = 256 << 20
    # The URL may hold a password.
    store: str | None = field(default=None, repr=False)
    public_only: bool = False
    override_rules: Mapping[str, Text] = field(default_factory=dict)
    override_pace: Mapping[str, float] = field(default_factory=dict)


class Permit:
    """Leave to start one request now. It ends when it is reported, or its `with` block is left."""

    def __init__(self, native: _core.NativePermit) -> None:
        self._native = native

    def report(self, status: int, retry_after: Text | float | None = None) -> None:
        """End it with the response's status and Retry-After. 429 and 503 slow the host down."""
        self._native.report(status, retry_after)

    def release(self) -> None:
        """End it with no report."""
        self._native.release()

    def __enter__(self) -> Permit:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


@dataclass(eq=False)
class _Gate(Settings):
    def __post_init__(self) -> None:
        self._native = _core.NativeGate(self)

    def report(self, url: Text, status: int, retry_after: Text | float | None = None) -> None:
        """Like `Permit.report`, for the oldest permit for this URL. It does not wait."""
        self._native.report(url, status, retry_after)


class Gate(_Gate):
    """Fetches and caches robots.txt and paces requests. Threads may share one."""

    def check(self, url: Text) -> Decision:
        """Whether the site's robots.txt allows the URL at this time of day."""
        return self._native.check(url)

    def acquire(self, url: Text) -> Permit:
        """Wait until the request may start, or raise `Refused`."""
        return Permit(self._native.acquire(url))

    def sitemaps(self, url: Text) -> Iterator[SitemapEntry]:
        """The pages of a site's sitemaps or of one sitemap, following indexes."""
        return iter(self._native.sitemaps(url).next, None)


class AsyncGate(_Gate):
    """The Gate for asyncio. A cancelled call blocks nobody."""

    async def check(self, url: Text) -> Decision:
        """Whether the site's robots.txt allows the URL at this time of day."""
        return await self._native.check_async(url)

    async def acquire(self, url: Text) -> Permit:
        """Wait until the request may start, or raise `Refused`."""
        return Permit(await self._native.acquire_async(url))

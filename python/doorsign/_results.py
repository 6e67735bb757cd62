"""What the calls return. The fields are those of the command's JSON."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, time, timezone
from typing import Any, Literal, NamedTuple

from doorsign import _core

Json = dict[str, Any]
Preference = Literal["allow", "disallow", "unknown"]
Verdict = Literal["allow", "disallow", "wait", "unreachable", "invalid"]


def _moment(text: str | None) -> datetime | None:
    if text is None:
        return None
    # Python 3.10 reads neither the Z nor nine digits of a second.
    seconds, _, fraction = text.removesuffix("Z").partition(".")
    moment = datetime.fromisoformat(seconds)
    return moment.replace(microsecond=int(fraction[:6].ljust(6, "0")), tzinfo=timezone.utc)


@dataclass(frozen=True, slots=True, kw_only=True)
class Decision:
    """The answer for one URL, and why. It is true if the URL may be fetched."""

    verdict: Verdict
    cause: str
    reason: str
    line: int | None
    rule: str | None
    interval: float | None
    opens_at: datetime | None
    dialect: str
    usage: dict[str, Preference]
    usage_lines: dict[str, int | None]
    group: str | None = None

    @property
    def allowed(self) -> bool:
        return self.verdict == "allow"

    def __bool__(self) -> bool:
        return self.allowed

    @classmethod
    def _from_json(cls, fields: Json) -> Decision:
        fields["opens_at"] = _moment(fields["opens_at"])
        return cls(**fields)


class Refused(Exception):
    """The Gate did not let a request start. `failure` is why robots.txt could not be fetched."""

    def __init__(self, url: str, decision: Decision, failure: str | None = None) -> None:
        # It may also be one of a wrapped client's errors, which take other arguments.
        self.args = (url, decision)
        self.url, self.decision, self.failure = url, decision, failure

    def __reduce__(self) -> tuple[Any, ...]:
        return Refused, (self.url, self.decision, self.failure)

    @property
    def explanation(self) -> str:
        """Why, by whose rules, and when to come back."""
        decision = self.decision
        return _core.refusal(decision.cause, decision.reason, decision.group, decision.opens_at)

    def __str__(self) -> str:
        return f"{self.decision.verdict}: {self.url}: {self.explanation}"


class Window(NamedTuple):
    """A daily span in UTC. It includes its last minute and may pass midnight."""

    start: time
    end: time


def _window(minutes: list[int]) -> Window:
    return Window(*(time(*divmod(minute, 60)) for minute in minutes))


@dataclass(frozen=True, slots=True)
class RequestRate:
    """At most `requests` in `seconds`, in a window or else always."""

    requests: int
    seconds: float
    window: Window | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Schedule:
    """A robot's schedule as written. `Policy.check` says what holds at a moment."""

    crawl_delay: float | None
    request_rates: tuple[RequestRate, ...]
    visit_times: tuple[Window, ...]

    @classmethod
    def _from_json(cls, fields: Json) -> Schedule:
        return cls(
            crawl_delay=fields["crawl_delay"],
            request_rates=tuple(
                RequestRate(requests, seconds, _window(window) if window else None)
                for requests, seconds, window in fields["request_rates"]
            ),
            visit_times=tuple(map(_window, fields["visit_times"])),
        )


@dataclass(frozen=True, slots=True)
class Link:
    url: str
    follow: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    """The line, tag or header that decided."""

    place: str
    line: int | None
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    """What one robot may do with one page."""

    fetch: bool | None
    verdict: Verdict | None
    index: bool
    follow: bool
    train: bool
    archive: bool
    snippet: bool
    translate: bool
    index_images: bool
    train_on_images: bool
    index_if_embedded: bool
    max_snippet: int | None
    max_image_preview: str | None
    max_video_preview: int | None
    unavailable_after: datetime | None
    usage: dict[str, Preference]
    licenses: list[str]
    tdm_policy: str | None
    decided_by: dict[str, Source]
    warnings: list[str]
    links: list[Link]

    @classmethod
    def _from_json(cls, fields: Json) -> Page:
        fields["unavailable_after"] = _moment(fields["unavailable_after"])
        fields["decided_by"] = {name: Source(**by) for name, by in fields["decided_by"].items()}
        fields["links"] = [Link(**link) for link in fields["links"]]
        return cls(**fields)


@dataclass(frozen=True, slots=True, kw_only=True)
class Fetched:
    """What `fetch_page` gave. It is true if there is a response, whatever its status."""

    # After any redirects. With a refusal, it is the URL to ask for later.
    url: str
    # Why there is no response, in sentences for a person, and the Gate's decision if it refused.
    refusal: str | None = None
    decision: Decision | None = None
    status: int | None = None
    headers: list[tuple[str, str]] = field(default_factory=list, repr=False)
    body: bytes = field(default=b"", repr=False)
    page: Page | None = None

    def __bool__(self) -> bool:
        return self.refusal is None


class _Flat:
    __slots__ = ()

    @classmethod
    def _from_json(cls, fields: Json) -> _Flat:
        return cls(**fields)


class Edit(NamedTuple):
    """These bytes of the file give way to that text."""

    start: int
    end: int
    text: str


class Phrase(NamedTuple):
    """A message as a stable code and named values, for translating it."""

    code: str
    values: dict[str, str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding(_Flat):
    """A mistake in a robots.txt, or something worth knowing."""

    code: str
    severity: Literal["error", "warning", "note"]
    line: int | None
    message: str
    help: str
    fix: str | None
    span: tuple[int, int] | None = field(default=None, compare=False)
    edit: Edit | None = field(default=None, compare=False)
    message_phrase: Phrase | None = field(default=None, compare=False)
    help_phrase: Phrase | None = field(default=None, compare=False)
    minor: bool = field(default=False, compare=False)

    @classmethod
    def _from_json(cls, fields: Json) -> Finding:
        fields["span"] = fields["span"] and (fields["span"]["start"], fields["span"]["end"])
        fields["edit"] = fields["edit"] and Edit(**fields["edit"])
        for name in ["message_phrase", "help_phrase"]:
            fields[name] = Phrase(**fields[name])
        return cls(**fields)


def _restore(self: Finding, state: list[object]) -> None:
    """A pickle from an earlier release lacks the later fields."""
    for place, each in enumerate(self.__dataclass_fields__.values()):
        object.__setattr__(self, each.name, state[place] if place < len(state) else each.default)


# Inside the class, Python 3.10 would replace it with its own.
Finding.__setstate__ = _restore  # type: ignore[attr-defined]


@dataclass(frozen=True, slots=True, kw_only=True)
class Change(_Flat):
    """One difference in effect between two files, for one robot."""

    agent: str
    kind: str
    path: str | None
    old: str | None
    new: str | None
    old_line: int | None
    old_rule: str | None
    new_line: int | None
    new_rule: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class SitemapEntry(_Flat):
    """A page that a sitemap lists, or a sitemap that an index lists."""

    url: str
    lastmod: str | None
    is_sitemap: bool

"""What may a robot do with this page?"""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

from doorsign import _core
from doorsign._results import Page

Text = str | bytes
Headers = Mapping[Any, Any] | Iterable[tuple[Text, Text]]


def header_pairs(headers: Headers) -> Iterator[tuple[Any, Any]]:
    """Each header line, from whichever library's container holds them."""
    if isinstance(headers, str | bytes):
        raise TypeError("headers must be a mapping or pairs, not one string")
    # httpx's items() would join repeated headers, and a robot's name would then cover both.
    items = getattr(headers, "multi_items", None) or getattr(headers, "items", None)
    for name, value in items() if items else headers:
        yield from ((name, line) for line in (value if isinstance(value, list) else [value]))


def page(
    body: Text,
    agent: Text = "*",
    *,
    headers: Headers = (),
    url: Text | None = None,
    policy: _core.Policy | None = None,
    tdmrep: Text | None = None,
    at: datetime | None = None,
    links: bool = True,
) -> Page:
    """Read a page's meta tags, headers and links as `agent` must.

    With the site's `policy` and the page's `url`, the answer covers robots.txt too.
    `links=False` skips the links, which is several times faster.
    """
    return _core.page(body, agent, list(header_pairs(headers)), url, policy, tdmrep, at, links)

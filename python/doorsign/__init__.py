"""May this robot fetch this URL, when, and what may it do with the page?"""

from doorsign import asgi, wsgi
from doorsign._bulk import Filter
from doorsign._core import Policy, Robots, diff, fix, lint, read_sitemap
from doorsign._gate import AsyncGate, Gate, Permit
from doorsign._page import page
from doorsign._results import (
    Change,
    Decision,
    Fetched,
    Finding,
    Link,
    Page,
    Refused,
    RequestRate,
    Schedule,
    SitemapEntry,
    Source,
    Window,
)

__all__ = [
    "AsyncGate",
    "Change",
    "Decision",
    "Fetched",
    "Filter",
    "Finding",
    "Gate",
    "Link",
    "Page",
    "Permit",
    "Policy",
    "Refused",
    "RequestRate",
    "Robots",
    "Schedule",
    "SitemapEntry",
    "Source",
    "Window",
    "asgi",
    "diff",
    "fix",
    "lint",
    "page",
    "read_sitemap",
    "wsgi",
]

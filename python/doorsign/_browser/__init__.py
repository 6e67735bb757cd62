"""Makes a Playwright browser context polite. It is imported only when one is wrapped."""

from __future__ import annotations

import asyncio
from weakref import WeakKeyDictionary

from playwright.async_api import BrowserContext

from doorsign._browser import _chromium, _others
from doorsign._browser._context import Polite, Robot

__all__ = ["Robot", "wrap"]

_wrapped: WeakKeyDictionary[BrowserContext, asyncio.Task[Polite]] = WeakKeyDictionary()


async def _start(context: BrowserContext, robot: Robot) -> Polite:
    polite, browser = Polite(context, robot), context.browser
    context.once("close", lambda _: _wrapped.__delitem__(context))
    is_chromium = browser and browser.browser_type.name == "chromium"
    await (_chromium.intercept if is_chromium else _others.intercept)(polite)
    return polite


async def wrap(context: BrowserContext, robot: Robot) -> Polite:
    """A context that is wrapped again only changes its robot."""
    if not isinstance(context, BrowserContext):
        raise TypeError(
            "the context must be a playwright.async_api.BrowserContext, "
            f"not {type(context).__module__}.{type(context).__name__}"
        )
    if context not in _wrapped:
        _wrapped[context] = asyncio.create_task(_start(context, robot))
    polite = await asyncio.shield(_wrapped[context])
    polite.robot = robot
    return polite

"""Fetches robots.txt with the browser, and so through its proxy and from its machine.

Each fetch has a context of its own, so the caller's sees no page, request or cookie of ours.
"""

from __future__ import annotations

import asyncio
import re
from base64 import b64decode
from contextlib import suppress
from typing import Any

from playwright.async_api import Browser, BrowserContext, Error, Response
from playwright.async_api import Route as Intercepted

from doorsign import _core
from doorsign._routes import Route, without_coding

_MOST_AT_ONCE = 4
# From a page of the same origin, no CORS rule hides the body. The icon would be another request.
_BLANK = "<link rel=icon href=data:,>"
_READ = """async ([url, limit]) => {
  const reader = (await fetch(url, { redirect: "manual", cache: "no-store" })).body?.getReader();
  let text = "";
  for (let part; text.length <= limit && (part = (await reader?.read())?.value); )
    text += Array.from(part, (byte) => String.fromCharCode(byte)).join("");
  return text;
}"""


def options_of(context: BrowserContext) -> dict[str, Any]:
    """Playwright has no public way to ask what a context was made with."""
    options: dict[str, Any] = context._impl_obj._options
    return options


class Files:
    def __init__(self, context: BrowserContext, timeout: float) -> None:
        self._context, self._timeout = context, timeout
        self._places = asyncio.Semaphore(_MOST_AT_ONCE)
        # Unless the browser's driver finds out otherwise, a proxy may hide in the launch options.
        self.is_proxied = True
        options = options_of(context)
        login = [options.get("httpCredentials"), options.get("clientCertificates")]
        self.signer = repr(login) if any(login) else None

    def route(self) -> Route | None:
        if not (browser := self._context.browser):
            return None

        def is_gone() -> bool:
            return not (self.is_proxied or browser.is_connected())

        async def send(exchange: _core.Exchange) -> None:
            async with self._places:
                await self._send(browser, exchange)

        return Route(send, self.is_proxied, is_gone=is_gone)

    async def _new_context(self, browser: Browser, headers: dict[str, str]) -> BrowserContext:
        options = options_of(self._context)
        certificates: Any = [
            {
                name: b64decode(value) if name in ("cert", "key", "pfx") else value
                for name, value in certificate.items()
            }
            for certificate in options.get("clientCertificates", [])
        ]
        logins = options.get("httpCredentials")
        return await browser.new_context(
            proxy=options.get("proxy"),
            http_credentials=logins[0] if isinstance(logins, list) and not logins[1:] else logins,
            client_certificates=certificates or None,
            ignore_https_errors=options.get("ignoreHTTPSErrors"),
            user_agent=options.get("userAgent") or headers.pop("user-agent", None),
            extra_http_headers={
                name: text for name, text in headers.items() if name != "user-agent"
            },
        )

    async def _send(self, browser: Browser, exchange: _core.Exchange) -> None:
        try:
            context = await self._new_context(browser, dict(exchange.headers))
        except Error:
            exchange.fail("local", "the browser is closed")
            raise
        try:
            await asyncio.wait_for(self._fetch(context, exchange), self._timeout)
        except asyncio.TimeoutError:
            exchange.fail("timeout", f"it timed out after {self._timeout:g} s")
        except Error as error:
            code = re.search(r"\b(net::ERR|NS_ERROR|SEC_ERROR)_\w+", error.message)
            kind = _core.browser_failure(code[0]) if code else "local"
            exchange.fail(kind, f"the browser reports {code[0] if code else 'a fault of its own'}")
            if kind in ("local", "proxy"):
                raise
        finally:
            with suppress(Error):
                await context.close()

    async def _fetch(self, context: BrowserContext, exchange: _core.Exchange) -> None:
        async def fulfill(route: Intercepted) -> None:
            await route.fulfill(body=_BLANK, content_type="text/html")

        page = await context.new_page()
        await page.route("**/*", fulfill)
        await page.goto(exchange.url)
        await page.unroute("**/*")
        # Neither a redirect nor the cause of a failure is shown to a script.
        answered: asyncio.Future[Response] = asyncio.Future()
        failed: asyncio.Future[str] = asyncio.Future()
        page.once("response", lambda response: answered.set_result(response))
        page.once("requestfailed", lambda request: failed.set_result(request.failure or ""))
        try:
            text = await page.evaluate(_READ, [exchange.url, exchange.limit])
        except Error as error:
            raise Error(await failed) if "TypeError" in error.message else error from None
        response = await answered
        headers = [(line["name"], line["value"]) for line in await response.headers_array()]
        exchange.answer(response.status, without_coding(headers), text.encode("latin-1"))

"""Fetches robots.txt in a hidden page of the caller's own Chromium context.

So it goes through that context's proxy, which Playwright does not tell, and from the browser's
machine. The caller sees no page, request or cookie of it.
"""

from __future__ import annotations

import asyncio
import itertools
import json
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import CDPSession, Error

from doorsign import _core
from doorsign._routes import without_coding

Json = dict[str, Any]

# From a page of the same origin, no CORS rule hides the body. The icon would be another request.
_BLANK = {
    "responseCode": 200,
    "responseHeaders": [{"name": "Content-Type", "value": "text/html"}],
    "body": b64encode(b"<link rel=icon href=data:,>").decode(),
}
_READ = """async (url, limit, credentials) => {
  const response = await fetch(url, { redirect: "manual", cache: "no-store", credentials });
  const reader = response.body?.getReader();
  let text = "";
  for (let part; text.length <= limit && (part = (await reader?.read())?.value); )
    text += Array.from(part, (byte) => String.fromCharCode(byte)).join("");
  return text;
}"""


class HiddenPage:
    """One fetch. Playwright has no session for such a page, so messages go by the browser's."""

    def __init__(self, browser: CDPSession, options: Json, exchange: _core.Exchange) -> None:
        self._browser, self._options, self._exchange = browser, options, exchange
        self._session = ""
        self._numbers = itertools.count(1)
        self._replies: dict[int, asyncio.Future[Json]] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._challenged: set[str] = set()
        self._head: Json = {}
        self._failure: asyncio.Future[str] = asyncio.Future()

    async def fetch(self, place: Json, note_target: Callable[[str], None]) -> None:
        """`place` names the context."""
        page = {"url": "about:blank", "hidden": True, "background": True}
        target = await self._browser.send("Target.createTarget", page | place)
        note_target(target["targetId"])
        self._browser.on("Target.receivedMessageFromTarget", self._receive)
        try:
            self._session = (await self._browser.send("Target.attachToTarget", target))["sessionId"]
            await self._fetch()
        finally:
            self._browser.remove_listener("Target.receivedMessageFromTarget", self._receive)
            for task in self._tasks:
                task.cancel()
            with suppress(Error):
                await self._browser.send("Target.closeTarget", target)

    async def _send(self, method: str, **parameters: Any) -> Json:
        number = next(self._numbers)
        reply = self._replies[number] = asyncio.Future()
        message = json.dumps({"id": number, "method": method, "params": parameters})
        await self._browser.send(
            "Target.sendMessageToTarget", {"sessionId": self._session, "message": message}
        )
        if "error" in await reply:
            raise Error(reply.result()["error"]["message"])
        result: Json = reply.result()["result"]
        return result

    def _receive(self, event: Json) -> None:
        if event["sessionId"] != self._session:
            return
        message = json.loads(event["message"])
        method, told = message.get("method"), message.get("params", {})
        if (reply := self._replies.pop(message.get("id"), None)) and not reply.done():
            reply.set_result(message)
        elif method == "Network.loadingFailed" and not (
            told.get("canceled") or self._failure.done()
        ):
            self._failure.set_result(told["errorText"])
        elif method in ("Fetch.requestPaused", "Fetch.authRequired"):
            self._tasks.add(asyncio.create_task(self._answer(told)))

    async def _answer(self, event: Json) -> None:
        method = "Fetch.continueRequest"
        answer: Json = {}
        if "authChallenge" in event:
            method, answer = "Fetch.continueWithAuth", {"authChallengeResponse": self._login(event)}
        elif event["resourceType"] == "Document":
            method, answer = "Fetch.fulfillRequest", _BLANK
        elif "responseStatusCode" in event:
            self._head = event
        elif "responseErrorReason" not in event:
            headers = {"accept": "*/*", **dict(self._exchange.headers)}
            headers["user-agent"] = self._options.get("userAgent") or headers["user-agent"]
            lines = [{"name": name, "value": value} for name, value in headers.items()]
            answer = {"headers": lines, "interceptResponse": True}
        with suppress(Error):
            await self._send(method, requestId=event["requestId"], **answer)

    def _login(self, event: Json) -> Json:
        """As Playwright would answer. It lists a proxy's password among these too."""
        logins = self._options.get("httpCredentials") or []
        origin = "://".join(urlsplit(event["request"]["url"])[:2])
        for login in logins if isinstance(logins, list) else [logins]:
            if (
                login.get("origin", origin).lower() == origin
                and event["requestId"] not in self._challenged
            ):
                self._challenged.add(event["requestId"])
                return {
                    "response": "ProvideCredentials",
                    "username": login["username"],
                    "password": login["password"],
                }
        return {"response": "CancelAuth"}

    async def _read(self, credentials: str) -> str:
        arguments = json.dumps([self._exchange.url, self._exchange.limit, credentials])
        script = f"({_READ})(...{arguments})"
        read = await self._send("Runtime.evaluate", expression=script, awaitPromise=True)
        if "exceptionDetails" in read:
            raise Error(await self._failure)
        text: str = read["result"]["value"]
        return text

    async def _fetch(self) -> None:
        await self._send("Network.enable")
        await self._send("Network.setBypassServiceWorker", bypass=True)
        await self._send(
            "Security.setIgnoreCertificateErrors",
            ignore=bool(self._options.get("ignoreHTTPSErrors")),
        )
        await self._send("Fetch.enable", handleAuthRequests=True)
        await self._send("Page.navigate", url=self._exchange.url)
        # With credentials, the answer could set cookies.
        text = await self._read("omit")
        if self._head["responseStatusCode"] == 401 and self._options.get("httpCredentials"):
            text = await self._read("include")
        headers = without_coding(
            [(line["name"], line["value"]) for line in self._head["responseHeaders"]]
        )
        self._exchange.answer(self._head["responseStatusCode"], headers, text.encode("latin-1"))

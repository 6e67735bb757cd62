"""What a browser does beyond the duties of every client."""

import asyncio
import shutil
from contextlib import asynccontextmanager

import doorsign
import pytest
from browsing import UNSET
from conftest import need
from playwright.async_api import Error, async_playwright
from verifier import verify

RULES = "User-agent: *\nDisallow: /x\nCrawl-delay: 0"
FLAGS = ["--disable-background-networking", "--disable-component-update"]


@asynccontextmanager
async def browser(*flags):
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(
            executable_path=need("chromium"), args=[*FLAGS, *flags]
        )


def browse(script, *flags, settings=(), **options):
    async def run():
        async with browser(*flags) as chromium:
            gate = doorsign.AsyncGate("ExampleBot/1.0", **dict(settings))
            context = await gate.wrap_browser(await chromium.new_context(**options))
            return await script(await context.new_page())

    return asyncio.run(run())


def pages(site):
    return {path for path in site.pages() if path != "/favicon.ico"}


def test_no_frame_pop_up_worker_or_resource_reaches_a_closed_path(serve):
    def site_with(more):
        hops = {f"/to-x{n}": (302, {"Location": f"/x{n}"}, "") for n in range(5)}
        return serve({"/robots.txt": RULES, **hops, **more})

    other = site_with({"/frame": "<img src=/to-x0><img src=/ok.png><iframe src=/to-x1></iframe>"})
    worker = "Promise.allSettled([fetch('/x6'), fetch('/data')]).then(() => postMessage(1))"
    site = site_with(
        {
            "/": f"""<script src=/a.js></script><script src=/x.js></script>
                <iframe src=/to-x2></iframe>
                <iframe src={other.origin}/frame></iframe><iframe src=/inner></iframe>""",
            "/inner": "<img src=/x5>",
            "/w.js": (200, {"Content-Type": "text/javascript"}, worker),
        }
    )

    async def script(page):
        # With a second context, a frame's owner must be searched for.
        stranger = await (await page.context.browser.new_context()).new_page()
        await stranger.goto(f"{site.origin}/x-of-a-stranger")
        await page.goto(site.origin)
        await page.evaluate("new Promise((done) => (new Worker('/w.js').onmessage = () => done()))")
        for path in ["/x3", "/to-x4"]:
            async with page.context.expect_event("requestfailed"):
                await page.evaluate("(path) => void open(path)", path)
        await stranger.goto(f"{site.origin}/inner")

    browse(script)
    assert site.pages().count("/x5") == 1
    assert pages(site) - {"/x5"} == {
        *["/", "/a.js", "/to-x2", "/inner", "/w.js", "/data", "/to-x4", "/x-of-a-stranger"]
    }
    assert pages(other) == {"/frame", "/to-x0", "/ok.png", "/to-x1"}


def test_failures_and_cookies_are_the_browsers_own(serve):
    site = serve(
        {
            "/robots.txt": (200, {"Set-Cookie": "robots=1"}, RULES),
            "/loop": (302, {"Location": "/loop"}, ""),
            "/reset": (None, {}, ""),
            "/in": (302, {"Location": "/home", "Set-Cookie": "sid=1"}, ""),
            "/closed": (302, {"Location": "/x"}, ""),
        }
    )

    async def script(page):
        response = await page.goto(f"{site.origin}/in")
        assert response.url == page.url == f"{site.origin}/home"
        assert [cookie["name"] for cookie in await page.context.cookies()] == ["sid"]
        assert page.context.browser.contexts == [page.context] and page.context.pages == [page]
        for path, code in [
            ("/loop", "TOO_MANY_REDIRECTS"),
            ("/reset", "EMPTY_RESPONSE"),
            ("/closed", "BLOCKED_BY_CLIENT"),
        ]:
            with pytest.raises(Error, match=code) as raised:
                await (await page.context.new_page()).goto(site.origin + path)
        return raised.value

    refused = browse(script)
    assert (refused.url, refused.decision.line) == (f"{site.origin}/x", 2)
    home = site.headers[site.paths().index("/home")]
    assert (home["Cookie"], home["User-Agent"]) == ("sid=1", "ExampleBot/1.0")


def test_waiting_in_line_uses_up_no_time_out(serve):
    site = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 3"})

    async def script(page):
        tabs = [page, *[await page.context.new_page() for _ in range(3)]]
        loads = [tab.goto(f"{site.origin}/{n}", timeout=5000) for n, tab in enumerate(tabs)]
        return [response.status for response in await asyncio.gather(*loads)]

    assert browse(script) == [200] * 4


def test_the_callers_user_agent_and_password_stay(serve):
    def private(body):
        challenge = (401, {"WWW-Authenticate": "Basic realm=a"}, "")
        return lambda headers: body if headers["Authorization"] == "Basic YTpi" else challenge

    site = serve({"/robots.txt": private(RULES), "/": private("in"), "/x": private("in")})

    async def script(page):
        assert (await page.goto(site.origin)).status == 200
        with pytest.raises(doorsign.Refused):
            await page.goto(f"{site.origin}/x")

    browse(script, user_agent="Mine/2", http_credentials={"username": "a", "password": "b"})
    assert {headers["User-Agent"] for headers in site.headers} == {"Mine/2"}


def test_robots_txt_goes_through_a_proxy_that_only_a_flag_names(serve):
    proxy = serve({"http://shop.test/robots.txt": RULES})

    async def script(page):
        with pytest.raises(doorsign.Refused, match="Disallow: /x"):
            await page.goto("http://shop.test/x")

    browse(script, f"--proxy-server={proxy.origin}")
    assert [path for path in proxy.paths() if "shop" in path] == ["http://shop.test/robots.txt"]


def test_robots_txt_goes_through_a_contexts_proxy_with_its_password(serve):
    challenge = (407, {"Proxy-Authenticate": "Basic realm=a"}, "")
    proxy = serve(
        {
            "http://shop.test/robots.txt": lambda headers: (
                RULES if headers["Proxy-Authorization"] else challenge
            )
        }
    )

    async def script(page):
        with pytest.raises(doorsign.Refused, match="Disallow: /x"):
            await page.goto("http://shop.test/x")

    browse(script, proxy={"server": proxy.origin, "username": "a", "password": "b"})


def test_a_robots_txt_that_is_cut_off_allows_nothing(serve):
    site = serve({"/robots.txt": (200, {"Content-Length": 99}, "User-agent: *\n")})

    async def script(page):
        with pytest.raises(doorsign.Refused, match="unreachable"):
            await page.goto(site.origin)

    browse(script)
    assert not site.pages()


def test_a_signature_breaks_no_script_and_goes_to_no_other_host(serve, signing_key):
    other = serve({"/robots.txt": RULES, "/api": (200, {"Access-Control-Allow-Origin": "*"}, "hi")})
    site = serve(
        {
            "/robots.txt": RULES,
            "/": f"<script src={other.origin}/a.js></script>",
            "/away": (302, {"Location": f"{other.origin}/api"}, ""),
        }
    )

    async def script(page):
        await page.goto(site.origin)
        read = "async (url) => (await fetch(url)).text()"
        return [await page.evaluate(read, url) for url in [f"{other.origin}/api", "/away"]]

    settings = {"signing_key": signing_key, "signature_agent": "https://bot.example"}
    assert browse(script, settings=settings) == ["hi", "hi"]
    for each in (site, other):
        for path, headers in zip(each.paths(), each.headers, strict=True):
            assert not headers["Signature"] if path == "/api" else verify(headers, signing_key)


def test_in_firefox_a_closed_page_does_not_reach_the_caller(serve):
    site = serve({"/robots.txt": RULES, "/in": (302, {"Location": "/x2"}, ""), "/x2": "secret"})
    program = shutil.which("firefox-esr") or need("firefox")

    async def run():
        async with async_playwright() as playwright:
            firefox = await playwright.firefox.launch(
                channel="moz-firefox", executable_path=program
            )
            context = await firefox.new_context(**UNSET)
            await doorsign.AsyncGate("ExampleBot").wrap_browser(context)
            for path in ["/x", "/in"]:
                page = await context.new_page()
                with pytest.raises(doorsign.Refused):
                    await page.goto(site.origin + path)
                assert page.url != f"{site.origin}/x2"
            assert (await (await context.new_page()).goto(site.origin)).status == 200

    asyncio.run(run())
    assert "/x" not in site.pages()

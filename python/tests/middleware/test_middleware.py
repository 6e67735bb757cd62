"""The guard inside real frameworks: with and without it, and beside `doorsign guard`."""

import asyncio
import itertools
import json
from pathlib import Path

import aiohttp
import doorsign
import pytest
from browsing import ROOT
from conftest import skip, until

from .servers import running

BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
GPTBOT = "Mozilla/5.0 (compatible; GPTBot/1.2; +https://openai.com/gptbot)"
ROBOTS = "User-agent: *\nDisallow: /cart\nDisallow: /*?sort=\nDisallow: /café\nCrawl-delay: 600\n"
CLIENTS = [BROWSER, "git/2.54.0", "Stripe/1.0 (+https://stripe.com/docs/webhooks)", "caf\xe9", ""]
REQUESTS = ["GET /", "GET /cart", "POST /cart", "HEAD /a?sort=1", "GET /admin/", "PUT /a%2Fb"]
CRAWL = ["/cart", "/caf%C3%A9", "/a?sort=1", "/robots.txt", "/1", "/2", "/3", "/4"]
FRAMEWORKS = ["express", "hono", "workerd", "flask", "django", "fastapi"]


def answers(send):
    requests = itertools.product(REQUESTS, CLIENTS, [{}, {"Authorization": "Basic YTpi"}])
    return [
        send(*request.split(), agent, b"\0a" * 40_000 * request.startswith("P") or None, **login)
        for request, agent, login in requests
    ]


def crawl(send, folder):
    names = ["cache-control", "doorsign-verdict", "doorsign-line"]
    replies = [send("GET", path, GPTBOT) for path in CRAWL]
    assert 500 < int(replies[-1][1]["retry-after"]) <= 600

    def logged():
        lines = (folder / "log").read_text().splitlines(keepends=True)
        return [json.loads(line) for line in lines if "GPTBot" in line and line.endswith("\n")]

    until(lambda: len(logged()) == len(CRAWL))
    refusals = [
        (status, *map(headers.get, names)) for status, headers, _ in replies if status != 200
    ]
    return refusals, [line | {"time": None, "client_ip": None} for line in logged()]


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_only_a_crawler_gets_another_answer_and_that_is_the_guards(name, tmp_path):
    with running(name, tmp_path / "plain", ROBOTS, is_guarded=False) as send:
        without = answers(send)
        assert [send("GET", path, GPTBOT)[0] for path in CRAWL] == [200] * len(CRAWL)
    with running(name, tmp_path / "guarded", ROBOTS) as send:
        assert answers(send) == without
        ours = crawl(send, tmp_path / "guarded")
    with running("guard", tmp_path / "service", ROBOTS) as send:
        assert ours == crawl(send, tmp_path / "service")
    assert [refusal[:2] for refusal in ours[0]] == [(403, "no-store")] * 3 + [(429, "no-store")]


@pytest.mark.parametrize("name", ["express", "workerd", "django", "fastapi"])
def test_the_guards_samples_hold_in_each_shape(name, tmp_path):
    if not (cases := ROOT.parent / "shared/cases").is_dir():
        skip("../shared")
    rows = [row.split("\t") for row in (cases / "clients.tsv").read_text().splitlines()[1:]]
    clients = [
        {"method": method, "path": path, "agent": agent, "status": 200}
        for _, method, path, agent in rows
    ]
    samples = [json.loads(line) for line in (cases / "enforcing.jsonl").read_text().splitlines()]
    for place, case in enumerate(
        [*samples, {"robots": "User-agent: *\nDisallow: /", "requests": clients}]
    ):
        with running(name, tmp_path / str(place), case["robots"]) as send:
            for each in case["requests"]:
                status, *_ = send(each.get("method", "GET"), each["path"], each["agent"])
                assert (status if status in (403, 429) else 200) == each["status"], each


def test_a_websocket_is_untouched(tmp_path):
    async def talk(port):
        async with (
            aiohttp.ClientSession(headers={"User-Agent": GPTBOT}) as session,
            session.ws_connect(f"http://127.0.0.1:{port}/cart/live") as socket,
        ):
            await socket.send_str("hello")
            return await socket.receive_str()

    with running("fastapi", tmp_path, ROBOTS) as send:
        assert asyncio.run(talk(send.port)) == "hello"


@pytest.fixture(params=["asgi", "wsgi"])
def guarded(request):
    """Makes a guard, and gives a function from a decoded path to its status."""

    async def asgi_app(scope, receive, send):
        await send({"status": 200})

    def make(robots, **options):
        seen = []

        async def send(message):
            seen.extend([message["status"]] if "status" in message else [])

        if request.param == "wsgi":
            guard = doorsign.wsgi.Guard(lambda _, start: start("200 OK", []), robots, **options)
        else:
            guard = doorsign.asgi.Guard(asgi_app, robots, **options)

        def ask(path, agent=GPTBOT):
            if request.param == "wsgi":
                environ = {
                    "REQUEST_METHOD": "GET",
                    "HTTP_USER_AGENT": agent,
                    "REMOTE_ADDR": "10.0.0.1",
                }
                environ["PATH_INFO"] = path.encode().decode("latin-1")
                guard(environ, lambda status, _: seen.append(int(status[:3])))
            else:
                scope = {"type": "http", "method": "GET", "path": path, "client": ("10.0.0.1", 1)}
                asyncio.run(
                    guard(scope | {"headers": [(b"user-agent", agent.encode())]}, None, send)
                )
            return seen.pop()

        return ask

    return make


def test_the_log_has_a_crawlers_query_but_not_a_webhooks():
    lines = []
    guard = doorsign.wsgi.Guard(lambda *_: [], ROBOTS, log=lines.append)
    request = {"REQUEST_METHOD": "GET", "PATH_INFO": "/a", "QUERY_STRING": "key=secret"}
    for agent in ["curl/8.0", "Stripe/1.0 (+https://stripe.com/docs/webhooks)", "", GPTBOT]:
        guard(request | {"HTTP_USER_AGENT": agent}, None)
    assert [json.loads(line)["request_uri"] for line in lines] == ["/a?"] * 3 + ["/a?key=secret"]


def test_it_watches_by_default_and_takes_the_guards_exemptions(guarded):
    lines = []
    assert guarded(ROBOTS, log=lines.append)("/café") == 200
    assert json.loads(lines[0])["status"] == 403
    for options in [
        {"exempt_paths": "/cart"},
        {"exempt_agents": ["GPTBot"]},
        {"exempt_addresses": ["10.0.0.0/8"]},
    ]:
        assert guarded(ROBOTS, enforce=True, **options)("/cart") == 200
    assert guarded(ROBOTS, enforce=True, strict=True)("/cart", "curl/8.0") == 403
    for mistake in ["public/robots.txt", "<!doctype html><html><body>Oops"]:
        with pytest.raises(ValueError, match="not a robots"):
            guarded(mistake)


def test_a_fault_lets_the_request_pass_but_lifts_no_rule(guarded, caplog, monkeypatch):
    clock, texts = [100], [OSError("down"), ROBOTS, "", OSError("down"), "User-agent: *\nAllow: /"]
    monkeypatch.setattr("doorsign._middleware.monotonic", lambda: clock[0])

    def read():
        if isinstance(text := texts.pop(0), Exception):
            raise text
        return text

    ask = guarded(read, enforce=True, log=lambda _: 1 / 0)
    assert ask("/cart", BROWSER) == 200 and len(texts) == 5
    for expected in [200, 403, 403, 403, 200]:
        assert [ask("/cart"), ask("/cart")] == [expected] * 2
        clock[0] += 1
    assert "down" in caplog.text
    assert guarded(Path("/no/such/file"), enforce=True)("/cart") == 200

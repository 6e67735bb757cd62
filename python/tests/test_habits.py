"""What a wrapped client's caller relies on, beyond the duties that all adapters share."""

import asyncio
import pickle
import socket
import time
from itertools import count

import aiohttp
import doorsign
import httpx
import pytest
import requests
import urllib3
from conftest import TDMREP

AGENT = "ExampleBot/1.0"
RULES = "User-agent: *\nDisallow: /closed\nCrawl-delay: 0\n"


def in_loop(job, **settings):
    """The result of `job(gate, session)` with a wrapped aiohttp session."""

    async def run():
        gate = doorsign.AsyncGate(AGENT)
        async with gate.wrap(aiohttp.ClientSession(**settings)) as session:
            return await job(gate, session)

    return asyncio.run(run())


def test_the_gates_own_calls_use_the_clients_proxy(serve):
    site = serve({})
    sitemap = f"<urlset><url><loc>{site.origin}/a</loc></url></urlset>"
    proxy = serve({site.origin + "/robots.txt": RULES, site.origin + "/sitemap.xml": sitemap})
    session = requests.Session()
    session.trust_env, session.proxies = False, {"http": proxy.origin}
    gates = [doorsign.Gate(AGENT), doorsign.Gate(AGENT), doorsign.Gate(AGENT, proxy=proxy.origin)]
    gates[0].wrap(session)
    gates[1].wrap(httpx.Client(proxy=proxy.origin, trust_env=False)).close()
    for gate in gates:
        assert not gate.check(site.origin + "/closed")
        gate.page(site.origin + "/", "")
        assert [entry.url for entry in gate.sitemaps(site.origin)] == [site.origin + "/a"]

    async def job(gate, session):
        await session.close()
        return await gate.check(site.origin + "/closed")

    assert in_loop(job, proxy=proxy.origin).verdict == "disallow"
    assert site.paths() == [] and proxy.paths().count(site.origin + TDMREP) == 3


def test_a_transport_makes_the_gates_requests():
    gate = doorsign.Gate(AGENT, transport=lambda url, headers: (200, {}, RULES.encode()))
    assert gate.check("https://shop.test/closed").verdict == "disallow"
    broken = doorsign.Gate(AGENT, transport=lambda url, headers: url.typo)
    assert broken.check("https://shop.test/").cause == "local-fault"


def test_a_dead_proxy_raises_the_clients_error_and_is_not_the_sites_fault(serve):
    site, gate = serve({"/robots.txt": RULES}), doorsign.Gate(AGENT)
    session = gate.wrap(requests.Session())
    session.trust_env = False
    with socket.socket() as dead, pytest.raises(requests.exceptions.ProxyError) as raised:
        dead.bind(("127.0.0.1", 0))
        session.get(site.origin, proxies={"http": f"http://127.0.0.1:{dead.getsockname()[1]}"})
    assert not isinstance(raised.value, doorsign.Refused)
    assert session.get(site.origin).ok


def test_a_copy_that_a_login_fetched_serves_nobody_else(serve):
    def robots(headers):
        return RULES if headers["Authorization"] == "Bearer a" else "User-agent: *\nCrawl-delay: 0"

    site, gate = serve({"/robots.txt": robots}), doorsign.Gate(AGENT)
    session, url = gate.wrap(requests.Session()), site.origin + "/closed"
    with pytest.raises(doorsign.Refused):
        session.get(url, headers={"Authorization": "Bearer a"})
    assert gate.check(url) and session.get(url, headers={"Authorization": "Bearer b"}).ok


def test_digest_and_basic_logins_fetch_robots_txt(serve):
    def robots(headers):
        login = headers["Authorization"] or ""
        challenge = {"WWW-Authenticate": 'Digest realm="r", nonce="n", qop="auth"'}
        is_in = 'uri="/robots.txt"' in login or login.startswith("Basic ")
        return RULES if is_in else (401, challenge, "")

    site = serve({"/robots.txt": robots})
    url = site.origin + "/closed"
    for client, auth in [
        (requests.Session(), requests.auth.HTTPDigestAuth("u", "p")),
        (httpx.Client(), httpx.DigestAuth("u", "p")),
    ]:
        with pytest.raises(doorsign.Refused, match="disallow"):
            doorsign.Gate(AGENT).wrap(client).get(url, auth=auth)
    for settings in [
        {"middlewares": [aiohttp.DigestAuthMiddleware("u", "p")]},
        {"auth": aiohttp.BasicAuth("u", "p")},
    ]:
        with pytest.raises(doorsign.Refused, match="disallow"):
            in_loop(lambda _, session: session.get(url), **settings)
    assert site.pages() == []


def test_cookies_that_change_do_not_cost_a_fetch_each(serve):
    numbers = count()
    page = lambda _: (200, {"Set-Cookie": f"n={next(numbers)}"}, "")  # noqa: E731
    site = serve({"/robots.txt": RULES, "/": page})
    session = doorsign.Gate(AGENT).wrap(requests.Session())
    for _ in range(8):
        session.get(site.origin)
    assert site.paths().count("/robots.txt") == 2


def test_retries_never_block_on_robots_txt(serve):
    site = serve({"/robots.txt": (429, {"Retry-After": "3600"}, "")})
    session = doorsign.Gate(AGENT).wrap(requests.Session())
    session.get_adapter(site.origin).max_retries = urllib3.Retry(4, status_forcelist=[429])
    with pytest.raises(requests.ConnectionError, match="unreachable"):
        session.get(site.origin)
    assert pickle.loads(pickle.dumps(session)).get_adapter(site.origin).max_retries.total == 4


def test_a_body_that_is_left_unread_does_not_hold_the_host(serve):
    site = serve({"/robots.txt": RULES, "/big": "x" * 5_000_000})
    session = doorsign.Gate(AGENT, hold=3000).wrap(requests.Session())
    with session.get(site.origin + "/big", stream=True) as first:
        assert session.get(site.origin).ok and len(first.content) == 5_000_000

    async def job(_, session):
        async with session.get(site.origin + "/big") as first, session.get(site.origin):
            return len(await first.read())

    assert in_loop(job) == 5_000_000


def test_aiohttps_time_out_counts_the_request_and_not_the_wait(serve):
    site = serve(
        {"/robots.txt": "User-agent: *\nCrawl-delay: 2.5", "/slow": lambda _: time.sleep(4) or ""}
    )

    async def job(_, session):
        statuses = [(await session.get(site.origin)).status for _ in range(2)]
        with pytest.raises(asyncio.TimeoutError):
            await session.get(site.origin + "/slow")
        return statuses

    assert in_loop(job, timeout=aiohttp.ClientTimeout(2)) == [200, 200]


def test_a_refusal_says_whose_word_it_is_and_whether_to_come_back(serve):
    site = serve({"/robots.txt": "User-agent: ExampleBot\nDisallow: /closed\nCrawl-delay: 900"})
    session = doorsign.Gate(AGENT).wrap(requests.Session())
    with pytest.raises(doorsign.Refused, match=r"robots.txt is for ExampleBot.* will not help"):
        session.get(site.origin + "/closed")
    session.get(site.origin)
    with pytest.raises(doorsign.Refused, match=r"900 s .* Come back at 2") as raised:
        session.get(site.origin)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_no_answer_undoes_no_back_off_and_a_late_report_frees_nobody_else(serve, service):
    site, server = serve({"/robots.txt": RULES}), service("--allow-private")

    def acquire(**more):
        return server.post("/v1/acquire", {"url": site.origin + "/", "agent": AGENT, **more})

    def report(status, **more):
        server.post("/v1/report", {"url": site.origin + "/", "status": status, **more})

    for names_its_permit in [False, True]:
        late = acquire(hold=0.01)
        time.sleep(0.05)
        other = acquire(hold=600)
        report(200, **{"permit": late["permit"]} if names_its_permit else {})
        assert acquire()["cause"] == "host-busy"
        report(200, permit=other["permit"])
    for status in [429] * 6 + [599] * 6:
        report(status)
    assert acquire()["cause"] == "back-off"

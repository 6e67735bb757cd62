"""Wrapped clients keep the same duties as `crawl`, judged at the server."""

import asyncio
import pickle

import aiohttp
import httpx
import pytest
import requests
from conftest import TDMREP
from doorsign import AsyncGate, Gate, Refused
from test_scrapy import STAR, links
from test_service import command

AGENT = "ExampleBot/1.0 (+https://example.org/bot)"


def with_requests(url_list, proxy=None, **settings):
    session = Gate(AGENT, **settings).wrap(requests.Session())
    session.mount("http://", requests.adapters.HTTPAdapter())
    session.trust_env, session.proxies = False, {"http": proxy} if proxy else {}
    return [outcome(lambda url=url: session.get(url).status_code) for url in url_list]


def with_httpx(url_list, proxy=None, **settings):
    client = httpx.Client(follow_redirects=True, proxy=proxy, trust_env=False)
    with Gate(AGENT, **settings).wrap(client):
        return [outcome(lambda url=url: client.get(url).status_code) for url in url_list]


def with_httpx_async(url_list, proxy=None, **settings):
    async def run():
        client = httpx.AsyncClient(follow_redirects=True, proxy=proxy, trust_env=False)
        async with AsyncGate(AGENT, **settings).wrap(client):
            return [await outcome_async(client.get(url)) for url in url_list]

    return asyncio.run(run())


def with_aiohttp(url_list, proxy=None, **settings):
    async def run():
        async with AsyncGate(AGENT, **settings).wrap(aiohttp.ClientSession()) as session:
            return [await outcome_async(session.get(url, proxy=proxy)) for url in url_list]

    return asyncio.run(run())


CLIENTS = pytest.mark.parametrize(
    "fetch", [with_requests, with_httpx, with_httpx_async, with_aiohttp]
)
ERRORS = (requests.RequestException, httpx.HTTPError, aiohttp.ClientError)


def outcome(get):
    try:
        return get()
    except Refused as refused:
        return refused.decision.cause
    except ERRORS:
        return "error"


async def outcome_async(getting):
    try:
        response = await getting
    except Refused as refused:
        return refused.decision.cause
    except ERRORS:
        return "error"
    return getattr(response, "status", None) or response.status_code


def site_with_duties(serve):
    return serve(
        {
            "/robots.txt": (301, {"Location": "/real.txt"}, ""),
            "/real.txt": STAR + "Disallow: /x\nCrawl-delay: 0.3",
            "/": links("x", "to-a", "to-x", "busy", "last"),
            "/to-a": (302, {"Location": "/a"}, ""),
            "/to-x": (302, {"Location": "/x/2"}, ""),
            "/busy": (429, {"Retry-After": "3600"}, ""),
        }
    )


@CLIENTS
def test_every_hop_waits_its_turn_and_is_reported(serve, fetch):
    site = site_with_duties(serve)
    paths = ["/", "/x", "/to-a", "/to-x", "/busy", "/last"]
    outcomes = fetch([site.origin + path for path in paths])
    assert outcomes == [200, "disallow-rule", 200, "disallow-rule", 429, "back-off"]
    assert site.paths() == ["/robots.txt", "/real.txt", "/", "/to-a", "/a", "/to-x", "/busy"]
    assert site.keeps(0.3)
    assert {headers["User-Agent"] for headers in site.headers} == {AGENT}


def test_a_session_asks_for_what_crawl_does(serve):
    wrapped, crawled = site_with_duties(serve), site_with_duties(serve)
    with_requests(
        [wrapped.origin + path for path in ["/", "/x", "/to-a", "/to-x", "/busy", "/last"]]
    )
    command("crawl", crawled.origin, "--agent", AGENT, "--no-sitemaps")
    assert wrapped.pages() == crawled.pages()


@CLIENTS
def test_no_fault_reads_as_permission_and_none_keeps_a_permit(serve, fetch):
    cut = (200, {"Content-Length": 999}, STAR)
    faults = [(503, {}, ""), (None, {}, ""), cut, (200, {"Content-Encoding": "br"}, STAR)]
    sites = [serve({"/robots.txt": fault}) for fault in faults]
    dropping = serve({"/drop": (None, {}, "")})
    urls = [site.origin for site in sites] + [dropping.origin + "/drop", dropping.origin]
    assert fetch(urls, delay=0) == ["robots-unreachable"] * 4 + ["error", 200]
    assert [site.pages() for site in sites] == [[]] * 4


@CLIENTS
def test_robots_txt_comes_through_the_clients_proxy_and_with_its_password(serve, fetch):
    behind = serve({}).origin

    def robots(headers):
        return STAR + "Disallow: /x" if headers["Authorization"] else (401, {}, "")

    proxy = serve({f"{behind}/robots.txt": robots})
    signed_in = behind.replace("//", "//me:pw@")
    outcomes = fetch([signed_in + "/x", behind + "/x"], proxy=proxy.origin, delay=0)
    assert outcomes == ["disallow-rule", 200]
    assert proxy.paths() == [f"{behind}/robots.txt"] * 2 + [f"{behind}/x"]


def test_a_session_stays_polite_when_it_is_pickled_or_wrapped_twice(serve):
    site, gate = serve({"/robots.txt": STAR + "Disallow: /x"}), Gate(AGENT, delay=0)
    session = pickle.loads(pickle.dumps(gate.wrap(gate.wrap(requests.Session()))))
    assert session.get(site.origin).ok
    with pytest.raises(Refused):
        session.get(site.origin + "/x")


def test_the_wrong_kind_of_client_is_named():
    with pytest.raises(TypeError, match="use an AsyncGate"):
        Gate(AGENT).wrap(httpx.AsyncClient())
    with pytest.raises(TypeError, match="not str"):
        Gate(AGENT).wrap("client")


def test_a_pages_answer_goes_by_the_gates_own_files(serve):
    signal = serve({"/robots.txt": STAR + "Content-Signal: ai-train=no"})
    reserved, free = serve({TDMREP: '[{"location": "/", "tdm-reservation": 1}]'}), serve({})
    for site, train in [(signal, False), (reserved, False), (free, True)]:
        assert Gate(AGENT).page(site.origin, "").train is train
        assert asyncio.run(AsyncGate(AGENT).page(site.origin, "")).train is train

"""Many processes on one real Valkey. They assert least gaps, which no slow machine breaks."""

import asyncio
import json
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import doorsign
import pytest
import requests
from conftest import until
from fleet import Clients
from test_scrapy import STAR, crawl, links

FIXTURE = Path(__file__).parents[2] / "tests/cases/store-v1.json"


def acquire(server, url, **more):
    return server.post("/v1/acquire", {"url": url, "agent": "Bot"} | more)


def granted(server, url, **more):
    until(lambda: acquire(server, url, **more)["verdict"] == "allow")


@pytest.fixture
def servers(service, valkey):
    return lambda count: [service("--allow-private", "--store", valkey.url) for _ in range(count)]


def test_a_fleet_shares_one_fetch_and_one_pace_through_a_kill_and_a_restart(serve, servers, valkey):
    interval = 0.3
    site, three = serve({"/robots.txt": f"{STAR}Crawl-delay: {interval}"}), servers(3)
    clients = Clients(three, site.origin + "/page", 30)
    clients.await_grants(6)
    three[0].stop()
    clients.await_grants(6)
    assert site.paths() == ["/robots.txt"]

    valkey.stop()
    until(lambda: "store-unavailable" in clients.causes)
    down = time.monotonic()
    time.sleep(3 * interval)
    back = time.monotonic()
    valkey.start()
    clients.await_grants(6)
    grants = clients.stop()

    assert site.paths() == ["/robots.txt"] * 2
    assert not [grant for grant in grants if down < grant.asked and grant.heard < back + interval]
    for place, one in enumerate(grants):
        for other in grants[place + 1 :]:
            assert max(other.heard - one.asked, one.heard - other.asked) >= interval
    assert len(grants) - 1 <= (max(heard for _, heard in grants) - grants[0].asked) / interval
    for key in valkey.ask("keys", "*").split():
        assert key.startswith("doorsign:v1:") and valkey.ask("ttl", key) != "-1"


def test_permits_and_back_offs_cross_servers(serve, servers):
    site, (one, other) = serve({"/robots.txt": f"{STAR}Crawl-delay: 0.01"}), servers(2)
    url = site.origin + "/a"
    granted(one, url, hold=600)
    one.stop()
    until(lambda: acquire(other, url)["cause"] == "host-busy")
    assert acquire(other, url)["wait"] < 1
    other.post("/v1/report", {"url": url, "agent": "Bot", "status": 200})
    granted(other, url)

    other.post("/v1/report", {"url": url, "agent": "Bot", "status": 429, "retry_after": 900})
    answer = acquire(servers(1)[0], url)
    assert answer["cause"] == "back-off" and 800 < answer["wait"] < 901


def test_while_the_store_is_down_or_stuck_the_answer_is_to_wait(serve, servers, valkey):
    known, new, [server] = serve({}), serve({}), servers(1)
    granted(server, known.origin)
    valkey.process.send_signal(signal.SIGSTOP)
    for site in [known, new]:
        answer = acquire(server, site.origin, hold=600)
        assert (answer["verdict"], answer["cause"]) == ("wait", "store-unavailable")
        assert answer["wait"] > 0
    assert new.paths() == []
    until(lambda: "the store is unavailable" in server.log())
    server.post("/v1/report", {"url": known.origin, "status": 503, "retry_after": "900"})

    valkey.process.send_signal(signal.SIGCONT)
    granted(server, new.origin)
    until(lambda: acquire(server, known.origin)["wait"] > 800)
    until(lambda: "the store is back" in server.log())


def test_a_fetch_whose_server_dies_is_taken_over(servers):
    one, other = servers(2)
    with socket.create_server(("127.0.0.1", 0)) as site, ThreadPoolExecutor() as pool:
        site.settimeout(30)
        question = {"urls": [f"http://127.0.0.1:{site.getsockname()[1]}/a"], "agent": "Bot"}
        pool.submit(one.post, "/v1/check", question)
        first, _ = site.accept()
        waiting = pool.submit(other.post, "/v1/check", question)
        # The claim outlasts its lease for as long as its holder lives.
        site.settimeout(4)
        with pytest.raises(TimeoutError):
            site.accept()
        one.stop()
        site.settimeout(30)
        with first, site.accept()[0] as second:
            second.recv(4096)
            second.sendall(b"HTTP/1.1 404 -\r\nContent-Length: 0\r\n\r\n")
            assert waiting.result()["results"][0]["cause"] == "no-robots-txt"


def test_a_copy_of_a_private_site_is_not_served_by_a_public_server(serve, service, servers, valkey):
    site, public = serve({"/robots.txt": f"{STAR}Disallow: /a"}), service("--store", valkey.url)
    assert acquire(public, site.origin + "/a")["verdict"] == "unreachable"
    assert acquire(servers(1)[0], site.origin + "/a")["verdict"] == "disallow"
    assert acquire(service("--store", valkey.url), site.origin + "/a")["verdict"] == "unreachable"


@pytest.mark.parametrize("valkey", [["--requirepass", "right-secret"]], indirect=True)
def test_passwords_work_and_never_reach_logs(serve, service, valkey):
    site = serve({})
    right, wrong = [
        service("--allow-private", "--access-log", DOORSIGN_STORE=valkey.url.replace("//", login))
        for login in ["//:right-secret@", "//:wrong-secret@"]
    ]
    granted(right, site.origin)
    answer = acquire(wrong, site.origin)
    assert answer["cause"] == "store-unavailable" and "authentication" in answer["reason"].lower()
    until(lambda: "the store is unavailable" in wrong.log())
    assert "secret" not in right.log() + wrong.log() + json.dumps(answer)
    assert "secret" not in repr(doorsign.Gate("Bot", store="redis://:secret@127.0.0.1"))
    with pytest.raises(ValueError, match="redis://host") as raised:
        doorsign.Gate("Bot", store="http://:secret@127.0.0.1")
    assert "secret" not in str(raised.value)


def test_the_first_format_opens_and_damage_is_survived(serve, servers, valkey):
    site, [server] = serve({}), servers(1)
    seconds = int(valkey.ask("time").split()[0])
    for key, fields in json.loads(FIXTURE.read_text()).items():
        for name, value in fields.items():
            text = value if isinstance(value, str) else json.dumps(value)
            text = text.replace("NOW", f"{seconds}000000")
            valkey.ask("hset", key.replace("ORIGIN", site.origin), name, text)
    assert acquire(server, site.origin + "/cart")["rule"] == "Disallow: /cart"
    answer = acquire(server, site.origin + "/a")
    assert answer["cause"] == "back-off" and 500 < answer["wait"] < 601
    assert site.paths() == []

    valkey.ask("hset", f"doorsign:v1:robots:{site.origin}", "about", "{")
    valkey.ask("hset", "doorsign:v1:pace:127.0.0.1", "state", "[]")
    granted(servers(1)[0], site.origin + "/cart")
    assert site.paths() == ["/robots.txt"]


def test_python_gates_and_servers_share(serve, servers, valkey):
    site, [server] = serve({"/robots.txt": f"{STAR}Crawl-delay: 0.2"}), servers(1)
    one, other = [doorsign.Gate("Bot", store=valkey.url, max_wait=2) for _ in range(2)]
    with one.acquire(site.origin):
        until(lambda: acquire(server, site.origin)["cause"] == "host-busy")
    other.acquire(site.origin).report(429, 60)
    assert acquire(server, site.origin)["cause"] == "back-off"
    assert site.paths() == ["/robots.txt"]

    valkey.stop()
    with pytest.raises(doorsign.Refused) as refused:
        one.acquire(site.origin)
    assert refused.value.decision.cause == "store-unavailable"


def test_two_scrapy_processes_share_a_pace_and_outlast_an_outage(serve, valkey):
    pages = {f"/{name}": links(*(f"/{name}{n}" for n in range(5))) for name in "ab"}
    site = serve(pages | {"/robots.txt": f"{STAR}Crawl-delay: 0.4"})
    settings = {"DOORSIGN_STORE": valkey.url, "DOORSIGN_MAX_WAIT": 1}
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(crawl, [site.origin + start], **settings) for start in pages]
        until(lambda: {"/a", "/b"} <= set(site.paths()))
        assert site.paths().count("/robots.txt") == 1
        valkey.stop()
        time.sleep(2)
        valkey.start()
    assert any("shared store is unavailable" in run.result()[1] for run in runs)
    assert len(site.pages()) == 12
    assert site.keeps(0.4)


def test_a_store_that_is_out_of_memory_is_not_called_healthy(serve, servers, valkey):
    site, [server] = serve({}), servers(1)
    granted(server, site.origin)

    def health():
        return requests.get(server.url + "/healthz").json()["status"]

    valkey.ask("config", "set", "maxmemory", "1")
    until(lambda: health() == "store-unavailable")
    until(lambda: "out of memory" in acquire(server, site.origin)["reason"])
    valkey.ask("config", "set", "maxmemory", "0")
    until(lambda: health() == "ok")
    granted(server, site.origin)


def test_reports_to_a_stuck_store_do_not_block_the_event_loop(serve, valkey):
    site = serve({})

    async def report_while_stuck():
        async with doorsign.AsyncGate("Bot", store=valkey.url, delay=0, concurrency=20) as gate:
            permits = [await gate.acquire(site.origin) for _ in range(20)]
            valkey.process.send_signal(signal.SIGSTOP)
            for permit in permits:
                permit.report(429, 600)
            # Had they waited, each would have timed out, and none would be under way.
            assert len(doorsign._tasks._process.unfinished) == 20
            valkey.process.send_signal(signal.SIGCONT)

    asyncio.run(report_while_stuck())
    with pytest.raises(doorsign.Refused, match="wait"):
        doorsign.Gate("Bot", store=valkey.url).acquire(site.origin)

"""The HTTP API of one server."""

import json
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
from conftest import TDMREP, until

ROBOTS = "User-agent: *\nDisallow: /cart\nDisalow: /x\nCrawl-delay: 60\nContent-Usage: train-ai=n\n"
PAGE = "<meta charset=gbk><meta name=robots content=noindex><a href=/中>"


def command(*arguments, stdin=""):
    line = [sys.executable, "-m", "doorsign", *map(str, arguments)]
    return subprocess.run(line, input=stdin, capture_output=True, text=True, timeout=60)


def rows(*arguments, stdin=""):
    printed = command(*arguments, "--format", "json", stdin=stdin).stdout
    return [json.loads(line) for line in printed.splitlines()]


def assert_problem(response, status, words):
    assert response.headers["Content-Type"] == "application/problem+json"
    assert response.status_code == response.json()["status"] == status
    assert words in response.json()["detail"]


def test_the_routes_answer_as_the_commands_do(service, tmp_path):
    server, file = service(), tmp_path / "robots.txt"
    file.write_text(ROBOTS)
    urls = ["/cart", "example.com/x", "/", "no url"]
    question = {"urls": urls, "agent": "Bot/1.0", "robots": ROBOTS, "dialect": "rfc9309"}
    flags = ["--agent", "Bot/1.0", "--robots", file, "--dialect", "rfc9309"]
    results = server.post("/v1/check", question)["results"]
    assert results == rows("check", *urls, *flags)
    assert [row["verdict"] for row in results] == ["disallow", "allow", "allow", "invalid"]

    assert "line 3" in server.post("/v1/check", question)["warnings"][0]

    findings = server.post("/v1/lint", {"robots": ROBOTS})["findings"]
    assert findings and [row | {"file": str(file)} for row in findings] == rows("lint", file)
    fixed = server.post("/v1/lint", {"robots": ROBOTS, "fix": True})["fixed"]
    assert fixed == ROBOTS.replace("Disalow", "Disallow")

    changes = server.post("/v1/diff", {"old": ROBOTS, "new": fixed})["changes"]
    assert changes and changes == rows("diff", file, "-", stdin=fixed)

    url, headers = "https://example.com/", {"X-Robots-Tag": ["nofollow", "Other: noarchive"]}
    page = server.post("/v1/page", {"body": PAGE, "url": url, "headers": headers, "robots": ROBOTS})
    assert page["links"] == [{"url": url + "%E4%B8%AD", "follow": False}]
    flags = ["--url", url, "--robots", file, "-H", "X-Robots-Tag: nofollow"]
    assert [page] == rows("page", "-", *flags, stdin="\ufeff" + PAGE)


def test_it_fetches_once_and_paces(service, serve):
    server = service("--allow-private")
    site, broken = serve({"/robots.txt": ROBOTS}), serve({"/robots.txt": (503, {}, "")})
    urls = [site.origin + "/cart", broken.origin, "/a", *[site.origin + "/a"] * 200]
    results = server.post("/v1/check", {"urls": urls, "agent": "Bot"})["results"]
    verdicts = ["disallow", "unreachable", "invalid", "allow"]
    assert [row["verdict"] for row in results[:4]] == verdicts and len(results) == len(urls)
    answers = [server.post("/v1/acquire", {"url": url, "agent": "Bot"}) for url in urls[:5]]
    assert [answer["verdict"] for answer in answers] == [*verdicts, "wait"]
    assert answers[4]["cause"] == "too-soon" and 30 < answers[4]["wait"] < 60.01
    assert site.paths() == ["/robots.txt"]

    metrics = requests.get(server.url + "/metrics").text
    assert 'doorsign_answers_total{call="acquire",verdict="wait",cause="too-soon"} 1\n' in metrics
    assert 'doorsign_robots_fetches_total{outcome="file"} 1\n' in metrics
    assert 'doorsign_robots_fetches_total{outcome="failed"} 1\n' in metrics
    assert "doorsign_robots_cache_hits_total 0" not in metrics
    assert 'duration_seconds_count{route="/v1/acquire",status="200"} 5\n' in metrics


def test_it_fetches_a_page_only_where_robots_txt_allows(service, serve):
    server = service("--allow-private", "--delay", "0")
    pages = {"/robots.txt": "User-agent: *\nDisallow: /cart", "/": PAGE, "/gone": (404, {}, "")}
    site = serve(pages)
    assert server.post("/v1/page", {"url": site.origin})["index"] is False
    assert server.post("/v1/page", {"url": site.origin + "/cart"})["verdict"] == "disallow"
    assert server.post("/v1/page", {"url": site.origin + "/gone"})["status"] == 424
    assert site.paths() == ["/robots.txt", "/", TDMREP, "/gone"]


def test_a_page_that_is_given_is_judged_with_its_sites_own_files(service, serve):
    server = service("--allow-private", "--delay", "0")
    signal = serve({"/robots.txt": "User-agent: *\nContent-Signal: ai-train=no"})
    reserved = serve({TDMREP: '[{"location": "/", "tdm-reservation": 1}]'})
    down, free = serve({"/robots.txt": (503, {}, "")}), serve({})
    for site, train in [(signal, False), (reserved, False), (down, False), (free, True)]:
        assert server.post("/v1/page", {"body": "", "url": site.origin})["train"] is train
        assert site.pages() == []


def test_hosts_have_overrides_and_can_be_shown_and_cleared(service, serve, tmp_path):
    partner, other = serve({"/robots.txt": ROBOTS}), serve({"/robots.txt": ROBOTS})
    file = tmp_path / "hosts.toml"
    file.write_text('\ufeff[hosts."127.0.0.1"]\npace = 0\nconcurrency = 2\nrules = ""\n')
    server = service("--allow-private", "--overrides", file)

    def acquire(url):
        return server.post("/v1/acquire", {"url": url, "agent": "Bot", "hold": 60})["cause"]

    causes = [acquire(partner.origin + "/cart") for _ in range(3)]
    assert causes == ["no-group", "no-group", "host-busy"] and partner.paths() == []

    acquire(other.origin)
    dates = {
        "retry_after": "Mon, 01 Jan 2001 00:10:00 GMT",
        "date": "Mon, 01 Jan 2001 00:00:00 GMT",
    }
    server.post("/v1/report", {"url": other.origin, "status": 429} | dates)
    route = server.url + "/v1/hosts/127.0.0.2"
    shown = requests.get(route).json()
    assert 500 < shown["retry_after"] <= 600 and shown["files"][0]["state"] == "file"
    assert "doorsign_back_offs_total 1\n" in requests.get(server.url + "/metrics").text
    until(lambda: "backing off" in server.log())
    assert acquire(other.origin) == "back-off"
    assert requests.delete(route).json()["cleared"] and acquire(other.origin) == "no-matching-rule"
    assert other.paths() == ["/robots.txt"] * 2
    assert_problem(requests.get(server.url + "/v1/hosts/a%20b"), 422, "host name")

    file.write_text("[hosts.example.com]\npace = 1")
    refused = command("serve", "--overrides", file)
    assert refused.returncode == 2 and "line 1: unknown field `com`" in refused.stderr


def test_private_targets_are_refused(service, serve):
    server, site = service(), serve({})
    for host in ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]:
        url = site.origin.replace("127.0.0.1", host)
        [checked] = server.post("/v1/check", {"urls": [url], "agent": "Bot"})["results"]
        acquired = server.post("/v1/acquire", {"url": url, "agent": "Bot"})
        for answer in [checked, acquired]:
            assert answer["verdict"] == "unreachable" and "private" in answer["reason"]
        assert "private" in server.post("/v1/page", {"url": url})["detail"]
        assert "private" in server.post("/tester/load", {"site": url})["detail"]
    assert site.paths() == []


def test_limits_and_mistakes_are_problems_that_name_them(service):
    server = service()
    check = {"urls": ["/"], "agent": "Bot", "robots": ""}
    turn = {"url": "no url", "agent": "Bot"}
    huge_rule = "User-agent: *\nDisallow: /" + "a" * 60_000
    wide_page = {"body": "<a href=?>" * 1200, "url": "https://example.com/" + "a" * 60_000}
    wide_page["robots"] = ""
    for route, within, past, status, words in [
        ("check", {"urls": ["/"] * 10_000}, {"urls": ["/"] * 10_001}, 413, "10000"),
        ("check", {"robots": "#" * (8 << 20)}, {"robots": "#" * (8 << 20 | 1)}, 413, "8 MiB"),
        ("check", {"agent": "a" * 1024}, {"agent": "a" * 1025}, 422, "1024 bytes"),
        ("check", {"robots": huge_rule}, {"agent": " "}, 422, "empty"),
        ("check", {"dialect": "Google"}, {"dialect": "bing"}, 422, "rfc9309"),
        ("check", {"at": "2026-03-01"}, {"at": "soon"}, 422, "at: "),
        ("check", {}, {"url": "/"}, 422, "unknown field `url`"),
        ("acquire", {"hold": 3600}, {"hold": 3601}, 422, "3600"),
        ("acquire", {"hold": -0.0}, {"hold": -1}, 422, "hold"),
        ("acquire", {"url": "a" * 130_000}, {"url": "a" * 132_000}, 413, "128 KiB"),
        ("page", {"body": "<a href=?>"}, wide_page, 413, "64 MiB"),
        ("page", {"body": ""}, {"body": "", "robots": ""}, 422, "URL"),
        ("lint", {"robots": ""}, {"robots": "", "ignore": ["nothing"]}, 422, "nothing"),
    ]:
        url, usual = f"{server.url}/v1/{route}", {"check": check, "acquire": turn}.get(route, {})
        assert requests.post(url, json=usual | within).status_code == 200, words
        assert_problem(requests.post(url, json=usual | past), status, words)

    url, json_type = server.url + "/v1/lint", {"Content-Type": "application/json"}
    for size, status in [(20 << 20, 200), (20 << 20 | 1, 413)]:
        body = b'{"robots": ""}'.ljust(size)
        for sent in [body, iter([body])]:
            response = requests.post(url, data=sent, headers=json_type)
            assert response.status_code == status and (status == 200 or "20 MiB" in response.text)
    assert_problem(requests.post(url, data="{", headers=json_type), 400, "JSON")
    assert_problem(requests.post(url, data="{}"), 415, "application/json")
    assert requests.post(url, data=b'\xef\xbb\xbf{"robots": ""}', headers=json_type).ok
    assert_problem(requests.get(url), 405, "Allow")
    assert_problem(requests.get(server.url + "/v2"), 404, "/openapi.json")


def test_other_origins_cannot_drive_it(service):
    server = service("--allow-host", "gate.example")

    def status(**headers):
        return requests.post(
            server.url + "/v1/lint", json={"robots": ""}, headers=headers
        ).status_code

    assert status(Origin=server.url) == status(Host="localhost:1") == status(Host="[::1]:1") == 200
    assert status(Host="gate.example") == status(Origin="https://gate.example") == 200
    for origin in ["https://other.example", "null", "http://127.0.0.1:1", "http://gate.example:1"]:
        assert status(Origin=origin) == 403
    for host in ["other.example", "127.0.0.1.other.example", "localhost.other.example:1"]:
        assert status(Host=host) == status(Host=host, Origin=f"http://{host}") == 403


def test_beyond_loopback_it_needs_a_token(service):
    refused = command("serve", "--listen", "0.0.0.0:0")
    assert refused.returncode == 2 and "--token" in refused.stderr

    server = service("--access-log", DOORSIGN_TOKEN="open-sesame")
    for path in ["/v1/lint", "/tester/fix"]:
        for given, status in [("", 401), ("Bearer open", 401), ("bearer open-sesame", 200)]:
            headers = {"Authorization": given}
            response = requests.post(server.url + path, json={"robots": ""}, headers=headers)
            assert response.status_code == status
    assert_problem(requests.get(server.url + "/metrics"), 401, "Bearer")
    assert requests.get(server.url + "/healthz").json()["status"] == "ok"
    until(lambda: '"route":"/v1/lint","status":401' in server.log())
    assert "sesame" not in server.log()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_it_finishes_what_is_under_way_before_it_stops(service, stop):
    server = service("--allow-private")
    with socket.create_server(("127.0.0.1", 0)) as site, ThreadPoolExecutor() as pool:
        site.settimeout(30)
        question = {"urls": [f"http://127.0.0.1:{site.getsockname()[1]}/"], "agent": "Bot"}
        asking = pool.submit(server.post, "/v1/check", question)
        with site.accept()[0] as fetch:
            fetch.recv(4096)
            server.process.send_signal(stop)
            while "stopping" not in server.log() and server.process.poll() is None:
                time.sleep(0.01)
            fetch.sendall(b"HTTP/1.1 404 -\r\nContent-Length: 0\r\n\r\n")
            assert asking.result()["results"][0]["verdict"] == "allow"
    assert server.process.wait(30) == 0
    messages = [json.loads(line)["message"] for line in server.log().splitlines()]
    assert messages == ["listening", "stopping", "robots.txt was fetched", "stopped"]


def test_schemathesis_finds_no_fault(service, serve, tmp_path):
    # Whatever URL it invents, the request goes to our own proxy and no further.
    proxy = serve({}).origin
    names = ["http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"]
    proxies = dict.fromkeys(names, proxy) | {"NO_PROXY": "", "no_proxy": ""}
    server = service("--allow-private", "--delay", "0", **proxies)
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    flags = ["--checks", checks + ",response_schema_conformance", "--seed", "1", "-n", "60"]
    line = [Path(sys.executable).with_name("schemathesis"), "run", server.url + "/openapi.json"]
    ran = subprocess.run([*line, *flags], capture_output=True, text=True, cwd=tmp_path)
    assert ran.returncode == 0 and "Tested: 10" in ran.stdout, ran.stdout

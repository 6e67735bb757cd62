"""One page for an agent, and what becomes of a signing key."""

import asyncio
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import doorsign
import httpx
import pytest
import requests
from conftest import TDMREP
from verifier import verify

RULES = "User-agent: *\nDisallow: /x\nCrawl-delay: "
MOVED = {"/old": (301, {"Location": "/new"}, ""), "/new": "<meta name=robots content=noindex>"}


@pytest.fixture(params=["blocking", "asyncio"])
def fetch(request):
    if request.param == "blocking":
        return doorsign.Gate("ExampleBot").fetch_page
    gate = doorsign.AsyncGate("ExampleBot")
    return lambda url, **options: asyncio.run(gate.fetch_page(url, **options))


def test_a_page_comes_with_its_answer_and_tdmrep_only_if_asked(serve, fetch):
    site = serve({"/robots.txt": RULES + "0", **MOVED})
    got = fetch(f"{site.origin}/old", allow_private=True)
    assert (got.url, got.status, got.body) == (f"{site.origin}/new", 200, MOVED["/new"].encode())
    assert got and not got.page.index and not got.page.train and TDMREP not in site.paths()
    assert fetch(site.origin, allow_private=True, tdmrep=True).page.train
    assert fetch(site.origin, allow_private=True).page.train


def test_each_refusal_is_a_sentence(serve, fetch):
    site = serve({"/robots.txt": RULES + "100", **MOVED})
    assert "private" in fetch(site.origin).refusal and not site.log
    assert "Disallow: /x" in fetch(f"{site.origin}/x", allow_private=True).refusal
    assert "not an http" in fetch("file:///etc/passwd").refusal
    late = fetch(f"{site.origin}/old", allow_private=True)
    assert not late and late.url == f"{site.origin}/new" and late.decision.verdict == "wait"
    assert "Come back at" in late.refusal and site.pages() == ["/old"]


def test_the_deadline_binds_a_slow_transport_too():
    over = threading.Event()
    gate = doorsign.Gate("ExampleBot", transport=lambda *_: over.wait() and (200, {}, b""))
    assert "within 0.2 s" in gate.fetch_page("https://example.com/", timeout=0.2).refusal
    over.set()


def test_neither_a_key_nor_a_signature_is_left_anywhere(serve, signing_key, tmp_path):
    site = serve({"/robots.txt": RULES + "0", "/reset": (None, {}, "")})
    text = Path(signing_key).read_text()
    gate = doorsign.Gate(
        "ExampleBot", signing_key=Path(signing_key), signature_agent="https://bot.example"
    )
    copy = pickle.loads(saved := pickle.dumps(gate))
    assert text.split()[3].encode() not in saved
    assert "Signature" not in copy.wrap(requests.Session()).get(site.origin).request.headers
    with pytest.raises(httpx.RemoteProtocolError) as raised:
        gate.wrap(httpx.Client()).get(f"{site.origin}/reset")
    assert "Signature" not in raised.value.request.headers

    inline = doorsign.Gate("ExampleBot", signing_key=text, signature_agent="https://bot.example")
    assert (
        "PRIVATE" not in repr(inline) and len(inline.signature_headers("https://example.com/")) == 3
    )
    with pytest.raises(TypeError, match="pickle"):
        pickle.dumps(inline)

    signed = ["--signing-key", signing_key, "--signature-agent", "https://bot.example"]
    for command in [
        ["crawl", "--agent", "ExampleBot", "--warc", tmp_path / "a.warc"],
        ["page"],
        ["show"],
    ]:
        subprocess.run(
            [sys.executable, "-m", "doorsign", *command, site.origin, *signed], check=True
        )
    assert b"ignature" not in (tmp_path / "a.warc").read_bytes()
    assert all(verify(headers, signing_key) for headers in site.headers)


@pytest.mark.parametrize("command", [["sitemap"], ["audit", "--own-site", "--fail-on", "error"]])
def test_a_header_goes_to_the_start_host_alone(serve, command):
    other = serve({"/map.xml": "<urlset></urlset>"})
    pages = {"/": "<a href=/x></a>"}
    site = serve(pages)
    pages["/map.xml"] = f"<urlset><url><loc>{site.origin}/</loc></url></urlset>"
    maps = "".join(f"\nSitemap: {each.origin}/map.xml" for each in (site, other))
    pages["/robots.txt"] = f"{RULES}0{maps}"
    line = [
        sys.executable,
        "-m",
        "doorsign",
        *command,
        site.origin,
        "-H",
        "X-Key: 1",
        "--delay",
        "0",
    ]
    subprocess.run(line)
    assert {"/map.xml", *["/x"] * (command[0] == "audit")} <= set(site.paths())
    assert {headers["X-Key"] for headers in site.headers} == {"1"}
    assert {headers["X-Key"] for headers in other.headers} == {None}

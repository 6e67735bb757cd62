"""Real Scrapy runs, judged at the server."""

import json
import os
import subprocess
import sys
import threading
from datetime import datetime, timedelta, timezone
from pathlib import Path

import doorsign
import pytest
from conftest import TDMREP, skip

STAR = "User-agent: *\n"
OWN_QUEUE = {"SCHEDULER_PRIORITY_QUEUE": "__main__.OwnQueue"}
AUTOTHROTTLE = {
    "AUTOTHROTTLE_ENABLED": True,
    "AUTOTHROTTLE_START_DELAY": 0.7,
    "AUTOTHROTTLE_TARGET_CONCURRENCY": 8,
}


def crawl(starts, python=sys.executable, **settings):
    script = [python, Path(__file__).with_name("crawl.py"), json.dumps([starts, settings])]
    package = os.environ | {"PYTHONPATH": str(Path(doorsign.__file__).parents[1])}
    ran = subprocess.run(script, capture_output=True, text=True, timeout=120, env=package)
    assert "Traceback" not in ran.stderr and "Deprecat" not in ran.stderr, ran.stderr
    return json.loads(ran.stdout), ran.stderr


@pytest.fixture(params=["newest", "oldest"])
def python(request):
    """An interpreter with the newest Scrapy, or with the oldest that the add-on supports."""
    oldest = Path(sys.prefix, "oldest/bin/python")
    if request.param == "oldest" and not oldest.exists():
        skip("the oldest Scrapy in .venv, which ./test sets up")
    return sys.executable if request.param == "newest" else oldest


def links(*targets):
    return "".join(f"<a href='{target}'>" for target in targets)


@pytest.mark.parametrize(
    "settings",
    [{}, AUTOTHROTTLE, {"TWISTED_REACTOR": "twisted.internet.selectreactor.SelectReactor"}],
    ids=["plain", "autothrottle", "twisted"],
)
def test_everything_that_a_site_says_is_obeyed(serve, python, settings):
    six = {"/": links(*"abcde")}
    later = datetime.now(timezone.utc) + timedelta(hours=6)
    delay = serve({"/robots.txt": STAR + "Crawl-delay: 0.5", **six})
    rate = serve({"/robots.txt": STAR + "Request-rate: 2/1", **six})
    closed = serve({"/robots.txt": STAR + f"Visit-time: {later:%H}00-{later:%H}59"})
    down = serve({"/robots.txt": (503, {"Retry-After": "5"}, "")})
    dropped = serve({"/robots.txt": (None, {}, "")})
    busy = serve({"/": [(429, {"Retry-After": "2"}, ""), ""]})
    rules = serve(
        {
            "/robots.txt": (301, {"Location": "/real.txt"}, ""),
            "/real.txt": STAR + "Disallow: /*.pdf$\nDisallow: /x\nAllow: /x/open",
            "/": links("a.pdf", "x", "x/open", "moved", "meta", "none", "own", "header")
            + "<a href=paid rel=nofollow>",
            "/moved": (302, {"Location": "/x/2"}, ""),
            "/meta": "<meta name=robots content=nofollow>" + links("hidden1"),
            "/none": "<meta name=robots content=none>" + links("hidden2"),
            "/own": "<meta name=examplebot content=nofollow>" + links("hidden3"),
            "/header": (200, {"X-Robots-Tag": "nofollow"}, links("hidden4")),
        }
    )
    sites = [delay, rate, closed, down, dropped, busy, rules]
    starts = [site.origin + "/" for site in sites] + [closed.origin + "/?anyway"]
    stats, log = crawl(starts, python, DOWNLOAD_DELAY=0, DOORSIGN_ROBOTS_RETRY_TIME=0, **settings)

    assert [len(delay.pages()), len(rate.pages())] == [6, 6]
    assert delay.keeps(0.5) and rate.keeps(0.5)
    assert sorted(closed.paths()) == ["/?anyway", "/robots.txt"]
    assert down.paths() == dropped.paths() == ["/robots.txt"]
    assert busy.times()[1] - busy.times()[0] >= 2 and busy.pages() == ["/", "/"]
    assert rules.paths()[:4] == ["/robots.txt", "/real.txt", "/", TDMREP]
    assert sorted(rules.paths()[4:]) == ["/header", "/meta", "/moved", "/none", "/own", "/x/open"]
    assert stats["noindex"] == [rules.origin + "/none"]
    counts = {"forbidden": 3, "nofollow": 5, "unreachable": 2, "wait_too_long": 1}
    counts |= {"request_count": 7, "response_count": 6, "response_status_count/503": 1}
    assert {name: stats[f"robotstxt/{name}"] for name in counts} == counts
    assert stats["parsed"] in (6, None)
    assert "Requests dropped since it would wait longer than DOORSIGN_MAX_WAIT: 1" in log
    assert {site.origin + "/" for site in [closed, down, dropped]} <= set(stats["told"])


@pytest.mark.parametrize("queue", ["memory", "disk", "own"])
def test_a_host_that_must_wait_holds_up_no_other_and_closing_does_not_wait_for_it(
    serve, python, queue, tmp_path
):
    many = links(*range(50 if queue == "own" else 1500))
    slow = serve({"/robots.txt": STAR + "Crawl-delay: 100", "/": many})
    quick = serve({"/": links(1)} | {f"/{page}": links(page + 1) for page in range(1, 30)})
    starts = [slow.origin + "/", quick.origin + "/"]
    settings = {"CONCURRENT_REQUESTS": 4, "CLOSESPIDER_PAGECOUNT": 20, "DOORSIGN_DELAY": 0.05}
    settings |= {"disk": {"JOBDIR": str(tmp_path)}, "own": OWN_QUEUE}.get(queue, {})
    stats, _ = crawl(starts, python, DOORSIGN_TDMREP=False, **settings)
    assert stats["finish_reason"] == "closespider_pagecount"
    assert len(slow.times()) == 1 and len(quick.times()) > 15
    assert stats["downloader/request_count"] == len(slow.paths() + quick.paths())
    assert queue == "own" or stats["scheduler/dequeued"] < 60


def test_closing_does_not_wait_for_the_turn_of_tdmrep_json(serve):
    site = serve({"/robots.txt": STAR + "Crawl-delay: 200"})
    stats, _ = crawl([site.origin + "/"], CLOSESPIDER_TIMEOUT=3)
    assert site.paths() == ["/robots.txt", "/"] and stats["untrainable"] == [site.origin + "/"]


def test_meta_has_what_the_site_says_beyond_the_page(serve, python):
    signal = serve({"/robots.txt": STAR + "Content-Signal: ai-train=no"})
    reserved, free = serve({TDMREP: '[{"location": "/", "tdm-reservation": 1}]'}), serve({})
    starts = [site.origin + "/" for site in [signal, reserved, free]]
    assert sorted(crawl(starts, python, DOORSIGN_DELAY=0)[0]["untrainable"]) == starts[:2]


def test_a_503_on_robots_txt_is_waited_out_and_never_cached(serve, python, tmp_path):
    down = (503, {"Retry-After": "1"}, "")
    site = serve(
        {"/robots.txt": [down, down, STAR + "Crawl-delay: 0.2", (None, {}, "")], "/": links(*"ab")}
    )
    cache = {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": str(tmp_path)}
    crawl([site.origin + "/"], python, DOORSIGN_ROBOTS_RETRY_TIME=0, **cache)
    assert site.paths() == ["/robots.txt"]
    crawl([site.origin + "/"], python, **cache)
    assert sorted(site.pages()) == ["/", "/a", "/b"]

    # With the site gone, the crawl is replayed, and what the cache answers takes no turn.
    stats, _ = crawl(
        [site.origin + "/"], python, DOORSIGN_DELAY=200, DOORSIGN_TDMREP=False, **cache
    )
    assert len(site.pages()) == stats["httpcache/hit"] == 3


def test_a_job_keeps_what_must_wait_and_each_hosts_pace(serve, python, tmp_path):
    replies = iter([(429, {"Retry-After": "600"}, "")])
    pages = dict.fromkeys([f"/{page}" for page in range(20)], lambda _: next(replies, ""))
    site = serve(pages | {"/": links(*range(20)), "/robots.txt": STAR + "Crawl-delay: 0"})
    down = serve({"/robots.txt": [(503, {"Retry-After": "600"}, ""), ""]})
    starts, job = [site.origin + "/", down.origin + "/"], {"JOBDIR": str(tmp_path)}
    for _ in range(2):
        stats, log = crawl(starts, python, **job)
        assert stats["robotstxt/kept_for_next_run"] == 21 and "stay in JOBDIR" in log
        assert (len(site.pages()), down.paths(), stats["told"]) == (2, ["/robots.txt"], [])

    for host in ["127.0.0.1", "127.0.0.2"]:
        store = f"sqlite:{tmp_path}/doorsign.sqlite"
        line = [sys.executable, "-m", "doorsign", "host", host, "--store", store, "--clear"]
        subprocess.run(line, check=True, capture_output=True)
    stats, _ = crawl(starts, python, **job)
    assert len(site.pages()) == 22 and set(site.pages()) == {"/", *pages}
    assert down.pages() == ["/"] and "robotstxt/kept_for_next_run" not in stats


@pytest.mark.parametrize("queue", ["ScrapyPriorityQueue", "DownloaderAwarePriorityQueue"])
def test_a_job_that_was_begun_with_one_of_scrapys_queues_goes_on(serve, tmp_path, queue):
    site, job = serve({"/": links(*range(30))}), {"JOBDIR": str(tmp_path), "DOORSIGN_DELAY": 0}
    plain = {"ADDONS": {}, "SCHEDULER_PRIORITY_QUEUE": f"scrapy.pqueues.{queue}"}
    crawl([site.origin + "/"], CLOSESPIDER_PAGECOUNT=2, CONCURRENT_REQUESTS=1, **plain, **job)
    assert len(site.pages()) < 10
    crawl([], **job)
    assert len(site.pages()) == len(set(site.pages())) == 31


def test_a_host_may_have_several_requests_at_once(serve, python):
    together = threading.Barrier(12, timeout=30)
    pages = dict.fromkeys([f"/{page}" for page in range(12)], lambda _: str(together.wait()))
    site = serve(pages | {"/": links(*range(12))})
    crawl([site.origin + "/"], python, DOWNLOAD_DELAY=0, CONCURRENT_REQUESTS_PER_DOMAIN=16)
    assert not together.broken and len(site.pages()) == 13


@pytest.mark.parametrize(("name", "place"), [("Rewriting", 990), ("Browser", 543)])
def test_other_middlewares_neither_hang_the_crawl_nor_escape_its_pace(serve, python, name, place):
    site = serve({"/robots.txt": STAR + "Crawl-delay: 0.3", "/": links(*"abc")})
    stats, _ = crawl(
        [site.origin + "/"], python, DOWNLOADER_MIDDLEWARES={f"__main__.{name}": place}
    )
    assert stats["finish_reason"] == "finished" and len(site.pages()) == 4
    assert site.keeps(0.3)


def test_nofollow_spares_a_sitemaps_entries_and_has_a_switch(serve):
    nofollow = {"X-Robots-Tag": "noindex, nofollow"}
    sitemap = (200, nofollow, "<urlset><url><loc>/listed</loc></url></urlset>")
    for settings, followed in [({}, []), ({"DOORSIGN_NOFOLLOW": False}, ["/linked"])]:
        site = serve({"/map": sitemap, "/listed": (200, nofollow, links("linked"))})
        crawl([site.origin + "/map"], DOORSIGN_DELAY=0, **settings)
        assert site.pages() == ["/map", "/listed", *followed]


def test_with_no_setting_at_all_requests_are_a_second_apart(serve):
    site = serve({"/": links("a")})
    crawl([site.origin + "/"])
    assert site.keeps(1)


def test_robots_txt_after_a_redirect_gets_the_password_of_the_proxy(serve, monkeypatch):
    first, second = serve({}).origin, serve({}).origin
    proxy = serve(
        {
            f"{first}/": (302, {"Location": f"{second}/x"}, ""),
            f"{second}/robots.txt": STAR + "Disallow: /x",
        }
    )
    for name in ["NO_PROXY", "no_proxy"]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", proxy.origin.replace("//", "//me:pw@"))
    crawl([f"{first}/"])
    assert proxy.paths() == [f"{first}/robots.txt", f"{first}/", f"{second}/robots.txt"]
    assert {headers["Proxy-Authorization"] for headers in proxy.headers} == {"Basic bWU6cHc="}


def test_the_parser_works_alone(serve):
    site = serve(
        {"/robots.txt": "\ufeffUser-agent: ExampleBot\nDisallow: /x", "/": links("x", "y")}
    )
    settings = {"ADDONS": {}, "ROBOTSTXT_OBEY": True, "ROBOTSTXT_PARSER": "doorsign.scrapy.Parser"}
    crawl([site.origin + "/"], **settings)
    assert site.paths() == ["/robots.txt", "/", "/y"]


def test_a_request_that_a_busy_event_loop_held_back_does_not_make_the_next_early(serve):
    site = serve({"/robots.txt": STAR + "Crawl-delay: 1", "/": links("a")})
    crawl([site.origin + "/"], DOWNLOADER_MIDDLEWARES={"__main__.Stalling": 999}, DOWNLOAD_DELAY=0)
    assert site.pages() == ["/", "/a"] and site.keeps(1)

"""Real Scrapy runs, judged at the server. They assert least gaps, which no slow machine breaks."""

import json
import subprocess
import sys
from datetime import datetime, timedelta, timezone
from itertools import pairwise
from pathlib import Path

import pytest

STAR = "User-agent: *\n"
# A request reaches the server a moment after it is sent, and that moment varies.
SLACK = 0.05
AUTOTHROTTLE = {
    "AUTOTHROTTLE_ENABLED": True,
    "AUTOTHROTTLE_START_DELAY": 0.7,
    "AUTOTHROTTLE_TARGET_CONCURRENCY": 8,
}


def crawl(starts, **settings):
    script = [sys.executable, Path(__file__).with_name("crawl.py"), json.dumps([starts, settings])]
    ran = subprocess.run(script, capture_output=True, text=True, timeout=120, check=True)
    assert "Traceback" not in ran.stderr and "Deprecat" not in ran.stderr, ran.stderr
    return json.loads(ran.stdout), ran.stderr


def links(*targets):
    return "".join(f"<a href='{target}'>" for target in targets)


def least_gap(site):
    return min(later - earlier for earlier, later in pairwise(site.times()))


@pytest.mark.parametrize(
    "settings",
    [{}, AUTOTHROTTLE, {"TWISTED_REACTOR": "twisted.internet.selectreactor.SelectReactor"}],
    ids=["plain", "autothrottle", "twisted"],
)
def test_everything_that_a_site_says_is_obeyed(serve, settings):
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
    stats, log = crawl(starts, DOWNLOAD_DELAY=0, **settings)

    assert [len(delay.times()), len(rate.times())] == [6, 6]
    assert min(least_gap(delay), least_gap(rate)) > 0.5 - SLACK
    assert sorted(closed.paths()) == ["/?anyway", "/robots.txt"]
    assert down.paths() == dropped.paths() == ["/robots.txt"]
    assert least_gap(busy) > 2 - SLACK
    assert rules.paths()[:3] == ["/robots.txt", "/real.txt", "/"]
    assert sorted(rules.paths()[3:]) == ["/header", "/meta", "/moved", "/none", "/own", "/x/open"]
    assert stats["noindex"] == [rules.origin + "/none"]
    counts = {"forbidden": 3, "nofollow": 5, "unreachable": 2, "wait_too_long": 1}
    counts |= {"request_count": 7, "response_count": 6, "response_status_count/503": 1}
    assert {name: stats[f"robotstxt/{name}"] for name in counts} == counts
    assert stats["parsed"] == 6
    assert "DOORSIGN_MAX_WAIT" in log


def test_a_host_that_must_wait_holds_up_no_other_and_closing_does_not_wait_for_it(serve):
    slow = serve({"/robots.txt": STAR + "Crawl-delay: 100", "/": links(*range(50))})
    quick = serve({"/": links(1)} | {f"/{page}": links(page + 1) for page in range(1, 30)})
    starts = [slow.origin + "/", quick.origin + "/"]
    settings = {"CONCURRENT_REQUESTS": 4, "CLOSESPIDER_PAGECOUNT": 20, "DOORSIGN_DELAY": 0}
    stats, _ = crawl(starts, **settings)
    assert stats["finish_reason"] == "closespider_pagecount"
    assert len(slow.times()) == 1 and len(quick.times()) > 15


def test_with_no_setting_at_all_requests_are_a_second_apart(serve):
    site = serve({"/": links("a")})
    crawl([site.origin + "/"])
    assert least_gap(site) > 1 - SLACK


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

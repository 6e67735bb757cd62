"""The same URL, robot and file give the same verdict, whoever is asked."""

import random
from collections import Counter
from dataclasses import asdict

import doorsign
import pyarrow
import pytest
from browsing import ROOT
from test_scrapy import crawl
from test_service import command, rows

ROBOTS = """User-agent: *
Disallow: /é
Disallow: /secret
Allow: /secret/open
Disallow: /*'
Disallow: /%7Euser
Disallow: /a b
Disallow: /*?q=|
Disallow: /%E4%B8%AD$
"""
PIECES = [
    *"/////aé中'|\\?#%^{ \n\t\xa0",
    "..",
    ".",
    "/../",
    "/%2e%2E/",
    "secret",
    "/secret",
    "open",
]
PIECES += ["%C3%A9", "%c3%a9", "~user", "%7euser", "a b", "a%20b", "?q=", "%27", "%2F", "%73ecret"]


def odd_urls(origin, seed):
    rng = random.Random(seed)
    spellings = [origin] * 6 + [origin.upper(), " " + origin, origin.replace("127.0.0.1", "127.1")]
    made = [
        rng.choice(spellings) + "/" + "".join(rng.choices(PIECES, k=rng.randint(0, 4)))
        for _ in range(300)
    ]
    return [origin + path for path in ["/ok\n", "/é", "/a/../secret", "", "?q=|"]] + made


@pytest.mark.parametrize(
    "dialect", ["standard", "rfc9309", "google", "baidu", "yandex", "lenient", "auto"]
)
def test_every_front_end_gives_one_verdict(serve, service, tmp_path, dialect):
    site, agent, warc = serve({"/robots.txt": ROBOTS}), "Googlebot", tmp_path / "robots.warc"
    urls = odd_urls(site.origin, dialect)
    command("fetch", "-", "--warc", warc, stdin=site.origin)
    gate = doorsign.Gate(agent, dialect=dialect)
    gate.check(site.origin)
    table = doorsign.Filter(warc, [agent], dialect=dialect).apply(
        pyarrow.table({"url": urls}), annotate=True
    )
    question = {"urls": urls, "agent": agent, "dialect": dialect}
    served = service("--allow-private").post("/v1/check", question)["results"]
    flags = ["--agent", agent, "--dialect", dialect]
    # With no room for a copy, every question is a miss.
    forgetful = doorsign.Gate(agent, dialect=dialect, cache_bytes=1)
    fetches = len(site.paths())
    verdicts = {
        "miss": [forgetful.check(url).verdict for url in urls],
        "filter": table["robots_verdict"].to_pylist(),
        "service": [row["verdict"] for row in served],
        "check": [row["verdict"] for row in rows("check", *urls, *flags)],
        "check --robots": [
            row["verdict"] for row in rows("check", *urls, *flags, "--robots", site.origin)
        ],
    }
    hit = [gate.check(url).verdict for url in urls]
    assert len(site.paths()) - fetches > len(urls) - hit.count("invalid")
    assert hit[:3] == ["invalid", "disallow", "disallow"]
    assert min(Counter(hit)[verdict] for verdict in ["allow", "disallow", "invalid"]) > 10
    for name, found in verdicts.items():
        differing = [row for row in zip(urls, hit, found, strict=True) if row[1] != row[2]]
        assert differing == [], name


def test_every_front_end_reports_the_training_token_with_its_line(serve, service, tmp_path):
    file, agent = ROOT / "tests/cases/training-token.txt", "ExampleBot"
    site = serve({"/robots.txt": file.read_text(), "/news": "<a href=/press/1>"})
    urls = [site.origin + path for path in ["/news", "/press/1", "/other"]]
    expected = [("disallow", 5), ("allow", 6), ("unknown", None)]

    def said(decisions):
        return [(row["usage"]["train-ai"], row["usage_lines"]["train-ai"]) for row in decisions]

    gate, policy = doorsign.Gate(agent), doorsign.Policy.parse(file.read_bytes(), agent)
    question = {"urls": urls, "agent": agent}
    assert said(asdict(policy.check(url)) for url in urls) == expected
    assert said(asdict(gate.check(url)) for url in urls) == expected
    assert said(service("--allow-private").post("/v1/check", question)["results"]) == expected
    flags = ["--agent", agent, "--robots", file]
    assert said(rows("check", *urls, *flags)) == expected
    assert said(rows("check", *flags, stdin="\n".join(urls))) == expected
    assert "train-ai disallow (line 5)" in command("check", urls[0], *flags).stdout

    pages = [rows("page", url, "--agent", agent)[0] for url in urls]
    assert [page["train"] for page in pages] == [False, True, True]
    assert pages[0]["decided_by"]["train"]["line"] == 5
    assert "every robot on /news: train-ai disallow (line 5)" in command("show", file).stdout
    assert "__usage" not in command("show", file).stdout + command("export", "nginx", file).stdout
    changes = rows("diff", "-", file, "--agent", agent, stdin="User-agent: *\nDisallow: /cart")
    assert [(row["kind"], row["new_line"]) for row in changes] == [("signal", 6), ("signal", 5)]
    assert crawl([urls[0]])[0]["untrainable"] == [urls[0]]

    command("fetch", "-", "--warc", tmp_path / "robots.warc", stdin=site.origin)
    table = doorsign.Filter(tmp_path / "robots.warc", purpose="ai-training").apply(
        pyarrow.table({"url": urls}), annotate=True
    )
    assert table["robots_verdict"].to_pylist() == ["disallow", "allow", "allow"]
    assert table["robots_line"][0].as_py() == 5

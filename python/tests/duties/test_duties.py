"""Every adapter has the same duties. Each job runs with and without doorsign, and only what
robots.txt decides may differ, for the servers and for the caller."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import doorsign
import pytest
from browsing import ROOT
from conftest import skip

from .stage import Stage

DUTIES = [json.loads(line) for line in (ROOT / "tests/cases/duties.jsonl").read_text().splitlines()]
CLIENTS, OLDEST = Path(__file__).with_name("clients.py"), Path(sys.prefix, "oldest/bin/python")
PYTHON = ["requests", "httpx", "httpx_async", "aiohttp", "scrapy"]
BROWSERS = ["playwright", "scrapy_playwright"]
CHROMIUM = Path(shutil.which("chromium") or "/no/chromium")
# The command line, and a file without which it cannot run.
ADAPTERS = {
    "reqwest": ([ROOT / "target/debug/examples/duties"], ROOT / "target/debug/examples/duties"),
    **{name: ([sys.executable, CLIENTS, name], CLIENTS) for name in PYTHON},
    **{f"{name}-oldest": ([OLDEST, CLIENTS, name], OLDEST) for name in PYTHON},
    **{
        name: (["node", ROOT / "js/test/duties.js", name], ROOT / "dist/node")
        for name in ["fetch", "crawlee", "crawlee-impit"]
    },
    **{name: ([sys.executable, CLIENTS, name], CHROMIUM) for name in BROWSERS},
    **{
        f"{name}-js": (["node", ROOT / "js/test/duties.js", name], CHROMIUM)
        for name in ["playwright", "crawlee_playwright"]
    },
    "crawl": (None, CLIENTS),
}
ENVIRONMENT = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
ENVIRONMENT["PYTHONPATH"] = str(Path(doorsign.__file__).parents[1])


def crawl(job):
    line = [
        sys.executable,
        "-m",
        "doorsign",
        "crawl",
        *job["urls"],
        "--format",
        "json",
        "--agent",
        "ExampleBot",
    ]
    line += [f"--header={name}: {value}" for name, value in (job["headers"] or {}).items()]
    line += ["--max-wait", str(job["max_wait"] or 300)]
    if job["key"]:
        line += ["--signing-key", job["key"], "--signature-agent", "https://bot.example"]
    proxy = {"HTTP_PROXY": job["proxy"]} if job["proxy"] else {}
    ran = subprocess.run(line, capture_output=True, env=ENVIRONMENT | proxy, timeout=100)
    rows = [json.loads(row) for row in ran.stdout.splitlines()]

    def outcome(row):
        if row["outcome"] == "redirected":
            return outcome(next(other for other in rows if other["from"] == row["url"]))
        is_refused = row["outcome"] == "disallow" or "private" in row["reason"]
        return row["status"] or ("refused" if is_refused else "failed")

    return [outcome(next(row for row in rows if row["url"] == url)) for url in job["urls"]]


def play(adapter, mode, duties, key):
    stages = [Stage(duty, key) for duty in duties]
    jobs = [stage.job for stage in stages]
    try:
        if adapter == "crawl" and mode == "polite":
            with ThreadPoolExecutor(len(jobs)) as pool:
                results = list(pool.map(crawl, jobs))
        else:
            # There is no crawl without doorsign, so reqwest stands in.
            line = [*(ADAPTERS[adapter][0] or ADAPTERS["reqwest"][0]), mode]
            ran = subprocess.run(
                line,
                input=json.dumps(jobs),
                capture_output=True,
                text=True,
                env=ENVIRONMENT,
                timeout=300,
            )
            assert ran.returncode == 0, ran.stderr
            results = json.loads(ran.stdout)
    finally:
        with ThreadPoolExecutor(len(stages)) as pool:
            list(pool.map(Stage.close, stages))
    return zip(stages, results, strict=True)


def requests_seen(stage, but=()):
    fields = ["site", "path", "method", "body", "is_proxied", "secret"]
    return sorted(
        [each[name] for name in fields] for each in stage.pages() if each["path"] not in but
    )


def check(stage, got, plain_stage, plain_got):
    duty = stage.duty
    if "got" in duty:
        assert got == duty["got"]
        return
    closed = duty.get("closed", [])
    assert {each["path"] for each in plain_stage.pages()} >= set(closed)
    assert requests_seen(stage) == requests_seen(plain_stage, but=closed)
    refused = duty.get("refused", [])
    assert got == [
        "refused" if url in refused else usual
        for url, usual in zip(duty["urls"], plain_got, strict=True)
    ]
    for each in stage.log:
        assert each["is_proxied"] == duty.get("proxy", False), each
        assert each["site"] != duty.get("untouched"), each
        if not any(other["secret"] for other in plain_stage.log if other["site"] == "b"):
            assert not (each["secret"] and each["site"] == "b"), each
    if "gap" in duty:
        # The turns count from the request for robots.txt, so a slow machine cannot fail this.
        turns = [each["at"] - stage.log[0]["at"] for each in stage.pages()]
        assert all(at >= place * duty["gap"] for place, at in enumerate(turns)), turns
    nonces = {each["nonce"] for each in stage.log} - {None}
    assert len(nonces) == (len(stage.log) if duty.get("signed") else 0)
    if "at_once" in duty:
        assert stage.most_at_once == duty["at_once"]


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_an_adapter_does_its_duties(adapter, subtests, signing_key):
    if not ADAPTERS[adapter][1].exists():
        skip(f"{ADAPTERS[adapter][1].name}, which ./test builds")
    kind = adapter.partition("-")[0]
    duties = [
        duty
        for duty in DUTIES
        if kind in duty.get("only", [kind]) and kind not in duty.get("not_for", {})
    ]
    plain, polite = (list(play(adapter, mode, duties, signing_key)) for mode in ["plain", "polite"])
    for duty, with_us, without in zip(duties, polite, plain, strict=True):
        with subtests.test(duty["id"]):
            check(*with_us, *without)

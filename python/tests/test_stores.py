"""One suite for the three stores, and what only a file can suffer."""

import multiprocessing
import os
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pytest
from doorsign import Gate, Refused
from test_fleet import until
from test_scrapy import STAR
from test_service import command, rows

FIXTURE = Path(__file__).parents[2] / "tests/cases/store-v1.sql"
FORK = multiprocessing.get_context("fork")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.db"


@pytest.fixture(params=["memory", "sqlite", "valkey"])
def store(request, path):
    if request.param == "valkey":
        return request.getfixturevalue("valkey").url
    return f"sqlite:{path}" if request.param == "sqlite" else None


@pytest.fixture
def gates(store):
    """Two users of the store. The one in memory has only one Gate."""

    def make(**settings):
        first = Gate("Bot", store=store, **settings)
        return first, Gate("Bot", store=store, **settings) if store else first

    return make


def refusal(gate, url):
    try:
        gate.try_acquire(url).release()
    except Refused as refused:
        return refused.decision


def cause(gate, url):
    decision = refusal(gate, url)
    return None if decision is None else decision.cause


def take_turns(gate, url, count=4):
    """For each permit, two moments between which it was granted."""
    turns = []
    while len(turns) < count:
        asked = time.monotonic()
        turns += [] if cause(gate, url) else [(asked, time.monotonic())]
        time.sleep(0.005)
    return turns


def assert_apart(turns, interval):
    for one, other in pairwise(sorted(turns)):
        assert max(other[1] - one[0], one[1] - other[0]) >= interval


def test_one_fetch_and_one_pace(serve, gates):
    site = serve({"/robots.txt": f"{STAR}Crawl-delay: 0.1"})
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(take_turns, gate, site.origin) for gate in gates() * 2]
    assert_apart([turn for run in runs for turn in run.result()], 0.1)
    assert site.paths() == ["/robots.txt"]


def test_permits_are_counted_and_expire(serve, gates):
    site, (one, other) = serve({}), gates(delay=0, concurrency=2)
    held = [one.acquire(site.origin), other.acquire(site.origin)]
    assert cause(one, site.origin) == cause(other, site.origin) == "host-busy"
    other.report(site.origin, 200)
    assert cause(one, site.origin) is None
    for permit in held:
        permit.release()

    one, other = gates(delay=0, hold=0.3)
    held = one.acquire(site.origin)
    other.acquire(site.origin).release()


def test_a_back_off_is_shared_and_has_a_ceiling(serve, gates):
    site, (one, other) = serve({}), gates(delay=0)
    one.acquire(site.origin).report(200, 600)
    other.acquire(site.origin).report(429, 1_790_000_000)
    decision = refusal(one, site.origin)
    assert decision.cause == "back-off"
    assert 86_000 < decision.opens_at.timestamp() - time.time() <= 86_400


def test_an_outage_of_robots_txt_is_shared_and_says_when_it_is_tried_again(serve, gates):
    site = serve({"/robots.txt": (503, {"Retry-After": "600"}, "")})
    for gate in gates():
        decision = gate.check(site.origin)
        assert decision.verdict == "unreachable" and "tried again" in decision.reason
        assert 500 < decision.opens_at.timestamp() - time.time() <= 600
    assert site.paths() == ["/robots.txt"]


@pytest.mark.parametrize("store", ["sqlite", "valkey"], indirect=True)
def test_the_host_command_shows_and_clears_and_running_gates_notice(serve, store):
    site, gate = serve({"/robots.txt": [f"{STAR}Disallow: /x", ""]}), Gate("Bot", store=store)
    gate.acquire(site.origin).report(503, 200)
    [shown] = rows("host", site.origin, "--store", store)
    assert 100 < shown["retry_after"] <= 200 and shown["doublings"] == 1
    assert [file["url"] for file in shown["files"]] == [site.origin + "/robots.txt"]
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(gate.acquire, site.origin)
        assert "forgotten" in command("host", "127.0.0.1", "--store", store, "--clear").stdout
        waiting.result(60).release()
    until(lambda: gate.check(site.origin + "/x"))


def test_processes_share_a_file_that_none_has_made_yet(serve, path):
    site = serve({"/robots.txt": f"{STAR}Crawl-delay: 0.1"})
    with FORK.Pool(4) as pool:
        runs = pool.starmap_async(turns_of_a_new_gate, [(path, site.origin)] * 4).get(100)
    assert_apart([turn for run in runs for turn in run], 0.1)
    assert site.paths() == ["/robots.txt"]


def turns_of_a_new_gate(path, url):
    return take_turns(Gate("Bot", store=f"sqlite:{path}"), url)


def test_a_command_that_runs_once_heeds_what_the_last_one_heard(serve, path):
    site = serve({"/": (429, {"Retry-After": "600"}, "")})
    causes = [rows("page", site.origin, "--store", f"sqlite:{path}")[0]["cause"] for _ in range(2)]
    assert causes == ["back-off"] * 2 and site.paths() == ["/robots.txt", "/"]


def hammer_until_killed(path, slow, quick, begun):
    gate = Gate("Bot", store=f"sqlite:{path}", delay=0, concurrency=9)
    gate.report(slow, 429, 600)
    while True:
        gate.acquire(quick).report(200)
        begun.release()


def test_a_kill_in_the_midst_of_writing_loses_nothing(serve, path):
    slow, quick = serve({}), serve({})
    for writes in [1, 7, 40]:
        begun = FORK.Semaphore(0)
        child = FORK.Process(
            target=hammer_until_killed, args=[path, slow.origin, quick.origin, begun]
        )
        child.start()
        assert all(begun.acquire(timeout=60) for _ in range(writes))
        os.kill(child.pid, signal.SIGKILL)
        child.join()
    assert cause(Gate("Bot", store=f"sqlite:{path}"), slow.origin) == "back-off"
    assert quick.paths() == ["/robots.txt"]


def hold_lock(path, locked, done):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        locked.set()
        done.wait(100)


def test_while_the_file_is_locked_the_answer_is_to_wait(serve, path):
    known, new, gate = serve({}), serve({}), Gate("Bot", store=f"sqlite:{path}", delay=0)
    permit, locked, done = gate.acquire(known.origin), FORK.Event(), FORK.Event()
    holder = FORK.Process(target=hold_lock, args=[path, locked, done])
    holder.start()
    assert locked.wait(60)
    permit.report(429, 600)
    assert cause(gate, new.origin) == "store-unavailable" and new.paths() == []
    done.set()
    holder.join()
    until(lambda: cause(gate, new.origin) is None)
    until(lambda: cause(gate, known.origin) == "back-off")


def causes_while_nothing_can_be_written(path, known, new):
    gate, limits = (
        Gate("Bot", store=f"sqlite:{path}", delay=0),
        resource.getrlimit(resource.RLIMIT_FSIZE),
    )
    gate.acquire(known).release()
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    causes = [cause(gate, url) for url in [known, new]]
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    until(lambda: cause(gate, known) is None)
    return causes


def test_while_the_disk_is_full_the_answer_is_to_wait(serve, path):
    known, new = serve({}), serve({})
    with FORK.Pool(1) as pool:
        run = pool.apply_async(
            causes_while_nothing_can_be_written, [path, known.origin, new.origin]
        )
        assert run.get(100) == ["store-unavailable"] * 2
    assert (known.paths(), new.paths()) == (["/robots.txt"], [])


def write_fixture(path, origin, more=""):
    script = (
        FIXTURE.read_text().replace("ORIGIN", origin).replace("NOW", str(time.time_ns() // 1000))
    )
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script + more)


def test_the_first_format_opens_and_what_has_expired_goes(serve, path):
    site = serve({})
    write_fixture(path, site.origin)
    [row] = rows("check", site.origin + "/cart", "--store", f"sqlite:{path}")
    [host] = rows("host", "127.0.0.1", "--store", f"sqlite:{path}")
    assert row["rule"] == "Disallow: /cart" and 500 < host["wait"] <= 600 and site.paths() == []
    with closing(sqlite3.connect(path)) as database:
        hosts = database.execute("SELECT host FROM files UNION ALL SELECT host FROM paces")
        assert hosts.fetchall() == [("127.0.0.1",)] * 2


def test_a_file_that_is_not_ours_or_is_newer_is_refused_and_left_untouched(tmp_path):
    text, other, newer = files = [tmp_path / name for name in ["text", "other", "newer"]]
    text.write_text("my notes")
    with closing(sqlite3.connect(other)) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE mine (a)")
    write_fixture(newer, "http://127.0.0.1", "PRAGMA user_version = 2")
    before = [file.read_bytes() for file in files]
    for file, words in zip(files, ["not a doorsign store"] * 2 + ["version 2"], strict=True):
        with pytest.raises(ValueError, match=words):
            Gate("Bot", store=f"sqlite:{file}")
    assert [file.read_bytes() for file in files] == before
    assert sorted(tmp_path.iterdir()) == sorted(files)
    assert "no store" in command("host", "a.example", "--store", f"sqlite:{tmp_path}/x").stderr


def test_a_clean_exit_leaves_one_file_even_if_the_gate_is_never_dropped(serve, path):
    site = serve({"/robots.txt": "User-agent: *\nDisallow: /x"})
    program = f"""
import atexit, threading, time
atexit.register(lambda: gate.check("{site.origin}/x"))
from doorsign import Gate
gate = Gate("Bot", store="sqlite:{path}")
threading.Thread(target=lambda kept: time.sleep(60), args=[gate], daemon=True).start()
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=30)
    assert list(path.parent.iterdir()) == [path]
    assert b"Disallow: /x" in path.read_bytes()

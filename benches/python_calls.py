"""The Python package beside Protego and fastrobots."""

import gc
import importlib
import itertools
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import doorsign.protego
import protego
from doorsign import Policy

fastrobots = importlib.import_module("fastrobots")

ROUNDS = 5
AGENT = "Googlebot"


def race(count: int, jobs: dict[str, Callable[[], object]]) -> dict[str, float]:
    """The median nanoseconds for each of `count` items. The jobs take turns."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(ROUNDS):
        for name, job in jobs.items():
            start = time.perf_counter_ns()
            job()
            times[name].append((time.perf_counter_ns() - start) / count)
    return {name: statistics.median(found) for name, found in times.items()}


def main(workload: str) -> None:
    rows = [row.split("\t") for row in Path(workload).read_text().splitlines()]
    texts, urls = [], []
    for file, group in itertools.groupby(rows, lambda row: row[0]):
        texts.append(Path(file).read_bytes().decode(errors="ignore"))
        urls.append([row[2] for row in group])
    paths = [["/" + url.split("/", 3)[3] for url in site] for site in urls]

    ours = [(Policy.parse(text, AGENT), site) for text, site in zip(texts, urls, strict=True)]
    drop_ins = list(zip(map(doorsign.protego.Protego.parse, texts), urls, strict=True))
    theirs = list(zip(map(protego.Protego.parse, texts), urls, strict=True))
    quickest = list(zip(map(fastrobots.Robots.parse, texts), paths, strict=True))
    agents = [(robots.agent(AGENT), site) for robots, site in quickest]
    # As in timeit: a collection would charge one job for the objects of all.
    gc.disable()
    checks = race(
        len(rows),
        {
            "allows": lambda: [[one.allows(url) for url in site] for one, site in ours],
            "allows_many": lambda: [one.allows_many(site) for one, site in ours],
            "can_fetch": lambda: [
                [one.can_fetch(url, AGENT) for url in site] for one, site in drop_ins
            ],
            "protego": lambda: [
                [one.can_fetch(url, AGENT) for url in site] for one, site in theirs
            ],
            "by name": lambda: [
                [one.allowed(path, AGENT) for path in site] for one, site in quickest
            ],
            "by agent": lambda: [[one.allowed(path) for path in site] for one, site in agents],
        },
    )
    gc.enable()
    parses = race(
        len(texts),
        {
            "ours": lambda: [Policy.parse(text, AGENT) and None for text in texts],
            "protego": lambda: [protego.Protego.parse(text) and None for text in texts],
        },
    )
    print("| Call | doorsign, ns | Peer | Peer, ns | Lead |\n|---|--:|---|--:|--:|")
    for call, own, peer, other in [
        ("`Policy.allows`", checks["allows"], "Protego", checks["protego"]),
        ("`Policy.allows_many`, a URL", checks["allows_many"], "Protego", checks["protego"]),
        ("The drop-in's `can_fetch`", checks["can_fetch"], "Protego", checks["protego"]),
        ("`Policy.parse`", parses["ours"], "Protego", parses["protego"]),
        (
            "`Policy.allows`",
            checks["allows"],
            "fastrobots",
            min(checks["by name"], checks["by agent"]),
        ),
    ]:
        lead = f"{other / own:.1f}\N{MULTIPLICATION SIGN}"
        print(f"| {call} | {own:.0f} | {peer} | {other:.0f} | {lead} |")


if __name__ == "__main__":
    main(sys.argv[1])

"""`doorsign filter` on Parquet with 15 agents, beside a Protego loop with a cache."""

import functools
import os
import random
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
from index_scale import write_captures, write_rows
from protego import Protego
from stress import measure

AGENTS = [
    *("AI2Bot", "Amazonbot", "Applebot-Extended", "Bytespider", "CCBot", "ChatGPT-User"),
    *("ClaudeBot", "Diffbot", "Google-Extended", "GPTBot", "ImagesiftBot", "meta-externalagent"),
    *("PanguBot", "PerplexityBot", "YouBot"),
]
PROTEGO_ROWS = 100_000


def write_table(urls: list[str], rows: int, path: Path) -> None:
    """The shuffled URLs over and over, in row groups of 100,000."""
    schema = pa.schema({"id": pa.int64(), "url": pa.string()})
    with pq.ParquetWriter(path, schema) as writer:
        for start in range(0, rows, 100_000):
            numbers = range(start, start + 100_000)
            writer.write_table(
                pa.table([numbers, [urls[row % len(urls)] for row in numbers]], schema)
            )


def protego_rate(table: Path, corpus: Path, out: Path) -> float:
    """Rows a second, once every site is parsed and cached. That favours Protego."""

    @functools.cache
    def parser(host: str) -> Protego:
        file = corpus / f"{host}.txt"
        return Protego.parse(file.read_bytes().decode(errors="ignore") if file.exists() else "")

    def stays(url: str) -> bool:
        robots = parser(urlsplit(url).netloc)
        return all(robots.can_fetch(url, agent) for agent in AGENTS)

    for _ in ("to fill the cache", "to be timed"):
        start = time.perf_counter()
        rows = pq.read_table(table)
        pq.write_table(rows.filter([stays(url) for url in rows["url"].to_pylist()]), out)
    return PROTEGO_ROWS / (time.perf_counter() - start)


def many_hosts(doorsign: str, corpus: Path) -> None:
    """A million rows in random order against an index, on one core, as a real corpus has them."""
    texts = [text for file in sorted(corpus.glob("*.txt")) if len(text := file.read_bytes()) < 2048]
    print("\n| Hosts | Rows a second | Peak MB |\n|--:|--:|--:|")
    os.environ["RAYON_NUM_THREADS"] = "1"
    for hosts in (10_000, 400_000, 4_000_000):
        with tempfile.TemporaryDirectory() as folder:
            warcs, index, table, out = (
                Path(folder, name) for name in ["warcs", "index", "in.parquet", "out.parquet"]
            )
            write_captures(warcs, hosts, texts)
            write_rows(table, 1_000_000, hosts)
            measure([doorsign, "index", str(warcs), "-o", str(index)])
            job = ["filter", table, "-o", out, "--robots", index, "--purpose", "ai-training"]
            seconds, peak = measure([doorsign, *map(str, job)])
            print(f"| {hosts:,} | {1_000_000 / seconds:,.0f} | {peak:.0f} |", flush=True)


def main(doorsign: str, workload: str, corpus: str) -> None:
    urls = [row.split("\t")[2] for row in Path(workload).read_text().splitlines()]
    random.Random(1).shuffle(urls)
    print("| Job | Rows | Seconds | Rows a second | Peak MB |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "in.parquet"), Path(folder, "out.parquet")
        write_table(urls, PROTEGO_ROWS, table)
        rate = protego_rate(table, Path(corpus), out)
        print(
            f"| Protego, one core | {PROTEGO_ROWS:,} | {PROTEGO_ROWS / rate:.1f} | {rate:,.0f} | |"
        )
        command = [doorsign, "filter", str(table), "-o", str(out), "--robots", corpus, "--agent"]
        for rows in (1_000_000, 10_000_000):
            write_table(urls, rows, table)
            for cores in (1, 2):
                os.environ["RAYON_NUM_THREADS"] = str(cores)
                seconds, peak = sorted(measure(command + AGENTS) for _ in range(3))[1]
                job = f"doorsign, {'one core' if cores == 1 else 'two cores'}"
                print(f"| {job} | {rows:,} | {seconds:.2f} | {rows / seconds:,.0f} | {peak:.0f} |")
    many_hosts(doorsign, Path(corpus))


if __name__ == "__main__":
    main(*sys.argv[1:])

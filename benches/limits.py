"""Each reader at a tenth of its limit, at the limit and past it, under caps on memory and time."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

MIB = 1 << 20
MOST_MEMORY = 2048 * MIB
MOST_SECONDS = 60
STAR = b"User-agent: *\n"
REQUEST = b'192.0.2.1 - - [01/Mar/2026:13:00:00 +0000] "GET /a HTTP/1.1" 200 1 "-" "Bot%d/1.0"\n'

Maker = Callable[[int], bytes]


def lines(start: bytes, line: bytes, end: bytes = b"") -> Maker:
    """Makes a file of exactly the size asked for, from numbered copies of a line."""

    def make(size: int) -> bytes:
        body = bytearray(start)
        for number in count():
            piece = line.replace(b"%d", b"%d" % number)
            if len(body) + len(piece) + len(end) > size:
                break
            body += piece
        return bytes(body + end).ljust(size)

    return make


def one_url(size: int) -> bytes:
    return b"https://example.com/".ljust(size, b"a")


ROBOTS = {
    "rules": lines(STAR, b"Disallow: /p%d/\n"),
    "wildcards": lines(STAR, b"Disallow: /*p%d*.x$\n"),
    "groups": lines(b"", b"User-agent: bot%d\nDisallow: /p%d\n"),
    "rates": lines(STAR, b"Request-rate: 1/%d1s 0100-0200\n"),
    "mistakes": lines(STAR, b"Disalow p%d\n"),
    "tiny lines": lines(STAR, b"x\n"),
}
ON_ROBOTS = ["check --robots FILE /a", "show FILE", "lint FILE", "diff examples/robots.txt FILE"]
FILTER = "filter FILE --robots FOLDER --agent a -o FILE.out.txt"
# The command, the shape of its input, the limit or else a large size, and whether it is a limit.
CASES: list[tuple[str, str, Maker, int, bool]] = [
    *((line, name, make, 8 * MIB, True) for line in ON_ROBOTS for name, make in ROBOTS.items()),
    ("check --robots examples/robots.txt", "one URL", one_url, 64 << 10, True),
    ("page FILE --links", "links", lines(b"", b"<a href=//h/%d>"), 16 * MIB, True),
    ("page FILE", "tags", lines(b"", b"<meta name=robots content=x%d>"), 16 * MIB, True),
    ("page FILE", "attributes", lines(b"<meta", b" a%d", b">"), 16 * MIB, True),
    (
        "sitemap FILE",
        "entries",
        lines(b"<urlset>", b"<url><loc>https://h/%d</loc></url>", b"</urlset>"),
        50 * MIB,
        True,
    ),
    (FILTER, "one line", lambda size: b"https://h/\n" + one_url(size), 64 * MIB, True),
    (FILTER, "URLs", lines(b"", b"https://example.com/%d\n"), 100 * MIB, False),
    ("logs FILE --robots examples/robots.txt", "robots", lines(b"", REQUEST), 100 * MIB, False),
]


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))


def run(line: str, content: bytes) -> tuple[int, str]:
    """The exit status, and the seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        file, report, folder = (Path(scratch, name) for name in ["in.txt", "report", "captures"])
        file.write_bytes(content)
        folder.mkdir()
        (folder / "example.com.txt").write_bytes(STAR)
        words = line.replace("FILE", str(file)).replace("FOLDER", str(folder)).split()
        timed = ["time", "-qf%M", f"-o{report}", "timeout", str(MOST_SECONDS), sys.argv[1], *words]
        with file.open() as stdin:
            start, null = time.perf_counter(), subprocess.DEVNULL
            status = subprocess.call(
                timed, stdin=stdin, stdout=null, stderr=null, preexec_fn=cap_memory
            )
        return status, f"{time.perf_counter() - start:.2f} s, {int(report.read_text()) // 1000} MB"


def main() -> int:
    print("| Command | Input | MiB | A tenth of it | All of it | One byte more |")
    faults = 0
    for line, shape, make, size, is_limit in CASES:
        full = make(size)
        runs = [
            run(line, content) for content in [make(size // 10), full, *[full + b"a"] * is_limit]
        ]
        # A diff that is too hard says so, with status 2.
        is_right = all(status in (0, 1, 2 * line.startswith("diff")) for status, _ in runs[:2])
        is_right &= all(status == 2 for status, _ in runs[2:])
        faults += not is_right
        cells = " | ".join(figures for _, figures in runs)
        fault = "" if is_right else f" WRONG: {[status for status, _ in runs]}"
        print(f"| {line.split()[0]} | {shape} | {size / MIB:.3g} | {cells} |{fault}", flush=True)
    return faults


if __name__ == "__main__":
    sys.exit(main())

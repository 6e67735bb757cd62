"""The guard under wrk, its memory after a million clients, and what `export` costs nginx."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

PROGRAM, ROBOTS = sys.argv[1], "examples/robots.txt"
BROWSER = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/126.0.0.0 Safari/537.36"
ROBOT = "Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)"
CLIENTS = {
    "a desktop browser": BROWSER,
    "a phone's browser": "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) "
    "AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1",
    "a browser inside an app": "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) "
    "AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148 Instagram 339.0.3.12.91 "
    "(iPhone14,5; iOS 17_5; en_US; en; scale=3.00; 1170x2532; 619461904)",
    "`git`": "git/2.54.0",
    "Googlebot": "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
}
FORWARDED = [
    "X-Forwarded-Uri: /news/today?page=2",
    "X-Forwarded-Host: example.com",
    "X-Forwarded-For: 192.0.2.1",
]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def running(command: list[str], port: int) -> Iterator[int]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert process.poll() is None, command
                time.sleep(0.05)
            yield process.pid
        finally:
            process.terminate()


def cpu_seconds(pids: list[int]) -> float:
    fields = [Path(f"/proc/{pid}/stat").read_text().split() for pid in pids]
    return sum(int(own[13]) + int(own[14]) for own in fields) / os.sysconf("SC_CLK_TCK")


def wrk(url: str, agent: str, pids: list[int]) -> tuple[float, float]:
    """Requests a second, and the servers' microseconds of CPU for each."""
    headers = [word for header in [f"User-Agent: {agent}", *FORWARDED] for word in ("-H", header)]
    before = cpu_seconds(pids)
    report = subprocess.check_output(["wrk", "-t1", "-c64", "-d1s", *headers, url], text=True)
    count, rate = (
        re.findall(r"(\d+) requests in", report)[0],
        re.findall(r"Requests/sec:\s*(\S+)", report)[0],
    )
    return float(rate), (cpu_seconds(pids) - before) / int(count) * 1e6


def compare(cases: dict[str, tuple[str, str]], pids: list[int]) -> None:
    rounds = [[wrk(url, agent, pids) for url, agent in cases.values()] for _ in range(5)]
    print("\n| Request | A second | Of the first | CPU, µs |\n|---|--:|--:|--:|")
    for place, name in enumerate(cases):
        rate, cpu = (median(one[place][figure] for one in rounds) for figure in (0, 1))
        share = median(one[place][0] / one[0][0] for one in rounds)
        print(f"| {name} | {rate:,.0f} | {share:.0%} | {cpu:.1f} |", flush=True)


def flood(port: int) -> None:
    """A million robots, each with its own name and address."""
    with socket.create_connection(("127.0.0.1", port)) as link:
        for start in range(0, 1_000_000, 200):
            batch = (
                f"GET /auth HTTP/1.1\r\nUser-Agent: Bot{n}x/1.0\r\nX-Forwarded-Uri: /\r\n"
                f"X-Forwarded-For: 11.{n >> 16}.{n >> 8 & 255}.{n & 255}\r\n\r\n"
                for n in range(start, start + 200)
            )
            link.sendall("".join(batch).encode())
            answers = b""
            while answers.count(b"\r\n\r\n") < 200:
                answers += link.recv(1 << 20)


def in_nginx() -> None:
    export = [PROGRAM, "export", "nginx", "--robots", ROBOTS]
    rules = subprocess.check_output(export, text=True)
    site = subprocess.check_output([*export, "--part", "server"], text=True)
    paths = "".join(
        f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    with ExitStack() as stack:
        urls, pids = [], []
        for http in ["", rules]:
            folder, port = stack.enter_context(tempfile.TemporaryDirectory()), free_port()
            Path(folder, "page").write_text("page")
            Path(folder, "nginx.conf").write_text(
                f"daemon off; master_process off; pid pid; error_log stderr; events {{}}\n"
                f"http {{ access_log off; {paths}\n{http}"
                f"server {{ listen 127.0.0.1:{port}; root .;\n{site if http else ''} }} }}"
            )
            command = ["/usr/sbin/nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf"]
            pids.append(stack.enter_context(running(command, port)))
            urls.append(f"http://127.0.0.1:{port}/page")
        cases = {"nginx alone": (urls[0], BROWSER)}
        cases |= {f"With `export`, {name}": (urls[1], agent) for name, agent in CLIENTS.items()}
        compare(cases, pids)


def main() -> None:
    port = free_port()
    with running(
        [PROGRAM, "guard", "--robots", ROBOTS, "--enforce", "--listen", str(port)], port
    ) as guard:
        url = f"http://127.0.0.1:{port}"
        cases = {
            "`/healthz`": (f"{url}/healthz", BROWSER),
            "`/auth`, a browser": (f"{url}/auth", BROWSER),
            "`/auth`, a paced robot": (f"{url}/auth", ROBOT),
        }
        compare(cases, [guard])
        in_nginx()
        flood(port)
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{guard}/status").read_text())[0]
        print(f"\nPeak memory after a million clients: {int(peak) / 1024:.0f} MB")


if __name__ == "__main__":
    main()

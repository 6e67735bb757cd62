"""What a long past costs `watch`, `logs` and `crawl --state`."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PROGRAM, WRITER = (str(Path(path).resolve()) for path in sys.argv[1:3])
PAGES = 12_000


class Site(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_GET(self) -> None:
        if self.path == "/robots.txt":
            site = int(self.headers["Host"].split(":")[0].split(".")[3])
            rules = "".join(f"Disallow: /s{rule * 7919 + site}/\n" for rule in range(40))
            kind, text = "text/plain", f"# Made at 0\nUser-agent: *\n{rules}"
        else:
            number = int(self.path[1:] or 0)
            links = "".join(f'<a href="/{number * 10 + more}">a</a>' for more in range(1, 11))
            kind, text = "text/html", (links if number < 2000 else "") + f"<p>{number} " * 3000
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: object) -> None:
        pass


def cost(*arguments: str) -> str:
    start = time.monotonic()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([PROGRAM, *arguments], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1), arguments
    return f"{time.monotonic() - start:.2f} s, {usage.ru_maxrss / 1024:.0f} MB"


def main() -> None:
    servers = [ThreadingHTTPServer(("127.0.0.1", 0), Site)]
    port = servers[0].server_port
    servers += [ThreadingHTTPServer((f"127.0.0.{site}", port), Site) for site in range(2, 51)]
    for server in servers:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    sites = [f"http://127.0.0.{site}:{port}" for site in range(1, 51)]
    with open("access.log", "w") as log:
        for number in range(300_000):
            moment = time.strftime("%d/%b/%Y:%H:%M:%S", time.gmtime(time.time() - number * 100))
            log.write(f'192.0.2.1 - - [{moment} +0000] "GET /s1/ HTTP/1.1" 200 1 "-" "GPTBot"\n')

    print("| A year of looks at 50 sites | Size | One more look | `logs` with it |")
    print("|---|--:|--:|--:|")
    for name, more in [("Unchanged", []), ("A comment changes at each look", ["churn"])]:
        history = f"{len(more)}.warc.gz"
        subprocess.run([WRITER, history, str(port), *more], check=True)
        time.sleep(1)
        size = Path(history).stat().st_size / 1e6
        look = cost("watch", *sites, "--history", history)
        logs = cost("logs", "access.log", "--robots", history, "--host", "127.0.0.1")
        print(f"| {name} | {size:.1f} MB | {look} | {logs} |", flush=True)

    print(f"\n| Resuming a crawl after {PAGES:,} pages | One more page |\n|---|--:|")
    crawl = ["crawl", sites[0], "--state", "state", "--delay", "0", "--no-sitemaps", "--max-pages"]
    cost(*crawl, str(PAGES), "--warc", "crawl.warc.gz")
    print(f"| Without `--warc` | {cost(*crawl, '1')} |")
    print(f"| With it | {cost(*crawl, '1', '--warc', 'crawl.warc.gz')} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()

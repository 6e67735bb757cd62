"""The service under wrk, and how much of a site's allowance a fleet uses."""

import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from statistics import median

from fleet import Clients, Server, Valkey

INTERVAL = 0.2
ROBOTS = f"User-agent: *\nDisallow: /cart\nDisallow: /*?sort=\nCrawl-delay: {INTERVAL}\n".encode()
PROGRAM = sys.argv[1:]
fetches: list[float] = []


class Site(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        fetches.append(time.monotonic())
        self.send_response(200)
        self.end_headers()
        self.wfile.write(ROBOTS)

    def log_message(self, format: str, *args: object) -> None:
        pass


def wrk(url: str, *options: str) -> tuple[float, int]:
    """Requests each second, and errors."""
    report = subprocess.check_output(["wrk", "-t1", "-c500", "-d10s", *options, url], text=True)
    faults = "".join(re.findall(r"(?:Socket errors|responses):(.*)", report))
    rate = re.findall(r"Requests/sec:\s*(\S+)", report)[0]
    return float(rate), sum(map(int, re.findall(r"\d+", faults)))


def resident_mb(server: Server) -> float:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) / 1000


def load(url: str) -> None:
    server = Server(PROGRAM, "--allow-private")
    body = {"urls": [url], "agent": "ExampleBot"}
    assert server.post("/v1/check", body)["results"][0]["verdict"] == "allow"
    ratios = []
    with tempfile.NamedTemporaryFile("w") as script:
        script.write(f"wrk.method = 'POST'\nwrk.body = [[{json.dumps(body)}]]\n")
        script.write("wrk.headers['Content-Type'] = 'application/json'\n")
        script.flush()
        print("| /healthz, per s | /v1/check, per s | Ratio | Errors | Memory after, MB |")
        for _ in range(4):
            health, health_errors = wrk(f"{server.url}/healthz")
            check, check_errors = wrk(f"{server.url}/v1/check", "-s", script.name)
            ratios.append(check / health)
            rates = f"{health:,.0f} | {check:,.0f} | {check / health:.0%}"
            print(f"| {rates} | {health_errors + check_errors} | {resident_mb(server):.1f} |")
    print(f"median ratio {median(ratios):.0%} (target 60%)\n")
    server.stop()


def fleet(url: str) -> None:
    valkey = Valkey()
    servers = [Server(PROGRAM, "--allow-private", "--store", valkey.url) for _ in range(3)]
    fetches.clear()
    clients = Clients(servers, url, 30)

    def measure(name: str) -> None:
        clients.await_grants(1)
        first = len(clients.grants) - 1
        clients.await_grants(60)
        grants = clients.grants[first:]
        gaps = [later.heard - earlier.heard for earlier, later in pairwise(grants)]
        use = INTERVAL * len(gaps) / sum(gaps)
        widest = min(later.heard - earlier.asked for earlier, later in pairwise(grants))
        print(f"| {name} | {len(fetches)} | {1000 * widest:.1f} | {use:.1%} |")

    print("| | robots.txt fetches so far | Least gap, ms | Use (target 90%) |")
    measure("three servers")
    servers[0].stop()
    measure("one killed")
    valkey.stop()
    valkey.start()
    measure("Valkey restarted empty")
    clients.stop()
    valkey.stop()
    for server in servers:
        server.stop()


if __name__ == "__main__":
    site = ThreadingHTTPServer(("127.0.0.1", 0), Site)
    threading.Thread(target=site.serve_forever, daemon=True).start()
    page = f"http://127.0.0.1:{site.server_port}/shoes/red?size=9"
    load(page)
    fleet(page)

import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fleet
import pytest

pytest.register_assert_rewrite("browsing")
os.environ["NO_PROXY"] = "*"
TDMREP = "/.well-known/tdmrep.json"


class Server(ThreadingHTTPServer):
    request_queue_size = 128


class Site:
    """A loopback site. `pages` maps a path to a body, or to (status, headers, body), or to a list
    of those for successive requests. A status of None drops the connection. A function is given
    the request's headers."""

    def __init__(self, pages, address, tls=None):
        self.log, self.headers = [], []
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                site.headers.append(self.headers)
                earlier = site.paths().count(self.path)
                site.log.append((self.path, time.monotonic()))
                reply = pages.get(self.path, (404, {}, "") if self.path == "/robots.txt" else "")
                reply = reply(self.headers) if callable(reply) else reply
                if isinstance(reply, list):
                    reply = reply[min(earlier, len(reply) - 1)]
                status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
                if status is not None:
                    self.send_response(status)
                    defaults = {"Content-Type": "text/html", "Content-Length": len(body.encode())}
                    for name, value in (defaults | headers).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body.encode())

            def log_message(self, *_):
                pass

        self.server = Server((address, 0), Handler)
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.origin = f"http://{address}:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def paths(self):
        return [path for path, _ in self.log]

    def pages(self):
        return [path for path in self.paths() if path not in ("/robots.txt", TDMREP)]

    def keeps(self, interval):
        """Whether no request came before its turn. The turns count from the request for robots.txt,
        which precedes them all. So a slow machine can only make this more true."""
        turns = [at - self.log[0][1] for path, at in self.log if not path.endswith(".txt")]
        return len(turns) > 1 and all(at >= place * interval for place, at in enumerate(turns))

    def times(self):
        """When each request but those for robots.txt arrived."""
        return [at for path, at in self.log if path != "/robots.txt"]


@pytest.fixture
def serve():
    """Starts sites, each on a loopback address of its own, since pace belongs to the host."""
    sites = []

    def start(pages, tls=None):
        sites.append(Site(pages, f"127.0.0.{len(sites) + 1}", tls))
        return sites[-1]

    yield start
    for site in sites:
        site.server.shutdown()
        site.server.server_close()


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def need(program):
    """The program's path. Without it the test is skipped, and `./test` says so."""
    return shutil.which(program) or skip(f"{program} on PATH")


def skip(what):
    if log := os.environ.get("DOORSIGN_SKIP_LOG"):
        with open(log, "a") as file:
            print(f"skipped the tests that need {what}", file=file)
    pytest.skip(f"it needs {what}")


@pytest.fixture
def service():
    """Starts `doorsign serve` with these flags."""
    with ExitStack() as stack:

        def start(*flags, **environment):
            server = fleet.Server([sys.executable, "-m", "doorsign"], *flags, **environment)
            stack.callback(server.stop)
            return server

        yield start


@pytest.fixture
def valkey(request):
    need("valkey-server")
    server = fleet.Valkey(*getattr(request, "param", []))
    yield server
    server.stop()


@pytest.fixture(scope="session")
def signing_key(tmp_path_factory):
    path = str(tmp_path_factory.mktemp("key") / "key.pem")
    subprocess.run([sys.executable, "-m", "doorsign", "key", "new", "-o", path], check=True)
    return path

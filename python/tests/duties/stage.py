"""The servers of one duty, and what they saw."""

import gzip
import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from verifier import verify


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_CONNECT(self):
        """The proxy answers for every site itself, inside the tunnel."""
        self.send_response(200)
        self.end_headers()
        self.close_connection = False

    def do_GET(self):
        stage = self.server.stage
        site = stage.names.get(self.headers["Host"])
        if site is None:
            # Chromium asks its proxy for its maker's services.
            return self.send_error(404)
        path = unquote(urlsplit(self.path)._replace(scheme="", netloc="").geturl())
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        earlier = sum((each["site"], each["path"]) == (site, path) for each in stage.log)
        seen = {"site": site, "path": path, "method": self.command, "body": body}
        seen |= {"at": time.monotonic(), "is_proxied": self.server.is_proxy}
        # It must be valid on arrival. If not, the connection is dropped.
        nonce = self.headers["Signature"] and verify(self.headers, stage.job["key"])
        stage.log.append(seen | {"secret": "SEKRET" in str(self.headers), "nonce": nonce})

        reply = stage.duty[site].get(path, {"status": 404} if "." in path else "<p>")
        reply = reply[min(earlier, len(reply) - 1)] if isinstance(reply, list) else reply
        reply = reply if isinstance(reply, dict) else {"body": reply}
        if any(self.headers[name] != value for name, value in reply.get("needs", {}).items()):
            reply = {"status": 401}
        with suppress(ConnectionError):
            self.answer(reply)

    do_POST = do_GET

    def answer(self, reply):
        stage, body = self.server.stage, reply.get("body", "<p>x").encode()
        headers = {"Content-Type": "text/html", **reply.get("headers", {})}
        if "gzip_then" in reply and "gzip" in (self.headers["Accept-Encoding"] or ""):
            body = gzip.compress(body) + reply["gzip_then"].encode()
            headers["Content-Encoding"] = "gzip"
        self.send_response(reply.get("status", 200))
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if reply.get("drip"):
            stage.dripping.add(self)
            stage.most_at_once = max(stage.most_at_once, len(stage.dripping))
            time.sleep(1.3)
            stage.dripping.remove(self)
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def handle_error(self, *_):
        """Clients drop connections when they exit."""


class Stage:
    def __init__(self, duty, key):
        self.log, self.names, self.dripping, self.most_at_once = [], {}, set(), 0
        self._servers, self._running, self._timers, text = [], [], [], json.dumps(duty)
        for number, name in enumerate(["a", "b", "proxy"], 1):
            # Bound but not listening, it refuses connections.
            server = Server((f"127.0.3.{number}", 0), Handler, bind_and_activate=False)
            server.server_bind()
            server.stage, server.is_proxy = self, name == "proxy"
            self._servers.append(server)
            host = (
                "shop.test"
                if duty.get("public") == name
                else "{}:{}".format(*server.server_address)
            )
            self.names[host] = name
            text = text.replace(f"${name.upper()}", f"http://{host}")
            if duty.get(name):
                self._timers.append(
                    threading.Timer(duty.get("opens_after", 0), self._open, [server])
                )
                self._timers[-1].start()
        self.duty = json.loads(text)
        fields = ["urls", "headers", "parallel", "retries", "post", "max_wait"]
        self.job = {name: self.duty.get(name) for name in fields}
        self.job["key"] = key if duty.get("signed") else None
        self.job["proxy"] = f"http://{host}" if duty.get("proxy") else None

    def _open(self, server):
        server.server_activate()
        self._running.append(server)
        server.serve_forever(0.05)

    def pages(self):
        """The requests but those for the files that only robots read, and a browser's icon."""
        return [
            each
            for each in self.log
            if not each["path"].endswith((".txt", ".json", ".xml", ".ico"))
        ]

    def close(self):
        for timer in self._timers:
            timer.cancel()
        for server in self._running:
            server.shutdown()
        for server in self._servers:
            server.server_close()

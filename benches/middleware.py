"""Times the middleware for one request, and the audit of a folder: middleware.py DOORSIGN"""

from __future__ import annotations

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import doorsign

ROBOTS = "User-agent: *\nDisallow: /cart\n\nUser-agent: GPTBot\nDisallow: /\n"
AGENTS = {
    "a browser": "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 "
    "(KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36",
    "Googlebot": "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
}
CALLS = 20_000
PAGES = 10_000


def wsgi_site(*_: Any) -> list[bytes]:
    return []


async def asgi_site(*_: Any) -> None:
    pass


def call_wsgi(app: Any, agent: str) -> None:
    request = {"REQUEST_METHOD": "GET", "PATH_INFO": "/shoes", "HTTP_USER_AGENT": agent}
    request |= {"HTTP_HOST": "shop.example", "REMOTE_ADDR": "192.0.2.1"}
    for _ in range(CALLS):
        app(request, None)


def call_asgi(app: Any, agent: str) -> None:
    headers = [(b"host", b"shop.example"), (b"accept", b"*/*"), (b"user-agent", agent.encode())]
    scope = {"type": "http", "method": "GET", "path": "/shoes", "headers": headers}

    async def call() -> None:
        for _ in range(CALLS):
            await app(scope, None, None)

    asyncio.run(call())


def seconds(job: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(5))


def write_site(folder: Path) -> None:
    """Pages of about 20 KB with 50 links each, and a sitemap of them all."""
    text = "<p>" + "Some words about shoes. " * 16 + "</p>"
    for page in range(PAGES):
        links = [f'<a href="/p{(page * 7 + n) % PAGES}/">more</a>{text}' for n in range(50)]
        (folder / f"p{page}").mkdir()
        (folder / f"p{page}/index.html").write_text("<title>Shoes</title>" + "".join(links))
    urls = "".join(f"<url><loc>https://shop.example/p{n}/</loc></url>" for n in range(PAGES))
    space = "http://www.sitemaps.org/schemas/sitemap/0.9"
    (folder / "sitemap.xml").write_text(f'<urlset xmlns="{space}">{urls}</urlset>')
    (folder / "index.html").write_text('<a href="/p0/">Shoes</a>')
    (folder / "robots.txt").write_text(f"{ROBOTS}Sitemap: https://shop.example/sitemap.xml\n")


def main() -> None:
    shapes: list[tuple[str, Any, Any, Any]] = [
        ("WSGI", doorsign.wsgi.Guard, wsgi_site, call_wsgi),
        ("ASGI", doorsign.asgi.Guard, asgi_site, call_asgi),
    ]
    for shape, guard, site, call in shapes:
        guarded = guard(site, ROBOTS, enforce=True, log=len)
        for name, agent in AGENTS.items():
            added = seconds(partial(call, guarded, agent)) - seconds(partial(call, site, agent))
            print(f"{shape}, {name}: {added / CALLS * 1e6:.1f} µs")
    with tempfile.TemporaryDirectory() as folder:
        write_site(Path(folder))
        line = [sys.argv[1], "audit", folder, "--url", "https://shop.example"]
        took = seconds(lambda: subprocess.run(line, check=True, capture_output=True))
        print(f"audit of {PAGES:,} pages: {took:.2f} s")


if __name__ == "__main__":
    main()

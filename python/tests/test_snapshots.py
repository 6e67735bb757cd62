"""--help, the OpenAPI description and the JSON fields equal the files in snapshots/.

UPDATE_SNAPSHOTS=1 rewrites those files.
"""

import json
import os
import re
from pathlib import Path

import requests
from test_service import command, rows

ROOT = Path(__file__).parents[2]


def assert_snapshot(name, text):
    snapshot = ROOT / "python/tests/snapshots" / name
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text(text)
    assert text == snapshot.read_text(), "if the change is meant, run with UPDATE_SNAPSHOTS=1"


def test_help(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    overview = command("--help").stdout
    names = [name for name in re.findall(r"^  ([a-z]+) ", overview, re.MULTILINE) if name != "help"]
    pages = [overview, *(command(name, "-h").stdout for name in names)]
    assert_snapshot("help.txt", "\n".join(pages).replace(version(), "VERSION"))
    assert all(name in command("completions", "bash").stdout for name in [*names, "--fix-all"])


def version():
    return command("--version").stdout.split()[-1]


def test_openapi(service):
    description = requests.get(service().url + "/openapi.json").json()
    assert description["info"].pop("version") == version()
    assert_snapshot("openapi.json", json.dumps(description, indent=1) + "\n")


def fields(value, prefix=""):
    if isinstance(value, dict):
        for name, inner in value.items():
            yield prefix + name
            # A message's values have the names of its own template.
            yield from [] if name == "values" else fields(inner, f"{prefix}{name}.")
    for item in value if isinstance(value, list) else []:
        yield from fields(item, prefix)


def test_json_fields(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT / "examples")
    robots = (
        "User-agent: *\nDisallow: /cart\nContent-Usage: /a train-ai=n\nClean-param: s /\nA: b\n"
    )
    sitemap = "<urlset><url><loc>ORIGIN/cart</loc></url></urlset>"
    pages = {"/robots.txt": robots, "/": "<meta name=robots content=noindex><a href=/cart>"}
    site = serve(pages).origin
    pages["/sitemap.xml"] = sitemap.replace("ORIGIN", site)
    broken = serve({"/robots.txt": (503, {}, "")}).origin
    urls, warc = tmp_path / "urls.txt", tmp_path / "robots.warc"
    urls.write_text(site + "/cart")
    lines = []
    for line in [
        "check --robots robots.txt /",
        "show robots.txt",
        f"show {site}",
        f"page {site}",
        f"page {site}/cart",
        f"sitemap {site} --delay 0",
        f"crawl {site} --agent Bot --delay 0",
        f"audit {site} --delay 0",
        "lint mistakes.txt",
        "diff robots.txt mistakes.txt",
        "new --block seo",
        "edit robots.txt --dry-run --block seo",
        "test expectations.csv --robots robots.txt",
        "logs access.log --robots robots.txt",
        f"check {site} --store sqlite:{tmp_path}/store",
        f"host {site} --store sqlite:{tmp_path}/store",
        f"fetch {urls} --warc {warc}",
        f"filter {urls} --robots {warc} --agent Bot -o {tmp_path}/kept.txt",
        f"index {warc} -o {tmp_path}/index",
        f"watch {broken} --history {tmp_path}/history.warc",
        *(f"logs access.log --robots robots.txt --by {by}" for by in ["purpose", "day", "rule"]),
        *(f"logs access.log --robots robots.txt --by {by}" for by in ["section", "address"]),
    ]:
        found = sorted(set(fields(rows(*line.split()))))
        assert found, line
        lines += [f"{line.split()[0]}: {' '.join(found)}\n"]
    assert_snapshot("fields.txt", "".join(lines))

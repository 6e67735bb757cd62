"""What programs rely on equals its snapshot in tests/surface. UPDATE_SURFACE=1 rewrites those."""

import ast
import json
import os
import re
from pathlib import Path

import doorsign
import requests
from test_service import command, rows

ROOT = Path(__file__).parents[2]
PUBLIC_MODULES = ["protego.py", "robotparser.py", "spark.py", "scrapy/__init__.py"]
# Public classes inherit from these, or are exported by `doorsign.scrapy`.
ALSO_PUBLIC = ["Settings", "_Gate", "Parser"]


def assert_unchanged(name, text):
    snapshot = ROOT / "tests/surface" / name
    if os.environ.get("UPDATE_SURFACE"):
        snapshot.write_text(text)
    assert text == snapshot.read_text()


def declarations(node, indent=""):
    if isinstance(node, ast.AnnAssign):
        yield indent + ast.unparse(node)
    elif isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
        members, node.body = node.body, []
        if not indent or not re.match("_[a-z]", node.name):
            yield from (indent + line for line in ast.unparse(node).strip().splitlines())
        for member in members if isinstance(node, ast.ClassDef) else []:
            yield from declarations(member, indent + "    ")


def test_python():
    package, lines = ROOT / "python/doorsign", [f"__all__ = {doorsign.__all__}"]
    for file in sorted([*package.rglob("*.py"), *package.rglob("*.pyi")]):
        is_public = file.relative_to(package).as_posix() in PUBLIC_MODULES
        for node in ast.parse(file.read_text()).body:
            name = getattr(node, "name", "_")
            if name in [*doorsign.__all__, *ALSO_PUBLIC] or (is_public and name[0] != "_"):
                lines += declarations(node)
    settings = re.findall(r"DOORSIGN_\w+", (package / "scrapy/_keeper.py").read_text())
    assert_unchanged("python.txt", "\n".join([*lines, *sorted(set(settings)), ""]))


def test_help(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    overview = command("--help").stdout
    names = [name for name in re.findall(r"^  ([a-z]+) ", overview, re.MULTILINE) if name != "help"]
    pages = [overview, *(command(name, "-h").stdout for name in names)]
    assert_unchanged("help.txt", "\n".join(pages).replace(version(), "VERSION"))
    assert all(name in command("completions", "bash").stdout for name in [*names, "--fix-all"])


def version():
    return command("--version").stdout.split()[-1]


def test_openapi(service):
    description = requests.get(service().url + "/openapi.json").json()
    assert description["info"].pop("version") == version()
    assert_unchanged("openapi.json", json.dumps(description, indent=1) + "\n")


def fields(value, prefix=""):
    if isinstance(value, dict):
        for name, inner in value.items():
            yield prefix + name
            yield from fields(inner, f"{prefix}{name}.")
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
        f"fetch {urls} --warc {warc}",
        f"filter {urls} --robots {warc} --agent Bot -o {tmp_path}/kept.txt",
    ]:
        found = sorted(set(fields(rows(*line.split()))))
        assert found, line
        lines += [f"{line.split()[0]}: {' '.join(found)}\n"]
    assert_unchanged("fields.txt", "".join(lines))

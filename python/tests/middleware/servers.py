"""Real servers that run the recipes of docs/middleware.md."""

import http.client
import json
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from browsing import ROOT
from conftest import skip, until

MANUAL = (ROOT / "docs/middleware.md").read_text()
RECIPES = dict(re.findall(r"```\w+\n(?://|#) (\S+)\n(.*?)```", MANUAL, re.DOTALL))
# They stand in for the guard, for the run without us.
NO_GUARD = """export const guard = () => async () => undefined;
export const expressGuard = () => (_, __, next) => next();"""
NO_PACKAGE = """from types import SimpleNamespace
asgi = wsgi = SimpleNamespace(Guard=lambda app, *_, **__: app)"""
ASSETS = """export default { async fetch(request) {
  const { pathname } = new URL(request.url);
  const isIn = !pathname.startsWith("/admin") || request.headers.has("authorization");
  return new Response(pathname + (await request.text()), { status: isIn ? 200 : 401 });
} };"""


def workerd(folder, port, is_guarded):
    """Only the guard's own files are there, as in a bundle."""
    names = ["guard.js", "arguments.js", "module.js", "wasm/guard.js"]
    for name in [*(f"worker/{name}" for name in names), "wasm/guard.wasm"]:
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        shutil.copy(ROOT / "dist" / name, folder / name)
    if not is_guarded:
        (folder / "worker/guard.js").write_text(NO_GUARD)
    main = RECIPES["worker.js"].replace("doorsign/guard", "./worker/guard.js")
    (folder / "worker.js").write_text(main)
    (folder / "assets.js").write_text(ASSETS)
    kinds = dict.fromkeys(["worker.js", *(f"worker/{name}" for name in names)], "esModule")
    kinds |= {"wasm/guard.wasm": "wasm", "public/robots.txt": "text"}
    modules = ", ".join(
        f'(name = "{name}", {kind} = embed "{name}")' for name, kind in kinds.items()
    )
    (folder / "config.capnp").write_text(f"""using Workerd = import "/workerd/workerd.capnp";
        const config :Workerd.Config = (
          services = [
            (name = "main", worker = (modules = [{modules}], compatibilityDate = "2026-01-01",
              bindings = [(name = "ASSETS", service = "assets")])),
            (name = "assets", worker = (compatibilityDate = "2026-01-01",
              modules = [(name = "assets.js", esModule = embed "assets.js")]))],
          sockets = [(name = "http", address = "127.0.0.1:{port}", service = "main")]);""")
    return [ROOT / "node_modules/.bin/workerd", "serve", "config.capnp"]


def in_node(folder, name, is_guarded):
    (folder / "package.json").write_text('{"type": "module"}')
    (folder / "node_modules").mkdir()
    (folder / "node_modules" / name).symlink_to(ROOT / "node_modules" / name)
    if is_guarded:
        (folder / "node_modules/doorsign").symlink_to(ROOT)
    else:
        (folder / "node_modules/doorsign").mkdir()
        package = {"type": "module", "exports": {"./guard": "./guard.js"}}
        (folder / "node_modules/doorsign/package.json").write_text(json.dumps(package))
        (folder / "node_modules/doorsign/guard.js").write_text(NO_GUARD)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(name, folder, robots, *, is_guarded=True):
    """Gives a function that sends one request. Its stdout is `folder / "log"`."""
    (folder / "public").mkdir(parents=True)
    (folder / "public/robots.txt").write_text(robots)
    (folder / "robots.js").write_text(f"export default {json.dumps(robots)};")
    for file, code in RECIPES.items():
        (folder / file).write_text(code)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    if name == "guard":
        line = [sys.executable, "-m", "doorsign", "guard", "--robots", "public/robots.txt"]
        line += ["--enforce", "--listen", f"127.0.0.1:{port}"]
    elif name in ("flask", "django", "fastapi"):
        if not is_guarded:
            (folder / "doorsign.py").write_text(NO_PACKAGE)
        line = [sys.executable, Path(__file__).with_name("apps.py"), name, str(port)]
    elif not (ROOT / "dist/node").exists():
        skip("the npm package, which ./test builds")
    elif name == "workerd":
        line = workerd(folder, port, is_guarded)
    else:
        in_node(folder, name, is_guarded)
        line = ["node", ROOT / "js/test/apps.js", name, str(port)]

    def send(method, path, agent, body=None, **headers):
        headers |= {"User-Agent": agent, "Host": "shop.example"}
        if name == "guard":
            headers |= {"X-Forwarded-Uri": path, "X-Forwarded-Method": method}
            headers["X-Forwarded-Host"], method, path = "shop.example", "GET", "/auth"
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        lasting = {
            key.lower(): text for key, text in response.getheaders() if key.lower() != "date"
        }
        return response.status, lasting, response.read()

    send.port = port
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(line, cwd=folder, stdout=log)
    try:
        until(lambda: server.poll() is not None or is_listening(port))
        yield send
    finally:
        server.terminate()
        server.wait()

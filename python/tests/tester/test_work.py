"""Keeping work and loading a site in the tester page."""

import base64
import gzip
import re
import signal
import ssl
import subprocess
import threading
import zlib

from browsing import (
    GBK,
    ROOT,
    TYPOS,
    both,
    cells,
    change,
    download,
    everywhere,
    in_chromium,
    load,
    open_file,
    put_caret_after,
    runs_on,
    served,
    settle,
    write,
)
from conftest import need
from playwright.sync_api import expect


def assert_holds_the_work(page):
    expect(page.locator("#urls")).to_have_value("/x")
    expect(page.locator("#changes")).to_contain_text("Now blocked")
    assert download(page) == GBK + b"Disallow: /x"


@everywhere
def test_work_outlives_a_reload_and_the_back_button_and_travels_in_a_link(visit, saved):
    page = visit()
    open_file(page, saved(GBK))
    page.fill("#urls", "/x")
    page.press("#robots", "Control+End")
    page.keyboard.type("Disallow: /x")
    page.reload()
    assert_holds_the_work(page)
    page.click("#share")
    link = page.input_value("#link")
    other = visit(at=link[link.index("#") :])
    assert_holds_the_work(other)
    assert "#" not in other.evaluate("location.href")


@in_chromium
def test_the_page_works_on_when_it_comes_back_from_the_cache(visit):
    page = visit()
    write(page, TYPOS)
    page.evaluate("addEventListener('pageshow', (event) => { window.wasKept = event.persisted; })")
    page.goto(page.home + "assets/icon.svg")
    page.go_back(wait_until="commit")
    # Playwright loses its hold on a page that comes from the cache, so it is asked directly.
    session = page.context.new_cdp_session(page)
    script = """(async () => {
        const until = async (test) => {
            while (!test()) await new Promise((resolve) => setTimeout(resolve, 20));
        };
        const fixes = () => document.querySelectorAll("#findings .fix[aria-disabled=false]");
        await until(() => fixes().length === 3);
        fixes()[0].click();
        await until(() => fixes().length === 2);
        return window.wasKept;
    })()"""
    answer = session.send("Runtime.evaluate", {"expression": script, "awaitPromise": True})
    assert answer["result"].get("value") is True


@both
def test_a_link_of_the_first_version_opens_and_a_bad_one_loses_nothing(visit):
    def link(content):
        return "#v1=" + base64.urlsafe_b64encode(zlib.compress(content)).decode().rstrip("=")

    first = link((ROOT / "python/tests/tester-work-v1.json").read_bytes())
    page = visit(at=first)
    assert_holds_the_work(page)
    for bad in [first[:-9], "#v2=abc", link(b'{"version": 1}'), link(b" " * (5 << 20))]:
        page.click("#share")
        expect(page.locator("#link")).to_be_visible()
        page.evaluate("(hash) => { location.hash = hash; }", bad)
        expect(page.locator("#notice")).to_contain_text("damaged")
    assert_holds_the_work(page)


@served
def test_typing_is_never_taken_for_the_token(visit):
    page = visit("--token", "open-sesame")
    expect(page.locator("#sign-in")).to_be_visible()
    page.fill("#robots", "")
    for key in "# abc":
        with page.expect_response("**/inspect"):
            page.keyboard.type(key)
    expect(page.locator("#robots")).to_have_value("# abc")
    page.fill("#token", "open-sesame")
    page.press("#token", "Enter")
    expect(cells(page, "Googlebot")).to_have_count(4)
    expect(page.locator("#status")).to_be_empty()


@served
def test_old_answers_look_old_and_do_not_act_and_the_page_tries_again(visit, service):
    page = visit()
    write(page, TYPOS)
    page.server.process.send_signal(signal.SIGSTOP)
    put_caret_after(page, "*\n")
    page.keyboard.type("Disallow: /\n")
    expect(page.locator("#status")).to_contain_text("out of date")
    expect(page.locator("#grid")).to_have_css("opacity", "0.35")
    expect(page.locator("button.fix[aria-disabled=false]")).to_have_count(0)
    page.locator("#findings .fix").first.click(force=True)
    page.locator("#grid td button").first.click(force=True)
    expect(page.locator("#why")).to_contain_text("Choose a cell")
    page.server.stop()
    expect(page.locator("#status")).to_contain_text("does not answer")
    service(listen=page.server.url.removeprefix("http://"))
    expect(cells(page, "Any other robot").first).to_have_text("Blockedline 2")
    expect(page.locator("#status")).to_be_empty()
    expect(page.locator("#notice")).to_be_empty()
    assert page.input_value("#robots").count("Disalow") == 3


@both
def test_a_limit_is_named(visit, saved):
    page = visit()
    page.fill("#urls", "/a\n" * 51)
    expect(page.locator("#status")).to_contain_text("limit for one batch is 50")
    write(page, "/a\n" * 50, "#urls")
    expect(cells(page, "Any other robot")).to_have_count(50)
    expect(page.locator("#status")).to_be_empty()
    page.set_input_files("#file", saved(b"#" * (2**20 + 1)))
    expect(page.locator("#notice")).to_contain_text("1 MiB")


@served
def test_a_slow_load_shows_can_be_cancelled_and_replaces_nothing_typed(visit, serve):
    page, release = visit(), threading.Event()
    site = serve({"/robots.txt": lambda _: release.wait(60) and TYPOS})
    load(page, site.origin)
    page.locator("#loading").get_by_text("Cancel").click()
    expect(page.locator("#loading")).to_be_empty()
    load(page, site.origin + "/any/page")
    expect(page.locator("#loading progress")).to_be_visible()
    write(page, "# mine")
    release.set()
    expect(page.locator("#loading")).to_contain_text("left alone")
    expect(page.locator("#robots")).to_have_value("# mine")
    page.click("#loading button")
    expect(page.locator("#robots")).to_have_value(TYPOS)
    page.click("#undo")
    expect(page.locator("#robots")).to_have_value("# mine")
    page.keyboard.press("Control+Shift+Z")
    expect(page.locator("#robots")).to_have_value(TYPOS)


@served
def test_a_load_tells_what_the_site_answered_and_what_crawlers_make_of_it(visit, serve):
    page = visit()
    moved = (301, {"Location": "/moved"}, "")
    for answer, words, verdict in [
        (TYPOS, "200. This is its file", "Allowed"),
        ("<!doctype html><html><body>Hello", "200. That is a web page", "Allowed"),
        ((503, {}, ""), "503.*fetch nothing", "No fetch"),
        ((404, {}, ""), "404.*no robots.txt", "Allowed"),
        ((None, {}, ""), "fetch nothing", "No fetch"),
        ((401, {}, ""), "401.*denies access", "Allowed"),
        ((403, {}, ""), "403.*denies access", "Allowed"),
        (moved, "301.*do not end", "Allowed"),
    ]:
        origin = serve({"/robots.txt": moved, "/moved": answer}).origin
        load(page, origin)
        told = re.compile(f"{origin}/robots.txt → {origin}/moved.*{words}")
        expect(page.locator("#notice")).to_have_text(told)
        settle(page)
        expect(cells(page, "Any other robot").first).to_have_text(verdict)
        assert page.is_visible("#outage button") == (verdict == "No fetch")
    write(page, "User-agent: *\nDisallow: /")
    expect(page.locator("#notice")).to_be_empty()


@served
def test_a_site_that_hangs_is_closed_to_crawlers_and_the_text_is_kept(visit, serve):
    page, release = visit("--timeout", "0.5"), threading.Event()
    write(page, TYPOS)
    load(page, serve({"/robots.txt": lambda _: release.wait(60) and (None, {}, "")}).origin)
    expect(page.locator("#notice")).to_contain_text("did not come in time")
    release.set()
    expect(cells(page, "Googlebot").first).to_have_text("No fetch")
    page.click("#outage button")
    expect(cells(page, "Googlebot").first).to_have_text("Allowed")
    expect(page.locator("#robots")).to_have_value(TYPOS)


@runs_on("chromium-static")
def test_the_static_page_is_small_and_says_what_it_cannot_do(visit):
    page = visit()
    expect(page.locator("#load")).to_be_hidden()
    expect(page.locator("#no-load")).to_be_visible()
    assert len(page.workers) == 1
    files = [path for path in (ROOT / "dist/tester").rglob("*") if path.is_file()]
    assert sum(len(gzip.compress(path.read_bytes())) for path in files) < 800_000


@runs_on("chromium-static")
def test_an_engine_that_did_not_load_is_tried_again(visit):
    page = visit()
    page.context.route("**/tester.wasm", lambda route: route.abort())
    page.reload()
    expect(page.locator("#status")).to_contain_text("could not be loaded")
    page.context.unroute("**/tester.wasm")
    expect(cells(page, "Googlebot")).to_have_count(4)


def open_draft(page, text):
    page.click("#drafts")
    page.locator("#draft-list > span", has_text=text).first.locator("+ button").click()


@both
def test_work_from_a_closed_tab_is_among_the_drafts(visit):
    page = visit()
    write(page, "# first")
    second = page.context.new_page()
    second.goto(page.home)
    expect(second.locator("#robots")).to_be_editable()
    write(second, "# second")
    second.reload()
    second.close()
    page.press("#robots", "x")
    page.reload()
    expect(page.locator("#robots")).to_have_value(re.compile("# first"))
    open_draft(page, "# second")
    expect(page.locator("#robots")).to_have_value("# second")
    open_draft(page, "# first")
    expect(page.locator("#robots")).to_have_value(re.compile("x# first|# firstx"))


@both
def test_own_work_outlives_a_link_a_new_file_and_a_404(visit, serve):
    page = visit()
    page.click("#share")
    link = page.input_value("#link")

    def start_anew():
        page.click("#presets")
        page.get_by_label("Close the whole site: New file").click()

    ways = [lambda: page.evaluate("(url) => { location.href = url; }", link), start_anew]
    ways += [lambda: load(page, serve({}).origin)] * bool(page.server)
    for place, replace in enumerate(ways):
        write(page, f"# mine {place}")
        write(page, f"/mine/{place}", "#urls")
        replace()
        expect(page.locator("#robots")).not_to_have_value(f"# mine {place}")
        page.reload()
        open_draft(page, f"# mine {place}")
        expect(page.locator("#robots")).to_have_value(f"# mine {place}")
        expect(page.locator("#urls")).to_have_value(f"/mine/{place}")


@both
def test_a_draft_of_the_first_version_opens(visit):
    page = visit()
    draft = (ROOT / "python/tests/tester-draft-v1.json").read_text()
    page.evaluate("(draft) => localStorage.setItem('doorsign-draft-a', draft)", draft)
    page.reload()
    open_draft(page, "robots.txt")
    assert_holds_the_work(page)


@served
def test_a_second_apply_waits_for_the_first_and_an_outage_notice_ends(visit, service):
    page = visit()
    write(page, "User-agent: *\nDisallow: /a\n")
    page.server.process.send_signal(signal.SIGSTOP)
    change(page, "disallow", "/b")
    change(page, "disallow", "/c")
    page.fill("#value", "/d")
    page.server.process.send_signal(signal.SIGCONT)
    expect(page.locator("#robots")).to_have_value(re.compile("/b.*/c", re.S))
    expect(page.locator("#value")).to_have_value("/d")
    settle(page)
    page.server.stop()
    page.click("#apply")
    expect(page.locator("#notice")).to_contain_text("does not answer")
    service("--token", "new", listen=page.server.url.removeprefix("http://"))
    page.click("#apply")
    page.fill("#token", "new")
    page.press("#token", "Enter")
    settle(page)
    expect(page.locator("#notice")).to_be_empty()


@served
def test_a_site_loads_over_https_and_a_bad_certificate_is_named(
    visit, serve, tmp_path, monkeypatch
):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    line = [need("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    line += ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    subprocess.run([*line, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    address = serve({"/robots.txt": TYPOS}, tls).origin.removeprefix("http://")
    page = visit()
    load(page, f"https://{address}")
    expect(page.locator("#notice")).to_contain_text("certificate")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    page = visit()
    load(page, f"https://{address}")
    expect(page.locator("#robots")).to_have_value(TYPOS)

"""The tester page, in real Chromium."""

import re
from pathlib import Path

import pytest
from conftest import need
from playwright.sync_api import expect, sync_playwright

HOSTILE = "<img/src=x/onerror=alert(1)></textarea><script>alert(2)</script>"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = need("chromium")
    quiet = ["--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def visit(browser, service):
    """Opens the page. Nothing may come from elsewhere, break the policy or throw."""
    faults, contexts = [], []

    def start(*flags, **options):
        server = service("--allow-private", *flags)
        contexts.append(browser.new_context(**{"locale": "en-US"} | options))
        page = contexts[-1].new_page()
        own = (server.url, "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("console", lambda said: "status of 4" in said.text or faults.append(said.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        policy = page.goto(server.url).headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        expect(page.locator("#robots")).to_have_value(re.compile("User-agent"))
        return page

    yield start
    for context in contexts:
        context.close()
    assert faults == []


def cells(page, robot):
    return page.locator("#grid tr", has=page.get_by_text(robot, exact=True)).locator("td button")


def caret_line(page):
    before = "(area) => area.value.slice(0, area.selectionStart)"
    return page.locator("#robots").evaluate(before).count("\n") + 1


def test_each_crawler_answers_in_its_dialect_and_a_cell_leads_to_its_line(visit):
    page = visit()
    expect(cells(page, "Any other robot").nth(2)).to_have_text("Allowedline 4")
    expect(cells(page, "Baiduspider").nth(2)).to_have_text("Blockedline 3")
    expect(page.locator("#grid tbody", has_text="AI training")).to_contain_text("GPTBot")
    cells(page, "GPTBot").first.click()
    expect(page.locator("#robots")).to_be_focused()
    assert caret_line(page) == 14
    expect(page.locator("#why")).to_contain_text("Disallow: / (line 14)")
    expect(page.get_by_role("img", name="18:00 UTC: closed")).to_contain_text("every 30 s")


def test_loading_typing_fixing_and_downloading(visit, serve):
    file = "User-agent: *\r\nDisalow: /a\r\nDisalow: /b\r\n"
    page, site = visit(), serve({"/robots.txt": file})
    page.fill("#site", site.origin + "/any/page")
    page.press("#site", "Enter")
    expect(page.locator("#margin button")).to_have_count(2)
    expect(page.locator("#changes")).to_contain_text("Edit the file")

    beside = page.locator("#margin button").nth(1)
    assert 48 <= beside.bounding_box()["y"] - page.locator("#robots").bounding_box()["y"] < 72
    beside.click()
    expect(page.locator("#robots")).to_have_value("User-agent: *\nDisalow: /a\nDisallow: /b\n")
    page.press("#robots", "Control+End")
    page.keyboard.type("Disallow: /shoes")
    expect(cells(page, "Any other robot").first).to_have_text("Blockedline 4")
    change = page.locator("#changes li", has_text="/shoes")
    expect(change).to_have_text(re.compile("Now blocked.*/shoes · Every robot"))

    with page.expect_download() as download:
        page.click("#download")
    assert download.value.suggested_filename == "robots.txt"
    saved = b"User-agent: *\r\nDisalow: /a\r\nDisallow: /b\r\nDisallow: /shoes"
    assert Path(download.value.path()).read_bytes() == saved
    page.click("#undo")
    expect(page.locator("#robots")).to_have_value(re.compile("Disallow: /b"))
    while page.input_value("#robots") != file.replace("\r", ""):
        page.click("#undo")
    while page.is_enabled("#redo"):
        page.keyboard.press("Control+Shift+Z")
    assert page.input_value("#robots") == saved.decode().replace("\r", "")


def test_a_file_in_another_encoding_loses_nothing_and_is_warned_of(visit):
    page, text = visit(), "User-agent: *\nDisallow: /é"
    for encoding, shown, warning in [
        ("utf-16", text, "UTF-16"),
        ("latin-1", text.replace("é", "%E9"), "not saved as UTF-8"),
        ("utf-8-sig", text, "^$"),
    ]:
        file = {"name": "robots.txt", "mimeType": "text/plain", "buffer": text.encode(encoding)}
        page.set_input_files("#file", file)
        expect(page.locator("#robots")).to_have_value(shown)
        expect(page.locator("#encoding")).to_have_text(re.compile(warning))


def test_every_preset_changes_the_file(visit):
    page = visit()
    for button in page.locator("#preset-list button").all():
        page.fill("#robots", "# mine\n")
        page.click("summary")
        is_added = button.inner_text() == "Add"
        button.click()
        expect(page.locator("#robots")).to_have_value(re.compile("User-agent"))
        assert ("# mine" in page.input_value("#robots")) == is_added
    expect(cells(page, "Googlebot").first).to_contain_text("Blocked")


def test_hostile_text_stays_text(visit, serve):
    lines = ["User-agent: *", "Crawl-delay: 1", f"Disallow: /{HOSTILE}", f"{HOSTILE}: 1"]
    file = "\n".join([*lines, f"User-agent: {HOSTILE}", "Disallow: /", f"Sitemap: {HOSTILE}"])
    page = visit()
    page.fill("#robots", file)
    page.fill("#urls", f"/{HOSTILE}\n{HOSTILE}\njavascript:alert(3)")
    expect(page.locator("#grid thead")).to_contain_text(HOSTILE)
    cells(page, "Any other robot").first.click()
    for view in ["#why", "#findings", "#changes"]:
        expect(page.locator(view)).to_contain_text("onerror=alert(1)")
    page.fill("#site", HOSTILE)
    page.click("#load-site")
    expect(page.locator("#notice")).to_contain_text(HOSTILE)
    page.fill("#site", serve({"/robots.txt": HOSTILE}).origin)
    page.click("#load-site")
    expect(page.locator("#robots")).to_have_value(HOSTILE)
    expect(page.locator("main :is(img, script, a)")).to_have_count(0)


def test_the_keyboard_reaches_the_grid_and_the_fixes(visit):
    page = visit()
    expect(page.locator("#grid td").first).to_be_visible()
    page.focus("#robots")
    for key in ["Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#robots")).not_to_have_value(re.compile("Disalow"))
    expect(page.locator("#changes")).to_contain_text("Baiduspider")
    page.focus("#urls")
    for key in ["Tab", "ArrowDown", "ArrowRight", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#robots")).to_be_focused()
    assert caret_line(page) == 17


def test_a_chinese_phone_in_the_dark(visit):
    page = visit(locale="zh-CN", color_scheme="dark", viewport={"width": 360, "height": 700})
    expect(page.locator("#findings")).to_contain_text("字段名拼写有误")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 20, 26)")
    page.click("#theme")
    page.click("#language")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 245, 248)")
    expect(page.locator("#findings")).to_contain_text("The key is misspelt")


def test_everything_is_translated(visit):
    load = "async (name) => (await import(`/assets/text-${name}.js`))[name]"
    page = visit()
    english, chinese = page.evaluate(load, "en"), page.evaluate(load, "zh")
    for table in ["page", "presets", "purposes", "labels", "causes"]:
        assert english[table].keys() == chinese[table].keys()
    rules = (Path(__file__).parents[2] / "docs/lint-rules.md").read_text()
    assert set(re.findall(r"^## (\S+)", rules, re.MULTILINE)) == chinese["findings"].keys()


def test_a_token_is_asked_for_and_a_limit_is_named(visit):
    page = visit("--token", "open-sesame")
    page.fill("#token", "open-sesame")
    page.press("#token", "Enter")
    expect(cells(page, "GPTBot")).to_have_count(4)
    page.fill("#urls", "/a\n" * 51)
    expect(page.locator("#notice")).to_contain_text("limit for one batch is 50")
    page.fill("#urls", "/a\n" * 50)
    expect(cells(page, "GPTBot")).to_have_count(50)
    expect(page.locator("#notice")).to_be_empty()

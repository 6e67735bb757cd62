"""Opening, changing and saving a file in the tester page."""

import re

from browsing import (
    GBK,
    HOSTILE,
    PASTE,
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
    served,
    settle,
    write,
)
from playwright.sync_api import expect


@everywhere
def test_an_edit_changes_only_the_bytes_that_it_touches(visit, saved):
    page, text = visit(), "# 店😀\r\nUser-agent: *\nDisalow: /a # 后台\rAllow: /b\r\n"
    for mark, encoding, junk in [
        (b"", "gb18030", b""),
        (b"\xef\xbb\xbf", "utf-8", b"#\xff\xe4"),
        (b"\xff\xfe", "utf-16-le", b""),
        (b"\xfe\xff", "utf-16-be", b""),
    ]:
        open_file(page, saved(mark + text.encode(encoding) + junk))
        expect(page.locator("#robots")).to_have_value(re.compile("^# 店😀\nUser"))
        page.locator("#findings li", has_text="misspelt").get_by_text("Fix").click()
        expect(page.locator("#robots")).to_have_value(re.compile("Disallow"))
        put_caret_after(page, "# 后")
        page.keyboard.insert_text("门")
        page.keyboard.press("Enter")
        page.keyboard.type("#")
        edited = text.replace("Disalow", "Disallow").replace("后", "后门\r\n#")
        assert download(page) == mark + edited.encode(encoding) + junk


@both
def test_the_owner_chooses_the_encoding_and_whether_to_convert(visit, saved):
    page = visit()
    page.fill("#urls", "/商品")
    open_file(page, saved(GBK))
    expect(page.locator("#robots")).to_have_value(re.compile("/admin/ 后台"))
    expect(page.locator("#findings")).to_contain_text('"Disallow: /admin/ # 后台"')
    expect(cells(page, "Googlebot")).to_contain_text("Allowed")
    page.select_option("#encoding-choice", "utf-8")
    expect(page.locator("#convert")).to_be_disabled()
    page.select_option("#encoding-choice", "windows-1252")
    page.press("#robots", "Control+End")
    page.keyboard.insert_text("#é店")
    expect(page.locator("#notice")).to_contain_text("%XX")
    assert download(page) == GBK + b"#\xe9%E5%BA%97"
    page.click("#undo")
    page.select_option("#encoding-choice", "gb18030")
    page.click("#convert")
    expect(cells(page, "Googlebot")).to_contain_text("Blocked")
    assert download(page) == GBK.decode("gbk").encode()
    expect(page.locator("#encoding")).to_be_hidden()


@in_chromium
def test_composed_input_is_not_interrupted(visit, saved):
    page = visit()
    open_file(page, saved(GBK))
    put_caret_after(page, "/商品")
    keyboard = page.context.new_cdp_session(page)
    for text in ["m", "mu", "mu'lu", "目录😀"]:
        keyboard.send(
            "Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1}
        )
        settle(page)
    keyboard.send("Input.insertText", {"text": "目录"})
    assert download(page) == GBK.replace("商品".encode("gbk"), "商品目录".encode("gbk"))


@both
def test_a_double_click_makes_one_fix_and_the_focus_stays_near(visit):
    page = visit()
    write(page, TYPOS)
    page.locator("#findings .fix").first.click()
    expect(page.locator("#findings .fix[aria-disabled=false]")).to_have_count(2)
    # The second click of a double click, which comes after the first has had its effect.
    page.locator("#findings .fix").first.dispatch_event("click", {"detail": 2})
    page.locator("#findings .fix").last.press("Enter")
    expect(page.locator("#findings .fix[aria-disabled=false]")).to_have_count(1)
    expect(page.locator("#robots")).to_have_value(re.sub("Disalow(?=: /[ac])", "Disallow", TYPOS))
    expect(page.locator("#findings-card :focus")).to_have_count(1)
    page.click("#margin button")
    expect(page.locator("#robots")).to_have_value(TYPOS.replace("Disalow", "Disallow"))


@both
def test_the_controls_write_into_the_right_groups(visit):
    page = visit(timezone_id="Asia/Shanghai")
    write(page, "User-agent: *\nDisallow: /a\n\nUser-agent: OwnBot\nDisallow: /b\n")
    for action, value, robot, written in [
        ("disallow", "/shoes", "", "/shoes.*OwnBot.*/shoes"),
        ("allow", "/b/open", "OwnBot", "OwnBot.*Allow: /b/open"),
        ("remove", "/a", "*", r"\*\nDisallow: /shoes"),
        ("visit-time", "07:00-09:30", "OwnBot", "Visit-time: 2300-0130"),
        ("block", "GPTBot", None, "User-agent: GPTBot\nDisallow: /\n"),
        ("sitemap", "https://example.com/s.xml", None, "Sitemap: https://example.com/s.xml"),
    ]:
        change(page, action, value, robot)
        expect(page.locator("#robots")).to_have_value(re.compile(written, re.S))
    page.click("#presets")
    page.get_by_label("Ask for 10 s between requests: Add").click()
    expect(page.locator("#robots")).to_have_value(re.compile("delay: 10.*OwnBot.*delay: 10", re.S))
    change(page, "disallow", "no path")
    expect(page.locator("#notice")).to_contain_text("must start with /")


@both
def test_every_preset_changes_the_file_and_escape_closes_them(visit):
    page = visit()
    for button in page.locator("#preset-list button").all():
        page.fill("#robots", "# mine\n")
        page.click("#presets")
        is_added = button.inner_text() == "Add"
        button.click()
        expect(page.locator("#robots")).to_have_value(re.compile("User-agent"))
        assert ("# mine" in page.input_value("#robots")) == is_added
    expect(cells(page, "Googlebot").first).to_contain_text("Blocked")
    expect(page.locator("#baseline")).to_contain_text("nothing to compare with")
    page.click("#presets")
    page.evaluate("document.activeElement.blur()")
    page.keyboard.press("Escape")
    expect(page.locator("#preset-list")).to_be_hidden()


@served
def test_hostile_text_stays_text(visit, serve):
    lines = ["User-agent: *", "Crawl-delay: 1", f"Disallow: /{HOSTILE}", f"{HOSTILE}: 1"]
    file = "\n".join([*lines, f"User-agent: {HOSTILE}", "Disallow: /", f"Sitemap: {HOSTILE}"])
    page = visit()
    policy = page.request.get(page.home).headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    page.click("#rebase")
    page.fill("#robots", file)
    page.get_by_text("Compare with that one").click()
    write(page, f"/{HOSTILE}\n{HOSTILE}\njavascript:alert(3)", "#urls")
    cells(page, "Any other robot").first.click()
    for view in ["#why", "#findings", "#changes"]:
        expect(page.locator(view)).to_contain_text("onerror=alert(1)")
    load(page, HOSTILE)
    expect(page.locator("#notice")).to_contain_text(HOSTILE)
    load(page, serve({"/robots.txt": HOSTILE}).origin)
    expect(page.locator("#robots")).to_have_value(HOSTILE)
    expect(page.locator("main :is(img, script, a)")).to_have_count(0)


@both
def test_no_edit_does_nothing_in_silence(visit):
    page = visit()
    change(page, "block", "SEO tools")
    expect(page.locator("#robots")).to_have_value(re.compile("AhrefsBot"))
    assert "Disalow" not in page.input_value("#robots")
    for action, value, said in [("block", "OpenAI", "GPTBot"), ("disallow", "/a, /b", "several")]:
        change(page, action, value)
        expect(page.locator("#notice")).to_contain_text(said)
        page.fill("#value", "x")
        expect(page.locator("#notice")).to_be_empty()
    write(page, "User-agent: *\nDisallow: /\n")
    change(page, "allow", "/shoes")
    expect(cells(page, "Googlebot").first).to_contain_text("Allowed")


@both
def test_no_button_shuts_the_site(visit):
    page = visit()
    write(page, "User-agent: *\nDisallow: / and 1=1/default.aspx\nDisallow: /cart\n")
    expect(page.locator("#findings")).to_contain_text("would block Googlebot")
    expect(page.locator("#findings .fix")).to_have_count(0)


@both
def test_another_file_has_neither_the_encoding_nor_the_baseline_of_the_last(visit, saved):
    page = visit()
    open_file(page, saved(GBK))
    write(page, "User-agent: *\nDisallow: /店\n")
    assert download(page) == "User-agent: *\nDisallow: /店\n".encode()
    expect(page.locator("#changes")).to_contain_text("Edit the file")
    page.click("#notice button")
    expect(page.locator("#changes")).to_contain_text("Now blocked")
    page.click("#presets")
    page.get_by_label("Refuse SEO crawlers: New file").click()
    expect(page.locator("#baseline")).to_contain_text("nothing to compare with")


@both
def test_a_file_past_the_limit_leaves_no_trace(visit):
    page = visit()
    page.locator("#robots").evaluate(PASTE, ("#" * 1023 + "\n") * 1025)
    expect(page.locator("#status")).to_contain_text("limit")
    write(page, "User-agent: *\nDisallow: /a")
    expect(page.locator("#status")).to_be_empty()


@both
def test_a_dropped_file_is_opened(visit):
    page = visit()
    drop = """() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["# dropped"], "robots.txt"));
        const options = { dataTransfer, bubbles: true, cancelable: true };
        return document.body.dispatchEvent(new DragEvent("drop", options));
    }"""
    assert page.evaluate(drop) is False
    expect(page.locator("#robots")).to_have_value("# dropped")

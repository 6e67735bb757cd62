"""The tester page's layout, languages and keyboard use."""

import re

import pytest
from browsing import (
    GBK,
    PHONE,
    ROOT,
    TYPOS,
    both,
    caret_line,
    change,
    in_chromium,
    open_file,
    served,
    settle,
    write,
)
from conftest import skip
from playwright.sync_api import expect


@both
def test_long_urls_keep_distinct_headings_and_the_names_stay_in_view(visit):
    page, start = visit(), "https://example.com/products/outdoor/furniture"
    urls = [f"{start}/{kind}/a-long-name-that-both-of-them-share" for kind in ["chairs", "tables"]]
    write(page, "\n".join([*urls, f"{start}?page=2"]), "#urls")
    frame = page.locator("#grid-frame")
    assert frame.evaluate("(frame) => frame.scrollWidth <= frame.clientWidth")
    expect(page.locator("#grid thead th")).to_contain_text(
        ["Crawler", "chairs", "tables", "page=2"]
    )
    write(page, "/a\n" * 30, "#urls")
    frame.evaluate("(frame) => frame.scrollTo(9999, 0)")
    name = page.locator("#grid th[scope=row]").first
    assert 0 <= name.bounding_box()["x"] - frame.bounding_box()["x"] < 3


@both
def test_only_the_lines_in_view_are_drawn_and_nothing_covers_their_text(visit, saved):
    page, rules = visit(), "".join(f"Disallow: /page/{number}/\n" for number in range(3000))
    open_file(page, saved(f"User-agent: *\n{rules}Disalow: /{'long' * 50}\nDisalow: /a\n".encode()))
    page.locator("#robots").evaluate("(area) => area.scrollTo(500, 0)")
    page.locator("#findings").get_by_text("line 3002").click()
    assert page.locator("#robots").evaluate("(area) => area.scrollLeft") == 0
    expect(page.locator("#lines .pointed")).to_have_text("3002")
    assert page.locator("#lines div").count() < 40
    expect(page.locator("#margin div")).to_have_count(1)
    short_line = page.locator("#lines div", has_text="3003")
    assert page.locator("#margin div").bounding_box()["y"] == short_line.bounding_box()["y"]


@both
def test_the_keyboard_reaches_the_grid(visit):
    page = visit()
    page.focus("#search")
    for _ in range(5):
        if not page.locator("#grid td :focus").count():
            page.keyboard.press("Tab")
    for key in ["ArrowDown", "ArrowRight", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#robots")).to_be_focused()
    assert caret_line(page) == 17


@in_chromium
def test_a_chinese_phone_in_the_dark(visit):
    page = visit(locale="zh-CN", color_scheme="dark", **PHONE)
    write(page, TYPOS + "Disalow: /d\n" * 5)
    expect(page.locator("#findings li").first).to_contain_text('请写成 "Disallow: /a"')
    expect(page.locator("#findings li").last).to_contain_text("显示更多")
    for button in page.locator("button.fix:visible").all():
        assert min(button.bounding_box()[side] for side in ["width", "height"]) >= 44
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 20, 26)")
    page.click("#theme")
    page.click("#language")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 245, 248)")
    expect(page.locator("#findings")).to_contain_text("The key is misspelt")


@both
def test_notes_changes_and_refusals_are_in_chinese(visit):
    page = visit(locale="zh-CN")
    write(page, "User-agent: *\nDisallow: /a\n\nUser-agent: OwnBot\nDisallow: /b\n")
    change(page, "block", "*")
    expect(page.locator("#notice")).to_contain_text("OwnBot 仍然可以抓取 /")
    change(page, "crawl-delay", "soon", "OwnBot")
    expect(page.locator("#notice")).to_contain_text("“soon”不是有效的 Crawl-delay")
    change(page, "crawl-delay", "5")
    expect(page.locator("#changes")).to_contain_text(re.compile("不限速 → 全天.每 5 秒一次"))
    page.select_option("#action", "refuse")
    page.click("#apply")
    expect(page.locator("#changes")).to_contain_text("无 → 拒绝用于AI 训练")


@served
def test_the_pages_own_words_are_all_translated(visit):
    """The server's tests do the same for the engine's messages."""
    read = "async (name) => (await import(`/assets/text-${name}.js`))[name]"
    page = visit()
    english, chinese = page.evaluate(read, "en"), page.evaluate(read, "zh")
    assert english.keys() == chinese.keys()
    for name, table in english.items():
        assert not isinstance(table, dict) or table.keys() == chinese[name].keys()
    source = "".join(
        path.read_text() for path in (ROOT / "crates/doorsign-server/assets").iterdir()
    )
    used = re.findall(r'(?:words\.page\.|data-(?:text|label|hint)=")(\w+)', source)
    assert set(used) == english["page"].keys()


@in_chromium
@pytest.mark.parametrize("options", [{}, {"locale": "zh-CN", "color_scheme": "dark", **PHONE}])
def test_axe_finds_no_serious_fault(visit, saved, options):
    axe = ROOT / "node_modules/axe-core/axe.min.js"
    if not axe.exists():
        skip("npm ci")
    page = visit(**options)
    page.evaluate(axe.read_text())

    def assert_no_fault():
        faults = page.evaluate("axe.run()")["violations"]
        assert [fault for fault in faults if fault["impact"] in ("serious", "critical")] == []

    assert_no_fault()
    open_file(page, saved(GBK + TYPOS.encode()))
    change(page, "crawl-delay", "5")
    expect(page.locator("#changes .badge").first).to_be_visible()
    settle(page)
    page.click("#share")
    page.locator("#grid td button").first.focus()
    page.click("#presets")
    assert_no_fault()


@both
def test_five_urls_fit_a_desktop_and_a_long_list_of_names_folds(visit):
    page = visit()
    write(page, "/shoes\n/cart\n/cart/help\n/drafts/sale\n/about", "#urls")
    for width in [1024, 1120, 1200, 1280, 1920]:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.locator("#grid-frame").evaluate("(it) => it.scrollWidth <= it.clientWidth")
    row = page.locator("#grid tr", has=page.get_by_text(re.compile(r"^\+\d\d+ more"))).first
    row = row.element_handle()
    folded = row.bounding_box()["height"]
    row.query_selector("th .link").click()
    assert folded < row.bounding_box()["height"] < 200
    page.get_by_text("show fewer").click()
    assert row.bounding_box()["height"] == folded
    # With one of these on the page, Chromium takes seconds over a long paste.
    expect(page.locator("details")).to_have_count(0)

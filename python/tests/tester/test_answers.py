"""What the tester page says of a file."""

import json
import re
import subprocess
import sys
from datetime import datetime, timezone

from browsing import (
    GBK,
    ROOT,
    both,
    caret_line,
    cells,
    download,
    everywhere,
    in_chromium,
    open_file,
    put_caret_after,
    settle,
    write,
)
from conftest import skip
from playwright.sync_api import expect


@both
def test_each_crawler_answers_in_its_dialect_and_a_cell_leads_to_its_line(visit):
    page = visit()
    expect(cells(page, "Any other robot").nth(2)).to_have_text("Allowedline 4")
    expect(cells(page, "Baiduspider").nth(2)).to_have_text("Blockedline 3")
    cells(page, "GPTBot").first.click()
    page.keyboard.press("ArrowRight")
    expect(cells(page, "GPTBot").nth(1)).to_be_focused()
    expect(page.locator("#why")).to_contain_text("Disallow: / (line 14)")
    page.locator("#why").get_by_text("line 14").click()
    expect(page.locator("#robots")).to_be_focused()
    assert caret_line(page) == 14


@both
def test_a_cell_tells_what_the_training_token_says(visit):
    page = visit()
    write(page, "User-agent: __usage_ai-training\nDisallow: /\n")
    cell = cells(page, "Any other robot").first
    expect(cell).to_have_text("Allowed")
    cell.click()
    expect(page.locator("#why")).to_contain_text("AI training refused (line 2)")


GRID = """() => [...document.querySelectorAll("#grid tr:has(td)")].flatMap((row) => {
    row.querySelector("th .link")?.click();
    const answers = [...row.querySelectorAll("td button")].map((cell) =>
        [cell.className, Number(cell.textContent.match(/\\d+/)?.[0]) || null]);
    return [...row.querySelectorAll("bdi")].map((name) => [name.textContent, answers]);
})"""


def corpus_sample(count):
    """Files that are not UTF-8, files with a byte order mark, and others, evenly spread."""
    folder = ROOT.parent / "shared/data/robots"
    if not folder.is_dir():
        skip("../shared/data/robots")
    kinds = [], [], []
    for path in sorted(folder.iterdir()):
        content = path.read_bytes()
        # A Visit-time would make the answers depend on the minute.
        if len(content) < 100_000 and b"visit" not in content.lower():
            is_utf8 = content.decode(errors="ignore").encode() == content
            kinds[0 if not is_utf8 else 1 if content.startswith(b"\xef\xbb\xbf") else 2].append(
                path
            )
    return [path for kind in kinds for path in kind[:: -(-len(kind) // count)]]


def assert_page_equals_check(page, path):
    content = path.read_bytes()
    rules = re.findall(rb"(?i)allow: *(/[!-~]*)", content)
    paths = [rule.decode().replace("*", "x").rstrip("$") for rule in rules]
    urls = ["/", "/admin/", "/商品", "/%C9%CC%C6%B7", *paths[:: len(paths) // 4 + 1]]
    write(page, "\n".join(urls), "#urls")
    open_file(page, path)
    shown = {name.replace("Any other robot", "*"): row for name, row in page.evaluate(GRID)}
    assert len(shown) > 80
    line = ["check", "--robots", path, "--dialect=auto", "--format=json"]
    line += [f"--agent={name}" for name in shown]
    run = subprocess.run([sys.executable, "-m", "doorsign", *line, *urls], capture_output=True)
    checked = [json.loads(row) for row in run.stdout.splitlines()]
    expected = {
        name: [[row["verdict"], row["line"]] for row in checked[place :: len(shown)]]
        for place, name in enumerate(shown)
    }
    assert shown == expected, (path.name, run.stderr)
    assert download(page) == content, path.name


@everywhere
def test_every_cell_equals_check_and_the_download_equals_the_upload(visit, saved):
    page, text = visit(), "User-agent: *\r\nDisallow: /商品\nDisallow: /admin/\r"
    made = [
        GBK,
        text.encode("utf-16"),
        text.encode("utf-8-sig"),
        b"\xff\xfe\0\xd8a",
        b"\0\x80\r\r\n",
    ]
    for content in made:
        assert_page_equals_check(page, saved(content))


@in_chromium
def test_so_it_is_for_real_files(visit):
    page = visit()
    for path in corpus_sample(4):
        assert_page_equals_check(page, path)


@both
def test_any_robot_can_be_searched_for_and_is_named_in_the_explanation(visit):
    page = visit()
    write(page, "baiduspider-IMAGE", "#search")
    page.locator("#grid td button").nth(2).focus()
    expect(page.locator("#why")).to_contain_text("Baiduspider-image · /cart/help · Blocked")
    write(page, "baidu", "#search")
    expect(page.locator("#grid th[scope=row]").first).to_have_text("Baiduspider")
    write(page, "Mozilla/5.0 (compatible; ShopCompare/2.1; +https://example.com/bot)", "#search")
    expect(cells(page, "ShopCompare").nth(1)).to_have_text("Blockedline 17")
    write(page, "NeverHeardOf", "#search")
    cells(page, "NeverHeardOf").nth(1).focus()
    expect(page.locator("#why")).to_contain_text("NeverHeardOf · /cart · Blocked")


@both
def test_what_is_left_out_is_said_and_can_be_found(visit):
    page = visit()
    group = "User-agent: bot-{0}x\nCrawl-delay: {0}\nDisalow: /\n"
    write(page, "".join(group.format(number) for number in range(1, 251)))
    expect(page.locator("#left-out")).to_contain_text("50 more")
    expect(page.locator("#schedule")).to_contain_text("Schedules not listed: 188 more")
    for _ in range(2):
        page.locator("#findings").get_by_text("Show more").click()
        settle(page)
    expect(page.locator("#findings button.fix")).to_have_count(250)
    write(page, "bot-250x", "#search")
    expect(cells(page, "bot-250x").first).to_contain_text("Blocked")
    expect(page.locator("#schedule")).to_contain_text("every 250 s")
    expect(page.locator("#left-out")).to_be_empty()


@both
def test_a_schedule_is_told_in_words_and_local_time(visit):
    page = visit(timezone_id="Asia/Shanghai")
    write(page, "User-agent: *\nDisallow: /a\nVisit-time: 2300-0130\nCrawl-delay: 10\n")
    words = ["07:00 to 09:30, every 10 s", "closed at other times"]
    expect(page.locator("#schedule li")).to_have_text(words)
    expect(page.locator("#schedule .ignored")).to_contain_text("Ignored by: Googlebot")
    write(page, "User-agent: *\nDisallow: /a\nVisit-time: 1500-1659\n")
    expect(page.locator("#schedule li").first).to_have_text("23:00 to 00:59, at any pace")


@in_chromium
def test_later_ends_when_the_window_opens(visit):
    page = visit(timezone_id="Asia/Shanghai")
    page.clock.install(time=datetime(2030, 1, 1, 17, 57, tzinfo=timezone.utc))
    page.reload()
    expect(cells(page, "ShopCompare").first).to_have_text("Later02:00")
    page.clock.fast_forward("04:00")
    expect(cells(page, "ShopCompare").first).to_contain_text("Allowed")


@both
def test_the_baseline_is_the_owners_own_file_or_none(visit):
    page = visit()
    put_caret_after(page, "Disallow: /search")
    page.keyboard.type("x")
    settle(page)
    expect(page.locator("#baseline")).to_contain_text("nothing to compare with")
    write(page, "User-agent: *\nDisallow: /a\n", "#urls")
    for field, key in [("#urls", "Control+x"), ("#robots", "Control+v")]:
        page.press(field, "Control+a")
        page.press(field, key)
    expect(page.locator("#changes")).to_have_text("Edit the file, and its effect shows here.")
    page.keyboard.type("Disallow: /shoes")
    expect(page.locator("#changes li")).to_have_text(
        [re.compile("Now blocked.*/shoes · Googlebot, bingbot and every")]
    )
    page.click("#rebase")
    expect(page.locator("#changes")).to_contain_text("Edit the file")


@both
def test_a_search_takes_a_files_line_and_a_list(visit):
    page = visit()
    for search in [
        "User-agent: GPTBot",
        "GPTBot, ClaudeBot",
        "user-agent:CCBot User-agent: GPTBot",
    ]:
        write(page, search, "#search")
        expect(cells(page, "GPTBot").first).to_contain_text("Blocked")
        expect(page.locator("#grid td .allow")).to_have_count(0)


@both
def test_who_ignores_a_delay_still_does_beside_a_visit_time(visit):
    page = visit()
    write(page, "User-agent: *\nDisallow: /a\nCrawl-delay: 5\nVisit-time: 0100-0200\n")
    for name in ["YandexBot", "Applebot", "Amazonbot"]:
        write(page, name, "#search")
        expect(page.locator("#schedule .ignored").first).to_contain_text(name)


@both
def test_no_cell_is_sure_that_utf_16_blocks_a_crawler(visit, saved):
    page = visit()
    open_file(page, saved("User-agent: *\nDisallow: /\n".encode("utf-16")))
    expect(cells(page, "Googlebot").first).to_have_text("Allowed")
    expect(cells(page, "Any other robot").first).to_contain_text("Blocked?")
    expect(page.locator("#unsure")).to_be_visible()


@both
def test_a_change_for_nearly_all_leads_with_the_main_crawlers(visit):
    page = visit()
    write(page, "User-agent: Google-Extended\nDisallow: /\n")
    page.keyboard.insert_text("User-agent: *\nDisallow: /")
    expect(page.locator("#changes li").first).to_contain_text("Googlebot, bingbot and every other")

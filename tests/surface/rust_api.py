"""Prints the public Rust API, one line for each item, from the pages that `cargo doc` wrote."""

import html
import re
from pathlib import Path

CRATES = ["doorsign", "doorsign_page", "doorsign_lint", "doorsign_net", "doorsign_bulk"]
DOCS = Path(__file__).parents[2] / "target/doc"


def plain(markup):
    without_toggles = re.sub(r"<summary.*?</summary>", "", markup, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", without_toggles)).split())


def lines_of(page):
    text = page.read_text().split('id="blanket-implementations"')[0]
    yield plain(re.search(r'<pre class="rust item-decl">(.*?)</pre>', text, re.DOTALL)[1])
    for level, header in re.findall(r'<h([34]) class="code-header">(.*?)</h\1>', text, re.DOTALL):
        line = plain(header)
        is_trait = level == "3" and " for " in line and not re.search("Freeze|Unsafe|Struct", line)
        if is_trait or line.startswith(("pub ", "type ")):
            yield "    " + line


for crate in CRATES:
    index = (DOCS / crate / "all.html").read_text()
    print(f"# {crate}")
    for name in sorted(set(re.findall(r'<li><a href="(\w+\.\w+\.html)"', index))):
        print(*lines_of(DOCS / crate / name), sep="\n")

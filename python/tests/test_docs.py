"""The Python examples of the README and the manual run, against a loopback site."""

import re
from pathlib import Path

import pytest
from conftest import need

ROOT = Path(__file__).parents[2]
SERVICE = "http://127.0.0.1:9309"
EXAMPLES = [
    example
    for page in [
        "README.md",
        "README.zh.md",
        "docs/start-crawler.md",
        "docs/python.md",
        "docs/service.md",
        "docs/browsers.md",
    ]
    for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
]


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(serve, service, example):
    site = serve({"/robots.txt": "User-agent: *\nDisallow: /cart\nCrawl-delay: 0"})
    if "playwright" in example:
        need("chromium")
    if SERVICE in example:
        example = example.replace(SERVICE, service("--allow-private").url)
    example = example.replace("timeout=15", "timeout=15, allow_private=True")
    exec(example.replace("https://example.com", site.origin), {})
    if "Gate(" in example or "/v1/" in example:
        assert site.paths()[0] == "/robots.txt" and set(site.pages()) - {"/favicon.ico"} == {
            "/news"
        }

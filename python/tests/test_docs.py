"""The Python examples of the README and the manual run, against a loopback site."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = [
    example
    for page in ["README.md", "docs/python.md"]
    for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
]


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(serve, example):
    site = serve({"/robots.txt": "User-agent: *\nDisallow: /cart\nCrawl-delay: 0"})
    exec(example.replace("https://example.com", site.origin), {})
    if "Gate(" in example:
        assert site.paths() == ["/robots.txt", "/news"]

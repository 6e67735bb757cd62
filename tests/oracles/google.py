"""Answer lines of FILE, AGENT and URL with Google's parser: 1 allows, 0 does not."""

import functools
import sys
from pathlib import Path

from jwm.robotstxt.googlebot import RobotsMatcher

# The parser has no limit of its own; Google's crawler hands it this much.
CRAWLER_LIMIT = 512_000


@functools.lru_cache(maxsize=1)
def body(file):
    return Path(file).read_bytes()[:CRAWLER_LIMIT]


for row in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines():
    file, agent, url = row.split("\t")
    sys.stdout.write("01"[RobotsMatcher().OneAgentAllowedByRobots(body(file), agent, url)])

"""The maintainers' scripts."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from browsing import ROOT

NAMES = ["gptbot", "Quince.Bot", "__usage_ai-training"]
LISTS = {
    "robots.txt": "".join(f"User-agent: {name}/1.0\n" for name in NAMES),
    "list.json": json.dumps([{"pattern": r"GPTBot\/"}, {"pattern": r"^Quince\.Bot"}]),
}


@pytest.mark.parametrize("name", LISTS)
def test_missing_crawlers_lists_only_what_is_not_known(tmp_path, name):
    (tmp_path / name).write_text(LISTS[name])
    doorsign = Path(sys.executable).with_name("doorsign")
    line = [sys.executable, ROOT / "scripts/missing-crawlers", tmp_path / name]
    ran = subprocess.run([*line, "--doorsign", doorsign], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (1, "Quince.Bot\n")

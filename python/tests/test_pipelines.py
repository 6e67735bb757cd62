"""The manual's examples for datasets and datatrove, as a script with several workers."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
BEFORE = """
import doorsign
from datasets import Dataset
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.filters import LambdaFilter

def read(_, rank, workers, urls=URLS):
    from datatrove.data import Document
    for url in urls[rank::workers]:
        yield Document("text", url, metadata={"url": url})

def write(documents, rank, _):
    with open(f"kept{rank}", "w") as file:
        file.writelines(document.id + "\\n" for document in documents)

dataset = Dataset.from_dict({"url": URLS})
"""
AFTER = """
open("allowed", "w").write(" ".join(allowed["url"]))
LocalPipelineExecutor([read, step, write], tasks=2, workers=2, logging_dir="logs").run()
"""


def test_datasets_and_datatrove_keep_the_allowed_rows(tmp_path):
    examples = re.findall(r"```py\n(.*?)```", (ROOT / "docs/bulk.md").read_text(), re.DOTALL)
    example = next(example for example in examples if "LambdaFilter" in example)
    urls = [f"https://c.example/{path}" for path in [1, 2, "x", "tag", "art/", 3, 4, 5]]
    body = f"URLS = {urls}{BEFORE}{example}{AFTER}".replace("\n", "\n    ")
    (tmp_path / "job.py").write_text(f'if __name__ == "__main__":\n    {body}')
    shutil.copy(ROOT / "tests/cases/index-v2.sqlite", tmp_path / "robots.index")
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "cache")}
    subprocess.run([sys.executable, "job.py"], cwd=tmp_path, env=offline, check=True, timeout=300)
    expected = urls[:2] + urls[5:]
    assert (tmp_path / "allowed").read_text().split() == expected
    assert sorted(url for f in tmp_path.glob("kept?") for url in f.read_text().split()) == expected

import json
import re
import shlex
from pathlib import Path

import pandas
import pytest

from gbm_mtl_commands import flags

PAGE = (Path(__file__).parents[3] / "docs" / "prediction.md").read_text()


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


@pytest.mark.slow
def test_the_page_runs_as_it_stands(checkpoint, ruled, workers, encoder, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(flags, "DEFAULT_MODEL", str(ruled))
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", encoder)
    Path("restaurants").symlink_to(checkpoint)
    Path("reviews").mkdir()
    for name in ("reviews.csv", "later.csv", "reviews/may.csv"):
        Path(name).write_text(f'text,product\n"Great pizza, cold soup.",a\nWe came by bus.,{name}\n')
    for line in (line for line in blocks("bash").splitlines() if "://" not in line):
        cli(*shlex.split(line)[1:])
    assert ",topic," in Path("found.csv").read_text() and "pizza" in Path("corrected.csv").read_text()
    assert json.loads(Path("found.jsonl").read_text().splitlines()[0])["aspect"][0]["text"] == "pizza"
    assert pandas.read_parquet("results")["row"].tolist() == [1, 2]

import json
import re
import shlex
from pathlib import Path

import pytest

from gbm_mtl_commands import flags

PAGE = (Path(__file__).parents[3] / "docs" / "prediction.md").read_text()


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


@pytest.mark.slow
def test_the_page_runs_as_it_stands(checkpoint, tuples_checkpoint, encoder, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(flags, "DEFAULT_MODEL", str(tuples_checkpoint))
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", encoder)
    Path("restaurants").symlink_to(checkpoint)
    Path("reviews.csv").write_text('text,product\n"Great pizza, cold soup.",a\nWe came by bus.,b\n')
    for line in blocks("bash").splitlines():
        cli(*shlex.split(line)[1:])
    assert ",topic," in Path("found.csv").read_text() and "pizza" in Path("corrected.csv").read_text()
    assert json.loads(Path("found.jsonl").read_text().splitlines()[0])["aspect"][0]["text"] == "pizza"
    exec(blocks("python"), {})

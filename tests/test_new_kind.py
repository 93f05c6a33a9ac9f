"""The architecture page adds a kind with one class and one registration, and everything else then takes it."""

import csv
import json
import re
from pathlib import Path

import pytest
import tiny

from data_scripts.formats import read_file
from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.model.kinds import KINDS
from modeling_gbm_mtl.model.task_config import SHAPE_OF_KIND
from modeling_gbm_mtl.training import train


@pytest.fixture
def vote():
    page = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    yield TaskConfig("mood", "vote")
    del KINDS["vote"], SHAPE_OF_KIND["vote"]


@pytest.mark.slow
def test_a_toy_kind_goes_everywhere(vote, encoder, cli, tmp_path, write_jsonl, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [{"text": row["text"], "mood": row["mood"]} for row in tiny.reviews(800) if "mood" in row]
    recipe = {"tasks": {"mood": {"kind": "vote"}}, "sources": {"own": {"train": write_jsonl(Path("a.jsonl"), rows)}}}
    fast = {"learning_rate": 5e-3, "tower_learning_rate": 5e-3, "freeze_embeddings": False, "bf16": False}
    scores = train(recipe, encoder=encoder, output_dir="model", num_blocks=0, num_train_epochs=4, use_cpu=True, **fast)
    assert scores["eval_mood_accuracy"] > 0.9

    Path("in.txt").write_text("great pizza\nawful pool\n")
    for output in ("out.jsonl", "out.csv"):
        cli("predict", "model", "in.txt", "--output", output)
    checked = [json.loads(line) | {"checked": True} for line in Path("out.jsonl").read_text().splitlines()]
    read_back = read_file(write_jsonl(Path("gold.jsonl"), checked), fields=[vote]).examples
    assert [example.marks["mood"][0].label for example in read_back] == ["good", "bad"]
    assert [row["mood"] for row in csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())] == [
        "good",
        "bad",
    ]

    cli("evaluate", "model", "--test_file", "gold.jsonl", "--keep_leaks", "--output", "scores.json")
    assert json.loads(Path("scores.json").read_text())["test_mood_accuracy"] == 1
    cli("report", "model", "out.jsonl", "--output", "report.html")
    assert all(word in Path("report.html").read_text() for word in ("mood", '"bad"', "awful pool"))

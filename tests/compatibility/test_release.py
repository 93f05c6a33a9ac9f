"""What release de0ac89 wrote still opens and gives that release's results. Never edit the stored files."""

import csv
import json
import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest
import torch
from safetensors.torch import load_file
from transformers import pipeline

from data_scripts.formats.checked import BOOKKEEPING
from modeling_gbm_mtl.studies import runs

STORED = Path(__file__).with_name("release_de0ac89")
EXPECTED = [json.loads(line) for line in (STORED / "predictions.jsonl").read_text().splitlines()]
TEXTS = [result["text"] for result in EXPECTED]
PIPELINE_RESULTS = [{key: value for key, value in result.items() if key != "meta"} for result in EXPECTED]


def roughly(value):
    if isinstance(value, dict):
        return {key: roughly(each) for key, each in value.items()}
    if isinstance(value, list):
        return [roughly(each) for each in value]
    return pytest.approx(value, abs=1e-3) if isinstance(value, float) else value


def cells(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(map(without_additions, csv.DictReader(file)))
    return [[[name, float(c) if c.replace(".", "", 1).isdigit() else c] for name, c in row.items()] for row in rows]


def without_additions(result):
    return {key: value for key, value in result.items() if key not in BOOKKEEPING}


@pytest.mark.parametrize("model", ["checkpoint", "export"])
def test_predict_writes_what_the_release_wrote(model, cli, tmp_path):
    for name in ("found.jsonl", "found.csv"):
        cli("predict", STORED / model, STORED / "texts.jsonl", "--output", tmp_path / name)
    found = map(json.loads, (tmp_path / "found.jsonl").read_text().splitlines())
    assert list(map(without_additions, found)) == roughly(EXPECTED)
    assert cells(tmp_path / "found.csv") == roughly(cells(STORED / "predictions.csv"))


def test_evaluate_gives_the_releases_scores(cli, tmp_path):
    cli("evaluate", STORED / "checkpoint", "--test_file", STORED / "reviews.jsonl", "--output", tmp_path / "s.json")
    found, expected = (json.loads(path.read_text()) for path in (tmp_path / "s.json", STORED / "scores.json"))
    assert {key: found[key] for key in expected} == roughly(expected)


def test_the_pipeline_reads_the_checkpoint_beside_this_package():
    analyse = pipeline("gbm-mtl", model=str(STORED / "checkpoint"), trust_remote_code=True, device="cpu")
    assert analyse(TEXTS) == roughly(PIPELINE_RESULTS)


@pytest.mark.slow
def test_the_checkpoints_own_code_runs_without_this_package(python):
    code = f"""
import json, transformers
analyse = transformers.pipeline("gbm-mtl", model={str(STORED / "checkpoint")!r}, trust_remote_code=True, device="cpu")
print(json.dumps(analyse({TEXTS!r})))
"""
    assert json.loads(python(code, package=False).splitlines()[-1]) == roughly(PIPELINE_RESULTS)


@pytest.mark.slow
def test_a_run_of_the_release_resumes_and_ends_with_its_weights(cli, tmp_path):
    recipe = (STORED / "seeded_run" / "recipe.yaml").read_text()
    (tmp_path / "recipe.yaml").write_text(recipe.replace("/STORED", str(STORED.resolve())))
    cli("train", "--resume_from_checkpoint", tmp_path)
    found, expected = (load_file(folder / "model.safetensors") for folder in (tmp_path, STORED / "seeded_run"))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)


def test_a_study_finds_the_releases_runs(cli, tmp_path, monkeypatch):
    shutil.copytree(STORED / "study" / "runs", tmp_path / "runs")
    monkeypatch.setattr(runs, "train_and_score", lambda *_, **__: pytest.fail("A finished run is trained again."))
    flags = ["--task", "sample", "--encoder", "tiny/encoder", "--tower_width", 8, "--tower_heads", 2, "--max_steps", 2]
    cli("study", "ablation", "--rows", "hard_sharing", "full", "alone", "--seeds", 1, *flags, "--output_dir", tmp_path)
    found, expected = (json.loads((each / "ablation.json").read_text()) for each in (tmp_path, STORED / "study"))
    for row, stored in zip(found["rows"], expected["rows"], strict=True):
        assert {key: row[key] for key in stored} == stored


def test_a_study_never_adds_new_runs_to_the_releases(cli, tmp_path, monkeypatch):
    shutil.copytree(STORED / "study" / "runs", tmp_path / "runs")
    monkeypatch.setattr(runs, "_encoder_digest", lambda _: "")
    monkeypatch.setattr(runs, "train_and_score", Mock(side_effect=KeyboardInterrupt))
    flags = ["--task", "sample", "--encoder", "tiny/encoder", "--tower_width", 8, "--tower_heads", 2, "--max_steps", 2]
    rows = ["--rows", "hard_sharing", "full", "--seeds", 2]
    assert "4 to make, 0 finished" in cli("study", "ablation", *rows, *flags, "--output_dir", tmp_path, code=130).err

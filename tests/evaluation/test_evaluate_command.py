import csv
import json
import shutil

import pytest


def test_evaluate_repeats_the_runs_test_scores(checkpoint, cli, tmp_path):
    cli("evaluate", checkpoint, "--output", tmp_path / "scores.json")
    trained = json.loads((checkpoint / "all_results.json").read_text())
    found = json.loads((tmp_path / "scores.json").read_text())
    del found["analysis"]
    assert found == pytest.approx({key: value for key, value in trained.items() if key.startswith("test_")}, abs=1e-5)


def test_evaluate_shows_where_the_model_is_wrong(checkpoint, cli, write_jsonl, tmp_path):
    rows = [
        {"text": "great pizza", "aspect": [{"start": 6, "end": 11, "polarity": "Positive"}], "shop": "[b]north"},
        {"text": "cold soup", "aspect": [{"start": 5, "end": 9, "polarity": "mixed"}], "shop": "south"},
    ]
    flags = ["evaluate", checkpoint, "--test_file", write_jsonl(tmp_path / "gold.jsonl", rows), "--keep_leaks"]
    printed = cli(*flags, "--by", "shop", "--output", tmp_path / "s.json", "--errors", tmp_path / "wrong.csv")
    polarity = json.loads((tmp_path / "s.json").read_text())["analysis"]["polarity"]
    assert {shop: scores["aspect_polarity_f1"] for shop, scores in polarity["by"]["shop"].items()} == {
        "[b]north": 1,
        "south": 0,
    }
    assert polarity["confusion"]["mixed"]["negative"] == 1
    assert "[b]north" in printed.out and "the model has no label 'mixed'" in printed.err
    (wrong,) = csv.DictReader((tmp_path / "wrong.csv").read_text("utf-8-sig").splitlines())
    assert (wrong["span"], wrong["gold"], wrong["predicted"], wrong["place"][-6:]) == (
        "soup",
        "mixed",
        "negative",
        "line 2",
    )
    assert "Did you mean 'shop'" in cli(*flags, "--by", "shops", code=2).err
    (tmp_path / "wrong.csv").write_text("my notes")
    assert "--overwrite" in cli(*flags, "--errors", tmp_path / "wrong.csv", code=2).err


def test_a_folder_that_is_no_checkpoint_is_refused(encoder, cli, tmp_path):
    for folder in (encoder, tmp_path, tmp_path / "absent"):
        assert "checkpoint" in cli("evaluate", folder, "--task", "sample", code=2).err


@pytest.mark.parametrize("has_record", [True, False], ids=["this release", "an earlier one"])
def test_texts_that_either_model_was_trained_on_are_left_out(checkpoint, cli, write_jsonl, tmp_path, has_record):
    trained = shutil.copytree(checkpoint, tmp_path / "trained", ignore=shutil.ignore_patterns("checkpoint-*"))
    other = shutil.copytree(trained, tmp_path / "other", ignore=shutil.ignore_patterns("_*", "recipe.yaml"))
    if not has_record:
        (trained / "_trained_on.txt").unlink()
    seen = [{"text": text, "mood": "good"} for text in ("Great pizza!", "fine lunch")]
    path = write_jsonl(tmp_path / "gold.jsonl", [*seen, {"text": "the pool was cold today", "mood": "good"}])
    output = tmp_path / "scores.json"

    cli("evaluate", trained, "--test_file", path, "--output", output)
    scores = json.loads(output.read_text())
    assert (scores["test_mood_accuracy"], scores["test_leaked_texts"]) == (0, 2)
    cli("compare", other, trained, "--test_file", path, "--resamples", 10, "--output", output)
    compared = json.loads(output.read_text())["mood_accuracy"]
    assert (compared["first"], compared["second"], compared["leaked_texts"]) == (0, 0, 2)
    assert "All 2 texts occur" in cli("evaluate", trained, "--test_file", write_jsonl(path, seen), code=2).err

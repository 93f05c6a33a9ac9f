"""Going on from a checkpoint with a small file."""

import json

import pytest
import tiny
import torch
import yaml
from transformers import AutoTokenizer

from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.corpora import recipe_file
from modeling_gbm_mtl.corpora.held_out import held_out_data
from modeling_gbm_mtl.corpora.recipe import load_recipe
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.checkpoints import load_config, load_model
from modeling_gbm_mtl.training import run

POLARITIES = ("negative", "neutral", "positive")
TASKS = [
    TaskConfig("opinion_tuples", "tuples", labels=POLARITIES, categories=("food", "price"), tune_threshold=True),
    TaskConfig("aspect", "spans", labels=("aspect",)),
    TaskConfig("polarity", "span_label", of="aspect", labels=POLARITIES),
    TaskConfig("stars", "value", value_range=(1, 5)),
]


@pytest.fixture(scope="module")
def start(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("start")
    tiny.make_model(encoder, TASKS, num_blocks=1, thresholds={"opinion_tuples": 0.35}).save_pretrained(folder)
    AutoTokenizer.from_pretrained(encoder).save_pretrained(folder)
    return folder


def corrected(polarity="positive", categories=(None,), count=20):
    soup, great = {"start": 6, "end": 10}, {"start": 0, "end": 5}
    return [
        {
            "text": f"great soup {number}",
            "aspect": [soup | {"polarity": polarity}],
            "opinion_tuples": [
                {"aspect": soup, "opinion": great, "polarity": polarity}
                | ({"category": category} if (category := categories[number % len(categories)]) else {})
            ],
            "stars": 4 + number % 2,
        }
        for number in range(count)
    ]


@pytest.mark.parametrize(
    ("polarity", "categories", "labels", "kept"),
    [
        ("positive", [None], POLARITIES, ("food", "price")),
        ("Positive", ["price", "decor"], POLARITIES, ("decor", "food", "price")),
        ("good", ["a", "b"], ("good",), ("a", "b")),
    ],
)
def test_names_that_the_file_lacks_are_kept_unless_it_shares_none(
    start, write_jsonl, tmp_path, polarity, categories, labels, kept
):
    path = write_jsonl(tmp_path / "own.jsonl", corrected(polarity, categories))
    new = run.prepare(None, init_from=start, train_file=path, output_dir=tmp_path, use_cpu=True)[0].model
    tuples, _, of_spans, stars = new.config.task_configs
    assert (tuples.labels, of_spans.labels, tuples.categories, stars.value_range) == (labels, labels, kept, (1, 5))
    if kept == ("food", "price"):
        torch.testing.assert_close(new.state_dict(), load_model(str(start)).state_dict())


@pytest.mark.slow
def test_a_small_file_gets_enough_steps_and_tunes_nothing(start, write_jsonl, cli, tmp_path):
    path = write_jsonl(tmp_path / "own.jsonl", corrected())
    flags = ["train", "--init_from", start, "--train_file", path, "--use_cpu", "--bf16", "false"]
    log = cli(*flags, "--min_steps", 14, "--output_dir", tmp_path / "run").err
    state = json.loads((tmp_path / "run" / "trainer_state.json").read_text())
    assert [entry["step"] for entry in state["log_history"] if "eval_score" in entry] == [14]
    config = load_config(str(tmp_path / "run"))
    assert (config.thresholds, config.calibration) == ({"opinion_tuples": 0.35}, {})
    assert "so the checkpoint's stays" in log and "are not calibrated" in log
    assert f"fine-tuned from `{start.name}`: one encoder, and" in (tmp_path / "run" / "README.md").read_text()
    assert "(soup | great | positive)" in cli("check", path).out


def test_only_a_run_whose_length_is_not_given_is_lengthened(start):
    flags = {"init_from": start, "train_file": "own.jsonl"}
    assert load_recipe(None, **flags).min_steps > 100
    assert load_recipe(None, **flags, num_train_epochs=1).min_steps is load_recipe("sample").min_steps is None


def test_a_checkpoint_sets_how_it_is_fine_tuned_and_nothing_else(tmp_path):
    advice = {"learning_rate": 1e-6, "tower_learning_rate": 2e-6, "min_steps": 3}
    flags = {"init_from": tmp_path, "train_file": "own.jsonl"}
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump({"fine_tuning": advice}))
    recipe = load_recipe("sample", **flags, tower_learning_rate=0.5)
    assert (recipe.training["learning_rate"], recipe.training["tower_learning_rate"]) == (1e-6, 0.5)
    assert load_recipe(None, **flags).min_steps == 3 and recipe.fine_tuning.model_dump() == advice
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump({"fine_tuning": advice | {"push_to_hub": True}}))
    with pytest.raises(UsageError, match="push_to_hub"):
        load_recipe(None, **flags)


def test_a_hub_id_brings_its_preset_as_a_folder_does(tmp_path, monkeypatch):
    (tmp_path / "recipe.yaml").write_text("preset: base")
    monkeypatch.setattr(recipe_file, "cached_file", lambda name, file, **_: {"me/model": tmp_path / file}[name])
    recipe = load_recipe(None, init_from="me/model", train_file="own.jsonl")
    assert (recipe.preset, recipe.init_from) == ("base", "me/model")
    assert recipe.training["learning_rate"] == load_recipe("sample", preset="base").training["learning_rate"]


@pytest.mark.parametrize("by_recipe", [False, True])
def test_held_out_data_is_renamed_as_any_training_source_was(start, write_jsonl, tmp_path, by_recipe):
    renames = [{"POS": "positive", "neutral": "negative"}, {"NEG": "negative"}]
    sources = {f"s{n}": {"train": "absent", "rename_labels": {"polarity": each}} for n, each in enumerate(renames)}
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump({"sources": sources}))
    (tmp_path / "config.json").write_text("{}")
    rows = [row for label in ("POS", "NEG", "neutral") for row in corrected(label, count=1)]
    path = write_jsonl(tmp_path / "test.jsonl", rows)
    data = {"task": {"sources": {"own": {"test": path}}}} if by_recipe else {"test_file": path}
    examples = held_out_data(str(tmp_path), load_config(str(start)), "test", **data)["own"]
    assert [mark.label for each in examples for mark in each.marks["polarity"]] == ["positive", "negative", "neutral"]


@pytest.mark.slow
def test_a_built_in_recipe_to_start_from_is_trained_first(tiny_flags, write_jsonl, cli, tmp_path):
    path, folder = write_jsonl(tmp_path / "own.jsonl", corrected()), tmp_path / "run"
    flags = [*tiny_flags, "--max_steps", 1, "--max_train_examples", 8, "--freeze_encoder", "--output_dir", folder]
    cli("train", "--init_from", "sample", "--train_file", path, *flags)
    first, second = (load_model(str(each)) for each in (folder / "_start", folder))
    torch.testing.assert_close(second.encoder.state_dict(), first.encoder.state_dict())
    assert first.config.tower_width == 16
    assert yaml.safe_load((folder / "recipe.yaml").read_text())["init_from"] == "sample"

"""Going on from a checkpoint with a small file."""

import json
import shutil

import pytest
import tiny
import torch
import yaml
from transformers import AutoTokenizer

from modeling_gbm_mtl import TaskConfig, load
from modeling_gbm_mtl.corpora.held_out import held_out_data
from modeling_gbm_mtl.corpora.recipe import load_recipe
from modeling_gbm_mtl.model.annotations import Example, Mark
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.checkpoints import load_config, load_model
from modeling_gbm_mtl.training import before_after, train
from modeling_gbm_mtl.training.replay import agreeing_statements

CALIBRATION = {"opinion_tuples": [0.8, -0.3, 0.1]}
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
    tiny.make_model(
        encoder, TASKS, num_blocks=1, thresholds={"opinion_tuples": 0.35}, calibration=CALIBRATION
    ).save_pretrained(folder)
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
    new = tiny.prepared_trainer(
        None, init_from=start, train_file=path, output_dir=tmp_path, use_cpu=True, replay=False
    ).model
    tuples, _, of_spans, stars = new.config.task_configs
    assert (tuples.labels, of_spans.labels, tuples.categories, stars.value_range) == (labels, labels, kept, (1, 5))
    if kept == ("food", "price"):
        torch.testing.assert_close(new.state_dict(), load_model(str(start)).state_dict())


@pytest.mark.slow
def test_on_a_small_file_nothing_is_chosen_and_scores_keep_their_meaning(start, write_jsonl, cli, tmp_path):
    path, folder = write_jsonl(tmp_path / "own.jsonl", corrected()), tmp_path / "run"
    flags = ["train", "--init_from", start, "--train_file", path, "--use_cpu", "--bf16", "false"]
    log = cli(*flags, "--min_steps", 14, "--eval_steps", 7, "--output_dir", folder).err
    state = json.loads((folder / "trainer_state.json").read_text())
    assert (state["global_step"], state["best_model_checkpoint"]) == (14, None)
    config = load_config(str(folder))
    assert (config.thresholds, config.calibration) == ({"opinion_tuples": 0.35}, CALIBRATION)
    assert "too few texts to tell" in log
    card = (folder / "README.md").read_text()
    assert f"fine-tuned from `{start.name}`: one encoder, and" in card and "those of the last step" in card
    assert "(soup | great | positive)" in cli("check", path).out


def test_new_categories_hide_no_opinion_and_change_no_score(tuples_checkpoint, write_jsonl, tmp_path):
    model = load_model(str(tuples_checkpoint))
    model.heads["task_opinion_tuples"].categories, model.config.tasks[0]["categories"] = None, ()
    model.save_pretrained(start := tmp_path / "start")
    advice = {"learning_rate": 1e-5, "tower_learning_rate": 1e-5, "min_steps": 2}
    (start / "recipe.yaml").write_text(yaml.safe_dump({"fine_tuning": advice}))
    path = write_jsonl(tmp_path / "own.jsonl", corrected(categories=list("abcdefghijklmn"), count=58))
    trainer = tiny.prepared_trainer(None, init_from=start, train_file=path, output_dir=tmp_path / "run", use_cpu=True)
    trainer.save_model()

    texts = [row["text"] for row in tiny.tuple_reviews(10, seed=4)]
    before, after = (
        [m for each in load(str(name))(texts) for m in each["opinion_tuples"]] for name in (start, tmp_path / "run")
    )
    assert [each["score"] for each in after] == pytest.approx([each["score"] for each in before]) != []
    assert all(each["category"]["label"] in "abcdefghijklmn" for each in after)
    rates = {id(each): group["lr"] for group in trainer.create_optimizer().param_groups for each in group["params"]}
    head = trainer.model.heads["task_opinion_tuples"]
    assert (rates[id(head.categories.weight)], rates[id(head.cells.weight)], trainer.args.max_steps) == (
        1e-3,
        1e-5,
        150,
    )


@pytest.mark.slow
def test_tasks_that_the_file_does_not_label_go_on_working_and_the_change_is_told(
    checkpoint, write_jsonl, tmp_path, monkeypatch
):
    others = [Example(row["text"]) for row in tiny.reviews(60, seed=8) if "mood" in row]
    monkeypatch.setattr(before_after, "written_texts", lambda *_, **__: others)  # In words that a tiny model knows.
    rows = [row for row in tiny.reviews(600, seed=7) if "mood" in row]
    flipped = [{"text": row["text"], "mood": "good" if row["mood"] == "bad" else "bad"} for row in rows]
    rates = {"learning_rate": 3e-3, "tower_learning_rate": 5e-3, "max_steps": 60, "keep_leaks": True}
    path, folder = write_jsonl(tmp_path / "own.jsonl", flipped), tmp_path / "run"
    results = train(init_from=checkpoint, train_file=path, output_dir=folder, use_cpu=True, bf16=False, **rates)
    assert results["before_mood_accuracy"] < 0.2 < 0.8 < results["after_mood_accuracy"]
    assert 0.5 < results["gain_mood_accuracy_low"] <= results["gain_mood_accuracy_high"]
    assert results["learnt_mood"] > 0.8 and results["kept_mood_accuracy"] < 0.2 and results["kept_aspect_f1"] > 0.8
    assert "mood_accuracy went from" in (folder / "README.md").read_text()
    result = load(str(folder))("the soup was cold")
    assert [(each["text"], each["polarity"]["label"]) for each in result["aspect"]] == [("soup", "negative")]
    assert result["stars"]["value"] == pytest.approx(2, abs=0.7)


def test_a_corrected_opinion_gets_a_statement_that_agrees_with_it():
    text = "Nice room, so quiet at night. Staff were kind but slow. We left at ten."

    def at(words):
        return text.index(words), text.index(words) + len(words)

    statements = [Mark("praise", at("Nice room")), Mark("complaint", at("so quiet at night"))]
    opinions = [Mark("positive", None, at(words)) for words in ("Nice", "quiet", "kind")]
    opinions.append(Mark("negative", at("Staff"), at("slow")))
    assert [
        (text[slice(*each.span)].strip(), each.label) for each in agreeing_statements(text, statements, opinions)
    ] == [
        ("Nice room", "praise"),
        ("so quiet at night", "praise"),
        ("Staff were kind but", "praise"),
        ("slow", "complaint"),
    ]


@pytest.mark.parametrize("labelled", ["statements", "opinion_tuples"])
def test_a_file_of_statements_or_of_opinions_keeps_both_in_training(encoder, write_jsonl, tmp_path, labelled):
    tasks = [TaskConfig("statements", "statements", labels=("praise", "complaint")), *TASKS[:3]]
    tiny.make_model(encoder, tasks, num_blocks=1).save_pretrained(tmp_path / "start")
    AutoTokenizer.from_pretrained(encoder).save_pretrained(tmp_path / "start")
    rows = [row | {"statements": [{"start": 0, "end": 10, "label": "praise"}]} for row in corrected()]
    path = write_jsonl(tmp_path / "own.jsonl", [{key: row[key] for key in ("text", labelled)} for row in rows])
    flags = {"init_from": tmp_path / "start", "train_file": path, "max_steps": 1, "use_cpu": True}
    trainer = tiny.prepared_trainer(None, output_dir=tmp_path / "run", **flags)
    assert [task.labels for task in trainer.model.config.task_configs] == [task.labels for task in tasks]
    for part in next(iter(trainer.get_train_dataloader()))["parts"]:
        assert {"statements", "opinion_tuples", "aspect"} <= part["labels"].keys()
    if labelled == "opinion_tuples":  # Corrected or not, a statement has a chance for each class, so that rows stack.
        own = trainer.train_dataset.rows[: len(trainer.train_dataset.lengths[0])]
        chances = [row.targets["statements"].values[1] for row in own if "statements" in row.targets]
        assert {each.shape for each in chances} == {(5,)} and [0, 1, 0, 0, 0] in [each.tolist() for each in chances]


def test_only_a_run_whose_length_is_not_given_is_lengthened(start):
    flags = {"init_from": start, "train_file": "own.jsonl"}
    assert load_recipe(None, **flags).min_steps > 100
    assert load_recipe(None, **flags, num_train_epochs=1).min_steps is load_recipe("sample").min_steps is None


def test_a_checkpoint_sets_how_it_is_fine_tuned_and_nothing_else(start, tmp_path):
    shutil.copy(start / "config.json", tmp_path)
    advice = {"learning_rate": 1e-6, "tower_learning_rate": 2e-6, "min_steps": 3}
    flags = {"init_from": tmp_path, "train_file": "own.jsonl"}
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump({"fine_tuning": advice}))
    recipe = load_recipe("sample", **flags, tower_learning_rate=0.5)
    assert (recipe.training["learning_rate"], recipe.training["tower_learning_rate"]) == (1e-6, 0.5)
    assert load_recipe(None, **flags).min_steps == 3 and recipe.fine_tuning.model_dump() == advice
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump({"fine_tuning": advice | {"push_to_hub": True}}))
    with pytest.raises(UsageError, match="push_to_hub"):
        load_recipe(None, **flags)


def test_a_hub_id_brings_its_preset_as_a_folder_does(start, tmp_path, monkeypatch):
    shutil.copy(start / "config.json", tmp_path)
    (tmp_path / "recipe.yaml").write_text("preset: base")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda name, file, **_: {"me/model": tmp_path / file}[name])
    recipe = load_recipe(None, init_from="me/model", train_file="own.jsonl")
    assert (recipe.preset, recipe.init_from) == ("base", "me/model")
    assert recipe.training["learning_rate"] == load_recipe("sample", preset="base").training["learning_rate"]


@pytest.mark.parametrize("by_recipe", [False, True])
def test_held_out_data_is_renamed_as_any_training_source_was(start, write_jsonl, tmp_path, by_recipe):
    renames = [{"POS": "positive", "neutral": "negative"}, {"NEG": "negative"}]
    sources = {f"s{n}": {"train": "absent", "rename_labels": {"polarity": each}} for n, each in enumerate(renames)}
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump({"sources": sources}))
    shutil.copy(start / "config.json", tmp_path)
    rows = [row for label in ("POS", "NEG", "neutral") for row in corrected(label, count=1)]
    path = write_jsonl(tmp_path / "test.jsonl", rows)
    data = {"task": {"sources": {"own": {"test": path}}}} if by_recipe else {"test_file": path}
    examples = held_out_data(str(tmp_path), load_config(str(start)), "test", **data)["own"]
    assert [mark.label for each in examples for mark in each.marks["polarity"]] == ["positive", "negative", "neutral"]


@pytest.mark.slow
def test_a_built_in_recipe_to_start_from_is_trained_first(tiny_flags, short_sample, write_jsonl, cli, tmp_path):
    path, folder = write_jsonl(tmp_path / "own.jsonl", corrected()), tmp_path / "run"
    flags = [*tiny_flags, "--max_steps", 1, "--max_train_examples", 8, "--freeze_encoder", "--output_dir", folder]
    flags += ["--num_blocks", 1, "--score_test", "false"]
    cli("train", "--init_from", "sample", "--train_file", path, *flags)
    first, second = (load_model(str(each)) for each in (folder / "_start", folder))
    torch.testing.assert_close(second.encoder.state_dict(), first.encoder.state_dict())
    assert first.config.tower_width == 16
    assert yaml.safe_load((folder / "recipe.yaml").read_text())["init_from"] == "sample"

import json
import shutil
from pathlib import Path
from statistics import fmean, stdev
from types import SimpleNamespace

import pytest
import tiny
import yaml
from filelock import FileLock

from modeling_gbm_mtl.corpora.corpus import checked_corpus
from modeling_gbm_mtl.corpora.recipe import load_recipe
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.bridges import BRIDGES
from modeling_gbm_mtl.runtime.checkpoints import load_config, load_model, load_tokenizer
from modeling_gbm_mtl.studies import runs
from modeling_gbm_mtl.studies.designs import DESIGNS
from modeling_gbm_mtl.studies.findings import findings
from modeling_gbm_mtl.studies.gates import GateReader
from modeling_gbm_mtl.studies.paired import paired_test


@pytest.fixture
def recipe(tmp_path, write_jsonl, encoder):
    for name, keys in (("spans", ("text", "aspect")), ("moods", ("text", "mood"))):
        write_jsonl(
            tmp_path / f"{name}.jsonl", [{key: row.get(key, "bad") for key in keys} for row in tiny.reviews(16, seed=1)]
        )
    settings = {
        "tasks": {name: tiny.RECIPE_TASKS[name] for name in ("aspect", "mood")},
        "sources": {n: dict.fromkeys(["train", "validation", "test"], f"{n}.jsonl") for n in ("spans", "moods")},
        "training": {"max_steps": 2},
        "keep_leaks": True,
        "encoder": encoder,
    }
    settings["sources"]["moods"]["columns"] = {"mood": "mood"}
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(settings))
    return tmp_path / "recipe.yaml"


@pytest.fixture
def study(cli, recipe, tiny_flags, tmp_path):
    return lambda *words, code=0: cli(
        "study", *words, "--task", recipe, *tiny_flags, "--output_dir", tmp_path, code=code
    )


def plan(recipe, name, **flags):
    loaded = load_recipe(recipe, **DESIGNS[name].defaults | flags)
    loaded, corpus = checked_corpus(loaded)
    planned = runs.planned_runs(loaded, corpus, DESIGNS[name].rows(loaded), range(1), recipe.parent)
    return {run.row.name: run for run in planned}


def test_each_row_changes_what_it_names_and_like_rows_share_a_run(recipe):
    ablation, bridges, blocks = (plan(recipe, name, num_blocks=3) for name in ("ablation", "bridges", "blocks"))
    rows = [f"{run.recipe['bridge']} {run.recipe['block_pooling']}" for run in ablation.values()]
    assert rows == ["none last", "gbm last", "none weighted", "none mean", "gbm weighted", "none last"]
    assert list(ablation["alone"].recipe["tasks"]) == ["aspect"]
    assert set(bridges) == set(BRIDGES)
    assert [run.recipe["num_blocks"] for run in blocks.values()] == [1, 2, 3, 4]
    shared = [(bridges["none"], "hard_sharing"), (bridges["gbm"], "bridge"), (blocks["3"], "full")]
    assert all(run.folder == ablation[name].folder for run, name in shared)
    assert len({run.folder for each in (ablation, bridges, blocks) for run in each.values()}) == 6 + 4 + 3


def test_other_data_or_settings_make_another_run(recipe):
    first = plan(recipe, "blocks")["1"].folder
    assert (
        plan(recipe, "blocks", logging_steps=7)["1"].folder == first != plan(recipe, "blocks", max_steps=3)["1"].folder
    )
    data = recipe.with_name("moods.jsonl")
    data.write_text(data.read_text().replace("good", "bad", 1))
    assert plan(recipe, "blocks")["1"].folder != first


def test_other_code_or_another_encoder_makes_another_run(recipe, encoder, tmp_path, monkeypatch):
    own = shutil.copytree(encoder, tmp_path / "encoder")
    code = shutil.copytree(runs._PACKAGE / "model", tmp_path / "package" / "model")
    monkeypatch.setattr(runs, "_PACKAGE", code.parent)
    folders = [plan(recipe, "blocks", encoder=own)["1"].folder for _ in range(2)]
    for changed in (own / "model.safetensors", code / "towers.py"):
        changed.write_bytes(changed.read_bytes() + b" ")
        folders.append(plan(recipe, "blocks", encoder=own)["1"].folder)
    assert folders[0] == folders[1] and len(set(folders)) == 3


def test_findings_are_corrected_and_a_lone_task_meets_the_baselines_peak(recipe):
    made = []
    for name, run in plan(recipe, "ablation").items():
        for seed in range(3):
            score = 100 * seed + (2 + seed) * (name != "hard_sharing")  # Only pairing can see a gain this small.
            record = runs.Record({"a": score, "b": score}, {"a": score + (name == "hard_sharing"), "b": score}, 1, None)
            made.append(SimpleNamespace(row=run.row, seed=seed, folder=run.folder, record=record))
    found = findings(made, ["a", "b"], ["a"])
    assert [each.difference for each in found] == [None, 3, 3, 3, 3, 2]
    # Gains of 2, 3 and 4: t = 5.196 at 2 degrees of freedom, where the 97.5th percentile is 4.303.
    assert (found[1].p, found[1].corrected_p) == pytest.approx((0.0351, 5 * 0.0351), abs=1e-3)
    assert (found[1].low, found[1].high) == pytest.approx((3 - 2.484, 3 + 2.484), abs=1e-3)
    assert paired_test([0.3, 0.4], [0.2, 0.3]) == paired_test([1], [2]) == (None, None, None)


def test_a_run_that_another_process_holds_is_left_to_it(recipe):
    run = plan(recipe, "blocks")["1"]
    with FileLock(run.folder.with_suffix(".lock")):
        run.finish(wait=False, threads=1)
    assert not run.folder.exists()


@pytest.mark.slow
def test_a_study_survives_a_stop_reports_its_runs_and_lends_them(study, tmp_path, monkeypatch):
    made, train = [], runs.train_and_score

    def stopped_in_the_third(*args, **kwargs):
        made.append(kwargs["output_dir"])
        result = train(*args, **kwargs)
        if len(made) == 3:
            raise KeyboardInterrupt
        return result

    monkeypatch.setattr(runs, "train_and_score", stopped_in_the_third)
    words = ["ablation", "--seeds", 2, "--rows", "hard_sharing", "alone"]
    assert "4 runs (2 rows, 2 seeds): 4 to make" in study(*words, code=130).err
    printed = study(*words)
    assert "2 to make, 2 finished" in printed.err and "Resuming from" in printed.err
    assert len(made) == 5 and len(set(made)) == 4

    hard, alone = json.loads((tmp_path / "ablation.json").read_text())["rows"]
    results = [json.loads((tmp_path / "runs" / run / "all_results.json").read_text()) for run in hard["runs"]]
    assert not any(key.startswith("test_") for key in results[0])
    means = [(each["eval_aspect_f1"] + each["eval_mood_accuracy"]) / 2 for each in results]
    assert f"| {100 * fmean(means):.2f} ± {100 * stdev(means):.2f} |" in printed.out
    aspects = [each["eval_aspect_f1"] for each in results]
    assert alone["difference"] == pytest.approx(alone["score"]["mean"] - fmean(aspects))
    assert alone["corrected_p"] == paired_test(alone["score"]["values"], aspects).p > 0
    assert alone["parameters"] < hard["parameters"]
    assert printed.out == (tmp_path / "ablation.md").read_text()
    assert (tmp_path / "ablation.png").read_bytes().startswith(b"\x89PNG")
    assert "0 to make, 2 finished" in study("bridges", "--seeds", 2, "--rows", "none").err


@pytest.mark.slow
def test_the_probe_compares_a_real_neighbour_with_noise(study, tmp_path):
    printed = study("probe", "--seeds", 1, "--num_blocks", 3)
    found = json.loads((tmp_path / "probe.json").read_text())
    configs = [load_config(str(Path(tmp_path, "runs", row["runs"][0]))) for row in found["rows"]]
    assert [config.random_neighbours for config in configs] == [False, True]
    assert [task.neighbours for task in configs[0].task_configs] == [("mood",), ()]
    assert [(each["split"], each["block"]) for each in found["probe"]] == [
        ("train", 1), ("train", 2), ("validation", 1), ("validation", 2),
    ]  # fmt: skip
    real = str(tmp_path / "runs" / found["rows"][0]["runs"][0])
    texts = [Example(row["text"]) for row in tiny.reviews(16, seed=1)]
    cosine = GateReader(load_model(real), load_tokenizer(real)).means(texts, "aspect", "similarity")[0, 0].item()
    first = found["probe"][0]
    assert (first["real"]["mean"], first["difference"]) == pytest.approx((cosine, first["random"]["mean"] - cosine))
    assert "no spread to test" in printed.out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["blocks", "--num_blocks", 2], "compares its values"),
        (["ablation", "--num_blocks", 1], "--num_blocks 2 or more"),
        (["ablation", "--rows", "ful"], "Did you mean 'full'"),
        (["probe", "--bridge", "attention"], "a bridge with gates"),
        (["bridges", "--push_to_hub"], "Leave --push_to_hub out"),
    ],
)
def test_a_mistake_is_refused_before_any_run(study, tmp_path, words, message):
    assert message in study(*words, code=2).err
    assert not (tmp_path / "runs").exists()


@pytest.mark.slow
def test_a_study_takes_a_file_of_tuples(cli, tiny_flags, write_jsonl, tmp_path):
    path = write_jsonl(tmp_path / "own.jsonl", tiny.tuple_reviews(20))
    flags = ["--task", "quads-laptop", "--train_file", path, *tiny_flags, "--max_steps", 1, "--output_dir", tmp_path]
    cli("study", "ablation", "--rows", "full", "alone", "--seeds", 1, *flags)
    full, alone = json.loads((tmp_path / "ablation.json").read_text())["rows"]
    assert full["keys"] == alone["keys"] == ["opinion_tuples_f1"]
    assert "aspect_f1" in full["scores"].keys() - alone["scores"].keys()

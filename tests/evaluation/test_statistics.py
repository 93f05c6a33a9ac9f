import json
import random
import shutil
from dataclasses import replace

import pytest
from transformers import pipeline

from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.evaluation.confidence import calibration_error, fitted_calibration
from modeling_gbm_mtl.evaluation.metrics import SCORERS
from modeling_gbm_mtl.evaluation.outcomes import Outcome
from modeling_gbm_mtl.evaluation.scoring import judge
from modeling_gbm_mtl.evaluation.significance import holm, intervals, paired_bootstrap
from modeling_gbm_mtl.model.annotations import Example, Mark, Words
from modeling_gbm_mtl.model.calibration import Calibration
from modeling_gbm_mtl.model.prediction import Analysis
from modeling_gbm_mtl.training import train


def judged(rights):
    examples = [Example("x", {"mood": [Mark("good")]}) for _ in rights]
    found = [Analysis(examples[0], Words([]), [], {"mood": [Mark("good" if each else "bad")]}) for each in rights]
    return judge({"data": examples}, [TaskConfig(name="mood", kind="label")], lambda *_: found)


def test_the_interval_of_an_accuracy_is_the_binomial_one():
    assert intervals(judged([True, False] * 200))["mood_accuracy"] == pytest.approx((0.451, 0.549), abs=0.006)


def test_pairing_finds_a_small_steady_gain_and_not_a_lucky_one():
    first = judged([True] * 200 + [False] * 200)
    steady = paired_bootstrap(first, judged([True] * 210 + [False] * 190))["mood_accuracy"]
    lucky = paired_bootstrap(first, judged([False] * 190 + [True] * 210))["mood_accuracy"]
    assert steady.difference == lucky.difference == pytest.approx(0.025)
    assert steady.p < 0.01 < 0.3 < lucky.p
    assert lucky.low < 0 < steady.low
    assert paired_bootstrap(first, first)["mood_accuracy"].p == 1


@pytest.mark.parametrize("kind", SCORERS)
def test_a_counted_outcome_scores_as_its_copies(kind):
    task = TaskConfig(name="task", kind=kind, of="spans")
    outcomes = [Outcome("1", "1", count=3), Outcome("2", "1", count=2), Outcome("2", "4"), Outcome("4", "4", count=5)]
    copies = [replace(each, count=1) for each in outcomes for _ in range(each.count)]
    assert SCORERS[kind].score(task, {}, outcomes) == pytest.approx(SCORERS[kind].score(task, {}, copies))


def test_the_test_over_seeds_and_its_correction():
    assert holm([0.04, None, 0.01, 0.03]) == pytest.approx([0.06, None, 0.03, 0.06])


def test_calibration_recovers_an_overconfidence():
    rng, truth = random.Random(0), Calibration(0.5, -0.7)
    verdicts = [
        (score, rng.random() < truth.calibrated(score)) for score in (rng.betavariate(3, 0.5) for _ in range(4000))
    ]
    fit = fitted_calibration(verdicts)
    assert fit[:2] == pytest.approx(truth[:2], abs=0.08)
    assert (
        calibration_error([(fit.calibrated(s), right) for s, right in verdicts])
        < 0.03
        < 0.15
        < calibration_error(verdicts)
    )
    assert fitted_calibration([(0.9, True)] * 500 + [(0.6, False)] * 9) is None
    assert calibration_error([(0.95, True), (0.95, False), (0.25, False), (0.25, True)]) == pytest.approx(0.35)


def test_a_flat_calibration_does_not_make_rejected_predictions_likely():
    flat = fitted_calibration([(0.5 + step / 200, step % 4 > 0) for step in range(100)])
    assert flat.calibrated(0.001) < 0.002 < 0.6 < flat.calibrated(0.5)
    scores = [0, 0.2, 0.5, 0.9]
    assert [flat.raw(flat.calibrated(score)) for score in scores] == pytest.approx(scores)


def test_the_pipeline_reports_and_filters_by_calibrated_scores(checkpoint, tmp_path):
    folder = shutil.copytree(checkpoint, tmp_path / "model", ignore=shutil.ignore_patterns("checkpoint-*"))
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"calibration": {"aspect": [0.2, -0.5]}}))
    raw, analyse = (pipeline("gbm-mtl", model=str(each), trust_remote_code=True) for each in (checkpoint, folder))
    (before,), (after,) = raw("great pizza")["aspect"], analyse("great pizza")["aspect"]
    assert after == before | {"score": pytest.approx(Calibration(0.2, -0.5).calibrated(before["score"]))}
    kept = [len(analyse("great pizza", threshold=after["score"] + step)["aspect"]) for step in (-1e-3, 1e-3)]
    assert kept == [1, 0]
    assert analyse({"text": "great pizza", "aspect": ["pizza"]})["aspect"][0]["score"] == 1


def test_compare_and_intervals_on_checkpoints(checkpoint, cli, encoder, reviews_file, tmp_path):
    files = dict.fromkeys(["train", "validation", "test"], reviews_file)
    recipe = {"tasks": {"mood": {"kind": "label"}}, "sources": {"own": files}, "keep_leaks": True}
    trained = train(recipe, encoder=encoder, max_steps=1, bf16=False, use_cpu=True, output_dir=tmp_path / "weak")
    assert "different test examples" in cli("compare", tmp_path / "weak", checkpoint, code=2).err
    flags = ["--test_file", reviews_file, "--keep_leaks", "--resamples", 200, "--output", tmp_path / "found.json"]
    assert "mood_accuracy" in cli("compare", tmp_path / "weak", checkpoint, *flags).out
    (found,) = json.loads((tmp_path / "found.json").read_text()).values()
    assert found["first"] == trained["test_mood_accuracy"]
    assert found["p"] < 0.02 < found["low"]

    cli("evaluate", tmp_path / "weak", "--intervals", *flags)
    scores = json.loads((tmp_path / "found.json").read_text())
    assert scores["test_mood_accuracy_low"] < scores["test_mood_accuracy"] < scores["test_mood_accuracy_high"]
    # Training stored a calibration, and scored with it.
    assert json.loads((tmp_path / "weak" / "config.json").read_text())["calibration"]["mood"][:2] != [1, 0]
    errors = [trained[f"{split}_mood_calibration_error"] for split in ("eval", "test")]
    assert errors == pytest.approx([scores["test_mood_calibration_error"]] * 2)

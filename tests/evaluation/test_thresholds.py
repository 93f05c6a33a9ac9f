import json
from dataclasses import replace

import pytest
import tiny
import torch
from transformers import AutoTokenizer

from modeling_gbm_mtl import TaskConfig, UsageError
from modeling_gbm_mtl.evaluation.scoring import all_scores, analyse, judge
from modeling_gbm_mtl.model.annotations import Example, Mark
from modeling_gbm_mtl.training import train
from modeling_gbm_mtl.training.tuning import RememberingPredictor, tune

METAPHOR = TaskConfig(name="metaphor", kind="tags", labels=("no", "yes"), background="no", tune_threshold=True)


def tuned_on(encoder, chances, *, copies=100, task=METAPHOR):
    """A model that gives three words these chances, of which the first two are metaphors."""
    batches = []

    def run(batch, tasks):
        batches.append(batch)
        return {"metaphor": torch.tensor([[[1 - chance, chance] for chance in (0.5, *chances, 0.5)]]).log()}

    config = tiny.make_model(encoder, [task], num_blocks=0).config
    predictor = RememberingPredictor(config, AutoTokenizer.from_pretrained(encoder), run)
    words = [(0, 4), (5, 10), (11, 15)]
    data = {"own": [Example("time flies here", {"metaphor": [Mark("yes", word) for word in words[:2]]}, {}, words)]}
    data["own"] *= copies
    judged = tune(config, lambda: judge(data, [task], lambda examples, tasks: analyse(predictor, examples, tasks)))
    assert len(batches) == 1
    return predictor, all_scores(judged)["metaphor_f1"]


def test_a_tuned_threshold_is_the_default_and_a_callers_beats_it(encoder):
    predictor, f1 = tuned_on(encoder, [0.9, 0.37, 0.22])
    assert (predictor.config.thresholds, f1) == ({"metaphor": 0.3}, 1)
    query = Example("time flies here", words=[(0, 4), (5, 10), (11, 15)])
    assert [len(predictor([query], threshold=each)[0].marks["metaphor"]) for each in (None, 0, 0.5)] == [2, 3, 1]


@pytest.mark.parametrize(
    ("chances", "options"),
    [
        ([0.9, 0.8, 0.2], {}),
        ([0.9, 0.37, 0.22], {"copies": 49}),
        ([0.9, 0.37, 0.22], {"task": replace(METAPHOR, tune_threshold=False)}),
    ],
    ids=["no gain", "too little data", "not asked for"],
)
def test_no_threshold_is_stored_without_cause(encoder, chances, options):
    assert tuned_on(encoder, chances, **options)[0].config.thresholds == {}


def test_tags_without_a_background_have_no_threshold(encoder):
    with pytest.raises(UsageError, match="Give it a `background`"):
        tiny.make_model(encoder, [replace(METAPHOR, background=None)])


def test_training_stores_the_threshold_and_evaluation_uses_it(encoder, write_jsonl, cli, tmp_path):
    files = dict.fromkeys(["train", "validation", "test"], write_jsonl(tmp_path / "all.jsonl", tiny.reviews(150)))
    recipe = {
        "tasks": {"category": {"kind": "labels", "tune_threshold": True}},
        "sources": {"own": files},
        "keep_leaks": True,
    }
    trained = train(recipe, encoder=encoder, max_steps=1, bf16=False, use_cpu=True, output_dir=tmp_path / "model")
    least = json.loads((tmp_path / "model" / "config.json").read_text())["thresholds"]["category"]
    assert f"thresholds (category {least})" in (tmp_path / "model" / "README.md").read_text()
    cli("evaluate", tmp_path / "model", "--output", tmp_path / "scores.json")
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert scores["test_category_f1"] == trained["test_category_f1"] == trained["eval_category_f1"]

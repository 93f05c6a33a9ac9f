import json
import shutil

import pytest
import tiny
import torch

from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.annotations import Example
from modeling_gbm_mtl.serving import export
from modeling_gbm_mtl.serving.runtime import open_predictor
from modeling_gbm_mtl.training.tokenizer import checkpoint_tokenizer

TEXTS = ["Lovely garden, filthy pool.", "Time flies here.", "the soup was cold but " * 30]


@pytest.fixture(scope="module")
def exported(checkpoint, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    export.export(str(checkpoint), folder)
    return folder


@pytest.mark.parametrize("kind", dict.fromkeys(task.kind for task in tiny.TASKS))
@pytest.mark.parametrize("batch_size", [1, 32])
def test_an_export_predicts_what_its_checkpoint_does(checkpoint, exported, kind, batch_size):
    (task, *_) = (task.name for task in tiny.TASKS if task.kind == kind)
    found = []
    for model in (checkpoint, exported):
        analyses = open_predictor(str(model), device="cpu")([Example(text) for text in TEXTS], batch_size=batch_size)
        found.append([mark for analysis in analyses for mark in analysis.marks[task]])
    assert found[0]
    for original, copy in zip(*found, strict=True):
        assert (copy.span, copy.target, copy.score) == (
            original.span,
            original.target,
            pytest.approx(original.score, abs=1e-4),
        )
        assert copy.label == original.label or float(copy.label) == pytest.approx(float(original.label), abs=1e-4)


def test_int8_serves_as_a_model(checkpoint, exported, reviews_file, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_write_graph", lambda _, path: shutil.copy(exported / "model.onnx", path))
    cli("export", checkpoint, tmp_path / "int8", "--int8")
    cli("evaluate", tmp_path / "int8", "--test_file", reviews_file, "--output", tmp_path / "scores.json")
    assert json.loads((tmp_path / "scores.json").read_text())["test_aspect_polarity_f1"] > 0.9
    assert len(cli("predict", tmp_path / "int8", reviews_file).out.splitlines()) == 80
    assert "is not empty" in cli("export", checkpoint, tmp_path / "int8", code=2).err


@pytest.mark.parametrize(
    ("family", "bridge"), [("roberta", "gbm"), ("modernbert", "attention"), ("mpnet", "gbm_residual")]
)
def test_other_encoders_and_bridges_export(encoders, family, bridge, tmp_path):
    tasks = [tiny.TASKS[0], TaskConfig(name="same?", kind="label", labels=("a", "b"), pair=True)]
    model = tiny.make_model(encoders[family], tasks, bridge=bridge, num_blocks=2)
    model.save_pretrained(tmp_path / "model")
    checkpoint_tokenizer(encoders[family], model.config).save_pretrained(tmp_path / "model")
    assert max(export.export(str(tmp_path / "model"), tmp_path / "onnx").values()) < 1e-4


def test_a_mismatch_is_refused_and_leaves_nothing(checkpoint, exported, cli, tmp_path, monkeypatch):
    def write_the_graph_of_other_weights(model, path):
        path.write_bytes((exported / "model.onnx").read_bytes())
        with torch.no_grad():
            model.heads["task_mood"].weight.neg_()

    monkeypatch.setattr(export, "_write_graph", write_the_graph_of_other_weights)
    assert "mood by" in cli("export", checkpoint, tmp_path / "bad", code=2).err
    assert not (tmp_path / "bad").exists()

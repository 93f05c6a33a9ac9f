import errno
import json
import pickle
import shutil
from pathlib import Path

import onnx
import pytest
import tiny
import torch
from transformers import pipeline
from transformers.dynamic_module_utils import get_class_from_dynamic_module

from gbm_mtl_commands.main import main
from modeling_gbm_mtl import TaskConfig, UsageError, load
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.runtime.checkpoints import load_model
from modeling_gbm_mtl.runtime.exports import export, graph_edits, onnx_graph, quantisation
from modeling_gbm_mtl.runtime.predictors import open_predictor
from modeling_gbm_mtl.training.tokenizer import checkpoint_tokenizer

pytestmark = pytest.mark.slow

TEXTS = ["Lovely garden, filthy pool.", "Time flies here.", "the soup was cold but " * 30]


@pytest.fixture(scope="module")
def traced(checkpoint, tmp_path_factory):
    """Tracing is the slow part of an export, so the tests share one."""
    path = tmp_path_factory.mktemp("traced") / "model.onnx"
    export._write_graph(load_model(str(checkpoint)).eval(), path)
    return path


@pytest.fixture(scope="module")
def exports(checkpoint, traced, reviews_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(export, "_write_graph", lambda _, path: shutil.copy(traced, path))
        patch.setattr(quantisation, "_SMALLEST_TABLE", 0)
        for name, flags in {"float32": [], "int8": ["--int8"]}.items():
            assert main(["export", str(checkpoint), str(folder / name), *flags, "--check_file", str(reviews_file)]) == 0
    return folder


@pytest.fixture(scope="module")
def exported(exports):
    return exports / "float32"


def scores(predictor, **options):
    analyses = predictor([Example(text) for text in TEXTS], threshold=0, **options)
    return [mark.score for analysis in analyses for mark in analysis.marks["metaphor"]]


@pytest.mark.parametrize("batch_size", [1, 32])
def test_an_export_predicts_what_its_checkpoint_does(checkpoint, exported, batch_size):
    found = []
    for model in (checkpoint, exported):
        analyses = open_predictor(str(model), device="cpu")([Example(text) for text in TEXTS], batch_size=batch_size)
        found.append([mark for analysis in analyses for marks in analysis.marks.values() for mark in marks])
        assert all(any(analysis.marks[task.name] for analysis in analyses) for task in tiny.TASKS)
    for original, copy in zip(*found, strict=True):
        assert (copy.span, copy.target, copy.score) == (
            original.span,
            original.target,
            pytest.approx(original.score, abs=1e-4),
        )
        assert (copy.label, copy.value or 0) == (original.label, pytest.approx(original.value or 0, abs=1e-4))


def test_int8_serves_as_a_model(checkpoint, exports, reviews_file, cli, tmp_path):
    cli("evaluate", exports / "int8", "--test_file", reviews_file, "--keep_leaks", "--output", tmp_path / "scores.json")
    assert json.loads((tmp_path / "scores.json").read_text())["test_aspect_polarity_f1"] > 0.9
    assert len(cli("predict", exports / "int8", reviews_file).out.splitlines()) == 80
    assert "is not empty" in cli("export", checkpoint, exports / "int8", code=2).err
    weights = onnx.load(exports / "int8" / "model.onnx").graph.initializer
    assert {each.data_type for each in weights if "word_embeddings" in each.name and each.dims[1] > 1} == {
        onnx.TensorProto.INT8
    }


def test_int8_scores_depend_neither_on_batch_mates_nor_on_vnni(exports, monkeypatch):
    together = scores(open_predictor(str(exports / "int8")))
    assert together == pytest.approx(scores(open_predictor(str(exports / "float32"))), abs=0.05)
    monkeypatch.setattr(onnx_graph, "cpu_has_vnni", lambda: False)
    assert scores(open_predictor(str(exports / "int8")), batch_size=1) == pytest.approx(together, rel=1e-3)


@pytest.mark.parametrize("name", ["float32", "int8"])
def test_a_graph_has_fused_attention_and_no_trace_of_this_machine(exports, traced, name):
    graph = exports / name / "model.onnx"
    operations = [node.op_type for node in onnx.load(graph).graph.node]
    assert "Attention" in operations and "Softmax" not in operations
    for trace in (str(Path(torch.__file__).parent).encode(), b".py"):
        assert trace in traced.read_bytes()
        assert trace not in graph.read_bytes()


def test_a_pickled_export_needs_its_folder_no_more(exported, tmp_path):
    predictor = open_predictor(str(shutil.copytree(exported, tmp_path / "copy")))
    pickled = pickle.dumps(predictor)
    shutil.rmtree(tmp_path / "copy")
    assert scores(pickle.loads(pickled)) == scores(predictor) != []


def test_transformers_says_why_it_cannot_open_an_export(exported):
    with pytest.raises(ValueError, match="is an ONNX export"):
        pipeline("gbm-mtl", model=str(exported))
    code = json.loads((exported / "config.json").read_text())["auto_map"]["AutoConfig"]
    with pytest.raises(ValueError, match="is an ONNX export"):  # What it calls where this package is missing.
        get_class_from_dynamic_module(code, exported).from_pretrained(exported)


@pytest.mark.parametrize(("family", "bridge"), [("roberta", "gbm_residual"), ("modernbert", "attention")])
def test_other_encoders_bridges_and_tasks_export(encoders, family, bridge, tmp_path):
    pair = TaskConfig(name="same?", kind="label", labels=("a", "b"), pair=True)
    statements = TaskConfig("statements", "statements", labels=("complaint", "praise"))
    model = tiny.make_model(encoders[family], [statements, pair], bridge=bridge, num_blocks=2, known_languages=["en"])
    model.save_pretrained(tmp_path / "model")
    checkpoint_tokenizer(encoders[family], model.config).save_pretrained(tmp_path / "model")
    export.export(str(tmp_path / "model"), tmp_path / "onnx", texts=[Example(t, text_pair="fine") for t in TEXTS])

    inputs = [{"fields": {"pros": "Great pizza", "cons": "the soup was cold"}}, "Еда была холодной, а официант грубил."]
    original, copy = (load(tmp_path / name)(inputs, threshold=0) for name in ("model", "onnx"))
    assert copy == json.loads(json.dumps(original), parse_float=lambda x: pytest.approx(float(x), abs=1e-4))
    assert copy[0]["statements"] and len(copy[0]["fields"]) == 2 and copy[1]["unknown_language"] == "ru"


@pytest.fixture
def untraced(traced, monkeypatch):
    monkeypatch.setattr(export, "_write_graph", lambda _, path: shutil.copy(traced, path))
    monkeypatch.setattr(export, "_samples", lambda *_: [Example(text) for text in TEXTS])


def test_int8_prints_the_agreement_of_its_findings(checkpoint, untraced, reviews_file, cli, tmp_path):
    printed = cli("export", checkpoint, tmp_path / "int8", "--int8", "--check_file", reviews_file).err
    texts = [json.loads(line)["text"] for line in reviews_file.read_text().splitlines()] + [export._LONG_TEXT]
    original, copy = (
        {
            (row, each["start"], each["end"])
            for row, result in enumerate(load(model)(texts))
            for each in result["aspect"]
        }
        for model in (checkpoint, tmp_path / "int8")
    )
    f1 = 2 * len(original & copy) / (len(original) + len(copy))
    assert f"  aspect: {f1:.1%} agreement on {len(original)} findings\n" in printed


@pytest.mark.parametrize(
    ("flags", "cause"), [([], "the logits of polarity are off"), (["--int8"], "the findings of polarity agree at")]
)
def test_an_export_that_differs_is_refused(checkpoint, traced, reviews_file, cli, tmp_path, monkeypatch, flags, cause):
    def write_the_graph_of_other_weights(model, path):
        shutil.copy(traced, path)
        with torch.no_grad():
            model.heads["task_polarity"].weight.neg_()

    monkeypatch.setattr(export, "_write_graph", write_the_graph_of_other_weights)
    assert cause in cli("export", checkpoint, tmp_path / "bad", *flags, "--check_file", reviews_file, code=2).err
    assert not list(tmp_path.iterdir())


def test_an_export_is_whole_or_absent(checkpoint, untraced, cli, tmp_path, monkeypatch):
    def fill_the_disk(_):
        assert not (tmp_path / "out").exists()  # So a kill at this moment leaves none.
        with pytest.raises(UsageError, match="Another run is writing"):
            export.export(str(checkpoint), tmp_path / "out")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(graph_edits, "simplify_attention", fill_the_disk)
        assert f"Cannot write {tmp_path / 'out'}: No space" in cli("export", checkpoint, tmp_path / "out", code=2).err
    assert not list(tmp_path.iterdir())

    (tmp_path / ".gbm-mtl-killed.scratch" / "export").mkdir(parents=True)
    (tmp_path / "out").mkdir()
    cli("export", checkpoint, tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert load(tmp_path / "out")("great pizza")["aspect"][0]["text"] == "pizza"

import json
import pickle
import shutil
from pathlib import Path

import loopback_hub
import onnx
import pytest
import tiny
import torch
from huggingface_hub import ModelCard
from transformers import pipeline

from gbm_mtl_commands.main import main
from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.runtime.checkpoints import load_model
from modeling_gbm_mtl.runtime.exports import export, onnx_graph, quantisation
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
def exports(checkpoint, traced, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(export, "_write_graph", lambda _, path: shutil.copy(traced, path))
        patch.setattr(quantisation, "_SMALLEST_TABLE", 0)
        for name, flags in {"float32": [], "int8": ["--int8"]}.items():
            assert main(["export", str(checkpoint), str(folder / name), *flags]) == 0
    return folder


@pytest.fixture(scope="module")
def exported(exports):
    return exports / "float32"


def scores(predictor, **options):
    analyses = predictor([Example(text) for text in TEXTS], threshold=0, **options)
    return [mark.score for analysis in analyses for mark in analysis.marks["metaphor"]]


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


def test_an_export_needs_neither_torch_nor_transformers_and_a_checkpoint_only_torch(checkpoint, exported, python):
    printed = python(
        f"""
import sys
from gbm_mtl_commands.main import main
open("in.txt", "w").write("great pizza")
for model in {[str(exported), str(checkpoint)]!r}:
    assert main(["predict", model, "in.txt", "--output", "out.jsonl", "--device", "cpu"]) == 0
    print('"text": "pizza"' in open("out.jsonl").read(), "torch" in sys.modules, "transformers" in sys.modules)
"""
    )
    assert printed.splitlines() == ["True False False", "True True False"]


def test_transformers_says_why_it_cannot_open_an_export(exported, python):
    with pytest.raises(ValueError, match="is an ONNX export"):
        pipeline("gbm-mtl", model=str(exported))
    code = f"""
from transformers import pipeline
try:
    pipeline("gbm-mtl", model={str(exported)!r}, trust_remote_code=True)
except ValueError as error:
    print(error)
"""
    assert "is an ONNX export" in python(code, package=False)


def test_the_hub_serves_an_export_and_a_private_checkpoint(checkpoint, exported, python, tmp_path, monkeypatch):
    serve = loopback_hub._Handler.do_GET

    def guarded(handler):
        if "me/private" in handler.path and handler.headers["Authorization"] != "Bearer hf_own":
            return handler.reply({}, 401, X_Error_Code="RepoNotFound")
        return serve(handler)

    for method in ("do_GET", "do_HEAD"):
        monkeypatch.setattr(loopback_hub._Handler, method, guarded)
    with loopback_hub.loopback_hub() as hub:
        for name, folder in {"me/export": exported, "me/private": checkpoint}.items():
            hub.repos[name] = {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
        printed = python(
            """
import modeling_gbm_mtl, pytest
from gbm_mtl_commands.main import main
from transformers import AutoModel, pipeline
open("in.txt", "w").write("great pizza")
assert main(["predict", "me/export", "in.txt"]) == 0
with pytest.raises(ValueError, match="is an ONNX export"):
    AutoModel.from_pretrained("me/export")
model = AutoModel.from_pretrained("me/private", token="hf_own")
print(pipeline("gbm-mtl", model=model)("cold soup")["aspect"][0]["text"])
model.push_to_hub("me/tagged", tags=["tea"], commit_message="Tea", private=True, token="hf_own")
model.save_pretrained("saved", push_to_hub=True, repo_id="me/saved", token="hf_own")
""",
            HF_ENDPOINT=hub.url,
            HF_HUB_OFFLINE="0",
            HF_HUB_DISABLE_TELEMETRY="1",
            HF_HOME=str(tmp_path / "home"),
        )
    result, word = printed.splitlines()
    assert (json.loads(result)["aspect"][0]["text"], word) == ("pizza", "soup")
    for name in ("me/tagged", "me/saved"):
        assert hub.repos[name]["tokenizer.json"] == (checkpoint / "tokenizer.json").read_bytes()
        assert b"## Scores" in hub.repos[name]["README.md"]
    card = ModelCard(hub.repos["me/tagged"]["README.md"].decode())
    assert card.data.tags == [*ModelCard.load(checkpoint / "README.md").data.tags, "tea"]


@pytest.mark.parametrize(
    ("family", "bridge"), [("roberta", "gbm"), ("modernbert", "attention"), ("mpnet", "gbm_residual")]
)
def test_other_encoders_and_bridges_export(encoders, family, bridge, tmp_path):
    tasks = [tiny.TASKS[0], TaskConfig(name="same?", kind="label", labels=("a", "b"), pair=True)]
    model = tiny.make_model(encoders[family], tasks, bridge=bridge, num_blocks=2)
    model.save_pretrained(tmp_path / "model")
    checkpoint_tokenizer(encoders[family], model.config).save_pretrained(tmp_path / "model")
    errors = export.export(str(tmp_path / "model"), tmp_path / "onnx", int8=family == "mpnet")
    assert max(errors.values()) < (0.05 if family == "mpnet" else 1e-4)


def test_a_mismatch_is_refused_and_leaves_nothing(checkpoint, traced, cli, tmp_path, monkeypatch):
    def write_the_graph_of_other_weights(model, path):
        path.write_bytes(traced.read_bytes())
        with torch.no_grad():
            model.heads["task_mood"].weight.neg_()

    monkeypatch.setattr(export, "_write_graph", write_the_graph_of_other_weights)
    assert "mood by" in cli("export", checkpoint, tmp_path / "bad", code=2).err
    assert not (tmp_path / "bad").exists()

"""Each benchmark runs, at a tiny size, and fills its table."""

import json
import re
import shutil

import pytest
import tiny
import torch
import yaml
from transformers import BertConfig

from benchmarks import (
    against_flair,
    against_release,
    blocks_in_use,
    distillation,
    gpu,
    machine,
    memory,
    nearest_opinion,
    prediction_speed,
    raw_text,
    sentence_methods,
    training_speed,
)
from gbm_mtl_commands.main import main
from modeling_gbm_mtl.corpora.recipe import load_recipe
from modeling_gbm_mtl.runtime.checkpoints import load_model
from modeling_gbm_mtl.runtime.exports import export
from modeling_gbm_mtl.training import train

pytestmark = pytest.mark.slow

WORD_TASKS = ("aspect", "opinion", "polarity")


@pytest.fixture(scope="module")
def recipe(tmp_path_factory, encoder, write_jsonl):
    folder = tmp_path_factory.mktemp("benchmarks")
    splits = enumerate(("train", "validation", "test"))
    files = {split: str(write_jsonl(folder / f"{split}.jsonl", tiny.reviews(40, seed))) for seed, split in splits}
    settings = {"encoder": encoder, "tower_width": 16, "tower_heads": 2, "lowercase": True}
    settings |= {"tasks": {name: tiny.RECIPE_TASKS[name] for name in WORD_TASKS}, "sources": {"reviews": files}}
    settings["training"] = {"bf16": False, "use_cpu": True, "learning_rate": 5e-3, "tower_learning_rate": 5e-3}
    (folder / "recipe.yaml").write_text(yaml.safe_dump(settings))
    return folder / "recipe.yaml"


@pytest.fixture(scope="module")
def model(recipe):
    """With one trace of its graph, which every export then uses."""
    folder, graph = recipe.with_name("model"), recipe.with_name("model.onnx")
    train(recipe, output_dir=folder, max_steps=60, eval_strategy="no", save_strategy="no")
    export._write_graph(load_model(str(folder)).eval(), graph)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(export, "_write_graph", lambda _, path: shutil.copy(graph, path))
        yield folder


def test_the_matrix_rate_is_measured_in_int8_too():
    assert 1e8 < machine.matmul_rate(dtype=torch.int8) < 1e15


def test_against_release(table, model, recipe, monkeypatch):
    assert against_release.timed(against_release.HERE, "--help").cpu > 0

    def in_this_process(checkout, *words):
        assert main(list(map(str, words))) == 0
        return against_release.Seconds(*[1.0 if checkout == against_release.HERE else 3.0] * 2)

    monkeypatch.setattr(against_release, "timed", in_this_process)
    rows = table(against_release, "elsewhere", model, "--recipes", recipe, "--sentences", 5, "--rounds", 1)
    assert rows["The export, 5 sentences"] == rows["`train`, one epoch"] == ["3.0 s", "1.0 s", "3.00", "3.00"]
    assert len(rows) == 8


def test_prediction_speed(table, model):
    rows = table(prediction_speed, model, "--stock")
    assert len(rows) == 4 and all(int(cells[0]) > 0 for cells in rows.values())
    assert rows["No flags"][3:] == ["100.00%", "100.00%"]


def test_training_speed(table, recipe):
    rows = table(training_speed, "--task", recipe, "--sentences", 96)
    assert len(rows) == 3 and rows["`small`"][1] == "1.00"


def test_distillation(table, model):
    assert table(distillation, model, model)["Student"][2] == "100.0%"


def test_blocks_in_use(table, model):
    scores = json.loads((model / "all_results.json").read_text())
    assert table(blocks_in_use, model)["All"][0] == f"{100 * scores['eval_aspect_polarity_f1']:.1f}" != "0.0"


def test_raw_text(table, model):
    assert float(table(raw_text, model)["aspect_f1"][1]) > 0.5


def test_memory(table, model):
    assert 50 < int(table(memory, model, "--rows", 20)["20"][0]) < 5000


def test_our_side_of_against_flair(table, recipe, tmp_path, monkeypatch):
    """Flair has an environment of its own, so here it finds nothing in a second."""
    monkeypatch.setattr(against_flair, "run_flair", lambda *_: {"spans": [[]] * 40, "seconds": 1})
    rows = table(against_flair, "python", tmp_path / "flair", "--task", recipe, "--epochs", 1)
    assert list(rows) == ["Flair, 4 epochs", "`small`, 1 epochs"]


def test_nearest_opinion(checkpoint, capsys):
    nearest_opinion.main(str(checkpoint))
    found = re.findall(r"^test (\w+) .*linked_opinions_f1 ([\d.]+)", capsys.readouterr().out, re.MULTILINE)
    assert [name for name, score in found if float(score) > 0.5] == ["learnt", "nearest"]


def test_sentence_methods(encoder, write_jsonl, tmp_path, monkeypatch, capsys):
    rows = [
        {"text": row["text"], "sentiment": "ab"[n % 2], "paraphrase": "ab"[n % 3 == 0], "similarity": n / 10}
        for n, row in enumerate(tiny.reviews(20))
    ]
    file = write_jsonl(tmp_path / "rows.jsonl", rows)
    tasks = {"sentiment": {"kind": "label"}, "paraphrase": {"kind": "label"}, "similarity": {"kind": "value"}}
    recipe = {"tasks": tasks, "sources": {"rows": {"train": file, "validation": file}}, "encoder": encoder}
    for name, settings in sentence_methods.ROWS.values():
        load_recipe(name, **sentence_methods.BUDGET, **settings)
    monkeypatch.setattr(sentence_methods, "ROWS", {"tiny": (recipe, {"num_blocks": 0, "bf16": False})})
    monkeypatch.setitem(sentence_methods.BUDGET, "max_steps", 2)
    sentence_methods.main(tmp_path / "runs", [])
    assert re.search(r"\| tiny( \| -?\d\.\d+){4} \|", capsys.readouterr().out)


def test_the_gpu_benchmark_on_a_cpu(tmp_path):
    encoder = BertConfig(hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16)
    _, *rates = gpu.measure("cpu", "float32", tmp_path, encoder, steps=2)
    assert all(int(rate) > 0 for rate in rates)

import json
import logging
import pickle
import shutil
from functools import cache
from tempfile import TemporaryDirectory

import numpy as np
import pytest
import tiny
import torch

from modeling_gbm_mtl import TaskConfig, UsageError
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.prediction import Predictor, run_in_torch
from modeling_gbm_mtl.runtime import kernels
from modeling_gbm_mtl.runtime import predictors as runtime
from modeling_gbm_mtl.runtime.checkpoints import load_tokenizer
from modeling_gbm_mtl.runtime.packed import PackedModel
from modeling_gbm_mtl.runtime.predictors import open_predictor
from modeling_gbm_mtl.training.tokenizer import checkpoint_tokenizer

TEXTS = ["Lovely garden, filthy pool.", "cold soup", "fine lunch", "A [SEP] </s> 日本", "the soup was cold but " * 15]
TASKS = [*tiny.TASKS, tiny.TUPLES, TaskConfig("same", "label", labels=("a", "b"), pair=True)]
PACKED = ["bert", "roberta", "xlm-roberta"]


def saved(encoder, folder, **settings):
    """Copies a checkpoint into `folder`, and returns its model as transformers runs it."""
    built, reference = _built(encoder, **settings)
    shutil.copytree(built.name, folder, dirs_exist_ok=True)
    return reference


@cache
def _built(encoder, **settings):
    built = TemporaryDirectory()
    model = tiny.make_model(encoder, TASKS, **{"num_blocks": 2} | settings)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))  # No norm stays neutral, and no bias zero.
    model.save_pretrained(built.name)
    checkpoint_tokenizer(encoder, model.config).save_pretrained(built.name)
    return built, Predictor(model.config, load_tokenizer(built.name), run_in_torch(model))


def logits(predictor):
    """Without the padding, where packed and padded batches differ."""
    found = []
    for text in TEXTS:
        (analysis,) = predictor([Example(text, text_pair="great pizza")], batch_size=1, keep_logits=True)
        found += [window.ravel() for decoding in analysis.decodings.values() for window in decoding.logits]
    return np.concatenate(found)


def word_scores(predictor):
    analyses = predictor([Example(text) for text in TEXTS], tasks=["metaphor"], threshold=0)
    return [mark.score for analysis in analyses for mark in analysis.marks["metaphor"]]


@pytest.mark.parametrize(
    ("family", "settings"),
    [(family, {}) for family in tiny.FAMILIES] + [("bert", {"num_blocks": 0}), ("bert", {"bridge": "attention"})],
    ids=str,
)
def test_the_fast_path_gives_the_logits_of_the_transformers_model(encoders, family, settings, tmp_path):
    reference, fast = saved(encoders[family], tmp_path, **settings), open_predictor(str(tmp_path), device="cpu")
    assert isinstance(fast._run.network, PackedModel) == (family in PACKED and "bridge" not in settings)
    np.testing.assert_allclose(logits(fast), logits(reference), atol=1e-4)
    assert word_scores(fast) == pytest.approx(word_scores(reference), abs=1e-5)  # In one batch.


@pytest.mark.parametrize("family", ["bert", "mpnet"])
@pytest.mark.parametrize("has_bf16", [True, False])
def test_the_precision_follows_the_cpu_unless_it_is_given(encoders, family, has_bf16, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(runtime, "cpu_has_bf16", lambda: has_bf16)
    monkeypatch.setattr(runtime, "_LEAST_WIDTH_FOR_BF16", 0)
    exact = word_scores(saved(encoders[family], tmp_path))
    with caplog.at_level(logging.INFO, "modeling_gbm_mtl"):
        chosen = word_scores(open_predictor(str(tmp_path), device="cpu"))
    assert f"in {'bfloat16' if has_bf16 else 'float32'}" in caplog.text
    assert chosen == pytest.approx(exact, abs=0.02)
    assert (chosen != pytest.approx(exact, abs=1e-5)) == has_bf16
    assert word_scores(open_predictor(str(tmp_path), device="cpu", dtype="float32")) == exact


needs_int8 = pytest.mark.skipif(not kernels.has_onednn(torch.int8), reason="This CPU has no oneDNN.")


@needs_int8
@pytest.mark.parametrize("family", PACKED)
def test_int8_is_near_float32_and_takes_nothing_from_the_batch(encoders, family, tmp_path):
    exact = word_scores(saved(encoders[family], tmp_path))
    rough = open_predictor(str(tmp_path), device="cpu", dtype="int8")
    together = word_scores(rough)
    assert together == pytest.approx(exact, abs=0.02)
    assert together != pytest.approx(exact, abs=1e-5)
    alone = [rough([Example(text)], tasks=["metaphor"], threshold=0)[0].marks["metaphor"] for text in TEXTS]
    assert [mark.score for marks in alone for mark in marks] == pytest.approx(together, abs=1e-6)
    assert word_scores(pickle.loads(pickle.dumps(rough))) == together


@needs_int8
@pytest.mark.parametrize("height", [1, 16, 300])
def test_int8_sums_do_not_saturate(height):
    weight = torch.cat([torch.ones(8, 384), -torch.ones(8, 384), torch.randn(48, 384), torch.randn(32, 384).sign()])
    product = kernels.Int8Product(weight)
    levels, *_ = kernels.as_bytes(torch.randn(height, 384))
    largest = product(levels.fill_(255))
    torch.testing.assert_close(largest, (255 * product.row_sums).expand(height, -1))
    torch.testing.assert_close(product.row_sums[:16], weight[:16].sum(1), rtol=0.01, atol=0)


def test_int8_is_refused_where_it_cannot_run(encoders, tmp_path):
    saved(encoders["mpnet"], tmp_path)
    with pytest.raises(UsageError, match="int8 needs"):
        open_predictor(str(tmp_path), device="cpu", dtype="int8")


def test_pytorchs_private_kernels_are_where_they_were():
    """If this fails on a new PyTorch, mend kernels.py, and add that version to TESTED_TORCH and pyproject.toml."""
    assert torch.__version__.startswith(kernels.TESTED_TORCH)
    if not (torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2")):
        pytest.skip("This CPU has no oneDNN.")
    assert isinstance(kernels.has_onednn(torch.bfloat16), bool)
    stock, states = torch.nn.Linear(8, 4), torch.randn(3, 8)
    prepared = kernels.PreparedLinear(stock.weight, stock.bias, gelu=True)
    assert prepared.weight.is_mkldnn
    torch.testing.assert_close(prepared(states), torch.nn.functional.gelu(stock(states)))


def test_an_untested_pytorch_gets_its_own_layers(monkeypatch):
    monkeypatch.setattr(torch, "__version__", "2.130.0")
    assert not kernels.PreparedLinear(torch.ones(4, 8), None).weight.is_mkldnn


def test_a_cpu_without_onednn_gets_the_same(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(kernels, "has_onednn", lambda dtype: False)
    exact = word_scores(saved(encoder, tmp_path))
    assert word_scores(open_predictor(str(tmp_path), device="cpu")) == pytest.approx(exact, abs=1e-5)


@pytest.mark.parametrize("family", ["bert", "mpnet"])
def test_bfloat16_runs_where_onednn_has_only_float32(encoders, family, tmp_path, monkeypatch):
    exact = word_scores(saved(encoders[family], tmp_path))
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: False)
    monkeypatch.setattr(torch.ops.mkldnn, "_reorder_linear_weight", lambda *_: pytest.fail("oneDNN would refuse bf16"))
    rough = word_scores(open_predictor(str(tmp_path), device="cpu", dtype="bfloat16"))
    assert rough == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize(("family", "dtype"), [("bert", None), ("bert", "float32"), ("mpnet", None)])
def test_a_pickled_predictor_needs_its_folder_no_more(encoders, family, dtype, tmp_path):
    exact = word_scores(saved(encoders[family], tmp_path / "model"))
    pickled = pickle.dumps(open_predictor(str(tmp_path / "model"), device="cpu", dtype=dtype))
    shutil.rmtree(tmp_path / "model")
    assert word_scores(pickle.loads(pickled)) == pytest.approx(exact, abs=1e-5)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "cannot be loaded from that folder"),
        (lambda folder: (folder / "model.safetensors").unlink(), "model.safetensors"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "tokenizer.json"),
        (lambda folder: (folder / "tokenizer.json").write_text("{"), "tokenizer of"),
        (lambda folder: (folder / "config.json").write_text("{"), "cannot be loaded from that folder"),
        (lambda folder: (folder / "config.json").write_text('{"model_type": "gbm-mtl"}'), "has no `tasks`"),
        (lambda folder: _configure(folder, num_blocks=3), "do not fit its config.json"),
        (lambda folder: _configure(folder, format_version=99), "Upgrade gbm-mtl"),
    ],
)
def test_a_damaged_checkpoint_is_refused_with_the_cause(encoder, tmp_path, damage, message):
    saved(encoder, tmp_path)
    damage(tmp_path)
    with pytest.raises(UsageError, match=message):
        open_predictor(str(tmp_path), device="cpu")


def _configure(folder, **settings):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | settings))

import shutil

import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import load_file

from modeling_gbm_mtl import UsageError
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.runtime.checkpoints import resolve
from modeling_gbm_mtl.runtime.included import packing
from modeling_gbm_mtl.runtime.predictors import open_predictor

COMMIT = "0" * 40


@pytest.fixture
def cached_encoder(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    return shutil.copytree(encoder, tmp_path / "hub" / "models--tiny--encoder" / "snapshots" / COMMIT)


@pytest.mark.slow
def test_a_packed_checkpoint_is_small_and_finds_the_same(tuples_checkpoint, cached_encoder, tmp_path):
    packing.pack(tuples_checkpoint, tmp_path / "packed", "tiny/encoder", COMMIT)
    packing.unpack(tmp_path / "packed", tmp_path / "whole")
    original = tuples_checkpoint / "model.safetensors"
    assert (tmp_path / "packed" / packing.WEIGHTS_FILE).stat().st_size < 0.4 * original.stat().st_size
    torch.testing.assert_close(
        load_file(tmp_path / "whole" / "model.safetensors"), load_file(original), atol=0.05, rtol=0
    )
    predictor = open_predictor(str(tmp_path / "whole"), dtype="float32")
    (mark,) = predictor([Example("The soup was cold.")])[0].marks["opinion_tuples"]
    assert (mark.span, mark.target, mark.label) == ((4, 8), (13, 17), "negative")

    shutil.rmtree(cached_encoder)
    with pytest.raises(
        UsageError, match=f"hf download tiny/encoder model.safetensors tokenizer.json --revision {COMMIT}"
    ):
        packing.unpack(tmp_path / "packed", tmp_path / "offline")


def test_a_misspelt_included_model_is_refused():
    with pytest.raises(UsageError, match="'included:review' is unknown"):
        resolve("included:review")

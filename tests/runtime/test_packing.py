import errno
import shutil
from unittest.mock import Mock

import pytest
import torch
from huggingface_hub import constants
from safetensors import SafetensorError
from safetensors.torch import load_file

from modeling_gbm_mtl import UsageError
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.runtime import included
from modeling_gbm_mtl.runtime.included import packing, resolve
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


@pytest.fixture
def first_use(tmp_path, monkeypatch):
    """Unpacks the included model into an empty cache."""
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path), raising=False)
    return lambda: included.checkpoint_folder.__wrapped__("included:reviews")


def test_the_next_use_removes_what_a_killed_first_use_left(first_use, tmp_path, monkeypatch):
    for left in (".gbm-mtl-killed.scratch/model", "0123456789abcdef.partial"):
        (tmp_path / "gbm-mtl/included/reviews" / left).mkdir(parents=True)
    monkeypatch.setattr(packing, "unpack", lambda _, folder: folder.mkdir())
    folder = first_use()
    assert [path for path in (tmp_path / "gbm-mtl/included/reviews").iterdir() if path.is_dir()] == [folder]


@pytest.mark.parametrize(
    ("step", "error"),
    [
        ("hf_hub_download", OSError(errno.ENOSPC, "No space left on device")),
        ("unpack", SafetensorError("Error while serializing: I/O error: No space left on device (os error 28)")),
    ],
)
def test_a_full_disk_at_first_use_is_named(first_use, tmp_path, monkeypatch, step, error):
    monkeypatch.setattr(packing, step, Mock(side_effect=error))
    with pytest.raises(UsageError, match=r"Hugging Face cache, .* its disk is full"):
        first_use()
    assert not list(tmp_path.rglob("*.scratch"))

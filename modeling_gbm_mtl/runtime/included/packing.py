"""A checkpoint as its difference from a published encoder, small enough to ship in the package.

    python -m modeling_gbm_mtl.runtime.included.packing CHECKPOINT FOLDER ENCODER COMMIT

The change to each of the encoder's matrices is stored in 4 bits a weight, and our own matrices in 8, with a scale for
each group of weights. Vectors are stored as they are, and unchanged weights not at all. The tokenizer is the encoder's.
"""

import json
import logging
import shutil
import sys
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from torch import Tensor

from modeling_gbm_mtl.model.configuration_gbm_mtl import GbmMtlConfig
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.modeling_gbm_mtl import GbmMtlForTokenClassification

logger = logging.getLogger(__name__)

WEIGHTS_FILE = "changes.safetensors"
ENCODER_FILE = "encoder.json"
_COPIED = ("tokenizer_config.json", "README.md", "recipe.yaml")
_GROUP = 32
_SCALES = ".scales"


def pack(checkpoint: Path, folder: Path, encoder: str, commit: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ENCODER_FILE).write_text(json.dumps({"name": encoder, "commit": commit}, indent=2) + "\n")
    published, stored = _published_weights(folder), {}
    for key, weight in load_file(checkpoint / "model.safetensors").items():
        if key in published and torch.equal(weight, published[key]):
            continue
        if weight.dim() < 2 or weight.numel() % _GROUP:
            stored[key] = weight
        elif key in published:
            levels, stored[key + _SCALES] = _quantised(weight - published[key], bits=4)
            stored[key] = levels[:, ::2] << 4 | levels[:, 1::2]
        else:
            stored[key], stored[key + _SCALES] = _quantised(weight, bits=8)
    save_file(stored, folder / WEIGHTS_FILE)
    has_card = (folder / "README.md").exists()  # It has figures that training does not write.
    _copy(checkpoint, folder, tuple(name for name in ("config.json", *_COPIED) if name != "README.md" or not has_card))


def unpack(packed: Path, folder: Path) -> None:
    logger.info("Preparing the included model. Its encoder is downloaded from the Hugging Face Hub, this once.")
    published, stored = _published_weights(packed), load_file(packed / WEIGHTS_FILE)
    with torch.random.fork_rng(devices=[]):  # A seeded run must not depend on whether the cache was filled.
        model = GbmMtlForTokenClassification(GbmMtlConfig.from_pretrained(packed))
    weights = {}
    for key, blank in model.state_dict().items():
        if key + _SCALES not in stored:
            weights[key] = stored[key] if key in stored else published[key]
        elif key in published:
            levels = torch.stack([stored[key] >> 4, stored[key] & 15], dim=-1).flatten(1)
            weights[key] = published[key] + _restored(levels, stored[key + _SCALES], bits=4).view_as(blank)
        else:
            weights[key] = _restored(stored[key], stored[key + _SCALES], bits=8).view_as(blank)
    model.load_state_dict(weights)
    model.save_pretrained(folder)
    _copy(packed, folder, _COPIED)
    shutil.copyfile(_published(packed, "tokenizer.json"), folder / "tokenizer.json")


def _quantised(weight: Tensor, *, bits: int) -> tuple[Tensor, Tensor]:
    groups, middle = weight.reshape(-1, _GROUP), (2**bits - 1) / 2
    scales = groups.abs().amax(1, keepdim=True).half()
    levels = ((groups / scales).nan_to_num().clamp(-1, 1) * middle + middle).round()
    return levels.to(torch.uint8), scales


def _restored(levels: Tensor, scales: Tensor, *, bits: int) -> Tensor:
    middle = (2**bits - 1) / 2
    return (levels - middle) / middle * scales


def _published_weights(packed: Path) -> dict[str, Tensor]:
    return {
        f"encoder.{key}": weight.float() for key, weight in load_file(_published(packed, "model.safetensors")).items()
    }


def _published(packed: Path, file: str) -> str:
    name, commit = json.loads((packed / ENCODER_FILE).read_bytes()).values()
    try:
        return hf_hub_download(name, file, revision=commit)
    except OSError as error:
        raise UsageError(
            f"The included model needs the encoder {name}, which is not in the cache and could not be downloaded. "
            "On a machine that reaches the Hugging Face Hub, run\n"
            f"  hf download {name} model.safetensors tokenizer.json --revision {commit}\n"
            "and copy its Hugging Face cache (HF_HOME, by default ~/.cache/huggingface) to this one."
        ) from error


def _copy(source: Path, folder: Path, names: tuple[str, ...]) -> None:
    for name in names:
        shutil.copyfile(source / name, folder / name)


if __name__ == "__main__":
    pack(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:5])

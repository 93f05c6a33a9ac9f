"""A checkpoint as its difference from a published encoder, small enough to ship in the package.

    python -m modeling_gbm_mtl.runtime.included.packing CHECKPOINT FOLDER ENCODER COMMIT

The weights are in the format of `differences.py`. The tokenizer is the encoder's.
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

from .differences import difference, restored

logger = logging.getLogger(__name__)

WEIGHTS_FILE = "changes.safetensors"
ENCODER_FILE = "encoder.json"
_COPIED = ("tokenizer_config.json", "README.md", "recipe.yaml")


def pack(checkpoint: Path, folder: Path, encoder: str, commit: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ENCODER_FILE).write_text(json.dumps({"name": encoder, "commit": commit}, indent=2) + "\n")
    weights = load_file(checkpoint / "model.safetensors")
    save_file(difference(weights, _published_weights(folder)), folder / WEIGHTS_FILE)
    has_card = (folder / "README.md").exists()  # It has figures that training does not write.
    _copy(checkpoint, folder, tuple(name for name in ("config.json", *_COPIED) if name != "README.md" or not has_card))


def unpack(packed: Path, folder: Path) -> None:
    logger.info("Preparing the included model. Its encoder is downloaded from the Hugging Face Hub, this once.")
    published, stored = _published_weights(packed), load_file(packed / WEIGHTS_FILE)
    with torch.random.fork_rng(devices=[]):  # A seeded run must not depend on whether the cache was filled.
        model = GbmMtlForTokenClassification(GbmMtlConfig.from_pretrained(packed))
    blanks = model.state_dict()
    model.load_state_dict({key: restored(key, blank.shape, stored, published) for key, blank in blanks.items()})
    model.save_pretrained(folder)
    _copy(packed, folder, _COPIED)
    shutil.copyfile(_published(packed, "tokenizer.json"), folder / "tokenizer.json")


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

"""The models that come with the package. Each is unpacked once, into an ordinary checkpoint in the user's cache."""

import hashlib
import json
import shutil
from functools import cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from modeling_gbm_mtl.model.errors import require_known
from modeling_gbm_mtl.model.saved_config import is_export

from ..cache import filling_cache
from ..files import scratch_folder

PREFIX = "included:"
_PACKED = Path(__file__).parent


class Sibling(NamedTuple):
    """The included model that reads the languages that another does not know."""

    name: str
    languages: list[str]
    packed: Path


def sibling_of(folder: Path) -> Sibling | None:
    """That of the included model that was unpacked into `folder`, or of the one that it was fine-tuned from.

    A saved copy has none, so that its results stay, and nor has an export, which may run without PyTorch.
    """
    if folder.parts[-4:-2] == ("gbm-mtl", "included"):
        name = f"{PREFIX}{folder.parent.name}-multilingual"
    else:
        name = "" if is_export(folder) else json.loads((folder / "config.json").read_bytes()).get("sibling", "")
    sibling = next((each.parent for each in _PACKED.glob("*/config.json") if PREFIX + each.parent.name == name), None)
    if sibling is None:
        return None
    languages = json.loads((sibling / "config.json").read_bytes())["known_languages"]
    return Sibling(PREFIX + sibling.name, languages, sibling)


def resolve(model: str) -> str:
    """An included model's name as an ordinary checkpoint folder. Any other name stays as it is."""
    return str(checkpoint_folder(model)) if str(model).startswith(PREFIX) else model


@cache
def checkpoint_folder(model: str) -> Path:
    from huggingface_hub import cached_assets_path

    packed = {f"{PREFIX}{config.parent.name}": config.parent for config in _PACKED.glob("*/config.json")}
    require_known(model, packed, "The included models")
    # A checkpoint carries the code, so a new release gets a new folder, as new weights do.
    digest = hashlib.sha256()
    for path in sorted([*packed[model].iterdir(), *_PACKED.parents[1].glob("model/*.py")]):
        digest.update(path.read_bytes())
    with filling_cache():
        folder = cached_assets_path("gbm-mtl", "included", packed[model].name) / digest.hexdigest()[:16]
        if not folder.is_dir():
            _unpack_once(packed[model], folder)
    return folder


def _unpack_once(packed: Path, folder: Path) -> None:
    from .packing import unpack

    with FileLock(folder.with_name("unpacking.lock")), scratch_folder(folder.parent) as scratch:
        for left in folder.parent.glob("*.partial"):  # By a run of release 0.1 that was killed.
            shutil.rmtree(left, ignore_errors=True)
        if not folder.is_dir():
            unpack(packed, scratch / "model")
            (scratch / "model").rename(folder)

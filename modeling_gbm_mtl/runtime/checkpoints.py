"""Opening a model that a user names, with errors that say what is wrong with it.

`read_config` and `read_tokenizer` are enough to predict with. The `load_` functions give transformers' objects, and
import it.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError

from ..model.errors import UsageError
from ..model.saved_config import MODEL_TYPE, SavedConfig, SavedTokenizer, download
from .cache import filling_cache
from .included import resolve

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerFast

    from ..model.configuration_gbm_mtl import GbmMtlConfig
    from ..model.modeling_gbm_mtl import GbmMtlForTokenClassification


@contextmanager
def opening(name: str, what: str) -> Iterator[None]:
    try:
        with nullcontext() if Path(name).is_dir() else filling_cache():
            yield
    except UsageError:
        raise
    except (OSError, ValueError, SafetensorError) as error:
        where = "that folder" if Path(name).is_dir() else "the Hub, and it is no local folder"
        raise UsageError(f"The {what} '{name}' cannot be loaded from {where}: {str(error).splitlines()[0]}") from error


def model_name(model: str) -> str:
    """Without the folders above it, since results are passed on to other people."""
    return Path(model).resolve().name if Path(model).is_dir() else model


def _on_hub(model: str) -> tuple[str, str | None]:
    """The repository and the revision of `me/model@v2`. A folder may have an @ in its name."""
    repository, _, revision = str(model).partition("@")
    return (repository, revision) if revision and not Path(model).is_dir() else (str(model), None)


def _settings(model: str) -> tuple[dict[str, Any], Path]:
    repository, revision = _on_hub(model)
    with opening(model, "checkpoint"):
        folder = Path(resolve(model))
        path = folder / "config.json" if folder.is_dir() else download(repository, "config.json", revision=revision)
        if path is None:
            raise OSError("Its config.json could not be downloaded, and is not in the cache.")
        settings = json.loads(path.read_bytes()) if path.is_file() else None
    if not isinstance(settings, dict) or settings.get("model_type") != MODEL_TYPE:
        raise UsageError(f"'{model}' is no gbm-mtl checkpoint. Give the --output_dir of a finished training run.")
    return settings, path.parent


def read_config(model: str) -> SavedConfig:
    with opening(model, "checkpoint"):
        return SavedConfig(*_settings(model), hub_id=None if Path(resolve(model)).is_dir() else _on_hub(model)[0])


def read_tokenizer(config: SavedConfig) -> SavedTokenizer:
    with opening(config.name, "tokenizer of"):
        backend, settings = config.file("tokenizer.json"), config.file("tokenizer_config.json")
        if not (backend and settings):
            raise OSError("It needs tokenizer.json and tokenizer_config.json.")
        return SavedTokenizer(backend, settings)


def load_config(checkpoint: str) -> "GbmMtlConfig":
    from .registration import GbmMtlConfig

    return GbmMtlConfig.from_dict(_settings(checkpoint)[0])


def load_model(checkpoint: str | SavedConfig, **options: Any) -> "GbmMtlForTokenClassification":
    from .registration import GbmMtlForTokenClassification

    config = checkpoint if isinstance(checkpoint, SavedConfig) else read_config(checkpoint)
    commit = {"revision": config.folder.name} if config.hub_id else {}
    with opening(config.name, "checkpoint"):
        return GbmMtlForTokenClassification.from_pretrained(config.name, **commit | options)


def load_tokenizer(checkpoint: str) -> "PreTrainedTokenizerFast":
    from transformers import PreTrainedTokenizerFast

    from . import registration  # noqa: F401  Else transformers asks whether to run the checkpoint's code.

    name, revision = _on_hub(resolve(checkpoint))
    with opening(checkpoint, "tokenizer of"):
        return PreTrainedTokenizerFast.from_pretrained(name, revision=revision)

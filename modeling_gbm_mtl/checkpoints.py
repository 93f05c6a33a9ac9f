"""Opening a checkpoint that a user names, with errors that say what is wrong with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import PreTrainedTokenizerFast

from . import included
from .configuration_gbm_mtl import GbmMtlConfig
from .errors import UsageError
from .modeling_gbm_mtl import GbmMtlForTokenClassification


@contextmanager
def opening(name: str, what: str) -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except (OSError, ValueError, SafetensorError) as error:
        where = "that folder" if Path(name).is_dir() else "the Hub, and it is no local folder"
        raise UsageError(f"The {what} '{name}' cannot be loaded from {where}: {str(error).splitlines()[0]}") from error


def resolve(model: str) -> str:
    """An included model's name as an ordinary checkpoint folder. Any other name stays as it is."""
    return str(included.checkpoint_folder(model)) if str(model).startswith(included.PREFIX) else model


def load_config(checkpoint: str) -> GbmMtlConfig:
    with opening(checkpoint, "checkpoint"):
        settings, _ = GbmMtlConfig.get_config_dict(resolve(checkpoint))
    if settings.get("model_type") != GbmMtlConfig.model_type:
        raise UsageError(f"'{checkpoint}' is no gbm-mtl checkpoint. Give the --output_dir of a finished training run.")
    return GbmMtlConfig.from_dict(settings)


def load_model(checkpoint: str, **options: Any) -> GbmMtlForTokenClassification:
    load_config(checkpoint)
    with opening(checkpoint, "checkpoint"):
        return GbmMtlForTokenClassification.from_pretrained(resolve(checkpoint), **options)


def load_tokenizer(checkpoint: str) -> PreTrainedTokenizerFast:
    with opening(checkpoint, "tokenizer of"):
        return PreTrainedTokenizerFast.from_pretrained(resolve(checkpoint))

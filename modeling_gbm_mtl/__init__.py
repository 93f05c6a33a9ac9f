"""One encoder, a tower per task, and gated bridges. Importing this package registers the Auto classes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import kinds  # noqa: F401  A TaskConfig's shape comes from the registered kinds.
from .errors import UsageError
from .registration import register_with_transformers
from .task_config import TaskConfig

if TYPE_CHECKING:
    from .configuration_gbm_mtl import GbmMtlConfig
    from .modeling_gbm_mtl import GbmMtlForTokenClassification, GbmMtlOutput
    from .serving.analyser import Analyser, load

__all__ = [
    "Analyser",
    "GbmMtlConfig",
    "GbmMtlForTokenClassification",
    "GbmMtlOutput",
    "TaskConfig",
    "UsageError",
    "load",
]

# Imported on first use, since PyTorch and transformers take seconds to import and an export needs neither.
_MODULE_OF_NAME = {
    "Analyser": "serving.analyser",
    "load": "serving.analyser",
    "GbmMtlConfig": "configuration_gbm_mtl",
    "GbmMtlForTokenClassification": "modeling_gbm_mtl",
    "GbmMtlOutput": "modeling_gbm_mtl",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF_NAME[name]}", __name__), name)


register_with_transformers()

"""One encoder, a tower per task, and gated bridges. Importing this package registers the Auto classes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .model import kinds  # noqa: F401  A TaskConfig's shape comes from the registered kinds.
from .model.errors import UsageError
from .model.task_config import TaskConfig
from .registration import register_with_transformers

if TYPE_CHECKING:
    from .model.configuration_gbm_mtl import GbmMtlConfig
    from .model.modeling_gbm_mtl import GbmMtlForTokenClassification, GbmMtlOutput
    from .runtime.analyser import Analyser, load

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
    "Analyser": "runtime.analyser",
    "load": "runtime.analyser",
    "GbmMtlConfig": "model.configuration_gbm_mtl",
    "GbmMtlForTokenClassification": "model.modeling_gbm_mtl",
    "GbmMtlOutput": "model.modeling_gbm_mtl",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF_NAME[name]}", __name__), name)


register_with_transformers()

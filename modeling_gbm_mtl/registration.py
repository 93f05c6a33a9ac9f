"""Registers the model with transformers' Auto classes, without importing transformers for a program that never does."""

import sys
from collections.abc import Callable
from functools import partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def register_with_transformers() -> None:
    """Now if transformers is imported already, and otherwise as soon as it is."""
    if sys.modules.get("transformers"):
        _register()
    else:
        sys.meta_path.insert(0, _AfterImport())


def _register() -> None:
    from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoModelForTokenClassification
    from transformers.pipelines import PIPELINE_REGISTRY

    from .model.configuration_gbm_mtl import GbmMtlConfig
    from .model.modeling_gbm_mtl import GbmMtlForSequenceClassification, GbmMtlForTokenClassification

    AutoConfig.register(GbmMtlConfig.model_type, GbmMtlConfig, exist_ok=True)
    AutoModel.register(GbmMtlConfig, GbmMtlForTokenClassification, exist_ok=True)
    AutoModelForTokenClassification.register(GbmMtlConfig, GbmMtlForTokenClassification, exist_ok=True)
    AutoModelForSequenceClassification.register(GbmMtlConfig, GbmMtlForSequenceClassification, exist_ok=True)
    # For `pipeline("gbm-mtl", model=a_loaded_model)`. By name, so that spaCy is imported only when it is used.
    PIPELINE_REGISTRY.supported_tasks["gbm-mtl"] = {
        "impl": f"{__package__}.model.pipeline_gbm_mtl.GbmMtlPipeline",
        "pt": (AutoModel,),
    }


class _AfterImport:
    """An import hook. Where one of our own modules imports transformers, it waits until that module is whole."""

    def __init__(self) -> None:
        self._under_way = 0

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "transformers" and not name.startswith(f"{__package__}."):
            return None
        others = (finder for finder in sys.meta_path if not isinstance(finder, _AfterImport))
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.loader:
            spec.loader.exec_module = partial(self._execute, spec.loader.exec_module)
        return spec

    def _execute(self, execute: Callable[[ModuleType], None], module: ModuleType) -> None:
        self._under_way += 1
        try:
            execute(module)
        finally:
            self._under_way -= 1
        if not self._under_way and sys.modules.get("transformers") and self in sys.meta_path:
            sys.meta_path.remove(self)
            _register()

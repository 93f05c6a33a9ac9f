"""Importing this makes the installed classes those that transformers uses, in place of a checkpoint's own code."""

from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoModelForTokenClassification
from transformers.pipelines import PIPELINE_REGISTRY

from ..model.configuration_gbm_mtl import GbmMtlConfig
from ..model.modeling_gbm_mtl import GbmMtlForSequenceClassification, GbmMtlForTokenClassification, GbmMtlOutput
from ..model.pipeline_gbm_mtl import GbmMtlPipeline
from .included import resolve

__all__ = ["GbmMtlConfig", "GbmMtlForTokenClassification", "GbmMtlOutput"]

AutoConfig.register(GbmMtlConfig.model_type, GbmMtlConfig, exist_ok=True)
AutoModel.register(GbmMtlConfig, GbmMtlForTokenClassification, exist_ok=True)
AutoModelForTokenClassification.register(GbmMtlConfig, GbmMtlForTokenClassification, exist_ok=True)
AutoModelForSequenceClassification.register(GbmMtlConfig, GbmMtlForSequenceClassification, exist_ok=True)
PIPELINE_REGISTRY.supported_tasks["gbm-mtl"] = {"impl": GbmMtlPipeline, "pt": (AutoModel,)}
GbmMtlForTokenClassification.resolve_name = staticmethod(resolve)

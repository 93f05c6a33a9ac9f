"""One encoder, a tower per task, and gated bridges. Importing this package registers the Auto classes."""

from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification

from .annotations import TaskConfig
from .configuration_gbm_mtl import GbmMtlConfig
from .errors import UsageError
from .modeling_gbm_mtl import GbmMtlForTokenClassification, GbmMtlOutput

__all__ = ["GbmMtlConfig", "GbmMtlForTokenClassification", "GbmMtlOutput", "TaskConfig", "UsageError"]

AutoConfig.register(GbmMtlConfig.model_type, GbmMtlConfig, exist_ok=True)
AutoModel.register(GbmMtlConfig, GbmMtlForTokenClassification, exist_ok=True)
AutoModelForTokenClassification.register(GbmMtlConfig, GbmMtlForTokenClassification, exist_ok=True)

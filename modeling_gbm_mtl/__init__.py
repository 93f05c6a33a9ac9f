"""One encoder, a tower per task, and gated bridges. Importing this package registers the Auto classes."""

from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification
from transformers.pipelines import PIPELINE_REGISTRY

from .configuration_gbm_mtl import GbmMtlConfig
from .errors import UsageError
from .modeling_gbm_mtl import GbmMtlForTokenClassification, GbmMtlOutput
from .task_config import TaskConfig

__all__ = ["GbmMtlConfig", "GbmMtlForTokenClassification", "GbmMtlOutput", "TaskConfig", "UsageError"]

AutoConfig.register(GbmMtlConfig.model_type, GbmMtlConfig, exist_ok=True)
AutoModel.register(GbmMtlConfig, GbmMtlForTokenClassification, exist_ok=True)
AutoModelForTokenClassification.register(GbmMtlConfig, GbmMtlForTokenClassification, exist_ok=True)
# For `pipeline("gbm-mtl", model=a_loaded_model)`. By name, so that spaCy is imported only when it is used.
PIPELINE_REGISTRY.supported_tasks["gbm-mtl"] = {
    "impl": f"{__name__}.pipeline_gbm_mtl.GbmMtlPipeline",
    "pt": (AutoModel,),
}

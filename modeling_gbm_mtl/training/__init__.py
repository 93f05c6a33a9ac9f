"""Training from Python. docs/serving.md names the public surface."""

from ..corpora.training_arguments import GbmMtlTrainingArguments
from ..runtime import registration  # noqa: F401  What is trained then opens with the Auto classes.
from .batches import GbmMtlCollator
from .dataset import GbmMtlDataset
from .run import train
from .schedules import RoundRobinSampler
from .trainer import GbmMtlTrainer

__all__ = ["GbmMtlCollator", "GbmMtlDataset", "GbmMtlTrainer", "GbmMtlTrainingArguments", "RoundRobinSampler", "train"]

"""Training from Python. docs/python.md names the public surface."""

from ..corpora.training_arguments import GbmMtlTrainingArguments
from .run import train
from .trainer import GbmMtlTrainer

__all__ = ["GbmMtlTrainer", "GbmMtlTrainingArguments", "train"]

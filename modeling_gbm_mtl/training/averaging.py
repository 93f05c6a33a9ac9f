"""The mean of the weights at the ends of the last epochs, which varies less from run to run than any one of them."""

import logging
from math import ceil
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import nn
from torch.optim.swa_utils import AveragedModel
from transformers import TrainerCallback

logger = logging.getLogger(__name__)

AVERAGE_FILE = "average.safetensors"


class WeightAverage(TrainerCallback):
    def __init__(self, model: nn.Module, epochs: int) -> None:
        self._epochs = epochs
        self._trained = nn.ParameterList(parameter for parameter in model.parameters() if parameter.requires_grad)
        self._mean = AveragedModel(self._trained, device=torch.device("cpu"))

    @property
    def count(self) -> int:
        return int(self._mean.n_averaged)

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if 1 < state.num_train_epochs <= self._epochs:
            logger.warning(
                "average_epochs is %d, and the run has %d, so the first epoch's weights go into the mean. "
                "Give fewer, or --average_epochs 0 for the best checkpoint.",
                *(self._epochs, state.num_train_epochs),
            )

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # Not on_epoch_end, which comes after a checkpoint that --save_steps takes at this step.
        ends_epoch = float(state.epoch).is_integer() or state.global_step == state.max_steps
        if ends_epoch and ceil(state.epoch) > state.num_train_epochs - self._epochs:
            self._mean.update_parameters(self._trained)

    def save(self, checkpoint: Path) -> None:
        if self.count:
            save_file(self._mean.state_dict(), checkpoint / AVERAGE_FILE)

    def load(self, checkpoint: Path) -> None:
        if (checkpoint / AVERAGE_FILE).exists():
            self._mean.load_state_dict(load_file(checkpoint / AVERAGE_FILE))

    @torch.no_grad()
    def put_into_model(self) -> None:
        for parameter, mean in zip(self._trained, self._mean.module.parameters(), strict=True):
            parameter.copy_(mean)

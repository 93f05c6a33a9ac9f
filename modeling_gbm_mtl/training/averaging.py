"""The mean of the weights at the ends of the last epochs, which varies less from run to run than any one of them."""

from math import ceil
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import nn
from torch.optim.swa_utils import AveragedModel
from transformers import TrainerCallback

AVERAGE_FILE = "average.safetensors"


class WeightAverage(TrainerCallback):
    def __init__(self, epochs: int, resumed: Path | None) -> None:
        self._epochs, self._resumed = epochs, resumed
        self._mean: Any = None

    @property
    def count(self) -> int:
        return int(self._mean.n_averaged) if self._mean else 0

    def on_train_begin(self, args: Any, state: Any, control: Any, model: Any = None, **_: Any) -> None:
        self._trained = nn.ParameterList(parameter for parameter in model.parameters() if parameter.requires_grad)
        self._mean = AveragedModel(self._trained, device=torch.device("cpu"))
        if self._resumed and (self._resumed / AVERAGE_FILE).exists():
            self._mean.load_state_dict(load_file(self._resumed / AVERAGE_FILE))

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # Not on_epoch_end, which comes after a checkpoint that --save_steps takes at this step.
        ends_epoch = float(state.epoch).is_integer() or state.global_step == state.max_steps
        last = min(self._epochs, max(1, state.num_train_epochs - 1))  # The first epoch's weights are far from the rest.
        if ends_epoch and ceil(state.epoch) > state.num_train_epochs - last:
            self._mean.update_parameters(self._trained)

    def save(self, checkpoint: Path) -> None:
        if self.count:
            save_file(self._mean.state_dict(), checkpoint / AVERAGE_FILE)

    @torch.no_grad()
    def put_into_model(self) -> None:
        for parameter, mean in zip(self._trained, self._mean.module.parameters(), strict=True):
            parameter.copy_(mean)

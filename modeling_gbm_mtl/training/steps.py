"""The part of the Trainer that turns sources into batches, and batches into gradients."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader
from transformers import Trainer

from ..model.errors import UsageError
from .batches import GbmMtlCollator, TrainingRow
from .cpu_bf16 import CheaperOperations
from .lora import unwrapped
from .predictions import by_task
from .schedules import RoundRobinSampler, SummedSampler, TemperatureSampler
from .task_gradients import TaskGradients

_LOADER_OPTIONS = ("num_workers", "persistent_workers", "prefetch_factor", "multiprocessing_context", "in_order")
_PARTS = "parts"  # Under the summed schedule, a step holds a batch from each source.


class _Batches(DataLoader):
    def set_epoch(self, epoch: int) -> None:
        self.batch_sampler.set_epoch(epoch)  # type: ignore[union-attr]


class _RowsOfBatches:
    def __init__(self, rows: Sequence[TrainingRow]) -> None:
        self.rows = rows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, batch: Sequence[int]) -> list[TrainingRow]:
        return [self.rows[index] for index in batch]


def _collate_parts(collate: GbmMtlCollator, parts: Sequence[Sequence[TrainingRow]]) -> dict[str, Any]:
    return {_PARTS: [collate(rows) for rows in parts]}


class MultiTaskSteps(Trainer):
    source_weights: Mapping[str, float]
    _cheaper_operations: CheaperOperations

    def __init__(self, model: Any, args: Any, data_collator: Any, **kwargs: Any) -> None:
        if args.ddp_find_unused_parameters is None:
            args.ddp_find_unused_parameters = True  # A batch runs only the towers that it needs.
        super().__init__(model, args, data_collator, **kwargs)
        self._given_collator = data_collator
        # Each batch's loss is a mean, which accumulation has to divide.
        self.model_accepts_loss_kwargs = self.loss_is_scaled_for_ga = False
        self._task_losses: dict[str, list[Tensor]] = defaultdict(list)
        self._before_surgery: TaskGradients | None = None
        self._is_cpu_bf16 = args.bf16 and args.device.type == "cpu"

    @property
    def network(self) -> Any:
        return unwrapped(self.model)

    def _collator(self, rank: int = 0, world_size: int = 1) -> GbmMtlCollator:
        return GbmMtlCollator(self.processing_class.pad_token_id, rank, world_size, self._given_collator)

    def get_train_dataloader(self) -> DataLoader:
        """Not prepared by Accelerate, whose sharding would give each process its own source."""
        args = self.args
        if self.train_dataset is None:
            raise UsageError("There is nothing to train on: pass a train_dataset.")
        return self._batches(args.schedule_in_use, seed=args.seed, rank=args.process_index, world_size=args.world_size)

    def _batches(self, schedule: str, *, seed: int, rank: int = 0, world_size: int = 1) -> DataLoader:
        samplers: dict[str, Callable[..., Any]] = {
            "round_robin": RoundRobinSampler,
            "sampled": partial(TemperatureSampler, temperature=self.args.sampling_temperature),
            "summed": SummedSampler,
        }
        sampler = samplers[schedule](
            self.train_dataset.lengths,
            rows_per_batch=self._train_batch_size * world_size,
            seed=seed,
            by_length=self.args.batch_by_length,
        )
        if isinstance(sampler, TemperatureSampler):
            sampler.weigh([self.source_weights.get(name, 1.0) for name in self.train_dataset.source_names])
        collate = self._collator(rank, world_size)
        in_parts = schedule == "summed"
        return _Batches(
            _RowsOfBatches(self.train_dataset) if in_parts else self.train_dataset,  # type: ignore[arg-type]
            batch_sampler=sampler,
            collate_fn=partial(_collate_parts, collate) if in_parts else collate,
            pin_memory=self.args.dataloader_pin_memory and self.args.device.type == "cuda",
            **{name: getattr(self.args, f"dataloader_{name}") for name in _LOADER_OPTIONS},
            generator=torch.Generator(),  # Else each epoch's start would draw from dropout's generator.
        )

    def _get_num_items_in_batch(self, *_: Any) -> None:
        """Each batch brings its own `label_counts`."""

    def get_batch_samples(self, *args: Any, **kwargs: Any) -> tuple[list[dict[str, Any]], Any]:
        """Accumulated batches share their label counts, so that every label of a step weighs the same."""
        batches, items = super().get_batch_samples(*args, **kwargs)
        sources_take_turns = len(self.train_dataset.lengths) > 1 and self.args.schedule_in_use != "summed"
        for alike in zip(*(batch.get(_PARTS, [batch]) for batch in batches), strict=True):
            for task in dict.fromkeys(task for batch in alike for task in batch["labels"]):
                sharing = [batch for batch in alike if task in batch["labels"] or not sources_take_turns]
                mean = sum(batch["label_counts"].get(task, 0) for batch in sharing) / len(sharing)
                for batch in sharing:
                    batch["label_counts"][task] = mean
        return batches, items

    def compute_loss(self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, **_: Any) -> Any:
        # Checkpointing runs layers again in the backward pass, which must meet the same operations.
        is_plain = not self._is_cpu_bf16 or self.args.torch_compile or self.network.is_activation_checkpointing
        with nullcontext() if is_plain else self._cheaper_operations:
            output = model(**inputs, tasks=list(inputs["labels"]))
        for task, loss in output["task_losses"].items() if model.training else ():
            self._task_losses[task].append(loss.detach())
        loss = output["loss"]
        if self.compute_loss_func:
            labels = by_task(inputs["labels"], self.network.tasks)
            loss = self.compute_loss_func(output, labels, num_items_in_batch=sum(inputs["label_counts"].values()))
        return (loss, output) if return_outputs else loss

    def training_step(self, model: Any, inputs: dict[str, Any], num_items_in_batch: Any = None) -> Tensor:
        parts = inputs.get(_PARTS, [inputs])
        if self.args.balancer == "pcgrad":
            return self._step_with_surgery(parts)
        return self._plain_step(model, parts, num_items_in_batch)

    def _clip_grad_norm(self, model: Any) -> Any:
        """The fused optimiser divides by `grad_scale` as it reads the gradients, which saves a pass over them."""
        optimizer: Any = getattr(self.optimizer, "optimizer", self.optimizer)
        is_whole = not (self.is_fsdp_enabled or self.is_deepspeed_enabled)
        if not (self._is_cpu_bf16 and is_whole and optimizer.defaults.get("fused")):
            return super()._clip_grad_norm(model)
        trained = (parameter for group in optimizer.param_groups for parameter in group["params"])
        gradients = [parameter.grad.flatten() for parameter in trained if parameter.grad is not None]
        norm = torch.stack([gradient.dot(gradient) for gradient in gradients]).sum().sqrt()
        optimizer.grad_scale = norm / self.args.max_grad_norm if norm > self.args.max_grad_norm else None
        return norm

    def _plain_step(self, model: Any, parts: Sequence[dict[str, Any]], num_items_in_batch: Any) -> Tensor:
        losses = []
        for part in parts:
            with nullcontext() if part is parts[-1] else self.accelerator.no_sync(model):
                losses.append(super().training_step(model, part, num_items_in_batch))
        return torch.stack(losses).sum()

    def _step_with_surgery(self, parts: Sequence[dict[str, Any]]) -> Tensor:
        """Surgery waits for each task's whole gradient, over accumulation and processes, so DDP is left out."""
        self.model.train()
        if callable(getattr(self.optimizer, "train", None)):
            self.optimizer.train()
        gradients = self._before_surgery = self._before_surgery or TaskGradients(self.model.parameters())
        share = 1 / self.current_gradient_accumulation_steps
        losses = []
        for part in parts:
            loss, output = self.compute_loss(self.model, self._prepare_inputs(part), return_outputs=True)
            gradients.add(self._scaled(output["task_losses"], share))
            losses.append(share * loss.detach())
        if self.accelerator.sync_gradients:
            if self.args.world_size > 1:
                gradients.average(partial(self.accelerator.reduce, reduction="mean"))
            gradients.apply_pcgrad(seed=self.args.seed + self.state.global_step)
            self._before_surgery = None
        return torch.stack(losses).sum()

    def _scaled(self, losses: dict[str, Tensor], share: float = 1.0) -> dict[str, Tensor]:
        """Weighted, and scaled for fp16. Surgery and cosines are the same at any common scale."""
        scale = self.accelerator.scaler.scale if self.accelerator.scaler else lambda loss: loss
        return {task: scale(share * self.model.tasks[task].config.weight * loss) for task, loss in losses.items()}

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs:
            for task, losses in self._task_losses.items():
                logs[f"{task}_loss"] = self.accelerator.reduce(torch.stack(losses).mean(), "mean").item()
            self._task_losses.clear()
            logs |= {f"{task}_weight": weight for task, weight in self.model.learnt_task_weights().items()}
            if self.args.log_gradient_cosines:
                logs |= {f"{a}_{b}_gradient_cosine": value for (a, b), value in self._gradient_cosines().items()}
        super().log(logs, start_time)

    def _gradient_cosines(self) -> dict[tuple[str, str], float]:
        """On a batch of its own from each source, so that any schedule has them and the run stays what it was."""
        step = next(iter(self._batches("summed", seed=self.args.seed + self.state.global_step)))
        gradients = TaskGradients(self.model.parameters())
        device = self.args.device
        with torch.random.fork_rng(devices=[] if device.type == "cpu" else [device], device_type=device.type):
            for part in map(self._prepare_inputs, step[_PARTS]):
                gradients.add(self._scaled(self.model(**part, tasks=list(part["labels"]))["task_losses"]))
        return gradients.cosines()

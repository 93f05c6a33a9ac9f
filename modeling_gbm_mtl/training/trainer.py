"""The Trainer for several tasks and sources."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, TypeAlias

import torch
from accelerate.utils import gather_object
from datasets import Dataset
from torch import Tensor
from torch.utils.data import DataLoader
from transformers import PrinterCallback, ProgressCallback, Trainer
from transformers.trainer import TRAINING_ARGS_NAME

from data_scripts.batches import Collator, RoundRobinSampler, TrainingRow
from data_scripts.example import Example
from data_scripts.sources import read_dataset

from ..errors import UsageError
from ..evaluation.metrics import Scores
from ..evaluation.scoring import all_scores, analyse, judge
from ..prediction import Analysis, Predictor, run_in_torch, text_encoder
from .arguments import GbmMtlTrainingArguments
from .callbacks import CheckpointEachEvaluation, Progress
from .corpus import fields_of, stop_at_errors
from .features import training_rows
from .model_card import ModelFacts, write_model_card
from .resume import complete_checkpoint
from .selection import selection_keys

Examples: TypeAlias = Dataset | Sequence[Example]
Sources: TypeAlias = Examples | Mapping[str, Examples]


class _Batches(DataLoader):
    def set_epoch(self, epoch: int) -> None:
        self.batch_sampler.set_epoch(epoch)  # type: ignore[union-attr]


class GbmMtlTrainer(Trainer):
    """`train_dataset` and `eval_dataset` are `datasets.Dataset`s in the native shape, or dicts of them by source.

    `eval_score`, the mean of the scores named in `select_by`, picks the checkpoint that is loaded when training ends.
    """

    def __init__(
        self,
        model: Any,
        args: GbmMtlTrainingArguments | None = None,
        *,
        processing_class: Any,
        train_dataset: Sources | None = None,
        eval_dataset: Sources | None = None,
        select_by: Sequence[str] = (),
        facts: ModelFacts | None = None,
        **kwargs: Any,
    ) -> None:
        args = args or GbmMtlTrainingArguments(output_dir="runs/trainer")
        if not isinstance(args, GbmMtlTrainingArguments):
            raise UsageError("GbmMtlTrainer takes GbmMtlTrainingArguments, a subclass of TrainingArguments.")
        if args.n_gpu > 1:
            raise UsageError("Several GPUs need a process each: start the run with accelerate launch or torchrun.")
        self.task_configs = model.config.task_configs
        self.facts = facts or ModelFacts()
        self.scores: Scores = {}  # For the model card.
        validation = self._as_sources(eval_dataset)
        self.selection_keys = selection_keys(select_by, validation, self.task_configs)
        if validation and args.metric_for_best_model in (None, "loss"):
            args.metric_for_best_model, args.greater_is_better = "score", True
        if args.ddp_find_unused_parameters is None:
            args.ddp_find_unused_parameters = True  # A batch runs only the towers that it needs.
        if args.freeze_encoder or args.freeze_embeddings:
            (model.encoder if args.freeze_encoder else model.get_input_embeddings()).requires_grad_(False)

        for name in ("pad_token_id", "bos_token_id", "eos_token_id"):  # Else the Trainer does it, with a warning.
            setattr(model.config, name, getattr(processing_class, name))

        encode = text_encoder(model.config, processing_class)
        encoded = (list(training_rows(each, model.tasks, encode)) for each in self._as_sources(train_dataset).values())
        self.rows_by_source: list[list[TrainingRow]] = [rows for rows in encoded if rows]
        rows = [row for source in self.rows_by_source for row in source]
        if train_dataset is not None and not rows:
            raise UsageError(f"The training data has no label for any of the tasks {', '.join(model.tasks)}.")
        super().__init__(
            model,
            args,
            train_dataset=rows,
            eval_dataset=validation or None,
            processing_class=processing_class,
            **kwargs,
        )
        model.name_or_path = (
            ""  # Its card, recipe and scores are about to be out of date, so saving leaves them behind.
        )
        if self.hub_model_id:
            args.hub_model_id = self.hub_model_id  # With its owner, as the card's snippet needs it.
        # Each batch's loss is a mean, which accumulation has to divide.
        self.model_accepts_loss_kwargs = self.loss_is_scaled_for_ga = False
        self._task_losses: dict[str, list[Tensor]] = defaultdict(list)
        self.remove_callback(PrinterCallback)
        self.remove_callback(ProgressCallback)
        self.add_callback(Progress(self.selection_keys))
        self.add_callback(CheckpointEachEvaluation())

    def _as_sources(self, data: Sources | None) -> dict[str, Sequence[Example]]:
        sources: dict[str, Any] = {} if data is None else dict(data) if isinstance(data, Mapping) else {"data": data}
        for name, examples in sources.items():
            if isinstance(examples, Dataset):
                reading = read_dataset(examples, name, fields=fields_of(self.task_configs), columns={})
                stop_at_errors(reading.problems, skip_bad_rows=False)
                sources[name] = reading.examples
        return sources

    def get_train_dataloader(self) -> DataLoader:
        """Not prepared by Accelerate, whose sharding would give each process its own source."""
        args = self.args
        sampler = RoundRobinSampler(
            [[len(row.input_ids) for row in rows] for rows in self.rows_by_source],
            rows_per_batch=self._train_batch_size * args.world_size,
            seed=args.seed,
            by_length=args.batch_by_length,
        )
        return _Batches(
            self.train_dataset,
            batch_sampler=sampler,
            collate_fn=Collator(self.processing_class.pad_token_id, args.process_index, args.world_size),
            num_workers=args.dataloader_num_workers,
            generator=torch.Generator(),  # Else each epoch's start would draw from dropout's generator.
        )

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        if self.optimizer is None:
            args, decayed = self.args, set(self.get_decay_parameter_names(self.model))
            tower_rate = args.learning_rate if args.tower_learning_rate is None else args.tower_learning_rate
            groups = defaultdict(list)
            for name, parameter in self.model.named_parameters():
                if parameter.requires_grad:
                    rate = args.learning_rate if name.startswith("encoder.") else tower_rate
                    decay = args.weight_decay if name in decayed and parameter.dim() > 1 else 0.0
                    groups[rate, decay].append(parameter)
            optimizer, options = self.optimizer_cls_and_kwargs or self.get_optimizer_cls_and_kwargs(args, self.model)
            self.optimizer: Any = optimizer(
                [{"params": each, "lr": rate, "weight_decay": decay} for (rate, decay), each in groups.items()],
                **options,
            )
        return self.optimizer

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> Any:
        if self.lr_scheduler is None and self.args.step_decay_epochs:
            steps_per_epoch = -(-len(self.get_train_dataloader()) // self.args.gradient_accumulation_steps)
            self.lr_scheduler: Any = torch.optim.lr_scheduler.StepLR(
                optimizer or self.optimizer, self.args.step_decay_epochs * steps_per_epoch, self.args.step_decay_factor
            )
            self._created_lr_scheduler = True
        return super().create_scheduler(num_training_steps, optimizer)

    def compute_loss(self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, **_: Any) -> Any:
        output = model(**inputs, tasks=list(inputs["labels"]))
        for task, loss in output["task_losses"].items():
            self._task_losses[task].append(loss.detach())
        return (output["loss"], output) if return_outputs else output["loss"]

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs:
            for task, losses in self._task_losses.items():
                logs[f"{task}_loss"] = self.accelerator.reduce(torch.stack(losses).mean(), "mean").item()
            self._task_losses.clear()
        super().log(logs, start_time)

    def train(self, resume_from_checkpoint: str | bool | None = None, **kwargs: Any) -> Any:
        resume = self.args.resume_from_checkpoint if resume_from_checkpoint is None else resume_from_checkpoint
        output = super().train(complete_checkpoint(resume, Path(self.args.output_dir)), **kwargs)
        if self.state.best_model_checkpoint and not self.args.load_best_model_at_end:
            self.accelerator.wait_for_everyone()
            self._load_best_model()
        return output

    def evaluate(
        self, eval_dataset: Sources | None = None, ignore_keys: Any = None, metric_key_prefix: str = "eval"
    ) -> Scores:
        sources = self.eval_dataset if eval_dataset is None else self._as_sources(eval_dataset)
        if not sources:
            raise UsageError("There is nothing to evaluate on: pass an eval_dataset.")
        scores = self.score(self.model, sources)
        if self.selection_keys and all(key in scores for key in self.selection_keys):
            scores["score"] = fmean(scores[key] for key in self.selection_keys)
        metrics = {f"{metric_key_prefix}_{key}": value for key, value in scores.items()}
        self.log(dict(metrics))
        self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def predict(self, *args: Any, **kwargs: Any) -> Any:
        raise UsageError(
            'Use evaluate(dataset, metric_key_prefix="test") for scores, and the pipeline for predictions.'
        )

    def score(self, model: Any, sources: Mapping[str, Sequence[Example]]) -> Scores:
        """Every process predicts its own stretch of the examples, so each one counts once."""
        predictor = Predictor(model.config, self.processing_class, run_in_torch(model.eval()))
        rank, world_size = self.args.process_index, self.args.world_size

        def run(examples: Sequence[Example], tasks: Sequence[str]) -> list[Analysis]:
            share = examples[len(examples) * rank // world_size : len(examples) * (rank + 1) // world_size]
            return gather_object(analyse(predictor, share, tasks, self.args.per_device_eval_batch_size))

        return all_scores(judge(sources, self.task_configs, run))

    def _save(self, output_dir: str | None = None, state_dict: Any = None) -> None:
        super()._save(output_dir, state_dict)
        if self.args.should_save:
            folder = Path(output_dir or self.args.output_dir)
            (folder / TRAINING_ARGS_NAME).unlink()  # A pickle that resuming does not read, and may hold a Hub token.
            write_model_card(folder, self.model, self.args, self.facts, self.scores)

    def create_model_card(self, *args: Any, **kwargs: Any) -> None:
        if self.is_world_process_zero():
            write_model_card(Path(self.args.output_dir), self.model, self.args, self.facts, self.scores)

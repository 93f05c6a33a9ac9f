"""The Trainer for several tasks and sources."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, TypeAlias

import torch
from accelerate.utils import gather_object
from datasets import Dataset
from huggingface_hub import create_branch
from torch.utils.data import DataLoader
from transformers import PrinterCallback, ProgressCallback
from transformers.trainer import TRAINING_ARGS_NAME

from data_scripts.sources import read_dataset

from ..corpora.contents import stop_at_errors
from ..corpora.selection import selection_keys
from ..corpora.training_arguments import GbmMtlTrainingArguments
from ..evaluation.metrics import Scores
from ..evaluation.scoring import Judged, all_scores, analyse, judge
from ..model.annotations import Example
from ..model.errors import UsageError
from ..model.prediction import Analysis, Predictor, RunBatch, run_in_torch, text_encoder
from .averaging import WeightAverage
from .callbacks import CheckpointEachEvaluation, Progress
from .features import training_rows
from .freezing import freeze
from .model_card import ModelFacts, write_model_card
from .resume import complete_checkpoint
from .schedules import TemperatureSampler
from .steps import MultiTaskSteps
from .tuning import RememberingPredictor, forget_tuning, tune

logger = logging.getLogger(__name__)

Examples: TypeAlias = Dataset | Iterable[Example]
Sources: TypeAlias = Examples | Mapping[str, Examples]


class GbmMtlTrainer(MultiTaskSteps):
    """`train_dataset` and `eval_dataset` are `datasets.Dataset`s in the native shape, or dicts of them by source.

    `eval_score`, the mean of the scores named in `select_by`, picks the checkpoint that is loaded when training ends,
    unless `average_epochs` is set.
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
        source_weights: Mapping[str, float] = {},
        facts: ModelFacts | None = None,
        **kwargs: Any,
    ) -> None:
        args = args or GbmMtlTrainingArguments(output_dir="runs/trainer")
        if not isinstance(args, GbmMtlTrainingArguments):
            raise UsageError("GbmMtlTrainer takes GbmMtlTrainingArguments, a subclass of TrainingArguments.")
        if args.n_gpu > 1:
            logger.warning(
                "Training uses one of the %d GPUs. To use all, start it with: accelerate launch --multi_gpu -m "
                "gbm_mtl_commands train ...",
                args.n_gpu,
            )
            args._n_gpu = 1  # DataParallel cannot split these batches.
        self.task_configs = model.config.task_configs
        self.facts = facts or ModelFacts()
        self.scores: Scores = {}  # For the model card.
        self._earlier_thresholds = dict(model.config.thresholds)
        validation = self._as_sources(eval_dataset)
        self.selection_keys = selection_keys(select_by, validation, self.task_configs)
        if validation and args.metric_for_best_model in (None, "loss"):
            args.metric_for_best_model, args.greater_is_better = "score", True
        freeze(model.encoder, args)

        for name in ("pad_token_id", "bos_token_id", "eos_token_id"):  # Else the Trainer does it, with a warning.
            setattr(model.config, name, getattr(processing_class, name))

        encode = text_encoder(model.config, processing_class)
        if not encode.splits_at_separator and any(task.reads_apart for task in model.tasks.values()):
            raise UsageError("This tokenizer does not lay a pair out as [CLS] A [SEP] B [SEP]. Take `pair: joint`.")
        sources = self._as_sources(train_dataset)
        encoded = {name: list(training_rows(examples, model.tasks, encode)) for name, examples in sources.items()}
        rows_by_source = [rows for rows in encoded.values() if rows]
        self._source_weights = [source_weights.get(name, 1.0) for name, rows in encoded.items() if rows]
        if args.schedule_in_use != "sampled" and any(weight != 1 for weight in self._source_weights):
            logger.warning("The sources' weights have no effect without --schedule sampled: each gets the same share.")
        if train_dataset is not None and not rows_by_source:
            raise UsageError(f"The training data has no label for any of the tasks {', '.join(model.tasks)}.")
        super().__init__(
            model,
            args,
            rows_by_source=rows_by_source,
            eval_dataset=validation or None,
            processing_class=processing_class,
            **kwargs,
        )
        # Its card, recipe and scores are about to be out of date, so saving must not carry them along.
        model.name_or_path = ""
        if self.hub_model_id:
            args.hub_model_id = self.hub_model_id  # With its owner, as the card's snippet needs it.
        self.remove_callback(PrinterCallback)
        self.remove_callback(ProgressCallback)
        self.add_callback(Progress(self.selection_keys))
        self.add_callback(CheckpointEachEvaluation())
        self._average: WeightAverage | None = None

    def _as_sources(self, data: Sources | None) -> dict[str, Sequence[Example]]:
        sources: dict[str, Any] = {} if data is None else dict(data) if isinstance(data, Mapping) else {"data": data}
        for name, examples in sources.items():
            if isinstance(examples, Dataset):
                reading = read_dataset(examples, name, fields=self.task_configs, columns={})
                stop_at_errors(reading.problems, skip_bad_rows=False)
                sources[name] = reading.examples
        return sources

    def get_train_dataloader(self) -> DataLoader:
        batches = super().get_train_dataloader()
        if isinstance(batches.batch_sampler, TemperatureSampler):
            batches.batch_sampler.weigh(self._source_weights)
        return batches

    def init_hf_repo(self, token: str | None = None, **options: Any) -> None:
        super().init_hf_repo(token, **options)
        branch = self.args.hub_revision
        if self.is_world_process_zero() and branch and not branch.startswith("refs/"):
            create_branch(self.hub_model_id, branch=branch, token=token or self.args.hub_token, exist_ok=True)

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        if self.optimizer is None:
            args, decayed = self.args, set(self.get_decay_parameter_names(self.model))
            tower_rate = args.learning_rate if args.tower_learning_rate is None else args.tower_learning_rate
            rates = {"encoder": args.learning_rate, "uncertainties": args.uncertainty_learning_rate}
            groups = defaultdict(list)
            for name, parameter in self.model.named_parameters():
                if parameter.requires_grad:
                    rate = rates.get(name.split(".")[0], tower_rate)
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

    def train(self, resume_from_checkpoint: str | bool | None = None, **kwargs: Any) -> Any:
        forget_tuning(self.model.config)  # It was fitted to the weights as they were.
        resume = self.args.resume_from_checkpoint if resume_from_checkpoint is None else resume_from_checkpoint
        checkpoint = complete_checkpoint(resume, Path(self.args.output_dir))
        if self.args.average_epochs:
            self.remove_callback(WeightAverage)
            self._average = WeightAverage(self.model, self.args.average_epochs)
            self.add_callback(self._average)
            if checkpoint:
                self._average.load(Path(checkpoint))
        output = super().train(checkpoint, **kwargs)
        if self._average and self._average.count:
            self._average.put_into_model()
        elif self.state.best_model_checkpoint and not self.args.load_best_model_at_end:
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

    def calibrate(self, model: Any, run: RunBatch | None = None) -> Scores:
        """Fit the model's thresholds and scores to the validation data, and return its scores there."""
        predictor = RememberingPredictor(model.config, self.processing_class, run or run_in_torch(model.eval()))
        judged = partial(self._judged, predictor, self.eval_dataset or {})
        return all_scores(tune(model.config, judged, self._earlier_thresholds))

    def score(self, model: Any, sources: Mapping[str, Sequence[Example]], run: RunBatch | None = None) -> Scores:
        predictor = Predictor(model.config, self.processing_class, run or run_in_torch(model.eval()))
        return all_scores(self._judged(predictor, sources))

    def _judged(self, predictor: Predictor, sources: Mapping[str, Sequence[Example]]) -> list[Judged]:
        """Every process predicts its own stretch of the examples, so each one counts once."""
        rank, world_size = self.args.process_index, self.args.world_size

        def run(examples: Sequence[Example], tasks: Sequence[str]) -> list[Analysis]:
            share = examples[len(examples) * rank // world_size : len(examples) * (rank + 1) // world_size]
            return gather_object(analyse(predictor, share, tasks, self.args.per_device_eval_batch_size))

        return judge(sources, self.task_configs, run)

    def _save_optimizer_and_scheduler(self, output_dir: str) -> None:
        super()._save_optimizer_and_scheduler(output_dir)
        if self._average and self.args.should_save:
            self._average.save(Path(output_dir))

    def _save(self, output_dir: str | None = None, state_dict: Any = None) -> None:
        super()._save(output_dir, state_dict)
        if self.args.should_save:
            folder = Path(output_dir or self.args.output_dir)
            (folder / TRAINING_ARGS_NAME).unlink()  # A pickle that resuming does not read.
            self._write_card(folder)

    def create_model_card(self, *args: Any, **kwargs: Any) -> None:
        if self.is_world_process_zero():
            self._write_card(Path(self.args.output_dir))

    def _write_card(self, folder: Path) -> None:
        averaged = self._average.count if self._average else 0
        write_model_card(folder, self.model, self.args, self.facts, self.scores, averaged)

"""The Trainer for several tasks and sources."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import PrinterCallback, ProgressCallback
from transformers.trainer import TRAINING_ARGS_NAME

from ..corpora.corpus import NO_SOURCE_LABELS
from ..corpora.selection import selection_keys
from ..corpora.training_arguments import GbmMtlTrainingArguments
from ..evaluation.metrics import Scores
from ..model.adapters import has_adapters
from ..model.errors import UsageError
from .averaging import WeightAverage
from .callbacks import CheckpointEachEvaluation, Progress
from .cpu_bf16 import CheaperOperations
from .dataset import GbmMtlDataset, Sources
from .evaluating import Evaluating
from .freezing import freeze
from .lora import add_lora, load_adapted, save_adapted, unfreeze_new_tasks, unwrapped
from .model_card import CARD_FIELDS, ModelFacts, write_model_card
from .publishing import Publishing
from .resume import complete_checkpoint
from .tuning import Tuning, forget_tuning

logger = logging.getLogger(__name__)


class GbmMtlTrainer(Evaluating, Publishing):
    """`train_dataset` and `eval_dataset` are data sets of records in the native shape, or dicts of them by source.

    Unless the arguments name another metric, `eval_score`, the mean of the scores in `select_by`, picks the checkpoint
    that is loaded when training ends. `fresh_parameters` names those that learn at `fresh_learning_rate`.
    """

    def __init__(
        self,
        model: Any = None,
        args: GbmMtlTrainingArguments | None = None,
        data_collator: Callable[..., Any] | None = None,
        train_dataset: Sources | None = None,
        eval_dataset: Sources | None = None,
        processing_class: Any = None,
        *,
        select_by: Sequence[str] = (),
        source_weights: Mapping[str, float] = {},
        facts: ModelFacts | None = None,
        fresh_parameters: Collection[str] = (),
        **kwargs: Any,
    ) -> None:
        args = _checked(args or GbmMtlTrainingArguments(output_dir="runs/trainer"), processing_class, kwargs)
        self.args, self.processing_class = args, processing_class
        self.facts, self.source_weights, self._fresh_parameters = (
            facts or ModelFacts(),
            source_weights,
            fresh_parameters,
        )
        self.scores: Scores = {}  # For the model card.
        if eval_dataset is not None and args.metric_for_best_model is None:
            args.metric_for_best_model, args.greater_is_better = "score", True
        if args.schedule_in_use != "sampled" and any(weight != 1 for weight in source_weights.values()):
            logger.warning("The sources' weights have no effect without --schedule sampled: each gets the same share.")
        model = None if model is None else self._adopted(model)
        super().__init__(
            model, args, data_collator, eval_dataset=eval_dataset, processing_class=processing_class, **kwargs
        )

        self.eval_dataset: Any = self._read(eval_dataset) or None
        self.selection_keys = selection_keys(select_by, self.eval_dataset or {}, self.network.config.task_configs)
        self.train_dataset: Any = None if train_dataset is None else self._rows(train_dataset)
        self.remove_callback(PrinterCallback)
        self.remove_callback(ProgressCallback)
        self.add_callback(Progress(self.selection_keys))
        self.add_callback(CheckpointEachEvaluation())
        self._average: WeightAverage | None = None

    def _rows(self, data: Any) -> GbmMtlDataset:
        args, network = self.args, self.network
        streamed = args.max_steps * self.get_total_train_batch_size(args) if args.max_steps > 0 else None
        if not isinstance(data, GbmMtlDataset):
            data = GbmMtlDataset(data, network, self.processing_class, most_streamed=streamed)
        if not len(data):
            raise UsageError(f"The training data has no label for any of the tasks {', '.join(network.tasks)}.")
        if untaught := [name for name in network.untrained_tasks if name not in data.tasks]:
            raise UsageError("\n".join(map(NO_SOURCE_LABELS.format, untaught)))
        return data

    def call_model_init(self, trial: Any = None) -> Any:
        model = self._adopted(super().call_model_init(trial))
        if getattr(self, "is_in_train", False):
            forget_tuning(model.config)
        return model

    def _adopted(self, model: Any) -> Any:
        network = unwrapped(model)
        if self.args.lora_rank:
            add_lora(network, self.args.lora_rank)
        if has_adapters(network):
            unfreeze_new_tasks(network)
        freeze(network.encoder, self.args)
        network.learn_task_weights(self.args.balancer == "uncertainty")
        for name in ("pad_token_id", "bos_token_id", "eos_token_id"):  # Else the Trainer does it, with a warning.
            setattr(network.config, name, getattr(self.processing_class, name))
        # Its card, recipe and scores are about to be out of date, so saving must not carry them along.
        network.name_or_path = ""
        self._earlier_tuning = Tuning(dict(network.config.thresholds), dict(network.config.calibration))
        self._cheaper_operations = CheaperOperations(network)
        return model

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        if self.optimizer is None:
            args, decayed = self.args, set(self.get_decay_parameter_names(self.network))
            tower_rate = args.learning_rate if args.tower_learning_rate is None else args.tower_learning_rate
            rates = {"encoder": args.learning_rate, "uncertainties": args.uncertainty_learning_rate}
            groups = defaultdict(list)
            for name, parameter in self.network.named_parameters():
                if parameter.requires_grad:
                    is_fresh = name in self._fresh_parameters and args.fresh_learning_rate is not None
                    rate = rates.get(name.split(".")[0], args.fresh_learning_rate if is_fresh else tower_rate)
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

    def train(self, resume_from_checkpoint: str | bool | None = None, *args: Any, **kwargs: Any) -> Any:
        forget_tuning(self.network.config)  # It was fitted to the weights as they were.
        resume = self.args.resume_from_checkpoint if resume_from_checkpoint is None else resume_from_checkpoint
        checkpoint = complete_checkpoint(resume, Path(self.args.output_dir))
        if self.args.average_epochs:
            self.remove_callback(WeightAverage)
            self._average = WeightAverage(self.args.average_epochs, Path(checkpoint) if checkpoint else None)
            self.add_callback(self._average)
        pulled = [each for each in self.network.parameters() if each.requires_grad and self.args.pull_back]
        starts = [each.detach().to("cpu", copy=True) for each in pulled]
        output = super().train(checkpoint, *args, **kwargs)
        if self._average and self._average.count:
            self._average.put_into_model()
        elif self.state.best_model_checkpoint and not self.args.load_best_model_at_end:
            self.accelerator.wait_for_everyone()
            self._load_best_model()
        for weight, start in zip(pulled, starts, strict=True):
            weight.data.lerp_(start.to(weight.device), self.args.pull_back)
        self.network.untrained_tasks = ()
        return output

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        if has_adapters(self.network):
            load_adapted(self.network, Path(resume_from_checkpoint))
        else:
            super()._load_from_checkpoint(resume_from_checkpoint, model)

    def _load_best_model(self) -> None:
        if has_adapters(self.network):
            load_adapted(self.network, Path(self.state.best_model_checkpoint))
        else:
            super()._load_best_model()

    def _save_optimizer_and_scheduler(self, output_dir: str) -> None:
        super()._save_optimizer_and_scheduler(output_dir)
        if self._average and self.args.should_save:
            self._average.save(Path(output_dir))

    def _save(self, output_dir: str | None = None, state_dict: Any = None) -> None:
        folder = Path(output_dir or self.args.output_dir)
        if not has_adapters(self.network):
            super()._save(output_dir, state_dict)
        elif self.args.should_save:  # The stock Trainer would save the adapters alone.
            self.network.save_pretrained(folder)
            self.processing_class.save_pretrained(folder)
            if folder.name == f"checkpoint-{self.state.global_step}":
                save_adapted(self.network, folder)
        if self.args.should_save:
            (folder / TRAINING_ARGS_NAME).unlink(missing_ok=True)  # A pickle that resuming does not read.
            self._write_card(folder)

    def create_model_card(self, **stock_fields: Any) -> None:
        """The card is written from the model and the run. The stock method's fields go into its metadata."""
        if unknown := stock_fields.keys() - CARD_FIELDS.keys():
            raise UsageError(f"The model card takes {', '.join(CARD_FIELDS)}, but not {', '.join(sorted(unknown))}.")
        if self.is_world_process_zero():
            self._write_card(Path(self.args.output_dir), **stock_fields)

    def _write_card(self, folder: Path, **fields: Any) -> None:
        averaged = self._average.count if self._average else 0
        is_chosen = bool(self.state.best_model_checkpoint)
        write_model_card(folder, self.network, self.args, self.facts, self.scores, averaged, is_chosen, fields)


def _checked(args: Any, tokenizer: Any, others: Mapping[str, Any]) -> GbmMtlTrainingArguments:
    if not isinstance(args, GbmMtlTrainingArguments):
        raise UsageError("GbmMtlTrainer takes GbmMtlTrainingArguments, a subclass of TrainingArguments.")
    if tokenizer is None:
        raise UsageError("GbmMtlTrainer reads raw text, so it needs the tokenizer as processing_class.")
    if others.get("compute_loss_func") and args.balancer != "fixed":
        raise UsageError(f"compute_loss_func replaces the sum of the tasks' losses, which {args.balancer} works on.")
    if args.n_gpu > 1:
        logger.warning(
            "Training uses one of the %d GPUs. To use all, start it with: accelerate launch --multi_gpu -m "
            "gbm_mtl_commands train ...",
            args.n_gpu,
        )
        args._n_gpu = 1  # DataParallel cannot split these batches.
    return args

"""The part of the Trainer that scores a model, and predicts."""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any

import torch
from accelerate.utils import gather_object
from transformers.trainer_pt_utils import nested_numpify
from transformers.trainer_utils import EvalPrediction, PredictionOutput, denumpify_detensorize, speed_metrics

from ..evaluation.metrics import Scores
from ..evaluation.scoring import Judged, all_scores, analyse, judge
from ..model.annotations import Example
from ..model.errors import UsageError
from ..model.prediction import Analysis, Predictor, RunBatch, run_in_torch, text_encoder
from .dataset import Sources, as_examples
from .features import training_rows
from .lora import unwrapped
from .predictions import by_task, logits_and_targets
from .steps import MultiTaskSteps
from .tuning import RememberingPredictor, Tuning, tune

Labelled = Mapping[str, Sequence[Example]]


class Evaluating(MultiTaskSteps):
    selection_keys: Sequence[str] = ()
    reports_loss = True  # It takes a second pass over the data.
    _earlier_tuning: Tuning

    def evaluate(
        self, eval_dataset: Sources | None = None, ignore_keys: Any = None, metric_key_prefix: str = "eval"
    ) -> Scores:
        sources = self.eval_dataset if eval_dataset is None else self._read(eval_dataset)
        if not sources:
            raise UsageError("There is nothing to evaluate on: pass an eval_dataset.")
        wants_arrays = self.compute_metrics is not None and not self.args.prediction_loss_only
        arrays = self._arrays(sources, ignore_keys) if wants_arrays else None
        metrics = self._metrics(sources, arrays, metric_key_prefix)
        self.log(dict(metrics))
        self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def predict(self, test_dataset: Sources, ignore_keys: Any = None, metric_key_prefix: str = "test") -> Any:
        """`predictions` and `label_ids` have, by task, a row for each example. `ignore_keys` are tasks to leave out."""
        started, sources = time.time(), self._read(test_dataset)
        arrays = self._arrays(sources, ignore_keys)
        is_labelled = any(example.marks for examples in sources.values() for example in examples)
        metrics = self._metrics(sources, arrays, metric_key_prefix) if is_labelled else {}
        metrics |= speed_metrics(metric_key_prefix, started, sum(map(len, sources.values())))
        self.control = self.callback_handler.on_predict(self.args, self.state, self.control, metrics)
        return PredictionOutput(arrays.predictions, arrays.label_ids if is_labelled else None, metrics)

    def calibrate(self, model: Any, run: RunBatch | None = None) -> Scores:
        """Fit the model's thresholds and scores to the validation data, and return its scores there."""
        predictor = RememberingPredictor(model.config, self.processing_class, run or _run(model))
        judged = partial(self._judged, predictor, self.eval_dataset or {})
        return all_scores(tune(model.config, judged, self._earlier_tuning))

    def score(self, model: Any, sources: Labelled, run: RunBatch | None = None) -> Scores:
        return all_scores(self._judged(Predictor(model.config, self.processing_class, run or _run(model)), sources))

    def _read(self, data: Sources | None) -> dict[str, list[Example]]:
        return {name: list(each) for name, each in as_examples(data, self.network.config, "validation").items()}

    def _judged(self, predictor: Predictor, sources: Labelled) -> list[Judged]:
        """Every process predicts its own stretch of the examples, so each one counts once."""
        rank, world_size = self.args.process_index, self.args.world_size

        def run(examples: Sequence[Example], tasks: Sequence[str]) -> list[Analysis]:
            share = examples[len(examples) * rank // world_size : len(examples) * (rank + 1) // world_size]
            return gather_object(analyse(predictor, share, tasks, self.args.per_device_eval_batch_size))

        return judge(sources, predictor.task_configs, run)

    def _metrics(self, sources: Labelled, arrays: EvalPrediction | None, prefix: str) -> Scores:
        scores = self.score(self.model, sources)
        if self.selection_keys and all(key in scores for key in self.selection_keys):
            scores["score"] = fmean(scores[key] for key in self.selection_keys)
        if self.reports_loss:
            scores["loss"] = self._mean_loss(sources)
        if self.compute_metrics and arrays is not None:
            own = denumpify_detensorize(self.compute_metrics(arrays))
            scores |= {key.removeprefix(f"{prefix}_"): value for key, value in own.items()}
        return {f"{prefix}_{key}": value for key, value in scores.items()}

    def _arrays(self, sources: Labelled, left_out: Sequence[str] | None) -> EvalPrediction:
        predictor = Predictor(self.network.config, self.processing_class, _run(self.model))
        examples = [example for examples in sources.values() for example in examples]
        logits, targets = (
            by_task({task: rows for task, rows in each.items() if task not in (left_out or ())}, predictor.tasks)
            for each in logits_and_targets(predictor, examples, self.args.per_device_eval_batch_size)
        )
        if self.preprocess_logits_for_metrics:
            logits = self.preprocess_logits_for_metrics(logits, targets)
        return EvalPrediction(nested_numpify(logits), nested_numpify(targets))

    @torch.no_grad()
    def _mean_loss(self, sources: Labelled) -> float:
        """The mean over each source's rows, and then over the sources, which take turns in training."""
        model, size, means = self.model.eval(), self.args.per_device_eval_batch_size, []
        encode, collate = text_encoder(self.network.config, self.processing_class), self._collator()
        for examples in sources.values():
            rows = list(training_rows(examples, self.network.tasks, encode))
            batches = [rows[start : start + size] for start in range(0, len(rows), size)]
            losses = [len(each) * self.compute_loss(model, self._prepare_inputs(collate(each))) for each in batches]
            means += [float(sum(losses)) / len(rows)] if rows else []
        return sum(means) / len(means) if means else float("nan")


def _run(model: Any) -> RunBatch:
    return run_in_torch(unwrapped(model.eval()))

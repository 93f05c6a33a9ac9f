import sys
from collections.abc import Sequence
from typing import Any

from tqdm.auto import tqdm
from transformers import TrainerCallback


class Progress(TrainerCallback):
    """A bar with the time left, and a line for each log. The stock callbacks write theirs to standard output."""

    def __init__(self, shown_scores: Sequence[str]) -> None:
        self._shown = {"loss", "eval_score", *(f"eval_{key}" for key in shown_scores)}
        self._bar: Any = None

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar = tqdm(
            desc="Training",
            total=state.max_steps,
            initial=state.global_step,
            unit="step",
            smoothing=0.01,
            mininterval=0.2 if sys.stderr.isatty() else 15,
            disable=bool(args.disable_tqdm) or not state.is_world_process_zero,
        )

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar.update()

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        shown = [
            f"{key} {value:.4f}"
            for key, value in logs.items()
            if key in self._shown or ("loss" in logs and key.endswith(("_loss", "_weight", "_gradient_cosine")))
        ]
        if shown and state.is_world_process_zero:
            tqdm.write(f"step {state.global_step}, epoch {state.epoch or 0:.2f}: {', '.join(shown)}", file=sys.stderr)

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar.close()


class CheckpointEachEvaluation(TrainerCallback):
    """Any evaluated model may be the best, so it is saved. This lets a run save more often than it evaluates."""

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        ends_epoch = float(state.epoch).is_integer() or control.should_training_stop
        if args.eval_strategy == "epoch" and ends_epoch:
            control.should_save = False  # Wait for the evaluation, which a run resumed from here would skip.

    def on_evaluate(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if args.save_strategy in ("steps", "epoch"):
            control.should_save = True

"""Sentences a second in training: the preset, the published loop on the same model, and a stock model per task."""

import argparse
import resource
import time
from collections.abc import Iterator
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import torch
from transformers import (
    AutoModelForTokenClassification,
    DataCollatorForTokenClassification,
    Trainer,
    TrainingArguments,
)

from modeling_gbm_mtl.training.run import prepare

from .machine import matmul_rate, print_table

PUBLISHED_LOOP = {
    "per_device_train_batch_size": 4,
    "batch_by_length": False,
    "optim": "adamw_torch",
    "weight_decay": 0.0,
    "max_grad_norm": 0.0,
    "freeze_embeddings": False,
    "bf16": False,
}
QUIET: dict[str, Any] = {"eval_strategy": "no", "save_strategy": "no", "logging_strategy": "no", "report_to": "none"}


def speed(trainer: Any, warm_up: int = 3) -> float:
    """Unpadded tokens a second, once the first steps are over."""
    steps: list[tuple[float, int]] = []

    def note(module: Any, arguments: Any, inputs: dict[str, Any]) -> None:
        steps.append((time.perf_counter(), int(inputs["attention_mask"].sum())))

    trainer.model.register_forward_pre_hook(note, with_kwargs=True)
    trainer.train()
    return sum(tokens for _, tokens in steps[warm_up:-1]) / (steps[-1][0] - steps[warm_up][0])


def stock_trainers(ours: Any, encoder: str, folder: str) -> Iterator[Trainer]:
    """On our rows, with our batch size, precision and frozen embeddings, and the stock grouping by length."""
    shared = ("per_device_train_batch_size", "max_steps", "bf16", "fp16", "use_cpu")
    for name, task in ours.model.tasks.items():
        rows = [
            {
                "input_ids": list(row.input_ids),
                "labels": row.targets[name].values.tolist() if name in row.targets else [-100] * len(row.input_ids),
            }
            for row in ours.train_dataset
        ]
        model = AutoModelForTokenClassification.from_pretrained(encoder, num_labels=len(task.classes))
        model.get_input_embeddings().requires_grad_(not ours.args.freeze_embeddings)
        yield Trainer(
            model,
            TrainingArguments(
                folder, train_sampling_strategy="group_by_length", **QUIET, **{k: getattr(ours.args, k) for k in shared}
            ),
            data_collator=DataCollatorForTokenClassification(ours.processing_class),
            train_dataset=rows,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="absa", help="a recipe whose tasks all label words")
    parser.add_argument("--preset", default="small")
    parser.add_argument("--sentences", type=int, default=800, help="how many each loop trains on")
    parser.add_argument("--alone", action="store_true", help="measure only the preset")
    options = parser.parse_args()

    def ours(batch_size: int = 16, **settings: Any) -> Any:
        folder, steps = f"{scratch}/{batch_size}", options.sentences // batch_size
        return prepare(options.task, preset=options.preset, output_dir=folder, max_steps=steps, **QUIET, **settings)[0]

    with TemporaryDirectory() as scratch:
        trainer = ours()
        tokens = speed(trainer)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        rates = {f"`{options.preset}`": tokens}
        if not options.alone:
            rates["The published loop"] = speed(ours(4, **PUBLISHED_LOOP))
            stock = stock_trainers(trainer, trainer.facts.recipe.encoder, scratch)
            rates["A stock model per task"] = 1 / sum(1 / speed(each) for each in stock)

    device = trainer.args.device.type
    # Each loop meets other sentences, so all are counted in sentences of the mean length.
    length = fmean(len(row.input_ids) for row in trainer.train_dataset)
    rows = [[name, f"{rate / length:.1f}", f"{tokens / rate:.2f}"] for name, rate in rates.items()]
    print_table(["Training", "Sentences a second", "Our ratio"], rows, device)
    weights = sum(module.weight.numel() for module in trainer.model.modules() if isinstance(module, torch.nn.Linear))
    # A weight costs two operations for each token forwards, and four backwards.
    share = 6 * weights * tokens / matmul_rate(device, torch.bfloat16 if trainer.args.bf16 else torch.float32)
    print(f"\nUnpadded tokens take {share:.0%} of the matrix-multiply rate. Peak memory: {peak:.1f} GiB.")


if __name__ == "__main__":
    main()

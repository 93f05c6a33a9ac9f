"""Train a model from a recipe or from your own file."""

import argparse
import json
import sys
from collections.abc import Sequence
from typing import Any

from .flags import add_data_flags, add_flag, add_switch, add_threads_flag, given
from .projects import accept_projects

TAKES_TRAINING_FLAGS = True
_FILES = ("train_file", "validation_file", "test_file")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_flag(parser, "teacher", metavar="CHECKPOINT", help="a trained teacher, in place of the recipe's")
    add_run_arguments(parser)


def add_run_arguments(parser: argparse.ArgumentParser, output_help: str = "default: a fresh runs/<task>-<n>") -> None:
    parser.epilog = (
        "Every flag of transformers.TrainingArguments works too (--seed, --max_steps, --learning_rate, --bf16, "
        "--resume_from_checkpoint, --push_to_hub, ...), as do --tower_learning_rate, --freeze_encoder, "
        "--freeze_embeddings, --freeze_layers, --lora_rank, --average_epochs, --batch_by_length, --step_decay_epochs, "
        "--step_decay_factor, --schedule round_robin|sampled|summed, --sampling_temperature, "
        "--balancer fixed|uncertainty|pcgrad and --log_gradient_cosines."
    )
    add_flag(parser, "task", help="a recipe file, or a built-in recipe such as sample, reviews, absa or smi")
    add_flag(parser, "preset", help="small (default), base or paper")
    add_flag(parser, "output_dir", metavar="DIR", help=output_help)
    add_flag(
        parser, "select_by", nargs="+", metavar="KEY", help="the validation scores whose mean picks the checkpoint"
    )
    add_threads_flag(parser)

    data = parser.add_argument_group("data")
    for split in ("train", "validation", "test"):
        add_flag(data, f"{split}_file", metavar="FILE")
    add_data_flags(data)
    add_flag(data, "language", metavar="CODE", help="whose rules split text into words (default: the data's)")
    add_switch(data, "lowercase", "lower-case all text (default: if the training text is)")
    add_switch(data, "keep_hyphens", "keep well-known as one word (default: if the training words do)")
    add_switch(data, "drop_leaks", "drop training examples that also occur in validation or test data")
    add_switch(data, "keep_leaks", "also score the validation and test texts that occur in training")
    add_switch(data, "score_test", "score the test data at the end (default); false while you compare settings")
    add_flag(data, "max_train_examples", type=int, metavar="N", help="train on a seeded sample of each source")
    add_flag(data, "pos_tags", help="where the task pos gets its labels: auto (default), file, universal or penn")
    add_flag(data, "spacy_model", metavar="NAME", help="the spaCy model for those (default: the language's small one)")

    model = parser.add_argument_group("model")
    add_flag(model, "encoder", metavar="ID")
    add_flag(model, "init_from", metavar="CHECKPOINT", help="go on from a trained model, such as included:reviews")
    add_switch(model, "replay", "go on teaching what --init_from knows (default: unless you give --task)")
    add_flag(model, "min_steps", type=int, metavar="N", help="lengthen a shorter run (with --init_from: usually 150)")
    add_flag(model, "bridge", help="gbm, gbm_residual, none, cross_stitch, attention or gate")
    add_flag(model, "block_pooling", help="weighted, mean or last")
    add_flag(model, "num_blocks", type=int, metavar="N", help="layers in a tower; 0 puts the heads on the encoder")
    for name in ("tower_width", "tower_heads", "tower_feedforward", "window_length"):
        add_flag(model, name, type=int, metavar="N")
    add_flag(model, "tower_dropout", type=float, metavar="P")


def run(arguments: argparse.Namespace) -> int:
    from modeling_gbm_mtl.training.run import train_and_score

    trainer, results = train_and_score(arguments.task, **settings_of(arguments))
    if trainer.is_world_process_zero():
        print(json.dumps({key: round(value, 4) for key, value in results.items()}, indent=2, ensure_ascii=False))
        print(*trainer.facts.change, f"The model is in {trainer.args.output_dir}", sep="\n", file=sys.stderr)
    return 0


def settings_of(arguments: argparse.Namespace, *own: str) -> dict[str, Any]:
    """The flags that were given, but for the command's `own`."""
    accept_projects()
    settings = given(arguments, *vars(arguments).keys() - {"command", "others", "task", *own})
    return settings | _training_flags(arguments.others)


def _training_flags(words: Sequence[str]) -> dict[str, Any]:
    """Only those that were given, so that the recipe decides the others."""
    from transformers import HfArgumentParser

    from modeling_gbm_mtl.corpora.schema import Recipe
    from modeling_gbm_mtl.corpora.training_arguments import ARGUMENT_NAMES, GbmMtlTrainingArguments
    from modeling_gbm_mtl.model.errors import UsageError, suggest

    parser = HfArgumentParser(GbmMtlTrainingArguments, exit_on_error=False, allow_abbrev=False)
    for action in parser._actions:
        action.default = argparse.SUPPRESS
        if action.dest == "resume_from_checkpoint":
            action.nargs, action.const, action.type = "?", "latest", None
    try:
        known, unknown = parser.parse_known_args(words)
    except argparse.ArgumentError as error:
        raise UsageError(str(error)) from error
    if unknown:
        names = [*ARGUMENT_NAMES, *Recipe.model_fields, "task", *_FILES]
        raise UsageError(f"unknown argument {unknown[0]}. {suggest(unknown[0], [f'--{name}' for name in names])}")
    return vars(known)

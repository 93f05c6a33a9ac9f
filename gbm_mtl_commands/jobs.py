"""From the flags that predict and report share to their input."""

import argparse
from pathlib import Path

from gbm_mtl_reviews.bulk.finder import ModelOptions
from gbm_mtl_reviews.intake import ColumnOptions, ReadOptions
from modeling_gbm_mtl.model.errors import UsageError

from .flags import DEFAULT_MODEL, given


def input_path(arguments: argparse.Namespace) -> Path | None:
    """None for standard input."""
    path = None if arguments.input == "-" else Path(arguments.input)
    if arguments.input == DEFAULT_MODEL or Path(arguments.input, "config.json").is_file():
        raise UsageError(f"{arguments.input} is a model. Name the file to analyse after it: [MODEL] INPUT.")
    if Path(arguments.model).is_file():
        raise UsageError(
            f"{arguments.model} is a file, and the first of two arguments is the model. "
            "Give one INPUT, and name the output with --output."
        )
    require_apart(arguments.output, path)
    if arguments.output and arguments.output.exists() and not arguments.output.is_file():
        raise UsageError(f"--output {arguments.output} is a folder, a device or a pipe. Name a plain file.")
    return path


def read_options(arguments: argparse.Namespace) -> ReadOptions:
    columns = {each.partition("=")[0]: each.partition("=")[2] or each for each in arguments.given}
    if arguments.results == "keep" and (columns or arguments.threshold is not None):
        raise UsageError("--results keep leaves the results as they are, so it takes no --threshold or --given.")
    options = given(arguments, "format", "encoding", "pair_column", "sheet", "skip_rows", "results")
    return ReadOptions(text_columns=arguments.text_column, given=columns, **options)


def require_apart(output: Path | None, source: Path | None) -> None:
    if output and source and output.exists() and source.exists() and output.samefile(source):
        raise UsageError(f"{output} is the input, which writing to it would destroy. Choose another file.")


def model_options(arguments: argparse.Namespace) -> ModelOptions:
    tasks = [name.strip() for name in arguments.tasks.split(",")] if arguments.tasks is not None else ()
    names = ("model", "threshold", "topics", "batch_size", "device", "dtype", "threads")
    return ModelOptions(tasks=tasks, **given(arguments, *names))


def column_options(arguments: argparse.Namespace) -> ColumnOptions:
    return ColumnOptions(
        **given(arguments, "rating", "rating_scale", "rating_order", "date", "date_order", "today", "by")
    )

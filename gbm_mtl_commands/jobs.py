"""From the flags that predict and report share to their input and their job."""

import argparse
from pathlib import Path

from modeling_gbm_mtl.checkpoints import load_config
from modeling_gbm_mtl.errors import UsageError
from modeling_gbm_mtl.serving.bulk import Job
from modeling_gbm_mtl.serving.inputs import Input
from modeling_gbm_mtl.serving.runtime import open_predictor

from .flags import DEFAULT_MODEL, given


def input_of(arguments: argparse.Namespace) -> Input:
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
    return input_at(path, arguments)


def input_at(path: Path | None, arguments: argparse.Namespace) -> Input:
    columns = {each.partition("=")[0]: each.partition("=")[2] or each for each in arguments.given}
    if arguments.results == "keep" and (columns or arguments.threshold is not None):
        raise UsageError("--results keep leaves the results as they are, so it takes no --threshold or --given.")
    options = given(arguments, "format", "encoding", "text_column", "pair_column", "sheet", "skip_rows", "results")
    return Input(path, given=columns, **options)


def job_of(arguments: argparse.Namespace, source: Input) -> Job:
    survey = source.survey(load_config(arguments.model))
    predictor = open_predictor(arguments.model, **given(arguments, "device", "dtype", "threads"))
    return Job(predictor, source, survey, arguments.threshold, arguments.batch_size)


def require_apart(output: Path | None, source: Path | None) -> None:
    if output and source and output.exists() and source.exists() and output.samefile(source):
        raise UsageError(f"{output} is the input, which writing to it would destroy. Choose another file.")

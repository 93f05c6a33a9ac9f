"""Analyse every text in a file."""

import argparse
import io
import sys
from pathlib import Path

from . import predict_folder
from .flags import add_flag, add_input_flags, add_overwrite_flag, add_topics_flag

_FORMATS = ("jsonl", "csv", "xlsx", "parquet", "sqlite")
_EXTENSIONS = {f".{name}": name for name in _FORMATS} | {".ndjson": "jsonl"}
_ENDINGS = ".jsonl, .csv, .xlsx, .parquet or .sqlite"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_flags(parser)
    add_flag(parser, "tasks", metavar="A,B", help="run only these tasks, such as statements (default: all)")
    add_topics_flag(parser)
    add_flag(parser, "output", metavar="FILE", help=f"{_ENDINGS} (default: standard output)")
    add_flag(
        parser,
        "output_format",
        choices=[*_FORMATS, "label_studio", "text"],
        help="default: by the extension; with no --output, text in colour on a terminal and jsonl elsewhere",
    )
    add_overwrite_flag(parser)
    add_flag(parser, "resume", action="store_true", help="refuse to start over if the interrupted run does not fit")
    predict_folder.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from gbm_mtl_reviews.bulk.job import open_job

    from .jobs import input_path, model_options, read_options

    if predict_folder.is_asked_for(arguments):
        return predict_folder.run(arguments)
    output = arguments.output = None if arguments.output is None else Path(arguments.output)
    path, output_format = input_path(arguments), _output_format(arguments)
    with open_job(path, read_options(arguments), model_options(arguments)) as job:
        if output is None:
            if output_format == "csv" and isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(newline="")  # CSV has its own line ends, which Windows would double.
            job.write_to_stream(sys.stdout, output_format)
        elif output_format == "sqlite":
            job.write_to_project(output, overwrite=arguments.overwrite)
        else:
            job.write_to_file(output, output_format, overwrite=arguments.overwrite, resume=arguments.resume)
    return 0


def _output_format(arguments: argparse.Namespace) -> str:
    from modeling_gbm_mtl.model.errors import UsageError

    output, named = arguments.output, arguments.output_format
    if output is None:
        if arguments.resume:
            raise UsageError("--resume needs the --output of the interrupted run.")
        if named in ("xlsx", "parquet", "sqlite"):
            raise UsageError(f"--output_format {named} needs a file. Name it with --output.")
        return named or ("text" if sys.stdout.isatty() else "jsonl")
    if not (named or output.suffix.lower() in _EXTENSIONS):
        raise UsageError(f"--output {output} should end in {_ENDINGS}, or come with --output_format.")
    if not output.parent.is_dir():
        raise UsageError(f"--output {output} must be a file in a folder that exists.")
    return named or _EXTENSIONS[output.suffix.lower()]

"""Analyse every text in a file."""

import argparse
import sys
from pathlib import Path

from .flags import add_flag, add_input_flags

_EXTENSIONS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_flags(parser)
    add_flag(parser, "output", type=Path, metavar="FILE", help="F.jsonl or F.csv (default: standard output)")
    add_flag(
        parser,
        "output_format",
        choices=["jsonl", "csv", "label_studio", "text"],
        help="default: by the extension; with no --output, text in colour on a terminal and jsonl elsewhere",
    )
    add_flag(parser, "resume", action="store_true", help="go on with an interrupted run into the same --output")


def run(arguments: argparse.Namespace) -> int:
    from modeling_gbm_mtl.errors import UsageError
    from modeling_gbm_mtl.serving.runtime import model_digest

    from .jobs import input_of, job_of

    source, output = input_of(arguments), arguments.output
    if output is None:
        if arguments.resume:
            raise UsageError("--resume needs the --output of the interrupted run.")
        output_format = arguments.output_format or ("text" if sys.stdout.isatty() else "jsonl")
        job_of(arguments, source).write_to_stream(sys.stdout, output_format)
        return 0
    output_format = arguments.output_format or _EXTENSIONS.get(output.suffix.lower())
    if output_format is None:
        raise UsageError(f"--output {output} should end in .jsonl or .csv, or come with --output_format.")
    job = job_of(arguments, source)
    job.write_to_file(output, output_format, model_digest=model_digest(arguments.model), resume=arguments.resume)
    return 0

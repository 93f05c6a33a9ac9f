"""Analyse every text in a file."""

import argparse
import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from . import predict_folder
from .flags import add_flag, add_input_flags, add_topics_flag, given

if TYPE_CHECKING:
    from gbm_mtl_reviews.bulk.job import Job
    from gbm_mtl_reviews.intake.inputs import Input
    from modeling_gbm_mtl.model.saved_config import SavedConfig

_EXTENSIONS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".xlsx": "xlsx", ".parquet": "parquet"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_flags(parser)
    add_topics_flag(parser)
    add_flag(parser, "output", metavar="FILE", help=".jsonl, .csv, .xlsx or .parquet (default: standard output)")
    add_flag(
        parser,
        "output_format",
        choices=["jsonl", "csv", "xlsx", "parquet", "label_studio", "text"],
        help="default: by the extension; with no --output, text in colour on a terminal and jsonl elsewhere",
    )
    add_flag(parser, "resume", action="store_true", help="go on with an interrupted run into the same --output")
    predict_folder.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from modeling_gbm_mtl.model.errors import UsageError
    from modeling_gbm_mtl.runtime.analyser import checked_topics
    from modeling_gbm_mtl.runtime.checkpoints import read_config
    from modeling_gbm_mtl.runtime.files import locked
    from modeling_gbm_mtl.runtime.predictors import model_digest

    from .jobs import input_of

    if predict_folder.is_asked_for(arguments):
        return predict_folder.run(arguments)
    arguments.output = None if arguments.output is None else Path(arguments.output)
    source, output = input_of(arguments), arguments.output
    config = read_config(arguments.model)
    topics = checked_topics(arguments.topics, config.task_configs)
    if output is None:
        output_format = arguments.output_format or ("text" if sys.stdout.isatty() else "jsonl")
        if arguments.resume:
            raise UsageError("--resume needs the --output of the interrupted run.")
        if output_format in ("xlsx", "parquet"):
            raise UsageError(f"--output_format {output_format} needs a file. Name it with --output.")
        if output_format == "csv" and isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(newline="")  # CSV has its own line ends, which Windows would double.
        _job(arguments, config, source, topics).write_to_stream(sys.stdout, output_format)
        return 0
    output_format = arguments.output_format or _EXTENSIONS.get(output.suffix.lower())
    if output_format is None:
        raise UsageError(
            f"--output {output} should end in .jsonl, .csv, .xlsx or .parquet, or come with --output_format."
        )
    if not output.parent.is_dir():
        raise UsageError(f"--output {output} must be a file in a folder that exists.")
    with locked(output):
        job = _job(arguments, config, source, topics)
        identity = f"{model_digest(config)} {topics}"
        job.write_to_file(output, output_format, identity=identity, resume=arguments.resume)
    return 0


def _job(
    arguments: argparse.Namespace, config: "SavedConfig", source: "Input", topics: dict[str, list[str]] | None
) -> "Job":
    from gbm_mtl_reviews.bulk.job import Job
    from modeling_gbm_mtl.runtime.analyser import topic_assigner
    from modeling_gbm_mtl.runtime.predictors import open_predictor

    survey = source.survey(config)
    predictor = open_predictor(config, **given(arguments, "device", "dtype", "threads"))
    assign_topics = topic_assigner(topics, config.task_configs)
    return Job(predictor, source, survey, arguments.threshold, arguments.batch_size, assign_topics)

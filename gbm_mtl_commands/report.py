"""Sum up a file of texts, or predict's JSON Lines, in one HTML page."""

import argparse
import sys
from pathlib import Path

from .flags import add_flag, add_input_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_flags(parser)
    add_flag(parser, "output", type=Path, required=True, metavar="F.html")
    add_flag(parser, "by", metavar="COLUMN", help="break the findings down by this column")
    add_flag(parser, "title", help="default: the input's name")


def run(arguments: argparse.Namespace) -> int:
    from modeling_gbm_mtl.checkpoints import load_config
    from modeling_gbm_mtl.errors import UsageError
    from modeling_gbm_mtl.report import write_report
    from modeling_gbm_mtl.segmentation import Segmenter

    from .jobs import input_of, job_of

    config, source = load_config(arguments.model), input_of(arguments)
    results = source.stored_results(config)
    if results is None:
        job = job_of(arguments, source)
        results = (answer.result for chunk in job.answers(job.items()) for _, answer in chunk)
    elif arguments.threshold is not None or arguments.given:
        raise UsageError(
            f"{source.path} holds results already. --threshold and --given go with predict, or with texts."
        )
    write_report(
        results,
        tasks=config.task_configs,
        split=Segmenter(config.language, keep_hyphens=config.keep_hyphens),
        language=config.language,
        output=arguments.output,
        title=arguments.title or (source.path.name if source.path else "Standard input"),
        by=arguments.by,
    )
    print(f"The report is in {arguments.output}", file=sys.stderr)
    return 0

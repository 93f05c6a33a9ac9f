"""Say what goes wrong, for how many, and what people ask for: as a page, a workbook or JSON."""

import argparse
import logging
from functools import cache
from pathlib import Path

from .flags import add_column_flags, add_flag, add_input_flags, add_overwrite_flag, add_topics_flag, given

logger = logging.getLogger("gbm_mtl_reviews.report")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_flags(parser)
    add_flag(parser, "output", type=Path, required=True, metavar="FILE", help="F.html, F.xlsx or F.json")
    add_overwrite_flag(parser)
    add_topics_flag(parser)
    add_flag(
        parser, "save_topics", type=Path, metavar="F.yaml", help="write the topics as the file that --topics reads"
    )
    add_column_flags(parser)
    add_flag(parser, "focus", type=_focus, metavar="COLUMN=VALUE", help="report on one group, beside the rest")
    add_flag(parser, "language", metavar="CODE", help="keep only this language (default: all that the model knows)")
    add_flag(parser, "title", help="default: the input's name")


def run(arguments: argparse.Namespace) -> int:
    from gbm_mtl_reviews.pipeline import ModelOptions, make_report
    from gbm_mtl_reviews.report.output import check_output, check_topics_output, save_topics, write_report
    from gbm_mtl_reviews.report.summary import notes_of

    from .jobs import column_options, input_path, read_options, require_apart

    path, output, overwrite = input_path(arguments), arguments.output, arguments.overwrite
    check_output(output, overwrite=overwrite)
    if arguments.save_topics:
        require_apart(arguments.save_topics, path)
        check_topics_output(arguments.save_topics, overwrite=overwrite)
    say = cache(lambda text: logger.info("%s", text))  # Each note once.
    report = make_report(
        path,
        model=ModelOptions(**given(arguments, "model", "threshold", "batch_size", "device", "dtype", "threads")),
        read=read_options(arguments),
        columns=column_options(arguments),
        say=say,
        **given(arguments, "topics", "focus", "title", "language", "keep_repeats"),
    )
    write_report(report, output, overwrite=overwrite)
    for note in notes_of(report):
        say(note.text)
    say(f"The report is in {output}")
    if arguments.save_topics:
        save_topics(report, arguments.save_topics, overwrite=overwrite)
    return 0


def _focus(text: str) -> tuple[str, str]:
    column, _, value = text.partition("=")
    if not column.strip() or not value.strip():
        raise argparse.ArgumentTypeError(f"expected a column and a value, such as branch=Harbour, found '{text}'")
    return column.strip(), value

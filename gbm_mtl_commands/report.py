"""Say what reviews complain of, what it costs, and where: as a page, a workbook or JSON."""

import argparse
import re
import sys
from pathlib import Path

from .flags import add_flag, add_input_flags, add_topics_flag


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_flags(parser)
    add_flag(parser, "output", type=Path, required=True, metavar="FILE", help="F.html, F.xlsx or F.json")
    add_topics_flag(parser)
    add_flag(
        parser, "save_topics", type=Path, metavar="F.yaml", help="write the topics as the file that --topics reads"
    )
    add_flag(parser, "rating", metavar="COLUMN", help="estimate what each complaint costs in this rating")
    add_flag(parser, "rating_scale", type=_scale, metavar="LOW-HIGH", help="such as 1-7 (default: told by the values)")
    add_flag(parser, "date", metavar="COLUMN", help="show complaints over time")
    add_flag(parser, "date_order", choices=["dmy", "mdy"], help="for dates such as 03/04/2025")
    add_flag(parser, "by", action="append", default=[], metavar="COLUMN", help="compare its groups; may be repeated")
    add_flag(parser, "language", metavar="CODE", help="leave out reviews in any other (default: the model's; xx: none)")
    add_flag(parser, "keep_repeats", action="store_true", help="count a repeated review each time")
    add_flag(parser, "title", help="default: the input's name")


def run(arguments: argparse.Namespace) -> int:
    from gbm_mtl_reviews.report import check_output, write_report
    from modeling_gbm_mtl.model.errors import UsageError
    from modeling_gbm_mtl.runtime.files import locked, write_atomically
    from modeling_gbm_mtl.runtime.topics.lists import topics_as_yaml

    from .jobs import input_of, require_apart
    from .report_input import report_of

    source, topics_file = input_of(arguments), arguments.save_topics
    check_output(arguments.output)
    require_apart(topics_file, source.path)
    if topics_file and topics_file.suffix.lower() not in (".yaml", ".yml"):
        raise UsageError(f"--save_topics {topics_file} should end in .yaml.")
    with locked(arguments.output):
        report = report_of(arguments, source)
        write_report(report, arguments.output)
    for note in report.figures["notes"]:
        print(note, file=sys.stderr)
    print(f"The report is in {arguments.output}", file=sys.stderr)
    if topics_file:
        if not (report.findings and report.findings.topics):
            raise UsageError("--save_topics: there are no topics to save, since no opinions were found.")
        write_atomically(topics_file, topics_as_yaml(report.findings.topics))
    return 0


def _scale(text: str) -> tuple[float, float]:
    match = re.fullmatch(r"(-?\d+)(?:-|\.\.|,)(-?\d+)", text)
    if not match or int(match[1]) >= int(match[2]):
        raise argparse.ArgumentTypeError(f"expected the lowest and the highest rating, such as 1-7, found '{text}'")
    return int(match[1]), int(match[2])

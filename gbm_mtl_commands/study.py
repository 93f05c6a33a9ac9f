"""Train a recipe in several forms and with several seeds, and test which differences are real."""

import argparse
import sys
from pathlib import Path

from . import train
from .flags import add_flag, positive

TAKES_TRAINING_FLAGS = True


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", choices=["ablation", "bridges", "blocks", "probe"])
    add_flag(parser, "seeds", type=positive, default=3, metavar="N", help="for each row, from --seed up (default: 3)")
    add_flag(parser, "rows", nargs="+", default=[], metavar="NAME", help="only these, such as hard_sharing full")
    add_flag(parser, "runs_dir", type=Path, metavar="DIR", help="where runs are kept and found (default: OUTPUT/runs)")
    train.add_run_arguments(parser, output_help="for the table, the JSON and the plot (default: studies)")


def run(arguments: argparse.Namespace) -> int:
    from modeling_gbm_mtl.studies.study import study

    page = study(
        arguments.study,
        arguments.task,
        output_dir=Path(arguments.output_dir or "studies"),
        seeds=arguments.seeds,
        row_names=arguments.rows,
        runs_dir=arguments.runs_dir,
        **train.settings_of(arguments, "study", "output_dir", "seeds", "rows", "runs_dir"),
    )
    print(page.read_text(encoding="utf-8"), end="")
    print(f"The table, its JSON and its plot are in {page.parent}", file=sys.stderr)
    return 0

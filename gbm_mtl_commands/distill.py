"""Teach a small model from a trained one, on labelled data and on any unlabelled text."""

import argparse

from . import train
from .flags import add_flag

TAKES_TRAINING_FLAGS = True


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "teacher", metavar="TEACHER", help="a folder, a Hub id, included:reviews, or self for a first run of --task"
    )
    add_flag(parser, "unlabelled", action="extend", nargs="+", metavar="FILE", help="texts for the teacher to label")
    add_flag(
        parser, "text_column", metavar="COLUMN", help="of those (default: the one named text, or an obvious other)"
    )
    add_flag(parser, "unlabelled_encoding", metavar="NAME", help="of those (default: utf-8)")
    add_flag(parser, "teacher_share", type=float, metavar="P", help="its part in a labelled target (default: 0.5)")
    train.add_run_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    return train.run(arguments)

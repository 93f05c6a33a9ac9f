"""Bring an export, correct its findings and check its counts, in your browser."""

import argparse
import sys
from pathlib import Path

from .flags import DEFAULT_MODEL, add_flag


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default="~/gbm-mtl-projects",
        metavar="FOLDER",
        help="of projects (default: %(default)s)",
    )
    add_flag(parser, "port", type=int, default=0, metavar="N", help="default: any free port")
    add_flag(parser, "no_browser", action="store_true", help="only print the address")
    add_flag(parser, "model", default=DEFAULT_MODEL, help="that reads new exports (default: %(default)s)")


def run(arguments: argparse.Namespace) -> int:
    from gbm_mtl_reviews.web.app import run_app

    def announce(address: str) -> None:
        print(address, flush=True)
        print("The app runs at this address until you press Ctrl+C. Your work is saved as you go.", file=sys.stderr)

    run_app(arguments.folder, arguments.port, arguments.model, announce, opens_browser=not arguments.no_browser)
    return 0

"""Write a checkpoint as ONNX, which then serves as a MODEL."""

import argparse
import sys
from pathlib import Path

from .flags import add_flag


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a checkpoint: a folder or a Hub id")
    parser.add_argument("output_dir", type=Path, metavar="OUTPUT_DIR")
    add_flag(parser, "int8", action="store_true", help="quantise the weights: faster on a CPU, and slightly less exact")


def run(arguments: argparse.Namespace) -> int:
    from modeling_gbm_mtl.runtime.exports.export import export

    errors = export(arguments.model, arguments.output_dir, int8=arguments.int8)
    print(
        f"The export is in {arguments.output_dir}. Its logits are within {max(errors.values()):.3%} of the original's.",
        file=sys.stderr,
    )
    return 0

"""Write a checkpoint as ONNX, which then serves as a MODEL."""

import argparse
import sys
from itertools import islice
from pathlib import Path

from modeling_gbm_mtl.runtime.terminal import printable

from .flags import add_flag

_MOST_TEXTS = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a checkpoint: a folder or a Hub id")
    parser.add_argument("output_dir", type=Path, metavar="OUTPUT_DIR")
    add_flag(parser, "int8", action="store_true", help="quantise the weights: faster on a CPU, and slightly less exact")
    add_flag(parser, "check_file", type=Path, metavar="FILE", help="texts to judge it on (default: sample reviews)")


def run(arguments: argparse.Namespace) -> int:
    from modeling_gbm_mtl.runtime.checkpoints import read_config
    from modeling_gbm_mtl.runtime.exports.export import export
    from modeling_gbm_mtl.runtime.included import sibling_of

    config, texts = read_config(arguments.model), []
    if arguments.check_file:
        from gbm_mtl_reviews.intake import Reader, ReadOptions, example_of

        reviews = Reader(arguments.check_file, ReadOptions(results="replace"), tasks=config.task_configs)
        texts = [example_of(review) for review in islice(reviews, _MOST_TEXTS)]
    found = export(arguments.model, arguments.output_dir, int8=arguments.int8, texts=texts)
    whose = "your" if texts else "sample"
    lines = [f"The export is in {arguments.output_dir}. Against the checkpoint, on {whose} texts:"]
    for task, each in found.items():
        by_logits = "" if each.has_enough_findings else f", too few to judge by; logits within {each.logit_error:.3%}"
        lines.append(f"  {task}: {each.f1:.1%} agreement on {each.findings:,} findings{by_logits}")
    if sibling := sibling_of(config.folder):
        lines.append(f"It marks other languages as unknown. To read those, export {sibling.name}.")
    print(printable("\n".join(lines)), file=sys.stderr)
    return 0

"""Test whether two models differ on the same data, by a paired bootstrap."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from .flags import add_flag, add_model_flags
from .scored_data import (
    add_resamples_flag,
    add_scored_data_flags,
    judged_model,
    require_writable,
    scored_data,
    write_text,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_flags(parser)
    parser.add_argument("other", metavar="MODEL", help="the second model; a positive difference is in its favour")
    add_scored_data_flags(parser)
    add_resamples_flag(parser)
    add_flag(parser, "output", type=Path, metavar="F.json", help="write the comparison as JSON")


def run(arguments: argparse.Namespace) -> int:
    from modeling_gbm_mtl.evaluation.significance import paired_bootstrap
    from modeling_gbm_mtl.model.errors import UsageError

    from .tables import print_table

    require_writable(arguments.output, arguments)
    models = (arguments.model, arguments.other)
    corpora = [scored_data(model, arguments, rival) for model, rival in (models, models[::-1])]
    data = [corpus.split(arguments.split) for corpus in corpora]
    texts = [[(each.text, each.text_pair) for examples in sources.values() for each in examples] for sources in data]
    if texts[0] != texts[1]:
        raise UsageError(
            f"The two models have different {arguments.split} examples. Name the same data with --task or --test_file."
        )
    first, second = (judged_model(model, sources, arguments) for model, sources in zip(models, data, strict=True))
    comparisons = {key: asdict(each) for key, each in paired_bootstrap(first, second, arguments.resamples).items()}
    if not comparisons:
        raise UsageError("The two models have no score in common on this data.")
    if leaked := corpora[0].leaked[arguments.split]:
        comparisons = {key: each | {"leaked_texts": leaked} for key, each in comparisons.items()}
    if arguments.output:
        write_text(arguments.output, json.dumps(comparisons, indent=2, ensure_ascii=False) + "\n", arguments)
    print_table("score", comparisons)
    return 0

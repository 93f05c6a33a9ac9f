"""Score a model on labelled data, and show where it goes wrong."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import Any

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
    add_scored_data_flags(parser)
    add_resamples_flag(parser)
    add_flag(parser, "intervals", action="store_true", help="add the 95%% bootstrap interval of each main score")
    add_flag(parser, "by", action="append", default=[], metavar="COLUMN", help="also score by this column or task")
    add_flag(parser, "output", type=Path, metavar="F.json", help="write the scores and tables as JSON")
    add_flag(parser, "errors", type=Path, metavar="FILE", help="write the wrong predictions, as F.csv or F.jsonl")


def run(arguments: argparse.Namespace) -> int:
    from modeling_gbm_mtl.evaluation import error_analysis, scoring, significance

    from .tables import print_evaluation

    for path in (arguments.output, arguments.errors):
        require_writable(path, arguments)
    corpus = scored_data(arguments.model, arguments)
    for column in arguments.by:
        error_analysis.require_column(corpus.examples(arguments.split), column)
    judged = judged_model(arguments.model, corpus.split(arguments.split), arguments)

    prefix = "test" if arguments.split == "test" else "eval"
    scores = {f"{prefix}_{key}": value for key, value in scoring.all_scores(judged).items()}
    if leaked := corpus.leaked[arguments.split]:
        scores[f"{prefix}_leaked_texts"] = leaked
    if arguments.intervals:
        for key, (low, high) in significance.intervals(judged, arguments.resamples).items():
            scores |= {f"{prefix}_{key}_low": low, f"{prefix}_{key}_high": high}
    analyses = {
        source + each.task.name: error_analysis.analysis_of(each, arguments.by)
        for each, source in zip(judged, scoring.key_prefixes(judged), strict=True)
    }
    if arguments.output:
        report = json.dumps(scores | {"analysis": analyses}, indent=2, ensure_ascii=False)
        write_text(arguments.output, report + "\n", arguments)
    if arguments.errors:
        mistakes = [mistake for each in judged for mistake in error_analysis.mistakes(each)]
        write_text(arguments.errors, _as_text(mistakes, arguments.errors), arguments)
    print_evaluation(scores, analyses)
    return 0


def _as_text(mistakes: Sequence[Any], path: Path) -> str:
    from gbm_mtl_reviews.bulk.writers import csv_lines
    from modeling_gbm_mtl.evaluation.error_analysis import Mistake

    if path.suffix.lower() == ".csv":
        return "\ufeff" + csv_lines([[column.name for column in fields(Mistake)], *map(astuple, mistakes)])
    return "".join(json.dumps(asdict(mistake), ensure_ascii=False) + "\n" for mistake in mistakes)

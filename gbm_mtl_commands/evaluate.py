"""Score a model on labelled data, and show where it goes wrong."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import Any

from .flags import add_flag, add_model_flags
from .scored_data import add_resamples_flag, add_scored_data_flags, judged_model, require_writable, scored_data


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
        require_writable(path, arguments.test_file)
    sources = scored_data(arguments.model, arguments)
    for column in arguments.by:
        error_analysis.require_column([example for examples in sources.values() for example in examples], column)
    judged = judged_model(arguments.model, sources, arguments)

    prefix = "test" if arguments.split == "test" else "eval"
    scores = {f"{prefix}_{key}": value for key, value in scoring.all_scores(judged).items()}
    if arguments.intervals:
        for key, (low, high) in significance.intervals(judged, arguments.resamples).items():
            scores |= {f"{prefix}_{key}_low": low, f"{prefix}_{key}_high": high}
    analyses = {
        source + each.task.name: error_analysis.analysis_of(each, arguments.by)
        for each, source in zip(judged, scoring.key_prefixes(judged), strict=True)
    }
    if arguments.output:
        report = json.dumps(scores | {"analysis": analyses}, indent=2, ensure_ascii=False)
        arguments.output.write_text(report + "\n", encoding="utf-8")
    if arguments.errors:
        _write_mistakes([mistake for each in judged for mistake in error_analysis.mistakes(each)], arguments.errors)
    print_evaluation(scores, analyses)
    return 0


def _write_mistakes(mistakes: Sequence[Any], path: Path) -> None:
    from gbm_mtl_reviews.bulk.writers import csv_lines
    from modeling_gbm_mtl.evaluation.error_analysis import Mistake

    if path.suffix.lower() == ".csv":
        text = "\ufeff" + csv_lines([[column.name for column in fields(Mistake)], *map(astuple, mistakes)])
    else:
        text = "".join(json.dumps(asdict(mistake), ensure_ascii=False) + "\n" for mistake in mistakes)
    path.write_text(text, encoding="utf-8", newline="")

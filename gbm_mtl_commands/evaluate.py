"""Score a model on labelled data, and show where it goes wrong."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import Any

from .flags import add_data_flags, add_flag, add_model_flags, given


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_flags(parser)
    data = parser.add_mutually_exclusive_group()
    add_flag(data, "task", help="a recipe, whose data is scored (default: the checkpoint's own)")
    add_flag(data, "test_file", type=Path, metavar="FILE")
    add_flag(parser, "split", choices=["test", "validation"], default="test", help="of the recipe (default: test)")
    add_data_flags(parser)
    add_flag(parser, "by", action="append", default=[], metavar="COLUMN", help="also score by this column or task")
    add_flag(parser, "output", type=Path, metavar="F.json", help="write the scores and tables as JSON")
    add_flag(parser, "errors", type=Path, metavar="FILE", help="write the wrong predictions, as F.csv or F.jsonl")


def run(arguments: argparse.Namespace) -> int:
    from functools import partial

    from modeling_gbm_mtl.checkpoints import load_config
    from modeling_gbm_mtl.errors import UsageError
    from modeling_gbm_mtl.evaluation import error_analysis, scoring
    from modeling_gbm_mtl.serving.runtime import open_predictor
    from modeling_gbm_mtl.training.held_out import held_out_data

    from .jobs import require_apart
    from .tables import print_evaluation

    for path in filter(None, (arguments.output, arguments.errors)):
        require_apart(path, arguments.test_file)
        if path.is_dir() or not path.parent.is_dir():
            raise UsageError(f"{path} must be a file in a folder that exists.")
    config = load_config(arguments.model)
    options = given(arguments, "task", "test_file", "format", "encoding", "columns", "data_dir", "skip_bad_rows")
    sources = held_out_data(arguments.model, config, arguments.split, **options)
    for column in arguments.by:
        error_analysis.require_column([example for examples in sources.values() for example in examples], column)
    predictor = open_predictor(arguments.model, **given(arguments, "device", "dtype", "threads"))
    analyse = partial(scoring.analyse, predictor, batch_size=arguments.batch_size)
    judged = scoring.judge(sources, config.task_configs, analyse)

    prefix = "test" if arguments.split == "test" else "eval"
    scores = {f"{prefix}_{key}": value for key, value in scoring.all_scores(judged).items()}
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
    from modeling_gbm_mtl.evaluation.error_analysis import Mistake
    from modeling_gbm_mtl.serving.writers import csv_lines

    if path.suffix.lower() == ".csv":
        text = "\ufeff" + csv_lines([[column.name for column in fields(Mistake)], *map(astuple, mistakes)])
    else:
        text = "".join(json.dumps(asdict(mistake), ensure_ascii=False) + "\n" for mistake in mistakes)
    path.write_text(text, encoding="utf-8", newline="")

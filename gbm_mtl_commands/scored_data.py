"""The flags that name labelled data for a trained model, and a model judged on that data."""

import argparse
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from .flags import add_data_flags, add_flag, add_overwrite_flag, add_switch, given, positive
from .projects import accept_projects

if TYPE_CHECKING:
    from modeling_gbm_mtl.corpora.contents import Corpus
    from modeling_gbm_mtl.evaluation.scoring import Judged
    from modeling_gbm_mtl.model.annotations import Example


def add_scored_data_flags(parser: argparse.ArgumentParser, split: str = "test") -> None:
    data = parser.add_mutually_exclusive_group()
    add_flag(data, "task", help="a recipe, whose data is scored (default: the checkpoint's own)")
    add_flag(data, "test_file", type=Path, metavar="FILE")
    add_flag(parser, "split", choices=["test", "validation"], default=split, help=f"of the recipe (default: {split})")
    add_switch(parser, "keep_leaks", "also score the texts that the model was trained on")
    add_data_flags(parser)
    add_overwrite_flag(parser)


def add_resamples_flag(parser: argparse.ArgumentParser) -> None:
    add_flag(parser, "resamples", type=positive, default=2000, metavar="N", help="of the bootstrap (default: 2000)")


def scored_data(model: str, arguments: argparse.Namespace, *rivals: str) -> "Corpus":
    from modeling_gbm_mtl.corpora.held_out import held_out_corpus
    from modeling_gbm_mtl.corpora.schema import READING_OPTIONS
    from modeling_gbm_mtl.runtime.checkpoints import load_config

    accept_projects()
    options = given(arguments, "task", "test_file", *READING_OPTIONS, "data_dir", "skip_bad_rows", "keep_leaks")
    return held_out_corpus(model, load_config(model), arguments.split, rivals=rivals, **options)


def judged_model(model: str, sources: "dict[str, list[Example]]", arguments: argparse.Namespace) -> "list[Judged]":
    from modeling_gbm_mtl.evaluation.scoring import analyse, judge
    from modeling_gbm_mtl.runtime.predictors import open_predictor

    predictor = open_predictor(model, **given(arguments, "device", "dtype", "threads"))
    return judge(sources, predictor.config.task_configs, partial(analyse, predictor, batch_size=arguments.batch_size))


def require_writable(path: Path | None, arguments: argparse.Namespace) -> None:
    from modeling_gbm_mtl.runtime.files import require_replaceable

    from .jobs import require_apart

    if path:
        require_apart(path, arguments.test_file)
        require_replaceable(path, overwrite=arguments.overwrite)


def write_text(path: Path, text: str, arguments: argparse.Namespace) -> None:
    from modeling_gbm_mtl.runtime.files import output_file

    with output_file(path, overwrite=arguments.overwrite) as draft:
        draft.write_text(text, encoding="utf-8", newline="")

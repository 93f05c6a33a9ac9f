"""From report's flags to its analysis: of saved results where the input holds them, and otherwise of texts."""

import argparse
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gbm_mtl_reviews.bulk.job import Job
from gbm_mtl_reviews.intake.inputs import Input, Survey
from gbm_mtl_reviews.intake.saved import SavedResults, holds_results_of, tasks_in
from gbm_mtl_reviews.intake.screening import main_language
from gbm_mtl_reviews.report import Report, Request, analyse
from gbm_mtl_reviews.report.analysis import tasks_shown
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.saved_config import SavedConfig
from modeling_gbm_mtl.model.segmentation import Segmenter
from modeling_gbm_mtl.runtime.checkpoints import read_config
from modeling_gbm_mtl.runtime.predictors import open_predictor
from modeling_gbm_mtl.runtime.topics import read_topics

from .flags import DEFAULT_MODEL, given

logger = logging.getLogger("gbm_mtl_reviews.report")


def report_of(arguments: argparse.Namespace, source: Input) -> Report:
    request = Request(
        title=arguments.title or (source.path.name if source.path else "Standard input"),
        topics=None if arguments.topics is None else read_topics(arguments.topics),
        **given(arguments, "rating", "rating_scale", "date", "date_order", "by", "keep_repeats"),
    )
    saved = None
    if source.path and source.results != "replace":
        saved = SavedResults.at(source.path, **given(arguments, "format", "encoding"))
    head = saved.head() if saved else []
    config = read_config(arguments.model) if head and arguments.model != DEFAULT_MODEL else None
    if config:
        tasks = list(config.task_configs) if holds_results_of(head, config.task_configs) else []
    else:
        tasks = [] if arguments.given else tasks_in(head)
    if not (saved and tasks):
        return _of_rows(arguments, source, request, config)

    if arguments.threshold is not None or arguments.given:
        raise UsageError(
            f"{source.path} holds results already. --threshold and --given go with predict, or with --results replace."
        )
    logger.info("%s holds results, which are reported as they are.", source.path)
    usual = config.language if config else main_language(str(row.get("text")) for row in head)
    request = replace(request, language=arguments.language or usual, row_name="Result")
    return analyse(
        saved.examples(tasks_shown(tasks), tasks), tasks, request, split=_segmenter(config) if config else None
    )


def _of_rows(arguments: argparse.Namespace, source: Input, request: Request, config: SavedConfig | None) -> Report:
    config = config or read_config(arguments.model)
    items = list(source.items(config))

    def predict(places: Sequence[int]) -> Iterator[Example]:
        predictor = open_predictor(config, **given(arguments, "device", "dtype", "threads"))
        job = Job(predictor, source, Survey(len(places), {}), arguments.threshold, arguments.batch_size)
        return (answer.found for chunk in job.answers(items[place] for place in places) for _, answer in chunk)

    return analyse(
        ((item.row, item.query) for item in items),
        config.task_configs,
        replace(request, language=arguments.language or config.language),
        predict=None if source.results == "keep" else predict,
        split=_segmenter(config),
    )


def _segmenter(config: SavedConfig) -> Segmenter:
    return Segmenter(config.language, keep_hyphens=config.keep_hyphens)

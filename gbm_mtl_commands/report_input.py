"""From report's flags to its analysis: of saved results where the input holds them, and otherwise of texts."""

import argparse
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

from modeling_gbm_mtl.annotations import Example
from modeling_gbm_mtl.checkpoints import load_config
from modeling_gbm_mtl.configuration_gbm_mtl import GbmMtlConfig
from modeling_gbm_mtl.errors import UsageError
from modeling_gbm_mtl.report import Report, Request, analyse
from modeling_gbm_mtl.report.analysis import tasks_shown
from modeling_gbm_mtl.report.saved import SavedResults, holds_results_of, tasks_in
from modeling_gbm_mtl.report.screening import main_language
from modeling_gbm_mtl.segmentation import Segmenter
from modeling_gbm_mtl.serving.inputs import Input
from modeling_gbm_mtl.topics import read_topics

from .flags import DEFAULT_MODEL, given
from .jobs import job_of

logger = logging.getLogger("modeling_gbm_mtl.report")


def report_of(arguments: argparse.Namespace, source: Input) -> Report:
    request = Request(
        title=arguments.title or (source.path.name if source.path else "Standard input"),
        topics=None if arguments.topics is None else read_topics(arguments.topics),
        **given(arguments, "rating", "rating_scale", "date", "date_order", "by", "keep_repeats"),
    )
    saved = None
    if source.path and getattr(arguments, "results", None) != "replace":
        saved = SavedResults.at(source.path, **given(arguments, "format", "encoding"))
    head = saved.head() if saved else []
    config = load_config(arguments.model) if head and arguments.model != DEFAULT_MODEL else None
    tasks = tasks_in(head) if not arguments.given else []
    if config and holds_results_of(head, config.task_configs):
        tasks = list(config.task_configs)
    elif config and not {task.name for task in tasks} & {"opinion_tuples"} & {t.name for t in config.task_configs}:
        tasks = []
    if not (saved and tasks):
        return _of_texts(arguments, source, request)

    if arguments.threshold is not None or arguments.given:
        raise UsageError(
            f"{source.path} holds results already. --threshold and --given go with predict, or with texts."
        )
    logger.info("%s holds results, which are reported as they are.", source.path)
    language = arguments.language or (
        config.language if config else main_language(str(row.get("text")) for row in head)
    )
    examples = saved.examples(tasks_shown(tasks), tasks)
    request = replace(request, language=language, row_name="Result")
    return analyse(examples, tasks, request, split=config and _segmenter(config))


def _of_texts(arguments: argparse.Namespace, source: Input, request: Request) -> Report:
    job = job_of(arguments, source)
    config, items = job.predictor.config, list(job.items())

    def predict(places: Sequence[int]) -> Iterator[Example]:
        chosen = [items[place] for place in places]
        counted = replace(job, survey=job.survey and replace(job.survey, rows=len(chosen)))
        return (answer.found for chunk in counted.answers(chosen) for _, answer in chunk)

    numbered = ((item.row, replace(item.query, meta=item.meta)) for item in items)
    request = replace(request, language=arguments.language or config.language)
    return analyse(numbered, config.task_configs, request, predict=predict, split=_segmenter(config))


def _segmenter(config: GbmMtlConfig) -> Segmenter:
    return Segmenter(config.language, keep_hyphens=config.keep_hyphens)

"""From the input's rows to a report's content, in one pass."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.task_config import TaskConfig

from ..intake.screening import Screen, base_language
from .figures import figures_of
from .findings import FindingCollector, Findings
from .mentions import Section
from .opinions import opinion_source
from .request import Request
from .reviews import Reviews
from .sections import Collector, Split, plan_sections
from .summary import notes, statements
from .topic_figures import Figures

Predict = Callable[[Sequence[int]], Iterable[Example]]  # Takes the places, from 0, of the rows to analyse.


@dataclass(frozen=True)
class Report:
    figures: Figures
    reviews: Reviews
    findings: Findings | None
    sections: list[Section]  # Of the other tasks.


def analyse(
    numbered: Iterable[tuple[int, Example]],
    tasks: Sequence[TaskConfig],
    request: Request,
    *,
    predict: Predict | None = None,
    split: Split | None = None,
) -> Report:
    """`numbered` are the rows with their numbers. They have their marks already, or get them from `predict`."""
    source = opinion_source(tasks)
    if request.topics and not source:
        raise UsageError("--topics needs a model that finds opinions: tuples, or aspects with a polarity.")
    reviews = Reviews(request, Screen(request.language, keep_repeats=request.keep_repeats) if source else None)
    opinions = source and FindingCollector(source, request.topics)
    others = plan_sections(tasks, source, is_english=base_language(request.language) == "en", split=split)
    collectors: Sequence[Collector | FindingCollector] = [*others, opinions] if opinions else others

    examples: Iterable[Example] = reviews.keep(numbered)
    if predict:
        kept = [len(reviews) + reviews.left_out.total() - 1 for _ in examples]
        _ = reviews.columns  # A bad column is refused before the model's work.
        examples = predict(kept)
    for review, example in enumerate(examples):
        for collector in collectors:
            collector.add(review, reviews.texts[review], example)
    _ = reviews.columns

    findings = opinions.finish(reviews.texts) if opinions else None
    sections = [collector.finish() for collector in others]
    figures = figures_of(reviews, findings, sections)
    figures |= {"summary": statements(figures), "notes": notes(figures, reviews.column_names)}
    return Report(figures, reviews, findings, sections)


def tasks_shown(tasks: Sequence[TaskConfig]) -> list[TaskConfig]:
    """Those that a report reads, so that a large file's others need not be parsed."""
    source = opinion_source(tasks)
    needed = {name for each in plan_sections(tasks, source, is_english=False, split=None) for name in each.reads}
    return [task for task in tasks if task.name in needed | (source.reads if source else set())]

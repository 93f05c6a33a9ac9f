"""The one way from an export to a report: read it, find its statements, group them, and count."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.task_config import TaskConfig
from modeling_gbm_mtl.runtime.languages import base_language, evidence, likeliest
from modeling_gbm_mtl.runtime.topics import TopicSource, read_topics
from modeling_gbm_mtl.runtime.topics.encoder import PhraseEncoder

from .bulk.finder import Finder, ModelOptions, with_progress
from .intake import ColumnOptions, Reader, ReadOptions, StatementMaker, screen
from .intake.columns import read_columns
from .intake.opinions import opinion_source
from .intake.statements import STATEMENTS
from .problems import group_statements
from .report import Report, build_report
from .report.focus import read_focus
from .report.summary import left_out_in_words
from .reviews import LeftOut, Reason, Review
from .shaping import Board, column_options, is_placed
from .store import Project, is_project
from .store.embeddings import SavedEmbeddings

ANY_LANGUAGE = "xx"


def make_report(
    export: str | Path | None,
    *,
    model: ModelOptions | None = None,
    read: ReadOptions | None = None,
    columns: ColumnOptions | None = None,
    topics: TopicSource | None = None,
    focus: tuple[str, str] | None = None,
    title: str | None = None,
    language: str | None = None,
    keep_repeats: bool = False,
    say: Callable[[str], None] | None = None,
) -> Report:
    """`export` is a file, a folder of files, saved results, a project, or None for standard input.

    `focus` is a column and a value. `say` is told at once how the export is read; the report's notes have it too.
    """
    path, model = None if export is None else Path(export), model or ModelOptions()
    model = replace(model, any_language=model.any_language or language is not None)
    with _opened(path, model, read or ReadOptions(), say) as source:
        if isinstance(source, Project):
            columns = column_options(source, columns)
            if topics is None and is_placed(source):
                return _as_shaped(source, columns, language, keep_repeats, title=title or source.path.stem, focus=focus)
        finder = None if source.saved_tasks else report_finder(model)
        tasks = StatementMaker(finder.tasks if finder else source.saved_tasks)
        topics = source.topics if topics is None and isinstance(source, Project) else topics
        if topics is not None and not tasks.finds_statements:
            raise UsageError("--topics needs a model that finds statements or opinions.")
        topics = None if topics is None else read_topics(topics)
        rows = screen(_in_language(source, language), keep_repeats=keep_repeats or not tasks.finds_statements)
        reviews, left_out = _parted(
            rows, language, [task.name for task in (finder.tasks if finder else tasks.other_tasks)]
        )
        notes = source.notes

    if finder and reviews:
        # What can fail does so now, and not after hours of predicting.
        read_columns(reviews, columns)
        if focus:
            read_focus(reviews, *focus)
        if tasks.finds_statements:
            PhraseEncoder()
        finder.load()
        found = (review for chunk in with_progress(finder.chunks(reviews), len(reviews)) for review in chunk)
        reviews, unread = _parted(found, language, [task.name for task in tasks.other_tasks])
        left_out = sorted([*left_out, *unread], key=lambda each: (each.review.source, each.review.row))
    _require_reviews(len(reviews), left_out)

    return build_report(
        reviews,
        group_statements(reviews, topics, SavedEmbeddings(path)) if tasks.finds_statements else None,
        read_columns(reviews, columns),
        title=title or (path.resolve().name if path else "Standard input"),
        focus=focus,
        left_out=left_out,
        notes=notes,
        other_tasks=tasks.other_tasks,
    )


@contextmanager
def _opened(
    path: Path | None, model: ModelOptions, read: ReadOptions, say: Callable[[str], None] | None
) -> Iterator[Reader | Project]:
    if path and is_project(path):
        if read.results == "replace" or read.given or model.threshold is not None:
            raise UsageError(
                f"{path} is a project, which is reported as it stands. Use predict to change its findings."
            )
        with Project(path) as project:
            yield project
        return
    # Saved results need no model, so the included one is not opened for them.
    needs_tasks = model.model != ModelOptions().model or read.given or read.pair_column
    reader = Reader(path, read, tasks=Finder(model).tasks if needs_tasks else (), say=say)
    if reader.saved_tasks and (model.threshold is not None or read.given):
        raise UsageError(
            f"{path} holds results already. --threshold and --given go with predict, or with --results replace."
        )
    yield reader


def _as_shaped(
    project: Project, columns: ColumnOptions, language: str | None, keep_repeats: bool, **options: Any
) -> Report:
    """Just as the app shows it."""
    stored = list(project.stored())
    for place, review in enumerate(_in_language([each.review for each in stored], language)):
        reason = stored[place].left_out
        if reason in (None, Reason.OTHER_LANGUAGE) or (keep_repeats and reason is Reason.REPEATED):
            stored[place] = replace(stored[place], left_out=Reason.OTHER_LANGUAGE if review.unknown_language else None)
    board = Board(project, stored)
    _require_reviews(len(board.counted), board.left_out)
    board.place_the_rest(project)
    read = read_columns([each.review for each in board.counted], columns)
    # The sample stands only for the reviews that it was drawn from.
    return board.report(read, with_sample=not keep_repeats and language != ANY_LANGUAGE, **options)


def _require_reviews(count: int, left_out: Sequence[LeftOut]) -> None:
    if not count:
        reasons = left_out_in_words(Counter(each.reason for each in left_out))
        raise UsageError(f"There is no review to report on{f': the rows are {reasons}' if reasons else ''}.")


def report_finder(model: ModelOptions) -> Finder:
    """For the tasks that a report reads. Statements make a model's opinions needless."""
    tasks: Sequence[TaskConfig] = Finder(model).tasks
    opinions, names = opinion_source(tasks), {task.name for task in tasks}
    read = {STATEMENTS} if STATEMENTS in names else opinions.reads if opinions else set()
    read |= {task.name for task in StatementMaker(tasks).other_tasks}
    return Finder(replace(model, tasks=sorted(read), topics=None))


def _in_language(reviews: Iterable[Review], language: str | None) -> Iterator[Review]:
    """Marks the reviews that are plainly not in the one language that was asked for."""
    wanted = language and base_language(language)
    for review in reviews:
        if wanted == ANY_LANGUAGE:
            yield replace(review, unknown_language=None)
        elif wanted and (told := likeliest(evidence(review.text), [wanted])) != wanted:
            yield replace(review, unknown_language=told)
        else:
            yield review


def _parted(
    rows: Iterable[Review | LeftOut], language: str | None, tasks: Sequence[str]
) -> tuple[list[Review], list[LeftOut]]:
    """The reviews to count, and the others. Only the marks of `tasks` are kept, since they take most of the memory."""
    reviews, left_out = [], []
    for row in rows:
        if isinstance(row, LeftOut):
            left_out.append(row)
        elif row.unknown_language and language != ANY_LANGUAGE:
            left_out.append(LeftOut(row, Reason.OTHER_LANGUAGE))
        else:
            reviews.append(replace(row, marks={name: row.marks[name] for name in tasks if name in row.marks}))
    return reviews, left_out

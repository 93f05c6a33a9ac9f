"""From an input to its findings: in a stream, a file or a project."""

import logging
import pickle
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from data_scripts.lines import source_name
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.prediction import in_chunks
from modeling_gbm_mtl.model.task_config import Shape
from modeling_gbm_mtl.runtime.analyser import checked_topics, topic_assigner
from modeling_gbm_mtl.runtime.checkpoints import read_config
from modeling_gbm_mtl.runtime.files import locked, output_file, require_replaceable

from ..intake import Reader, ReadOptions, example_of
from ..reviews import Review
from ..store import Origin, Project, is_project
from . import projects
from .finder import Finder, ModelOptions, chosen_tasks, with_progress
from .journal import Journal
from .survey import Survey, changed, stamp
from .writers import Chunks, Writer

logger = logging.getLogger(__name__)


@contextmanager
def open_job(path: Path | None, read: ReadOptions | None = None, model: ModelOptions | None = None) -> Iterator["Job"]:
    """`path` is an export, saved results or a project, or None for standard input."""
    read, model = read or ReadOptions(), model or ModelOptions()
    finder = None if read.results == "keep" else Finder(model)
    with ExitStack() as stack:
        if path and is_project(path):
            source: Reader | Project = stack.enter_context(Project(path))
            for note in (note for note in source.notes if note.is_omission):
                logger.warning("%s", note.text)
        else:
            # The default model need not be the one that made saved results.
            config = (
                finder.config if finder else None if model.model == ModelOptions.model else read_config(model.model)
            )
            read = replace(read, predicts_labelled=True)
            source = Reader(path, read, tasks=config.task_configs if config else (), say=logger.warning)
        if source.saved_tasks and read.results is None:
            raise UsageError(
                f"{source_name(path)} holds results already, and predicting again would lose any corrections. To use "
                "or convert them untouched, give --results keep; or give --results replace."
            )
        yield Job(source, finder, model, has_open_columns=read.format == "jsonl")


class Job:
    """Without a finder, the source's own results are kept."""

    def __init__(
        self, source: Reader | Project, finder: Finder | None, options: ModelOptions, *, has_open_columns: bool = False
    ) -> None:
        self._source, self._finder, self._options = source, finder, options
        self._has_open_columns = has_open_columns  # Any record may bring another.
        self._stamp = stamp(source.path)

    def write_to_stream(self, stream: TextIO, output_format: str) -> None:
        survey, reviews = self._surveyed(None)
        if not (survey or self._has_open_columns or isinstance(self._source, Project)):
            survey = Survey(types={name: set() for name in self._source.columns}, has_topics=not self._finder)
            survey.has_headings = self._source.text_columns != ["text"]
        is_typed = self._source.path is None and sys.stdin.isatty()  # Someone waits for each line's answer.
        chunks = (c for each in reviews for c in self._chunks([each])) if is_typed else self._chunks(reviews)
        if not stream.isatty() and output_format != "text":
            chunks = self._reported(chunks, survey.rows if survey else None)
        for text in Writer(self._origin(survey), survey).texts(chunks, output_format):
            stream.write(text)
            stream.flush()

    def write_to_file(self, path: Path, output_format: str, *, overwrite: bool = False, resume: bool = False) -> None:
        """It goes on from a stopped run as far as that fits. With `resume`, one that does not fit is refused."""
        journal = self._finder and Journal(path, self._finder)
        with ExitStack() as stack:
            draft = stack.enter_context(output_file(path, overwrite=overwrite))
            survey, reviews = self._surveyed(draft.with_name(f"{draft.name}.input"))
            writer = Writer(self._origin(survey), survey)
            if output_format == "label_studio":
                config = stack.enter_context(output_file(path.with_suffix(".config.xml"), overwrite=overwrite))
                config.write_text(writer.labeling_config(), encoding="utf-8")
            chunks = journal.chunks(reviews, must_resume=resume) if journal else self._chunks(reviews)
            writer.save(self._reported(chunks, survey.rows if survey else None), output_format, draft)
        if journal:
            journal.path.unlink(missing_ok=True)

    def write_to_project(self, path: Path, *, overwrite: bool = False) -> None:
        """Adds the reviews that are new. With `overwrite`, another model may read them all. Corrections stay."""
        with locked(path):
            if not is_project(path):
                require_replaceable(path, overwrite=overwrite)
            reviews = list(self._reviews())
            if self._finder and not is_project(path):
                self._finder.load()  # Or a model that cannot run would leave a project that is tied to it.
            with projects.open_or_create(path, overwrite=overwrite) as project:
                if self._finder:
                    self._predict_into(project, self._finder, reviews, overwrite)
                else:
                    kept = [review for chunk in self._chunks(reviews) for review in chunk]
                    count = projects.take_results(project, kept, self._origin(Survey.of(kept)), self._source.notes)
                    logger.info("%s took in the corrections of %s review(s).", path, f"{count:,}")

    def _predict_into(self, project: Project, finder: Finder, reviews: list[Review], overwrite: bool) -> None:
        if not overwrite:
            projects.require_same_origin(project, finder.origin)
        elif project.origin != finder.origin:
            finder.load()
        before = len(project)
        project.add(reviews, self._source.notes)
        project.use(finder.origin)
        new, waiting = len(project) - before, project.waiting_count
        logger.info("%s of %s row(s) are new to %s.", f"{new:,}", f"{len(reviews):,}", project.path)
        for _ in self._reported(projects.fill(project, finder), waiting) if waiting else ():
            pass

    def _reviews(self) -> Iterator[Review]:
        yield from self._source.as_read() if self._finder and isinstance(self._source, Project) else self._source
        if stamp(self._source.path) != self._stamp:
            raise changed(source_name(self._source.path))

    def _surveyed(self, spool: Path | None) -> tuple[Survey | None, Iterator[Review]]:
        """A pipe can be read only once, so it has a survey only if it may wait in `spool`."""
        if self._source.is_repeatable:
            survey = Survey.of(self._reviews())
            return survey, survey.same_again(self._reviews(), source_name(self._source.path))
        if spool is None:
            return None, self._reviews()
        with spool.open("wb") as file:
            file.writelines(map(pickle.dumps, self._reviews()))
        return Survey.of(_unpickled(spool)), _unpickled(spool)

    def _chunks(self, reviews: Iterable[Review]) -> Iterator[list[Review]]:
        if self._finder:
            yield from self._finder.chunks(reviews)
            return
        tasks = self._source.saved_tasks
        assign_topics = topic_assigner(self._options.topics, tasks)
        for chunk in in_chunks(reviews, example_of):
            found = list(map(example_of, chunk))
            found = assign_topics(found, tasks) if assign_topics else found
            yield [replace(review, marks=own.marks) for review, own in zip(chunk, found, strict=True)]

    def _origin(self, survey: Survey | None) -> Origin:
        if self._finder:
            return self._finder.origin
        tasks = chosen_tasks(self._source.saved_tasks, self._options.tasks)
        if survey and survey.categories:
            categories = tuple(sorted(survey.categories))
            tasks = [replace(t, categories=t.categories or categories) if t.shape is Shape.TUPLES else t for t in tasks]
        source = self._source
        made = (source.origin if isinstance(source, Project) else Origin.from_brief(source.made_by)) or Origin(())
        return replace(made, tasks=tuple(tasks), topics=checked_topics(self._options.topics, tasks) or made.topics)

    def _reported(self, chunks: Chunks, total: int | None) -> Iterator[list[Review]]:
        unknown: Counter[str] = Counter()
        for chunk in with_progress(chunks, total or None, doing="Predicting" if self._finder else "Converting"):
            unknown.update(review.unknown_language for review in chunk if review.unknown_language)
            yield chunk
        if unknown:
            languages = ", ".join(language for language, _ in unknown.most_common(5))
            message = "%s row(s) are in a language that the model does not know (%s), and are marked unknown_language."
            logger.warning(message, f"{unknown.total():,}", languages)


def _unpickled(spool: Path) -> Iterator[Review]:
    """This run wrote it, in a folder that no other user can enter."""
    with spool.open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)

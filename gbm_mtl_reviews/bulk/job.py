"""Prediction over a whole file, a chunk at a time."""

import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from tqdm.auto import tqdm

from modeling_gbm_mtl.model.annotations import Example, Range
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.prediction import DEFAULT_BATCH_SIZE, Predictor, check_options, in_chunks
from modeling_gbm_mtl.model.segmentation import Segmenter
from modeling_gbm_mtl.model.task_config import TaskConfig
from modeling_gbm_mtl.runtime.files import write_atomically
from modeling_gbm_mtl.runtime.finding_tables import Answer

from ..intake.inputs import Input, Item, Survey
from .partial_file import PartialFile
from .writers import WRITERS, BinaryWriter, Writer


@dataclass(frozen=True)
class Job:
    predictor: Predictor
    source: Input
    survey: Survey | None
    threshold: float | None = None
    batch_size: int = DEFAULT_BATCH_SIZE
    assign_topics: Callable[[Sequence[Example], Sequence[TaskConfig]], list[Example]] | None = None

    def __post_init__(self) -> None:
        check_options(self.threshold, self.batch_size)

    def items(self) -> Iterator[Item]:
        return self.source.items(self.predictor.config)

    def answers(
        self, items: Iterable[Item], *, done: int = 0, quiet: bool = False
    ) -> Iterator[list[tuple[Item, Answer]]]:
        total, tasks = self.survey.rows if self.survey else None, self.predictor.task_configs
        interval = 0.2 if sys.stderr.isatty() else 15
        is_typed = self.source.path is None and sys.stdin.isatty()  # Someone waits for each line's answer.
        doing = "Converting" if self.source.results == "keep" else "Predicting"
        with tqdm(desc=doing, total=total, initial=done, unit="row", mininterval=interval, disable=quiet) as bar:
            for chunk in ([item] for item in items) if is_typed else in_chunks(items, lambda item: item.query):
                found, sentences = self._analysed([item.query for item in chunk])
                found = self.assign_topics(found, tasks) if self.assign_topics else found
                yield [
                    (item, Answer(item.number, item.row, example, ranges, tasks))
                    for item, example, ranges in zip(chunk, found, sentences, strict=True)
                ]
                bar.update(len(chunk))

    def write_to_stream(self, stream: TextIO, output_format: str) -> None:
        writer, items = self._writer(output_format)
        stream.write(writer.opening)
        for chunk in self.answers(items, quiet=stream.isatty() or output_format == "text"):
            stream.write("".join(writer.text(answer) for _, answer in chunk))
            stream.flush()
        stream.write(writer.closing)

    def write_to_file(self, path: Path, output_format: str, *, identity: str, resume: bool = False) -> None:
        """`identity` tells the model and the topics from any others. The caller holds the lock on `path`."""
        output = PartialFile(path, resume=resume)
        writer, items = self._writer(output_format)
        options = (identity, self.threshold, self.source.results, output_format, writer.opening)
        seen = hashlib.sha256(ascii(options).encode())

        done = output.progress.rows
        for item in islice(items, done):
            seen.update(_content(item))
        if done and seen.hexdigest() != output.progress.fingerprint:
            raise UsageError(
                f"The model, the options, the version of gbm-mtl or the first {done:,} rows are not those of the "
                "stopped run. Restore them, or start over without --resume."
            )
        if not done:
            output.start("\ufeff" * writer.starts_with_bom + writer.opening)
        for chunk in self.answers(items, done=done):
            for item, _ in chunk:
                seen.update(_content(item))
            text = "".join(writer.text(answer) for _, answer in chunk)
            output.append(text, rows=chunk[-1][0].number, fingerprint=seen.hexdigest())
        for ending, content in writer.side_files().items():
            write_atomically(path.with_suffix(ending), content)
        output.finish(writer.closing, convert=writer.convert if isinstance(writer, BinaryWriter) else None)

    def _analysed(self, queries: list[Example]) -> tuple[list[Example], list[list[Range]]]:
        """Each text with its marks, and its sentences."""
        if self.source.results == "keep":
            return queries, [[(words[0][0], words[-1][1]) for words in self._split(each.text)] for each in queries]
        analyses = self.predictor(queries, threshold=self.threshold, batch_size=self.batch_size)
        return [each.found for each in analyses], [each.sentences for each in analyses]

    @cached_property
    def _split(self) -> Segmenter:
        return Segmenter(self.predictor.config.language, keep_hyphens=self.predictor.config.keep_hyphens)

    def _writer(self, output_format: str) -> tuple[Writer, Iterator[Item]]:
        items = self.items()
        columns = self.survey.columns if self.survey else None
        if columns is None and output_format in ("csv", "xlsx") and self.source.format not in ("jsonl", "excel"):
            first = list(islice(items, 1))  # Such a table's first row has every column.
            columns, items = [column for item in first for column in item.meta], chain(first, items)
        topics = self.assign_topics is not None or bool(self.survey and self.survey.has_topics)
        topics |= self.survey is None and self.source.results == "keep"
        return WRITERS[output_format](self.predictor.task_configs, columns, topics), items


def _content(item: Item) -> bytes:
    return ascii((item.query.text, item.query.text_pair, item.query.marks, item.meta)).encode()

"""Prediction over a whole file, a chunk at a time."""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from tqdm.auto import tqdm

from ..errors import UsageError
from ..prediction import DEFAULT_BATCH_SIZE, Predictor, check_options, in_chunks
from .inputs import Input, Item, Survey
from .partial_file import PartialFile
from .writers import WRITERS, Answer, Writer


@dataclass(frozen=True)
class Job:
    predictor: Predictor
    source: Input
    survey: Survey | None
    threshold: float | None = None
    batch_size: int = DEFAULT_BATCH_SIZE

    def __post_init__(self) -> None:
        check_options(self.threshold, self.batch_size)

    def items(self) -> Iterator[Item]:
        return self.source.items(self.predictor.config)

    def answers(
        self, items: Iterable[Item], *, done: int = 0, quiet: bool = False
    ) -> Iterator[list[tuple[Item, Answer]]]:
        total = self.survey.rows if self.survey else None
        interval = 0.2 if sys.stderr.isatty() else 15
        is_typed = self.source.path is None and sys.stdin.isatty()  # Someone waits for each line's answer.
        with tqdm(desc="Predicting", total=total, initial=done, unit="row", mininterval=interval, disable=quiet) as bar:
            for chunk in ([item] for item in items) if is_typed else in_chunks(items, lambda item: item.query):
                queries = [item.query for item in chunk]
                analyses = self.predictor(queries, threshold=self.threshold, batch_size=self.batch_size)
                yield [
                    (item, Answer(item.number, self.predictor.as_result(each) | {"meta": item.meta}, each.sentences))
                    for item, each in zip(chunk, analyses, strict=True)
                ]
                bar.update(len(chunk))

    def write_to_stream(self, stream: TextIO, output_format: str) -> None:
        writer, items = self._writer(output_format)
        stream.write(writer.opening)
        for chunk in self.answers(items, quiet=stream.isatty() or output_format == "text"):
            stream.write("".join(writer.text(answer) for _, answer in chunk))
            stream.flush()
        stream.write(writer.closing)

    def write_to_file(self, path: Path, output_format: str, *, model_digest: str, resume: bool = False) -> None:
        output = PartialFile(path, resume=resume)
        writer, items = self._writer(output_format)
        seen = hashlib.sha256(ascii((model_digest, self.threshold, output_format, writer.opening)).encode())

        done = output.progress.rows
        for item in islice(items, done):
            seen.update(ascii(item).encode())
        if done and seen.hexdigest() != output.progress.fingerprint:
            raise UsageError(
                f"The model, the options or the first {done:,} rows are not those of the stopped run. "
                "Restore them, or start over without --resume."
            )
        if not output.progress.size:
            output.append("\ufeff" * writer.starts_with_bom + writer.opening, rows=0, fingerprint="")
        for chunk in self.answers(items, done=done):
            for item, _ in chunk:
                seen.update(ascii(item).encode())
            text = "".join(writer.text(answer) for _, answer in chunk)
            output.append(text, rows=chunk[-1][0].number, fingerprint=seen.hexdigest())
        for ending, content in writer.side_files().items():
            path.with_suffix(ending).write_text(content, encoding="utf-8")
        output.finish(writer.closing)

    def _writer(self, output_format: str) -> tuple[Writer, Iterator[Item]]:
        items = self.items()
        columns = self.survey.columns if self.survey else None
        if columns is None and output_format == "csv" and self.source.format != "jsonl":
            first = list(islice(items, 1))  # A table's first row has every column.
            columns, items = [column for item in first for column in item.meta], chain(first, items)
        return WRITERS[output_format](self.predictor.config.task_configs, columns), items

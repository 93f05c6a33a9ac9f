"""The findings of an unfinished run, from which the same command goes on. It holds offsets and labels, and no text."""

import hashlib
import json
import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, tee
from pathlib import Path
from typing import BinaryIO

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.prediction import in_chunks

from ..intake import example_of
from ..reviews import Review
from ..store.columns import dumped, dumped_marks, loaded_marks
from .finder import Finder

logger = logging.getLogger(__name__)


class Journal:
    """A line for each review, under a hash of all that decides its findings. The caller holds the output's lock."""

    def __init__(self, output: Path, finder: Finder) -> None:
        self.path = output.resolve().with_name(f"{output.resolve().name}.partial")
        self._finder = finder
        self._settings = dumped([finder.origin.as_data() | {"model": None}, finder.options.dtype])

    def chunks(self, reviews: Iterable[Review], *, must_resume: bool = False) -> Iterator[list[Review]]:
        """Those that are in the journal already, and then the others, which are added to it."""
        reviews, unmatched = iter(reviews), list[Review]()
        if not self.path.exists():
            self._finder.load()  # So that a model that cannot run leaves no file.
        with self.path.open("a+b") as file:
            yield from in_chunks(self._replayed(file, reviews, unmatched, must_resume), example_of)
            waiting, asked = tee(chain(unmatched, reviews))
            for chunk in self._finder.chunks(waiting):
                for review in chunk:
                    found = [dumped_marks(review.marks), list(review.sentences), review.unknown_language]
                    file.write(f"{dumped([self._key(next(asked)), *found])}\n".encode())
                file.flush()
                os.fsync(file.fileno())
                yield chunk

    def _key(self, review: Review) -> str:
        asked = (review.text, review.text_pair, list(review.fields), list(review.skipped), dumped_marks(review.marks))
        return hashlib.sha256((self._settings + dumped(asked)).encode()).hexdigest()[:20]

    def _replayed(
        self, file: BinaryIO, reviews: Iterator[Review], unmatched: list[Review], must_resume: bool
    ) -> Iterator[Review]:
        """Stops at the first line that does not fit, and cuts the journal there."""
        file.seek(0)
        done = size = 0
        while (line := file.readline()).endswith(b"\n") and (review := next(reviews, None)):
            try:
                key, marks, sentences, language = json.loads(line)
            except (TypeError, ValueError):
                key = None
            if key != self._key(review):
                if must_resume:
                    raise UsageError(
                        "The model, the options, the version of gbm-mtl or the rows are not those of the stopped "
                        "run. Restore them, or leave out --resume to predict again what differs."
                    )
                unmatched.append(review)
                break
            ranges = [(start, end) for start, end in sentences]
            yield replace(review, marks=loaded_marks(marks), sentences=ranges, unknown_language=language)
            done, size = done + 1, size + len(line)
        file.truncate(size)
        file.seek(size)
        if done:
            logger.info("Going on after row %s of the stopped run.", f"{done:,}")

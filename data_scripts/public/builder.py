"""The base of the `datasets` builders. Their rows are in the native format."""

import hashlib
import inspect
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import datasets
from datasets.exceptions import DatasetGenerationError

from modeling_gbm_mtl.model.annotations import join_words

from ..problems import DataError
from .pinned import PinnedFile, locate
from .terms import Terms, announce

SPLITS = ("train", "validation", "test")
SPAN_FEATURES = {"start": datasets.Value("int32"), "end": datasets.Value("int32")}
STRING = datasets.Value("string")
WORDS = datasets.List(datasets.List(datasets.Value("int32")))


class PinnedBuilder(datasets.GeneratorBasedBuilder):
    terms: ClassVar[Terms]
    columns: ClassVar[dict[str, Any]]  # The features beside `text`.
    split_names: ClassVar[Sequence[str]] = SPLITS

    def __init__(self, *, data_dir: str | Path | None = None, **kwargs: Any) -> None:
        self.paths = locate([file for split in self.split_names for file in self.files(split)], data_dir)
        announce(self.terms)
        # Without the content and the parser in its key, the cache would return old rows.
        key = hashlib.sha256()
        for path in (*self.paths.values(), Path(inspect.getfile(type(self))), Path(__file__)):
            key.update(hashlib.sha256(path.read_bytes()).digest())
        super().__init__(dataset_name=f"gbm_mtl_{type(self).__name__}", hash=key.hexdigest()[:32], **kwargs)

    @abstractmethod
    def files(self, split: str) -> list[PinnedFile]: ...

    @abstractmethod
    def rows(self, paths: Sequence[Path]) -> Iterator[dict[str, Any]]:
        """The rows of one split, from its `files`."""

    def load(self) -> datasets.DatasetDict:
        try:
            self.download_and_prepare()
        except DatasetGenerationError as error:
            if isinstance(error.__cause__, DataError):
                raise error.__cause__ from None
            raise
        return self.as_dataset()

    def _info(self) -> datasets.DatasetInfo:
        features = datasets.Features({"text": STRING, **self.columns})
        return datasets.DatasetInfo(features=features, citation=self.terms.credit, license=self.terms.conditions)

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(split, gen_kwargs={"split": split}) for split in self.split_names]

    def _generate_examples(self, split: str) -> Iterator[tuple[int, dict[str, Any]]]:
        yield from enumerate(self.rows([self.paths[file] for file in self.files(split)]))


def sentence_row(words: Sequence[str]) -> dict[str, Any]:
    text, ranges = join_words(words)
    return {"text": text, "words": ranges}

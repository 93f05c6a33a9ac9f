"""The data sets that a recipe can name in `dataset:`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from .builder import SPLITS, PinnedBuilder
from .pinned import PinnedFile, locate
from .semeval14 import Laptops, Restaurants
from .sentences import Quora, Sst, Sts
from .terms import Terms, announce
from .vua import Vua

__all__ = ["DATA_SETS", "SPLITS", "Laptops", "Quora", "Restaurants", "Sst", "Sts", "Terms", "Vua"]


class DataSet(Protocol):
    @property
    def terms(self) -> Terms: ...
    @property
    def format(self) -> str | None: ...
    def splits(self, data_dir: str | Path | None) -> Mapping[str, Any]:
        """A file or a `datasets.Dataset` for each split."""


@dataclass(frozen=True)
class Built:
    builder: type[PinnedBuilder]
    format: None = None

    @property
    def terms(self) -> Terms:
        return self.builder.terms

    def splits(self, data_dir: str | Path | None) -> Mapping[str, Any]:
        return self.builder(data_dir=data_dir).load()


@dataclass(frozen=True)
class PinnedFiles:
    terms: Terms
    format: str
    files: Mapping[str, PinnedFile]

    def splits(self, data_dir: str | Path | None) -> Mapping[str, Any]:
        paths = locate(list(self.files.values()), data_dir)
        announce(self.terms)
        return {split: paths[file] for split, file in self.files.items()}


class Sample:
    terms = Terms(
        "The gbm-mtl sample reviews",
        "written for this project and model-labelled; scores on them are not results",
        "Apache-2.0",
    )
    format = "jsonl"

    def splits(self, data_dir: str | Path | None) -> Mapping[str, Any]:
        announce(self.terms)
        return {split: Path(__file__).parents[1] / "sample" / f"{split}.jsonl" for split in SPLITS}


def _mams(stem: str, folder: str) -> PinnedFiles:
    origin = f"siat-nlp/MAMS-for-ABSA/cddcdb0f423b3fdb2c76b70744737abed3a00d17/data/{folder}/raw"
    # The published validation file serves as the test, and a tenth of the training file is held out.
    names = {"train": "train", "test": "val"}
    files = {split: PinnedFile(f"mams/{stem}-{name}.xml", f"{origin}/{name}.xml") for split, name in names.items()}
    return PinnedFiles(Terms("MAMS", "Jiang et al. 2019", "Apache-2.0"), "semeval", files)


def _triplets(folder: str) -> PinnedFiles:
    origin = "xuuuluuu/SemEval-Triplet-data/d0df6600b259b6114de23cc5047c7e776cd89750/ASTE-Data-V2-EMNLP2020"
    paths = {split: f"{folder}/{split.replace('validation', 'dev')}_triplets.txt" for split in SPLITS}
    files = {split: PinnedFile(f"triplets/{path}", f"{origin}/{path}") for split, path in paths.items()}
    terms = Terms("ASTE-Data-V2", "Xu et al. 2020, over Pontiki et al. 2014", "research use, no redistribution")
    return PinnedFiles(terms, "aste", files)


DATA_SETS: dict[str, DataSet] = {
    "sample": Sample(),
    "vua": Built(Vua),
    "semeval14-restaurant": Built(Restaurants),
    "semeval14-laptop": Built(Laptops),
    "mams-terms": _mams("terms", "MAMS-ATSA"),
    "mams-categories": _mams("categories", "MAMS-ACSA"),
    "triplets-restaurant": _triplets("14res"),
    "triplets-laptop": _triplets("14lap"),
    "sst": Built(Sst),
    "quora": Built(Quora),
    "sts": Built(Sts),
}

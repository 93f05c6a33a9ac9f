"""The data sets that a recipe can name in `dataset:`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from .builder import SPLITS, PinnedBuilder
from .pinned import PinnedFile, locate
from .review_files import DMASTE, MAMS, OATS, REVIEW_FILES
from .semeval14 import Laptops, Restaurants
from .sentences import Quora, Sst, Sts
from .statements import hard_sentences, labelled_splits, mixed_splits
from .terms import Terms, announce
from .vua import Vua

__all__ = ["DATA_SETS", "SPLITS", "Laptops", "Part", "Quora", "Restaurants", "Sst", "Sts", "Terms", "Vua"]

_NAMES = {"train": "train", "validation": "dev", "test": "test"}  # What publishers call the file of each split.
_DMASTE_TERMS = Terms("DMASTE", "Xu et al. 2023, over Amazon reviews", "MIT repository; none stated for the texts")


class Part(NamedTuple):
    """One of the files that make up a split, and what it adds to the meta of its examples."""

    data: Any
    meta: Mapping[str, str] = {}


class DataSet(Protocol):
    @property
    def terms(self) -> Terms: ...
    @property
    def format(self) -> str | None: ...
    def splits(self, data_dir: str | Path | None) -> Mapping[str, Any]:
        """A file, a list of `Part`s or a `datasets.Dataset` for each split."""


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


@dataclass(frozen=True)
class PinnedDomains:
    """Each split joins a file for each domain."""

    terms: Terms
    format: str
    files: Mapping[tuple[str, str], PinnedFile]  # By split and domain.

    def splits(self, data_dir: str | Path | None) -> Mapping[str, Any]:
        paths = locate(list(self.files.values()), data_dir)
        announce(self.terms)
        splits: dict[str, list[Part]] = {}
        for (split, domain), file in self.files.items():
            splits.setdefault(split, []).append(Part(paths[file], {"domain": domain}))
        return splits


@dataclass(frozen=True)
class Written:
    title: str
    train: str
    validation: str | None = None
    format: str = "jsonl"

    @property
    def terms(self) -> Terms:
        return Terms(self.title, "written for this project and model-labelled", "Apache-2.0")

    def splits(self, data_dir: str | Path | None) -> Mapping[str, Any]:
        announce(self.terms)
        folder = Path(__file__).parents[1] / "written"
        train = [Part(path) for path in sorted(folder.glob(self.train))]
        return {"train": train} | ({"validation": folder / self.validation} if self.validation else {})


@dataclass(frozen=True)
class LabelledReviews:
    terms: Terms
    names: Sequence[str]
    read: Callable[[str, Sequence[Mapping[str, str]]], Mapping[str, Any]] = labelled_splits
    format: None = None

    def splits(self, data_dir: str | Path | None) -> Mapping[str, Any]:
        paths = locate([REVIEW_FILES[name].file for name in self.names], data_dir)
        announce(self.terms)
        splits: dict[str, list[Part]] = {}
        for name, path in zip(self.names, paths.values(), strict=True):
            for split, data in self.read(name, REVIEW_FILES[name].texts(path)).items():
                splits.setdefault(split, []).append(Part(data, {"domain": name}))
        return splits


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
    origin = f"{MAMS}/{folder}/raw"
    # The published validation file serves as the test, and a tenth of the training file is held out.
    names = {"train": "train", "test": "val"}
    files = {split: PinnedFile(f"mams/{stem}-{name}.xml", f"{origin}/{name}.xml") for split, name in names.items()}
    return PinnedFiles(Terms("MAMS", "Jiang et al. 2019", "Apache-2.0"), "semeval", files)


def _triplets(folder: str) -> PinnedFiles:
    origin = "xuuuluuu/SemEval-Triplet-data/d0df6600b259b6114de23cc5047c7e776cd89750/ASTE-Data-V2-EMNLP2020"
    paths = {split: f"{folder}/{_NAMES[split]}_triplets.txt" for split in SPLITS}
    files = {split: PinnedFile(f"triplets/{path}", f"{origin}/{path}") for split, path in paths.items()}
    terms = Terms("ASTE-Data-V2", "Xu et al. 2020, over Pontiki et al. 2014", "research use, no redistribution")
    return PinnedFiles(terms, "aste", files)


def _acos(folder: str, stem: str) -> PinnedFiles:
    origin = f"NUSTM/ACOS/45d179a3dcc6a3dedd848d81b16f2552454805fe/data/{folder.title()}-ACOS/{stem}_quad"
    files = {split: PinnedFile(f"acos/{folder}/{name}.tsv", f"{origin}_{name}.tsv") for split, name in _NAMES.items()}
    conditions = "none stated" if folder == "laptop" else "as SemEval-2016: research use, no redistribution"
    return PinnedFiles(Terms(f"{folder.title()}-ACOS", "Cai et al. 2021", conditions), "acos", files)


def _asqp() -> PinnedFiles:
    origin = "IsakZhang/ABSA-QUAD/ce4d4a51fc5b1abf67a315e8d15296880af3c326/data/rest16"
    files = {split: PinnedFile(f"asqp/rest16/{name}.txt", f"{origin}/{name}.txt") for split, name in _NAMES.items()}
    terms = Terms("ASQP rest16", "Zhang et al. 2021, over SemEval-2016", "research use, no redistribution")
    return PinnedFiles(terms, "asqp", files)


def _oats(domain: str, splits: Sequence[str]) -> PinnedFiles:
    origin = f"{OATS}/{domain}/quads"
    names = {split: f"{_NAMES[split]}.txt" for split in splits}
    files = {split: PinnedFile(f"oats/{domain}/{name}", f"{origin}/{name}") for split, name in names.items()}
    return PinnedFiles(Terms("OATS", "Chebolu et al. 2024", "none stated"), "asqp", files)


def _dmaste(domains: Sequence[str], names: Mapping[str, str]) -> PinnedDomains:
    paths = {(split, domain): f"{domain}/{name}.txt" for split, name in names.items() for domain in domains}
    files = {key: PinnedFile(f"dmaste/{path}", f"{DMASTE}/dataset/{path}") for key, path in paths.items()}
    return PinnedDomains(_DMASTE_TERMS, "dmaste", files)


def _dmaste_unlabelled() -> PinnedDomains:
    files = {
        ("train", domain): PinnedFile(f"dmaste/unlabelled/{domain}.txt", f"{DMASTE}/amazon/{domain}.txt")
        for domain in ("electronics", "fashion", "home")
    }
    return PinnedDomains(_DMASTE_TERMS, "dmaste_unlabelled", files)


_REAL_STATEMENTS = LabelledReviews(
    Terms(
        "Real reviews in English",
        "their writers; Xu et al. 2023 (DMASTE), Wei et al. 2023 (Mini-BAR), Casanueva et al. 2020 (BANKING77); "
        "the statements are model-labelled",
        "Mini-BAR is MIT, and BANKING77 CC BY 4.0; none are stated for the other texts",
    ),
    [
        "energy",
        "apps",
        "apps-long",
        "rentals",
        "restaurants",
        "electronics",
        "fashion",
        "home",
        "en-garmin",
        "banking77",
    ],
)

DATA_SETS: dict[str, DataSet] = {
    "sample": Sample(),
    "vua": Built(Vua),
    "semeval14-restaurant": Built(Restaurants),
    "semeval14-laptop": Built(Laptops),
    "mams-terms": _mams("terms", "MAMS-ATSA"),
    "mams-categories": _mams("categories", "MAMS-ACSA"),
    "triplets-restaurant": _triplets("14res"),
    "triplets-laptop": _triplets("14lap"),
    "acos-restaurant": _acos("restaurant", "rest16"),
    "acos-laptop": _acos("laptop", "laptop"),
    "asqp-rest16": _asqp(),
    "oats-hotels": _oats("hotels", ["train"]),
    "oats-coursera": _oats("coursera", ["train", "validation"]),
    "dmaste": _dmaste(["beauty", "electronics", "fashion", "home"], _NAMES),
    "dmaste-unseen": _dmaste(["book", "grocery", "pet", "toy"], {"test": "dev"}),
    "dmaste-unlabelled": _dmaste_unlabelled(),
    "written-reviews": Written("The gbm-mtl written reviews", "train-*.jsonl", "validation.jsonl"),
    "written-statements": Written("The gbm-mtl written statements", "statements-en.jsonl"),
    "written-statements-multilingual": Written("The gbm-mtl written statements", "statements-multilingual.jsonl"),
    "written-statements-mixed": Written("The gbm-mtl written statements", "statements-mixed.jsonl"),
    "written-statements-short": Written("The gbm-mtl written statements", "statements-short.jsonl"),
    "written-statements-short-multilingual": Written(
        "The gbm-mtl written statements", "statements-short-multilingual-*.jsonl"
    ),
    "real-statements": _REAL_STATEMENTS,
    "real-statements-mixed": replace(_REAL_STATEMENTS, read=mixed_splits),
    "real-statements-hard": LabelledReviews(
        Terms(
            "Sentences of real reviews in English",
            "their writers; Xu et al. 2023 (DMASTE), Jiang et al. 2019 (MAMS), Chebolu et al. 2024 (OATS); "
            "the statements are model-labelled",
            "MAMS is Apache-2.0; none are stated for the other texts",
        ),
        ["energy", "apps", "rentals", "restaurants", "electronics", "fashion", "home", "coursera", "mams"],
        partial(hard_sentences, rounds=2),
    ),
    "real-statements-hard-first": replace(_REAL_STATEMENTS, read=partial(hard_sentences, rounds=1)),
    "real-statements-multilingual": LabelledReviews(
        Terms(
            "Real reviews in French, Chinese and Indonesian",
            "their writers; Wei et al. 2023 (Mini-BAR), PRDECT-ID; the statements are model-labelled",
            "Mini-BAR is MIT; none are stated for the other texts",
        ),
        ["fr-garmin", "zh-aircon", "id-shop"],
    ),
    "real-statements-unseen": LabelledReviews(
        Terms(
            "Real reviews of four more trades",
            "their writers; the statements are model-labelled",
            "none stated for the texts",
        ),
        ["cars", "games", "accounting", "lounges"],
    ),
    "sst": Built(Sst),
    "quora": Built(Quora),
    "sts": Built(Sts),
}

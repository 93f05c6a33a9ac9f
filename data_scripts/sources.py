"""A source is the labelled examples of one origin, in up to three splits."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import datasets

from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.errors import suggest
from modeling_gbm_mtl.model.task_config import TaskConfig

from .checks import text_key
from .formats import read_file, read_records
from .formats.detection import detect
from .formats.reading import TEXTS_ALONE, Request
from .headers import cell_text
from .problems import DataError, Problem
from .public import DATA_SETS, SPLITS, Part, Terms
from .tables import open_table


@dataclass
class Source:
    name: str
    splits: dict[str, list[Example]] = field(default_factory=dict)
    fields: list[TaskConfig] = field(default_factory=list)  # The tasks that it labels.
    problems: list[Problem] = field(default_factory=list)
    origins: dict[str, str] = field(default_factory=dict)  # For people: where each split came from.
    terms: Terms | None = None
    is_for_teacher: bool = False  # Whether it is text for a teacher to label.

    def examples(self) -> Iterator[Example]:
        for examples in self.splits.values():
            yield from examples

    def hold_out_validation(self, share: float, seed: int) -> None:
        """Move a seeded share of the training texts to validation. Copies of a text stay on one side."""
        train = self.splits["train"]
        texts = list(dict.fromkeys(map(text_key, train)))
        if len(texts) < 2:
            return
        held = set(random.Random(seed).sample(texts, max(1, min(len(texts) - 1, round(share * len(texts))))))
        self.splits["train"] = [example for example in train if text_key(example) not in held]
        self.splits["validation"] = [example for example in train if text_key(example) in held]
        self.origins["validation"] = f"{share * 100:g}% held out of train, seed {seed}"


def load_source(
    name: str,
    *,
    splits: Mapping[str, Any],
    fields: Sequence[TaskConfig],
    dataset: str | None = None,
    subset: str | None = None,
    columns: Mapping[str, str] | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    offset_unit: str | None = None,
    data_dir: str | Path | None = None,
) -> Source:
    """`splits` holds files or `datasets.Dataset`s or, with a `dataset`, the names of its splits."""
    source = Source(name)
    if dataset is not None:
        if dataset in DATA_SETS:
            source.terms, format = DATA_SETS[dataset].terms, DATA_SETS[dataset].format
            available = DATA_SETS[dataset].splits(data_dir)
        else:
            available = _from_hub(dataset, subset)
        splits = _chosen_splits(dataset, available, splits)
    options: dict[str, Any] = {"columns": columns or {}, "offset_unit": offset_unit}
    for split, given in splits.items():
        parts = given if isinstance(given, list) else [Part(given)]
        source.splits[split] = []
        for data, meta in parts:
            if isinstance(data, datasets.Dataset):
                rows, place = data.with_format(None), f"{dataset or name} ({split})"
                reading = read_records(rows, place, fields=fields, class_names=class_names(data), **options)
                is_folder = dataset and Path(dataset).is_absolute()  # The card shows it, and may be published.
                source.origins[split] = Path(str(dataset)).name if is_folder else dataset or "a datasets.Dataset"
            else:
                reading = read_file(Path(data), fields=fields, format=format, encoding=encoding, **options)
                files = Path(data).name if len(parts) == 1 else f"{len(parts)} files"
                source.origins[split] = f"{files}, read as {reading.format}"
            fields = fields or reading.fields  # What is inferred from the first file holds for the others.
            for example in reading.examples:
                example.meta |= meta
            source.splits[split] += reading.examples
            source.problems += reading.problems
            source.fields += [task for task in reading.fields if task.name not in {f.name for f in source.fields}]
    return source


def load_unlabelled(paths: Sequence[Path], *, text_column: str | None, encoding: str) -> Source:
    """The distinct texts of tables, plain text or labelled files, without their labels."""
    source = Source("unlabelled", origins={"train": ", ".join(path.name for path in paths)})
    request = Request(TEXTS_ALONE, {"text": text_column} if text_column else {}, encoding)
    distinct: dict[tuple[str, str | None], Example] = {}
    for path in paths:
        if detect(path, request):
            reading = read_file(path, fields=request.fields, columns=request.columns, encoding=encoding)
            examples = reading.examples
            source.problems += [problem for problem in reading.problems if problem.is_error]
        else:
            lines = open_table(path, encoding=encoding).records
            examples = [Example(cell_text(line.cells.get("text")), place=line.place) for line in lines]
        if not any(example.text.strip() for example in examples):
            raise DataError(f"{path}: there is no text in it.")
        distinct |= {(each.text, each.text_pair): each for each in examples if each.text.strip()}
    source.splits["train"] = list(distinct.values())
    return source


def class_names(data: Any) -> dict[str, Sequence[str]]:
    """Those of a data set's ClassLabel columns."""
    features = {name: getattr(each, "feature", each) for name, each in (getattr(data, "features", None) or {}).items()}
    return {name: each.names for name, each in features.items() if isinstance(each, datasets.ClassLabel)}


def _from_hub(dataset: str, subset: str | None) -> Mapping[str, Any]:
    try:
        return datasets.load_dataset(dataset, subset)
    except (OSError, ValueError, RuntimeError) as error:
        raise DataError(
            f"The data set '{dataset}' could not be loaded from the Hub: {error}\n"
            f"If you meant a built-in one: {suggest(dataset, DATA_SETS)}"
        ) from error


def _chosen_splits(dataset: str, available: Mapping[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    own = {split: split for split in SPLITS if split in available and split not in chosen.values()}
    names = own | dict(chosen)
    for name in names.values() or ["train"]:
        if name not in available:
            raise DataError(f"The data set '{dataset}' has no split '{name}'. {suggest(str(name), available)}")
    return {split: available[name] for split, name in names.items()}

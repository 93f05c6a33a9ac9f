"""A source is the labelled examples of one origin, in up to three splits."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import datasets

from .checks import text_key
from .example import Example, Field
from .formats import Reading, read_file, read_records
from .formats.detection import detect
from .formats.reading import Request
from .headers import cell_text
from .problems import DataError, Problem, suggest
from .public import DATA_SETS, SPLITS, Terms
from .tables import TABLE_EXTENSIONS, TABLES, read_rows


@dataclass
class Source:
    name: str
    splits: dict[str, list[Example]] = field(default_factory=dict)
    fields: list[Field] = field(default_factory=list)  # The tasks that it labels.
    problems: list[Problem] = field(default_factory=list)
    origins: dict[str, str] = field(default_factory=dict)  # For people: where each split came from.
    terms: Terms | None = None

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
    fields: Sequence[Field],
    dataset: str | None = None,
    subset: str | None = None,
    columns: Mapping[str, str] | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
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
    for split, data in splits.items():
        if isinstance(data, datasets.Dataset):
            reading = read_dataset(data, f"{dataset or name} ({split})", fields=fields, columns=columns or {})
            source.origins[split] = dataset or "a datasets.Dataset"
        else:
            reading = read_file(Path(data), fields=fields, columns=columns or {}, format=format, encoding=encoding)
            source.origins[split] = f"{Path(data).name}, read as {reading.format}"
        fields = fields or reading.fields  # What is inferred from the first split holds for the others.
        source.splits[split] = reading.examples
        source.problems += reading.problems
        source.fields += [field for field in reading.fields if field.task not in {f.task for f in source.fields}]
    return source


def load_unlabelled(paths: Sequence[Path], *, text_column: str | None, encoding: str) -> Source:
    """The distinct texts of tables, plain text or labelled files, without their labels."""
    examples = []
    for path in paths:
        if path.suffix.lower() in TABLE_EXTENSIONS and detect(path, Request(encoding=encoding)) in (None, *TABLES):
            rows = read_rows(path, encoding=encoding, text_column=text_column)
            found = [Example(r.text, text_pair=cell_text(r.get("text_pair")) or None, place=r.place) for r in rows]
        else:
            found = [replace(each, marks={}, annotated={}) for each in read_file(path, encoding=encoding).examples]
        if not any(example.text.strip() for example in found):
            raise DataError(f"{path}: there is no text in it.")
        examples += found
    distinct = {(example.text, example.text_pair): example for example in examples if example.text.strip()}
    return Source("unlabelled", {"train": list(distinct.values())}, origins={"train": ", ".join(p.name for p in paths)})


def read_dataset(data: datasets.Dataset, name: str, *, fields: Sequence[Field], columns: Mapping[str, str]) -> Reading:
    features = {column: getattr(feature, "feature", feature) for column, feature in data.features.items()}
    class_names = {column: each.names for column, each in features.items() if isinstance(each, datasets.ClassLabel)}
    return read_records(data.with_format(None), name, fields=fields, columns=columns, class_names=class_names)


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

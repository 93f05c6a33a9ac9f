"""The real reviews on which speed is measured."""

import csv
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from random import Random

from data_scripts.public.pinned import locate
from data_scripts.public.review_files import REVIEW_FILES
from modeling_gbm_mtl.runtime.languages import evidence

_LEAST_WORDS = 100


def long_reviews(count: int, data_dir: Path | None) -> list[str]:
    """Distinct English reviews of many trades, in a fixed random order, so that fewer are a fair sample of more."""
    paths = locate([each.file for each in REVIEW_FILES.values()], data_dir)
    texts = (max(row.values(), key=len) for each in REVIEW_FILES.values() for row in each.texts(paths[each.file]))
    long = sorted({text for text in texts if len(text.split()) >= _LEAST_WORDS})
    Random(0).shuffle(long)
    chosen = list(islice((text for text in long if next(iter(evidence(text)), None) == "en"), count))
    if len(chosen) < count:
        raise SystemExit(f"There are only {len(chosen):,} long reviews.")
    return chosen


def write_csv(path: Path, texts: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([text] for text in ("text", *texts))
    return path

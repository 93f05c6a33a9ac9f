"""A column by which reviews are compared, such as the branch."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from data_scripts.headers import fold

MOST_GROUPS = 200
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


@dataclass(frozen=True)
class Groups:
    column: str
    names: list[str]  # The named groups, and then, if there are any, the rarest as one and the blank.
    named: int
    group_of: np.ndarray
    values: Sequence[str] = ()  # Each review's own, also where its group is that of the rarest.


def read_groups(column: str, cells: Sequence[str]) -> Groups:
    """Values that differ only in case or spacing are one group, under their commonest spelling."""
    spellings = Counter(cells)
    key_of = {cell: fold(unicodedata.normalize("NFC", cell)) for cell in spellings}
    name_of = {key_of[cell]: cell[:100] for cell, _ in reversed(spellings.most_common())}
    sizes = Counter(key for cell in cells if (key := key_of[cell]))
    kept = [key for key, _ in sizes.most_common(MOST_GROUPS)]
    if all(map(_NUMBER.fullmatch, kept)):
        kept.sort(key=float)
    names = [name_of[key] for key in kept]
    if len(sizes) > len(kept):
        names.append(f"({len(sizes) - len(kept):,} more)")
    index = dict.fromkeys(sizes, len(kept)) | {key: place for place, key in enumerate(kept)} | {"": len(names)}
    if "" in name_of:
        names.append("(blank)")
    return Groups(column, names, len(kept), np.array([index[key_of[cell]] for cell in cells], dtype=int), cells)

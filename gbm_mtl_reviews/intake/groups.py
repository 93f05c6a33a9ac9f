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
_WHOLE = re.compile(r"\A(-?\d+)\.0+\Z")  # No other zero is dropped: the versions 1.1 and 1.10 differ.


@dataclass(frozen=True)
class Groups:
    column: str
    names: list[str]  # The named groups, and then, if there are any, the rarest as one and the blank.
    named: int
    group_of: np.ndarray
    values: Sequence[str] = ()  # Each review's own, also where its group is that of the rarest.


def group_key(cell: str) -> str:
    """The same for values that differ only in case or spacing, and for 1 and 1.0."""
    return _WHOLE.sub(r"\1", fold(unicodedata.normalize("NFC", cell)))


def read_groups(column: str, cells: Sequence[str]) -> Groups:
    """A group goes by its commonest spelling."""
    spellings = Counter(cells)
    key_of = {cell: group_key(cell) for cell in spellings}
    name_of = {key_of[cell]: cell for cell, _ in reversed(spellings.most_common())}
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
    keys = [key_of[cell] for cell in cells]
    group_of = np.array([index[key] for key in keys], dtype=int)
    return Groups(column, names, len(kept), group_of, [name_of[key] for key in keys])

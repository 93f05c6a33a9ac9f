"""A seeded sample of a stream, in bounded memory."""

import heapq
import random
from collections import Counter
from collections.abc import Hashable
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Sample(Generic[Item]):
    """A reservoir of `per_key` items for each key, of which `most` are chosen in the end."""

    def __init__(self, *, per_key: int, most: int) -> None:
        self._per_key, self._most = per_key, most
        self._random = random.Random(0)
        self._seen: Counter[Hashable] = Counter()
        self._kept: dict[Hashable, list[Item]] = {}

    def add(self, item: Item, key: Hashable = None) -> None:
        self._seen[key] += 1
        kept = self._kept.setdefault(key, [])
        if len(kept) < self._per_key:
            kept.append(item)
        elif (place := int(self._random.random() * self._seen[key])) < self._per_key:
            kept[place] = item
        if len(self._kept) > 2 * self._most:
            self._seen = Counter(dict(self._seen.most_common(self._most)))
            self._kept = {common: self._kept[common] for common in self._seen}

    def chosen(self) -> list[Item]:
        """Common keys get more items, but the cube lets a rare key have its first before most have their third."""
        claims = (
            (self._seen[key] / place**3, item) for key, kept in self._kept.items() for place, item in enumerate(kept, 1)
        )
        return [item for _, item in heapq.nlargest(self._most, claims, key=lambda claim: claim[0])]

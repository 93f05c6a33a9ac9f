"""Which rows make up each batch. A batch holds rows of one source, and of like length."""

import random
from collections.abc import Iterator, Sequence
from itertools import count, islice
from math import ceil

_BATCHES_SORTED_TOGETHER = 50  # More would pad less, but put the same rows together in every epoch.


class RoundRobinSampler:
    """Batches of indices into the sources' rows laid end to end. The order depends on the seed and the epoch alone.

    An epoch is one pass over the largest source. The others cycle, and carry on in the next epoch where they stopped.
    """

    def __init__(
        self, lengths: Sequence[Sequence[int]], *, rows_per_batch: int, seed: int = 42, by_length: bool = True
    ) -> None:
        self.lengths, self.rows_per_batch, self.seed, self.by_length = lengths, rows_per_batch, seed, by_length
        self.epoch = 0
        self._batches_per_pass = [ceil(len(source) / rows_per_batch) for source in lengths]
        self._batches_per_epoch = [max(self._batches_per_pass)] * len(lengths)

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return sum(self._batches_per_epoch)

    def __iter__(self) -> Iterator[list[int]]:
        batches = [self._epoch_of(source) for source in range(len(self.lengths))]
        return (next(batches[source]) for source in self._turns())

    def _turns(self) -> list[int]:
        return list(range(len(self.lengths))) * self._batches_per_epoch[0]

    def _epoch_of(self, source: int) -> Iterator[list[int]]:
        first_pass, done = divmod(self.epoch * self._batches_per_epoch[source], self._batches_per_pass[source])
        return islice((batch for number in count(first_pass) for batch in self._one_pass(source, number)), done, None)

    def _one_pass(self, source: int, number: int) -> list[list[int]]:
        lengths, size = self.lengths[source], self.rows_per_batch
        rng = random.Random(f"{self.seed}/{source}/{number}")
        rows = rng.sample(range(len(lengths)), len(lengths))
        if self.by_length:
            group = size * _BATCHES_SORTED_TOGETHER
            for start in range(0, len(rows), group):
                rows[start : start + group] = sorted(rows[start : start + group], key=lengths.__getitem__)
        offset = sum(map(len, self.lengths[:source]))
        batches = [[offset + row for row in rows[start : start + size]] for start in range(0, len(rows), size)]
        return rng.sample(batches, len(batches))


class TemperatureSampler(RoundRobinSampler):
    """Sources come in random order, each with a share that follows size ** (1 / temperature).

    An epoch has as many batches as the sources together, so at temperature 1 it is one pass over each.
    """

    def __init__(
        self, lengths: Sequence[Sequence[int]], *, rows_per_batch: int, seed: int, by_length: bool, temperature: float
    ) -> None:
        super().__init__(lengths, rows_per_batch=rows_per_batch, seed=seed, by_length=by_length)
        sizes = self._batches_per_pass
        shares = [(size / max(sizes)) ** (1 / temperature) for size in sizes]
        self._unweighted = [sum(sizes) * share / sum(shares) for share in shares]
        self.weigh([1.0] * len(sizes))

    def weigh(self, weights: Sequence[float]) -> None:
        """Multiply each source's batches in an epoch."""
        pairs = zip(weights, self._unweighted, strict=True)
        self._batches_per_epoch = [max(1, round(weight * batches)) for weight, batches in pairs]

    def _turns(self) -> list[int]:
        rng = random.Random(f"{self.seed}/turns/{self.epoch}")
        return rng.sample(range(len(self.lengths)), len(self), counts=self._batches_per_epoch)


class SummedSampler:
    """Steps that each hold one round of `RoundRobinSampler`: a batch from every source."""

    def __init__(self, lengths: Sequence[Sequence[int]], *, rows_per_batch: int, seed: int, by_length: bool) -> None:
        self._batches = RoundRobinSampler(lengths, rows_per_batch=rows_per_batch, seed=seed, by_length=by_length)
        self._sources = len(lengths)

    def set_epoch(self, epoch: int) -> None:
        self._batches.set_epoch(epoch)

    def __len__(self) -> int:
        return len(self._batches) // self._sources

    def __iter__(self) -> Iterator[list[list[int]]]:
        batches = iter(self._batches)
        return (list(islice(batches, self._sources)) for _ in range(len(self)))

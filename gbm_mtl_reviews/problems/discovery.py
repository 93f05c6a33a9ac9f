"""New groups, among the statements that fit none of the known ones."""

from collections.abc import Iterator, Sequence

import numpy as np

from modeling_gbm_mtl.runtime.languages import evidence, likeliest
from modeling_gbm_mtl.runtime.topics import SavedGroup
from modeling_gbm_mtl.runtime.topics.matching import IN_GROUP, GroupMatcher, common_part, unit
from modeling_gbm_mtl.runtime.topics.sorts import STORY, VERDICT

from .clustering import clusters_of
from .naming import names_for
from .statements import Statements, Wordings

_POOL = 24_000  # Wordings that can form groups. They are a sample, in a larger file.
_AT_ONCE = 5000  # Clustering takes the square of this.
_FEWEST_REVIEWS = 3
_LEAST_SHARE = 0.001  # Of the pool.
_EXAMPLES = 12
_VERDICT_MARGIN = 0.1  # A cluster is of verdicts if its members, on average, come this near to being one.
_SAME = 0.7
_CORE = 0.5
_NEAR_NAME = 0.35


def new_groups(statements: Statements, wordings: Wordings, known: Sequence[SavedGroup]) -> list[SavedGroup]:
    """It looks until it finds nothing more, so that a second search, with these groups known, adds none."""
    search, groups = _Search(statements, wordings), list(known)
    while found := list(search.among_the_rest(groups)):
        groups += found
    return groups[len(known) :]


class _Search:
    def __init__(self, statements: Statements, wordings: Wordings) -> None:
        self._statements, self._wordings = statements, wordings
        # The wordings are shuffled, so the first are a fair sample. One that many wrote comes sooner.
        order = np.argsort(np.arange(len(wordings.texts)) / wordings.weights, kind="stable")
        self._pool = order[~statements.is_verdict[wordings.statement_of[order]]][:_POOL]
        self._vectors = statements.vectors_of(wordings.statement_of[self._pool])
        self._weights = wordings.weights[self._pool]
        self._common = common_part(self._vectors)
        self._centres: dict[SavedGroup, np.ndarray] = {}
        self._least = max(_FEWEST_REVIEWS, _LEAST_SHARE * len(self._pool))

    def among_the_rest(self, known: Sequence[SavedGroup]) -> Iterator[SavedGroup]:
        statements = self._statements
        match = GroupMatcher(known, statements.embed)
        rest = np.flatnonzero(match(self._vectors)[1] < IN_GROUP)
        least = max(_FEWEST_REVIEWS, self._least * min(1, _AT_ONCE / max(len(rest), 1)))
        rest = rest[:_AT_ONCE]
        centred = unit(self._vectors[rest] - self._common)
        groups = list(known)
        for cluster in clusters_of(centred, self._weights[rest], least):
            rows = rest[cluster]
            texts = [self._wordings.texts[wording] for wording in self._pool[rows]]
            if not self._is_a_group(rows, texts):
                continue
            name = names_for(statements, self._wordings.label, texts, self._common)[0]
            to_name = centred[cluster] @ unit(statements.embed([name])[0] - self._common)
            core = np.argsort(-to_name, kind="stable")[: int(np.clip(len(rows) * _CORE, 4, _EXAMPLES))]
            core = core[to_name[core] >= _NEAR_NAME]
            group = SavedGroup(name, self._wordings.label.value, tuple(texts[row] for row in core))
            if self._weights[rows[core]].sum() >= _FEWEST_REVIEWS and not self._repeats(group, groups):
                groups.append(group)
                yield group

    def _repeats(self, group: SavedGroup, others: Sequence[SavedGroup]) -> bool:
        if any(group.name.casefold() == other.name.casefold() for other in others):
            return True
        return any(self._centre(group) @ self._centre(other) >= _SAME for other in others)

    def _centre(self, group: SavedGroup) -> np.ndarray:
        if group not in self._centres:
            self._centres[group] = unit(self._statements.embed(group.examples or [group.name]).mean(0) - self._common)
        return self._centres[group]

    def _is_a_group(self, rows: np.ndarray, texts: list[str]) -> bool:
        """Verdicts are none, nor is one long review, nor what is alike only in a language that the encoder lacks."""
        statements, wordings = self._statements, self._wordings
        sorts = statements.sort(self._vectors[rows]).mean(0)
        if sorts[VERDICT] >= statements.sort.least_verdict - _VERDICT_MARGIN or sorts.argmax() == STORY:
            return False
        if not statements.encode.is_multilingual and likeliest(evidence(" ".join(texts)), ["en"]) != "en":
            return False
        members = wordings.statements[np.isin(wordings.wording_of, self._pool[rows])]
        return len(np.unique(statements.review_of[members])) >= _FEWEST_REVIEWS * statements.copies

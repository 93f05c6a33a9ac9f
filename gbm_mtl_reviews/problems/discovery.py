"""New groups, among the statements that fit none of the known ones."""

from collections.abc import Sequence
from itertools import chain, compress

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from modeling_gbm_mtl.runtime.languages import evidence, likeliest
from modeling_gbm_mtl.runtime.topics import SavedGroup
from modeling_gbm_mtl.runtime.topics.gist import Gist, unit
from modeling_gbm_mtl.runtime.topics.matching import IN_GROUP, GroupMatcher
from modeling_gbm_mtl.runtime.topics.sorts import LEAST_VERDICT, STORY, VERDICT
from modeling_gbm_mtl.runtime.topics.wording import plain

from .clustering import clusters_of
from .naming import Members, names_for
from .statements import Statements, Wordings

_POOL = 24_000  # Wordings that can form groups. They are a sample, in a larger file.
_AT_ONCE = 5000  # Clustering takes the square of this.
_FEWEST_REVIEWS = 2
_LEAST_SHARE = 0.0008  # Of the pool.
_TYPICAL_SHARE, _FEWEST_TYPICAL, _MOST_TYPICAL = 0.75, 4, 60  # These members give the name and the examples.
_EXAMPLES = 12
_VERDICT_MARGIN = 0.1  # A cluster is of verdicts if its members, on average, come this near to being one.
_STORY = 0.33
_SAME_NAME = 0.74  # The similarity of two names, as the encoder gives them, that makes one group of two.
_SAME = 0.68  # The likeness at which one group repeats another.


def new_groups(statements: Statements, wordings: Wordings, known: Sequence[SavedGroup]) -> list[SavedGroup]:
    """It looks until it finds nothing more, so that a second search, with these groups known, adds none."""
    search, groups = _Search(statements, wordings), list(known)
    while found := search.among_the_rest(groups):
        groups += found
    return groups[len(known) :]


def _standing_for(centre: np.ndarray, vectors: np.ndarray) -> list[int]:
    """The few rows whose sum, with the first, points most nearly to the centre."""
    total, chosen = vectors[0], [0]
    while len(chosen) < min(_EXAMPLES, len(vectors)):
        nearness = unit(total + vectors) @ centre
        nearness[chosen] = -np.inf
        chosen.append(int(nearness.argmax()))
        total = total + vectors[chosen[-1]]
    return chosen[1:]


class _Search:
    def __init__(self, statements: Statements, wordings: Wordings) -> None:
        self._statements, self._wordings = statements, wordings
        # The wordings are shuffled, so the first are a fair sample. One that many wrote comes sooner.
        order = np.argsort(np.arange(len(wordings.texts)) / wordings.weights, kind="stable")
        self._pool = order[~statements.is_verdict[wordings.statement_of[order]]][:_POOL]
        self._vectors = statements.vectors_of(wordings.statement_of[self._pool])
        self._weights = wordings.weights[self._pool]
        self._gist = Gist(self._vectors, few=20)
        self._least = max(_FEWEST_REVIEWS, _LEAST_SHARE * len(self._pool))

    def among_the_rest(self, known: Sequence[SavedGroup]) -> list[SavedGroup]:
        fits = GroupMatcher(known, self._statements.embed)(self._vectors)[1]
        rest = np.flatnonzero(fits < IN_GROUP)
        least = max(_FEWEST_REVIEWS, self._least * min(1, _AT_ONCE / max(len(rest), 1)))
        rest = rest[:_AT_ONCE]
        clusters = [rest[each] for each in clusters_of(self._gist(self._vectors[rest]), self._weights[rest], least)]
        clusters = list(filter(self._is_a_group, clusters))
        found = self._described(clusters)
        is_new = [not is_like.any() for is_like in self._likeness(found, known) >= _SAME]
        clusters, found = [*compress(clusters, is_new)], [*compress(found, is_new)]
        sets = self._alike(found)
        merged = iter(self._described([np.concatenate([clusters[p] for p in each]) for each in sets if len(each) > 1]))
        names, groups = {group.name.casefold() for group in known}, []
        for group in (next(merged) if len(alike) > 1 else found[alike[0]] for alike in sets):
            if group.name.casefold() not in names:
                names.add(group.name.casefold())
                groups.append(group)
        return groups

    def _described(self, clusters: Sequence[np.ndarray]) -> list[SavedGroup]:
        centres = [np.average(self._gist(self._vectors[rows]), 0, np.sqrt(self._weights[rows])) for rows in clusters]
        typical = list(map(self._typical, clusters, centres))
        names = names_for(self._statements, self._wordings.label, typical, self._gist)
        others = [
            [*{plain(text): text for text in members.texts if plain(text) != plain(name)}.values()]
            for name, members in zip(names, typical, strict=True)
        ]
        self._statements.embed([*names, *chain(*others)])  # One group's would not fill a batch.
        return list(map(self._group, names, others, centres))

    def _typical(self, rows: np.ndarray, centre: np.ndarray) -> Members:
        count = np.clip(round(_TYPICAL_SHARE * len(rows)), _FEWEST_TYPICAL, _MOST_TYPICAL)
        nearest = rows[np.argsort(-self._gist(self._vectors[rows]) @ centre, kind="stable")[:count]]
        return Members(self._texts(nearest), self._vectors[nearest])

    def _group(self, name: str, others: Sequence[str], centre: np.ndarray) -> SavedGroup:
        """With its name among its examples, a group can be renamed and keep its members."""
        meanings = self._gist(self._statements.embed([name, *others]))
        examples = (others[row - 1] for row in _standing_for(centre, meanings))
        return SavedGroup(name, self._wordings.label.value, (name, *examples))

    def _likeness(self, groups: Sequence[SavedGroup], others: Sequence[SavedGroup]) -> np.ndarray:
        """(groups, others). A reader sees the names, so two that say the same are enough."""
        if not groups or not others:
            return np.zeros((len(groups), len(others)))
        ours, theirs = (np.array([self._profile(group) for group in each]) for each in (groups, others))
        names, name_gists, gists = (ours[:, part] @ theirs[:, part].T for part in range(3))
        return np.maximum((name_gists + gists) / 2, names - _SAME_NAME + _SAME)

    def _profile(self, group: SavedGroup) -> np.ndarray:
        """The first example stands for the name, which a person may have changed."""
        examples = self._statements.embed(group.examples or [group.name])
        return np.array([examples[0], self._gist(examples[0]), self._gist(examples.mean(0))])

    def _alike(self, groups: Sequence[SavedGroup]) -> list[np.ndarray]:
        if len(groups) < 2:
            return [np.arange(1)] * len(groups)
        distances = squareform(1 - self._likeness(groups, groups), checks=False).clip(0)
        set_of = fcluster(linkage(distances, "average"), 1 - _SAME, "distance")
        return [np.flatnonzero(set_of == each) for each in dict.fromkeys(set_of)]

    def _texts(self, rows: np.ndarray) -> list[str]:
        return [self._wordings.texts[wording] for wording in self._pool[rows]]

    def _is_a_group(self, rows: np.ndarray) -> bool:
        """Verdicts are none, nor are steps of a story, nor what is alike only in a language that the encoder lacks."""
        statements = self._statements
        if self._reviews_with(rows) < _FEWEST_REVIEWS:
            return False
        sorts = statements.sort(self._vectors[rows]).mean(0)
        is_story = sorts.argmax() == STORY and sorts[STORY] >= _STORY
        if is_story or sorts[VERDICT] >= LEAST_VERDICT - _VERDICT_MARGIN:
            return False
        return statements.encode.is_multilingual or likeliest(evidence(" ".join(self._texts(rows))), ["en"]) == "en"

    def _reviews_with(self, rows: np.ndarray) -> float:
        members = self._wordings.statements[np.isin(self._wordings.wording_of, self._pool[rows])]
        return len(np.unique(self._statements.review_of[members])) / self._statements.copies

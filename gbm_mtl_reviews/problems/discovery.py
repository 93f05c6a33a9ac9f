"""New groups, among the statements that fit none of the known ones."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from modeling_gbm_mtl.runtime.languages import evidence, likeliest
from modeling_gbm_mtl.runtime.topics import SavedGroup
from modeling_gbm_mtl.runtime.topics.gist import Gist
from modeling_gbm_mtl.runtime.topics.matching import IN_GROUP, GroupMatcher
from modeling_gbm_mtl.runtime.topics.sorts import STORY, VERDICT
from modeling_gbm_mtl.runtime.topics.wording import plain

from ..reviews import Label
from .clustering import clusters_of
from .naming import name_for
from .statements import Statements, Wordings

_POOL = 24_000  # Wordings that can form groups. They are a sample, in a larger file.
_AT_ONCE = 5000  # Clustering takes the square of this.
_FEWEST_REVIEWS = 2
_LEAST_SHARE = 0.0008  # Of the pool.
_EXAMPLES = 12
_VERDICT_MARGIN = 0.1  # A cluster is of verdicts if its members, on average, come this near to being one.
_STORY = 0.33
_SAME = 0.55  # The likeness at which one group repeats another.
_NEAR_NAME = 0.35  # For a member to be an example.


def new_groups(statements: Statements, wordings: Wordings, known: Sequence[SavedGroup]) -> list[SavedGroup]:
    """It looks until it finds nothing more, so that a second search, with these groups known, adds none."""
    search, groups = _Search(statements, wordings), list(known)
    while found := search.among_the_rest(groups):
        groups += found
    return groups[len(known) :]


def _led_by_name(name: str, label: Label, examples: list[str]) -> SavedGroup:
    """With its name among its examples, a group can be renamed and keep its members."""
    others = [each for each in examples if plain(each) != plain(name)]
    return SavedGroup(name, label.value, (name, *others))


class _Search:
    def __init__(self, statements: Statements, wordings: Wordings) -> None:
        self._statements, self._wordings = statements, wordings
        # The wordings are shuffled, so the first are a fair sample. One that many wrote comes sooner.
        order = np.argsort(np.arange(len(wordings.texts)) / wordings.weights, kind="stable")
        self._pool = order[~statements.is_verdict[wordings.statement_of[order]]][:_POOL]
        self._vectors = statements.vectors_of(wordings.statement_of[self._pool])
        self._weights = wordings.weights[self._pool]
        self._gist = Gist(self._vectors, statements.tones, few=20)
        self._least = max(_FEWEST_REVIEWS, _LEAST_SHARE * len(self._pool))

    def among_the_rest(self, known: Sequence[SavedGroup]) -> list[SavedGroup]:
        fits = GroupMatcher(known, self._statements.embed, self._statements.tones)(self._vectors)[1]
        rest = np.flatnonzero(fits < IN_GROUP)
        least = max(_FEWEST_REVIEWS, self._least * min(1, _AT_ONCE / max(len(rest), 1)))
        rest = rest[:_AT_ONCE]
        clusters = [rest[each] for each in clusters_of(self._gist(self._vectors[rest]), self._weights[rest], least)]
        cores = [(rows, core) for rows in clusters if self._is_a_group(rows) and (core := self._core(rows))]
        repeats = self._likeness([core for _, core in cores], known) >= _SAME
        cores = [each for each, is_like in zip(cores, repeats, strict=True) if not is_like.any()]
        names, groups = {group.name.casefold() for group in known}, []
        for alike in self._alike([core for _, core in cores]):
            group = self._joined([cores[place] for place in alike])
            if group.name.casefold() not in names:
                names.add(group.name.casefold())
                groups.append(group)
        return groups

    def _core(self, rows: np.ndarray) -> SavedGroup | None:
        """The cluster's name, and the members nearest to it. Those that share only a noun with them may fall out."""
        texts, label = self._texts(rows), self._wordings.label
        name = name_for(self._statements, label, texts, self._gist)
        to_name = self._gist(self._vectors[rows]) @ self._gist(self._statements.embed([name]))[0]
        core = np.argsort(-to_name, kind="stable")[: np.clip(len(rows) // 2, 4, _EXAMPLES)]
        core = core[to_name[core] >= _NEAR_NAME]
        is_enough = self._reviews_with(rows[core]) >= _FEWEST_REVIEWS
        return _led_by_name(name, label, [texts[row] for row in core]) if is_enough else None

    def _likeness(self, groups: Sequence[SavedGroup], others: Sequence[SavedGroup]) -> np.ndarray:
        """(groups, others). A reader sees the names, so they weigh as much as the examples."""
        ours, theirs = (np.array([self._profile(group) for group in each]) for each in (groups, others))
        return ours @ theirs.T / 2 if groups and others else np.zeros((len(groups), len(others)))

    def _profile(self, group: SavedGroup) -> np.ndarray:
        """The first example stands for the name, which a person may have changed."""
        examples = self._statements.embed(group.examples or [group.name])
        return self._gist(np.array([examples[0], examples.mean(0)])).ravel()

    def _alike(self, groups: Sequence[SavedGroup]) -> list[np.ndarray]:
        if len(groups) < 2:
            return [np.arange(1)] * len(groups)
        distances = squareform(1 - self._likeness(groups, groups), checks=False).clip(0)
        set_of = fcluster(linkage(distances, "average"), 1 - _SAME, "distance")
        return [np.flatnonzero(set_of == each) for each in dict.fromkeys(set_of)]

    def _joined(self, cores: Sequence[tuple[np.ndarray, SavedGroup]]) -> SavedGroup:
        if len(cores) == 1:
            return cores[0][1]
        rows = np.concatenate([rows for rows, _ in cores])
        name = name_for(self._statements, self._wordings.label, self._texts(rows), self._gist)
        shares = [core.examples[: max(3, 2 * _EXAMPLES * len(own) // len(rows))] for own, core in cores]
        return _led_by_name(name, self._wordings.label, [text for share in shares for text in share])

    def _texts(self, rows: np.ndarray) -> list[str]:
        return [self._wordings.texts[wording] for wording in self._pool[rows]]

    def _is_a_group(self, rows: np.ndarray) -> bool:
        """Verdicts are none, nor are steps of a story, nor what is alike only in a language that the encoder lacks."""
        statements = self._statements
        sorts = statements.sort(self._vectors[rows]).mean(0)
        is_story = sorts.argmax() == STORY and sorts[STORY] >= _STORY
        if is_story or sorts[VERDICT] >= statements.sort.least_verdict - _VERDICT_MARGIN:
            return False
        return statements.encode.is_multilingual or likeliest(evidence(" ".join(self._texts(rows))), ["en"]) == "en"

    def _reviews_with(self, rows: np.ndarray) -> float:
        members = self._wordings.statements[np.isin(self._wordings.wording_of, self._pool[rows])]
        return len(np.unique(self._statements.review_of[members])) / self._statements.copies

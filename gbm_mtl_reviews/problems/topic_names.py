"""Topics for groups: the few nouns of the data that together are nearest to all of them."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from modeling_gbm_mtl.runtime.topics.gist import unit
from modeling_gbm_mtl.runtime.topics.sorts import LEAST_VERDICT, VERDICT
from modeling_gbm_mtl.runtime.topics.wording import stem, words_of

from .statements import Statements
from .vocabulary import nouns_of

MOST_NEW_TOPICS = 24
_RELATED = 0.2  # The affinity below which a noun is nothing to a group.
_LEAST_GAIN = 0.01  # Of all that the topics before it gained.
_SYNONYMS = 0.66
_ABOUT_NOTHING = ("problem", "issue", "thing", "experience", "bit")


def topic_names(statements: Statements, members: Sequence[Sequence[str]], taken: Collection[str]) -> list[str | None]:
    """A noun or None for each group, which is given as its members' texts. No noun means the same as one `taken`."""
    plain_members = [[statements.plain(text) for text in texts] for texts in members]
    nouns = nouns_of((text for texts in plain_members for text in texts), statements.languages)
    names = [noun.spelling for noun in nouns]
    vectors = statements.embed(names)
    is_free = statements.sort(vectors)[:, VERDICT] < LEAST_VERDICT
    is_free &= (vectors @ statements.embed([*taken, *_ABOUT_NOTHING]).T < _SYNONYMS).all(1)
    means = np.array([statements.embed(texts).mean(0) for texts in members])
    sizes = np.array(list(map(len, members)))
    usage = [Counter(word for text in texts for word in {*map(stem, words_of(text))}) for texts in plain_members]
    shares = np.array([[used[noun.stem] for noun in nouns] for used in usage]) / sizes[:, None]
    affinity = unit(means - 0.6 * means.mean(0)) @ vectors.T + 0.3 * shares - _RELATED  # (groups, nouns)
    affinity *= np.array([(1 + noun.sureness) / 2 for noun in nouns])
    chosen: list[int] = []
    reached = np.zeros(len(members))
    while is_free.any() and len(chosen) < MOST_NEW_TOPICS:  # Greedy facility location.
        gains = sizes @ (affinity - reached[:, None]).clip(0) * is_free
        if gains.max() <= _LEAST_GAIN * (sizes @ reached):
            break
        chosen.append(int(gains.argmax()))
        reached = np.maximum(reached, affinity[:, chosen[-1]])
        is_free &= vectors @ vectors[chosen[-1]] < _SYNONYMS
        is_free[chosen[-1]] = False
    return [
        names[chosen[row[chosen].argmax()]] if best > 0 else None for row, best in zip(affinity, reached, strict=True)
    ]

"""A group's name, which is a clause that one of its members wrote.

The weights are those of a logistic regression on a language model's ratings of the candidates for 354 groups. Those
against a single word and a doubled one, which were too rare there, are set by eye.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from modeling_gbm_mtl.runtime.topics.gist import Gist, unit
from modeling_gbm_mtl.runtime.topics.sorts import SORTS, STORY, VERDICT
from modeling_gbm_mtl.runtime.topics.wording import stem, words_of

from ..reviews import Label
from .clauses import clauses_of
from .statements import Statements
from .vocabulary import stop_words

_CANDIDATES = 20
_LONGEST = 80  # Characters.
_UNFINISHED = regex.compile(
    r"^(?:if|when|whenever|after|as|since|that|which|because|even|having|with|despite|why|how|what)\b"
    r"|\b(?:the|a|an|and|but|of|with|my|your|their|is|are|was|were|even|when|for|that|also|too|either|again)$"
    r"|[,;:.!?] ",
    regex.IGNORECASE,
)
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")


class Members(NamedTuple):
    """A group's typical statements."""

    texts: Sequence[str]
    vectors: np.ndarray


def names_for(statements: Statements, label: Label, groups: Sequence[Members], gist: Gist) -> list[str]:
    """A good name is near to all the members, in their usual words, short, and makes a point."""
    fillers = stop_words(statements.languages)
    candidates = [_candidates(members, gist, fillers) for members in groups]
    statements.embed([clause for forms in candidates for clause in forms])  # One group's would not fill a batch.
    return [_best(statements, label, *each, gist) for each in zip(groups, candidates, strict=True)]


def _candidates(members: Members, gist: Gist, fillers: frozenset[str]) -> dict[str, float]:
    """The clauses that are worth embedding, each with the score of its form."""
    gists, form_of = gist(members.vectors), _Forms(members.texts, fillers)
    forms: dict[str, float] = {}
    promise: dict[str, float] = {}  # Before it is embedded, a clause is judged by the statement that it is from.
    for text, nearness in zip(members.texts, gists @ unit(gists.mean(0)), strict=True):
        for clause, form in form_of(text).items():
            forms.setdefault(clause, form)
            promise.setdefault(clause, form + 4 * nearness)
    best = sorted(promise, key=lambda clause: -promise[clause])[: min(len(members.texts) + 1, _CANDIDATES)]
    return {clause: forms[clause] for clause in best}


def _best(statements: Statements, label: Label, members: Members, forms: dict[str, float], gist: Gist) -> str:
    clauses, centre = list(forms), unit(gist(members.vectors).mean(0))
    meanings = statements.embed(clauses)
    sorts, similarity = statements.sort(meanings).clip(0), np.sort(meanings @ members.vectors.T, axis=1)
    echoes = similarity[:, -max(3, len(members.texts) // 5) :].mean(1)  # Others wrote the like.
    scores = 2.5 * gist(meanings) @ centre + 5.7 * echoes + 6.5 * similarity.mean(1)
    # A phrase that passes a verdict on its subject is true of more members than one that tells a particular event.
    scores += 2.8 * sorts[:, SORTS.index(label)].clip(0, 0.8) + 2.6 * sorts[:, VERDICT] - 2.8 * sorts[:, STORY]
    return _presentable(clauses[np.argmax(scores + list(forms.values()))])


class _Forms:
    """How well a clause would read as a name, whatever it means."""

    def __init__(self, texts: Sequence[str], fillers: frozenset[str]) -> None:
        self._fillers = fillers
        self._usage = Counter(word for text in texts for word in {*map(stem, words_of(text.lower()))})
        self._turns = Counter(pair for text in texts for pair in _pairs(text))

    def __call__(self, text: str) -> dict[str, float]:
        forms: dict[str, float] = {}
        for place, clause in enumerate(clauses_of(text)):
            forms.setdefault(
                clause, self._form(clause) - 0.2 * bool(place) - 1.9 * any(clause + mark in text for mark in "?？؟")
            )
        return forms

    def _form(self, clause: str) -> float:
        words = [stem(word) for word in words_of(clause.lower()) if word not in self._fillers]
        pairs, length = _pairs(clause), len(clause.split()) + len(_UNSPACED.findall(clause)) / 2
        fluent = sum(self._turns[pair] > 1 for pair in pairs) / len(pairs)  # Others put the same words side by side.
        flaws = 0.25 * min(3, sum(self._usage[word] <= 1 for word in words)) + 0.8 * bool(_UNFINISHED.search(clause))
        flaws += 1.2 * any(map(str.isdigit, clause)) + 1.2 * any(one == other for one, other in pairs)
        return 1.3 * fluent - flaws - 1.5 * (length < 2) - 0.3 * max(0, 3 - length) - 0.15 * max(0, length - 5)


def _pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(["", *words_of(text.lower()), ""]))


def _presentable(clause: str) -> str:
    clause = clause.lower() if clause.isupper() else clause
    if len(clause) > _LONGEST:
        clause = (clause[:_LONGEST].rpartition(" ")[0] or clause[:_LONGEST]) + "…"
    return clause[0].upper() + clause[1:]

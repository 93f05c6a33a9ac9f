"""A group's name, which is a clause that one of its members wrote."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import regex

from modeling_gbm_mtl.runtime.topics.gist import Gist, unit
from modeling_gbm_mtl.runtime.topics.sorts import SORTS, STORY
from modeling_gbm_mtl.runtime.topics.wording import stem, words_of

from ..reviews import Label
from .statements import Statements
from .vocabulary import stop_words

_CANDIDATES = 32
_LONGEST = 80  # Characters.
_BREAK = regex.compile(
    r"[,;:.!?…]+(?: |$)|[()，。！？；、]| [-–—]+ |\.{2,}"
    r"| (?:and|but|because|so|which|although|though|mais|et|car|pero|porque|y|aber|und|weil|mas|maar|но) ",
    regex.IGNORECASE,
)
_LEAD_IN = regex.compile(
    r"^(?:(?:and|but|so|also|however|plus|then|now|yet|just|although|though|overall|honestly|unfortunately|again|"
    r"lately|sadly|for some reason|(?:i )?must say|"
    r"(?:i|we) (?:think|feel|felt|found|find)(?: that)?|mais|et|pero|y|aber|und)\b,? )+",
    regex.IGNORECASE,
)
_EDGES = regex.compile(r"^[^\p{L}\d£$€]+|[^\p{L}\p{M}\d%€]+$")
_UNFINISHED = regex.compile(
    r"^(?:if|when|whenever|after|as|since|that|which|because|even|having|with|despite|why|how|what)\b"
    r"|\b(?:the|a|an|and|but|of|with|my|your|their|is|are|was|were|even|when|for|that|also|too|either|again)$"
    r"|[,;:.!?] ",
    regex.IGNORECASE,
)
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")


def name_for(statements: Statements, label: Label, texts: Sequence[str], vectors: np.ndarray, gist: Gist) -> str:
    """A good name is near to all the members, in their usual words, short, and makes a point."""
    members = gist(vectors)
    centre = unit(members.mean(0))
    fillers = stop_words(statements.languages)
    usage = Counter(word for text in texts for word in {*map(stem, words_of(text.lower()))})
    turns = Counter(pair for text in texts for pair in _pairs(text))

    def form(clause: str) -> float:
        words = [stem(word) for word in words_of(clause.lower()) if word not in fillers]
        usual = np.mean([np.sqrt(usage[word] / len(texts)) for word in words]) if words else 0
        fluent = np.mean([turns[pair] > 1 for pair in _pairs(clause)])  # Others put the same words side by side.
        flaws: float = any(map(str.isdigit, clause)) + bool(_UNFINISHED.search(clause))
        flaws += bool(statements.ignoring.search(clause)) / 3
        length = np.interp(_length(clause), [1, 2, 3, 6, 10, 20], [-0.3, -0.03, 0, 0, -0.1, -0.5])
        return float(0.2 * usual + 0.1 * fluent + length - 0.15 * flaws)

    nearness = members @ centre
    forms: dict[str, float] = {}
    promise: dict[str, float] = {}  # Before it is embedded, a clause is judged by the statement that it is from.
    for row in range(len(texts)):
        for clause in _clauses(texts[row]):
            is_part = len(clause) < 0.7 * len(texts[row])  # The whole is known to have the label, and a part is not.
            forms.setdefault(clause, form(clause) - 0.05 * is_part)
            promise.setdefault(clause, forms[clause] + nearness[row] / 2)
    candidates = sorted(promise, key=lambda clause: -promise[clause])[: min(len(texts) + 2, _CANDIDATES)]
    meanings = statements.embed(candidates)
    sorts = statements.sort(meanings)
    echoes = np.sort(meanings @ vectors.T, axis=1)[:, -max(3, len(texts) // 5) :].mean(1)  # Others wrote the like.
    scores = 0.7 * gist(meanings) @ centre + 0.5 * echoes + [forms[clause] for clause in candidates]
    scores += 0.4 * sorts[:, SORTS.index(label)].clip(0, 0.8) - 0.4 * sorts[:, STORY].clip(0)
    return _presentable(candidates[scores.argmax()])


def _clauses(text: str) -> Iterator[str]:
    for part in (text, *_BREAK.split(text)):
        if clause := _EDGES.sub("", _LEAD_IN.sub("", _EDGES.sub("", part))) or (part is text and text):
            yield clause


def _pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(["", *words_of(text.lower()), ""]))


def _length(clause: str) -> float:
    """In words."""
    return len(clause.split()) + len(_UNSPACED.findall(clause)) / 2


def _presentable(clause: str) -> str:
    clause = clause.lower() if clause.isupper() else clause
    if len(clause) > _LONGEST:
        clause = (clause[:_LONGEST].rpartition(" ")[0] or clause[:_LONGEST]) + "…"
    return clause[0].upper() + clause[1:]

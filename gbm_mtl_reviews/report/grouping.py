"""What shares a bar: spellings of one phrase, or numbers in one bin."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

from data_scripts.headers import fold

_MOST_BINS = 12


class Group(NamedTuple):
    name: str
    members: list[Any]


def group_spellings(counts: Counter[str], *, english_plurals: bool) -> list[Group]:
    """Groups over case and spacing, each named by its commonest spelling."""
    spellings: defaultdict[str, list[str]] = defaultdict(list)
    for spelling in counts:
        spellings[fold(spelling)].append(spelling)
    if english_plurals:
        for singular, plural in list(_singulars_with_plurals(spellings)):
            if singular in spellings and plural in spellings:
                spellings[singular] += spellings.pop(plural)
    groups = []
    for members in spellings.values():
        name = max(members, key=counts.__getitem__)
        # A name such as Paris is never seen in lower case; a word that often opens a sentence is.
        groups.append(Group(name.lower() if name.lower() in members else name, members))
    return groups


def _singulars_with_plurals(phrases: Collection[str]) -> Iterator[tuple[str, str]]:
    """Only pairs that both occur. Making singulars instead would turn bus into bu, and lens into len."""
    import inflect  # Its import takes seconds, and only English spans need it.

    english = inflect.engine()

    @cache
    def plural_of(noun: str) -> str:
        plural = english.plural_noun(noun)
        # inflect also pairs pronouns (me, us), and makes news the plural of new.
        return plural if plural[0] == noun[0] and english.plural_noun(plural) != plural else noun

    for phrase in phrases:
        head, of, rest = phrase.partition(" of ")
        noun = head.rpartition(" ")[2].rpartition("-")[2]
        if len(noun) > 1 and noun.isalpha():
            plural = head.removesuffix(noun) + plural_of(noun) + of + rest
            if plural != phrase and plural in phrases:
                yield phrase, plural


def group_numbers(values: Collection[float]) -> list[Group]:
    """Bins of a round width, each of which holds its lower edge. Empty bins between are kept."""
    if len(values) < 2:
        return [Group(f"{value:,.6g}", [value]) for value in values]
    low, high = min(values), max(values)
    least_width = max(high / _MOST_BINS - low / _MOST_BINS, abs(high) * 1e-6, 1e-9)
    unit = 10.0 ** math.floor(math.log10(least_width))
    width = next(unit * multiple for multiple in (1, 2, 5, 10) if unit * multiple >= least_width)
    bins: defaultdict[int, list[float]] = defaultdict(list)
    for value in values:
        bins[math.floor(round(value / width, 9))].append(value)  # Unrounded, 0.3 / 0.1 falls short of 3.
    return [
        Group(f"{place * width:,.10g} to {(place + 1) * width:,.10g}", bins[place])
        for place in range(min(bins), max(bins) + 1)
    ]

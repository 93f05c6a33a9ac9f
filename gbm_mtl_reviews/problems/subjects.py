"""The names of brands, products and places, and the word for what is under review, such as "app".

Statements that share one of these need not say the same thing, so the encoder is not shown them.
"""

from collections import Counter
from collections.abc import Collection, Iterable

import regex

from modeling_gbm_mtl.runtime.topics.wording import any_of

_CAPITALISED = regex.compile(r"(?<=\b\p{Ll}+,? )\p{Lu}\p{L}+(?: \p{Lu}\p{L}+){0,2}(?![\p{L}\d-])")  # Within a sentence.
_POINTED_AT = regex.compile(r"\b(?:this|cette|cet|est[ae]|diese[mnrs]?|deze|quest[ao]|это[тм]) (\p{L}{3,})\b")
_WORD = regex.compile(r"\p{L}+")
_LEAST_SHARE = 0.004  # Of the texts. A rarer name holds no group together.
_MOST_NAMES = 200
_SPELT_LIKE_NAMES = {"wifi", "internet", "bluetooth", "english"}


def proper_names(texts: Collection[str], cells: Collection[str]) -> set[str]:
    """What people capitalise, in lower case. It takes less to show that of a value in the file's other columns."""
    capitalised = Counter(run for text in texts for run in set(_CAPITALISED.findall(text)))
    titled = Counter[str]()
    for run, count in capitalised.items():
        titled[run.lower()] += 0 if run.isupper() else count  # Capitals alone are shouting, or a thing such as a PIN.
    least = max(3, _LEAST_SHARE * len(texts))
    common = [run for run, count in titled.items() if count >= least and run not in _SPELT_LIKE_NAMES]
    candidates = sorted(common, key=lambda run: (-titled[run], run))[:_MOST_NAMES]
    pattern, in_cells = any_of(candidates), {"".join(_WORD.findall(cell.lower())) for cell in cells}
    in_lower_case = Counter(name for text in texts for name in set(pattern.findall(text)))

    def is_name(run: str) -> bool:
        is_common = titled[run] >= 0.008 * len(texts) and titled[run] >= 6
        odds = 0.15 if run.replace(" ", "") in in_cells else 2 if not is_common else 0.7 if " " in run else 0.25
        return titled[run] >= odds * in_lower_case[run]

    names = set(filter(is_name, candidates))
    initials = {each for name in (*names, *cells) for each in _initials(name) if capitalised[each] >= least}
    foremost = [name for name in names if titled[name] >= 0.03 * len(texts)]
    in_capitals = [run for run, count in capitalised.items() if run.isupper() and count >= least]
    shortened = {run for run in in_capitals if any(regex.match(".*".join(run.lower()), name) for name in foremost)}
    return names | set(map(str.lower, initials | shortened))  # Such as BA and FB.


def reviewed_things(texts: Collection[str]) -> set[str]:
    """People write "this lounge" and "this app", but "the food" and "the update"."""
    lowered = [text.lower() for text in texts]
    pointed_at = Counter(word for text in lowered for word in set(_POINTED_AT.findall(text)))
    common = [word for word, count in pointed_at.items() if count >= max(4, 0.02 * len(texts))]
    pattern = any_of(common)
    mentions = Counter(word for text in lowered for word in set(pattern.findall(text)))
    everywhere = {word for word in common if mentions[word] >= 0.2 * len(texts)}  # Mostly in "good app" and the like.
    things = {word for word in common if pointed_at[word] >= (0.06 if word in everywhere else 0.18) * mentions[word]}
    with_its_kind = regex.compile(r"\b(?:this|best|worst) (\p{L}+ \L<things>)\b", things=sorted(things))
    kinds = Counter(kind for text in lowered for kind in set(with_its_kind.findall(text)))  # Such as "banking app".
    return things | {kind for kind, count in kinds.items() if things and count >= max(4, 0.005 * len(texts))}


def _initials(name: str) -> Iterable[str]:
    letters = [word[0] for word in _WORD.findall(name.partition("(")[0])]
    return "".join(letters).upper(), "".join(filter(str.isupper, letters))

"""Label names: one spelling for each, and the names that look like mistakes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

from modeling_gbm_mtl.annotations import Example
from modeling_gbm_mtl.errors import suggest

from .problems import Problem

_RARE_SHARE = 0.2  # Of the count of the label that it resembles.


def count_labels(examples: Iterable[Example], task: str) -> Counter[str]:
    return Counter(mark.label for example in examples for mark in example.marks.get(task, ()) if mark.label is not None)


def rename_labels(examples: Iterable[Example], task: str, names: Mapping[str, str]) -> None:
    for example in examples if names else ():
        if task in example.marks:
            marks = (replace(m, label=names.get(m.label, m.label)) if m.label else m for m in example.marks[task])
            example.marks[task] = list(dict.fromkeys(marks))


def name_untyped(examples: Iterable[Example], task: str, label: str) -> None:
    for example in examples:
        if task in example.marks:
            example.marks[task] = [replace(mark, label=mark.label or label) for mark in example.marks[task]]


def unify_spellings(examples: Sequence[Example], task: str, preferred: Sequence[str]) -> dict[str, str]:
    """Merge labels that differ only in case or spaces, into a preferred spelling or else the commonest."""
    counts = count_labels(examples, task)
    spellings: dict[str, str] = {}
    for label in (*preferred, *sorted(counts, key=lambda label: (-counts[label], not label.islower()))):
        spellings.setdefault(_folded(label), label if label in preferred else " ".join(label.split()))
    merged = {old: spellings[_folded(old)] for old in counts if old not in (*preferred, spellings[_folded(old)])}
    rename_labels(examples, task, merged)
    return merged


def _folded(label: str) -> str:
    return "".join(label.casefold().split())


def unlisted_labels(examples: Iterable[Example], task: str, listed: Sequence[str]) -> Iterator[tuple[Example, Problem]]:
    for example in examples:
        for label in count_labels([example], task):
            if label not in listed:
                yield example, Problem(example.place, f"'{label}' is no label of '{task}'. {suggest(label, listed)}")


def near_misses(examples: Sequence[Example], task: str) -> Iterator[Problem]:
    """Rare labels that look like a misspelling of a common one, and abbreviations of another label."""
    counts = count_labels(examples, task)
    for label, count in counts.items():
        folded = _folded(label)
        common = {
            _folded(other): other for other in counts if count <= max(1, _RARE_SHARE * counts[other]) < counts[other]
        }
        alike = [common[name] for name in get_close_matches(folded, common, n=1, cutoff=0.85) if len(folded) > 4]
        alike += [other for other in counts if len(folded) >= 3 and _abbreviates(label, other)]
        if alike:
            yield Problem(
                first_place(examples, task, label),
                f"the label '{label}' of '{task}' ({count} times) is learnt apart from '{alike[0]}' "
                f"({counts[alike[0]]} times). If they are one, mend the file, or map it under `rename_labels`.",
                is_error=False,
            )


def _abbreviates(short: str, long: str) -> bool:
    return long.isalpha() and len(long) >= len(short) + 3 and long.casefold().startswith(short.casefold())


def first_place(examples: Iterable[Example], task: str, label: str) -> str:
    return next(example.place for example in examples if label in count_labels([example], task))

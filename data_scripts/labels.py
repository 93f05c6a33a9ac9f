"""Label names: one spelling for each, and the names that look like mistakes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

from modeling_gbm_mtl.model.annotations import Choice, Example, Mark
from modeling_gbm_mtl.model.errors import suggest
from modeling_gbm_mtl.model.task_config import TaskConfig

from .formats.derivation import tasks_with_labels_of
from .problems import Problem

Counting = Callable[[Iterable[Example], str], Counter[str]]
_RARE_SHARE = 0.2  # Of the count of the label that it resembles.


def count_labels(examples: Iterable[Example], task: str) -> Counter[str]:
    return Counter(mark.label for example in examples for mark in example.marks.get(task, ()) if mark.label is not None)


def count_categories(examples: Iterable[Example], task: str) -> Counter[str]:
    choices = (mark.category for example in examples for mark in example.marks.get(task, ()))
    return Counter(choice.label for choice in choices if choice and choice.label is not None)


def rename(examples: Iterable[Example], tasks: Sequence[TaskConfig], renames: Mapping[str, Mapping[str, str]]) -> None:
    """Apply a source's `rename_labels`. The names for a task of whole opinions hold for its categories too."""
    examples = list(examples)
    for name, names in renames.items():
        for task in (name, *tasks_with_labels_of(name, tasks)):
            rename_labels(examples, task, names)
        _rename_categories(examples, name, names)


def rename_labels(examples: Iterable[Example], task: str, names: Mapping[str, str]) -> None:
    _change(examples if names else (), task, lambda mark: replace(mark, label=names.get(mark.label or "", mark.label)))


def _rename_categories(examples: Iterable[Example], task: str, names: Mapping[str, str]) -> None:
    def renamed(mark: Mark) -> Mark:
        label = mark.category and mark.category.label
        return replace(mark, category=Choice(names[label])) if label in names and label else mark

    _change(examples if names else (), task, renamed)


def _change(examples: Iterable[Example], task: str, changed: Callable[[Mark], Mark]) -> None:
    """Marks that the change makes equal become one."""
    for example in examples:
        if task in example.marks and (marks := list(map(changed, example.marks[task]))) != example.marks[task]:
            example.marks[task] = list(dict.fromkeys(marks))


def name_untyped(examples: Iterable[Example], task: str, label: str) -> None:
    for example in examples:
        if task in example.marks:
            example.marks[task] = [replace(mark, label=mark.label or label) for mark in example.marks[task]]


def unify_spellings(examples: Sequence[Example], task: str, preferred: Sequence[str]) -> dict[str, str]:
    """Merge labels that differ only in case, spaces or a full stop, into a preferred spelling or else the commonest."""
    merged = _spellings(count_labels(examples, task), preferred)
    rename_labels(examples, task, merged)
    return merged


def unify_categories(examples: Sequence[Example], task: str, preferred: Sequence[str]) -> dict[str, str]:
    """The same for the categories of whole opinions."""
    merged = _spellings(count_categories(examples, task), preferred)
    _rename_categories(examples, task, merged)
    return merged


def _spellings(counts: Counter[str], preferred: Sequence[str]) -> dict[str, str]:
    spellings: dict[str, str] = {}
    for label in (
        *preferred,
        *sorted(counts, key=lambda label: (-counts[label], not label.islower(), len(label.strip().encode()))),
    ):
        spellings.setdefault(_folded(label), label if label in preferred else " ".join(label.split()))
    return {old: spellings[_folded(old)] for old in counts if old not in (*preferred, spellings[_folded(old)])}


def _folded(label: str) -> str:
    folded = "".join(unicodedata.normalize("NFKC", label).casefold().split())
    return re.sub(r"^([^\W\d]{3,})\.$", r"\1", folded)


def unlisted_labels(examples: Iterable[Example], task: str, listed: Sequence[str]) -> Iterator[tuple[Example, Problem]]:
    for example in examples:
        for label in count_labels([example], task):
            if label not in listed:
                yield example, Problem(example.place, f"'{label}' is no label of '{task}'. {suggest(label, listed)}")


def near_misses(examples: Sequence[Example], task: str) -> Iterator[Problem]:
    """Rare labels and categories that look like a misspelling of a common one, and abbreviations of another."""
    yield from _near_misses(examples, task, "label", count_labels)
    yield from _near_misses(examples, task, "category", count_categories)


def _near_misses(examples: Sequence[Example], task: str, what: str, counter: Counting) -> Iterator[Problem]:
    counts = counter(examples, task)
    for label, count in counts.items():
        folded = _folded(label)
        common = {
            _folded(other): other for other in counts if count <= max(1, _RARE_SHARE * counts[other]) < counts[other]
        }
        alike = [common[name] for name in get_close_matches(folded, common, n=1, cutoff=0.85) if len(folded) > 4]
        alike += [other for other in counts if len(folded) >= 3 and _abbreviates(label, other)]
        if alike:
            yield Problem(
                first_place(examples, task, label, counter),
                f"the {what} '{label}' of '{task}' ({count} times) is learnt apart from '{alike[0]}' "
                f"({counts[alike[0]]} times). If they are one, mend the file, or map it under `rename_labels`.",
                is_error=False,
            )


def _abbreviates(short: str, long: str) -> bool:
    return long.isalpha() and len(long) >= len(short) + 3 and long.casefold().startswith(short.casefold())


def first_place(examples: Iterable[Example], task: str, label: str, counter: Counting = count_labels) -> str:
    return next(example.place for example in examples if label in counter([example], task))

"""Figures on tasks that mark words or spans, such as metaphor: rates per thousand words, and each word's uses."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import regex
from scipy import stats

from modeling_gbm_mtl.model.annotations import Range
from modeling_gbm_mtl.model.task_config import TaskConfig

from ..intake.columns import Columns
from ..reviews import Review
from .figures import Entry, Focus, MarkedText, MarkFigures, Partition, Rate, Use
from .focus import compared_groups

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(rf"[{_UNSPACED}]|\w+(?:['’-]\w+)*")
_WORD_PART = regex.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")  # A model may mark "sharp" in "razor-sharp".
_CONTEXT = 60  # Characters on each side of a line of the concordance.


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def mark_figures(
    reviews: Sequence[Review], columns: Columns, focus: Focus | None, tasks: Sequence[TaskConfig]
) -> list[MarkFigures]:
    marking = [task for task in tasks if task.marks_some_words]
    words = np.array([count_words(review.text) for review in reviews] if marking else [])
    return [_figures(reviews, words, columns, focus, task) for task in marking]


def rate_of(name: str, counts: np.ndarray, words: np.ndarray) -> Rate:
    """Of the texts together. Texts differ, so the interval takes each as one draw, and not each word.

    It is the exact Poisson interval, for the smaller count that would be as uncertain as a jackknife over the texts
    finds this one to be (after Korn and Graubard, 1998).
    """
    counts, words = counts[words > 0], words[words > 0]
    texts, count, total = len(words), int(counts.sum()), int(words.sum())
    if texts < 2:
        return Rate(name, texts, total, count, None)
    rate, without_each = count / total, (count - counts) / (total - words)
    margin = stats.t.ppf(0.975, texts - 1) / stats.norm.ppf(0.975) * np.sqrt((texts - 1) * without_each.var())
    size = min(total, rate / margin**2) if margin else total  # In words that would be independent.
    low = stats.gamma.ppf(0.025, rate * size) / size if count else 0
    high = min(stats.gamma.ppf(0.975, rate * size + 1) / size, max(rate, 1))
    return Rate(name, texts, total, count, (1000 * float(low), 1000 * float(high)))


def line_of(text: str, span: Range) -> tuple[str, str, str]:
    """What stands before the span, in it and after it, in whole words where the script has spaces."""
    start, end = span
    before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
    if start > _CONTEXT:
        before = regex.sub(r"\A\S*\s", "", before)
    if end + _CONTEXT < len(text):
        after = regex.sub(r"\s\S*\Z", "", after)
    return " ".join(before.split()), " ".join(text[start:end].split()), " ".join(after.split())


def _figures(
    reviews: Sequence[Review], words: np.ndarray, columns: Columns, focus: Focus | None, task: TaskConfig
) -> MarkFigures:
    marks = {
        place: sorted(
            Use(place, mark.span, mark.label or task.name, mark.score)
            for mark in review.marks[task.name]
            if mark.span and (task.background is None or mark.label != task.background)
        )
        for place, review in enumerate(reviews)
        if task.name in review.marks
    }
    is_read = np.array([place in marks for place in range(len(reviews))], dtype=bool)
    counts = np.array([len(marks.get(place, ())) for place in range(len(reviews))])
    is_counted = is_read & focus.is_inside if focus else is_read

    def rate(name: str, is_chosen: np.ndarray) -> Rate:
        return rate_of(name, counts[is_chosen & is_read], words[is_chosen & is_read])

    texts = [MarkedText(place, int(words[place]), marks[place]) for place in np.flatnonzero(is_counted).tolist()]
    by = [
        Partition(column, [rate(name, group_of == code) for code, name in enumerate(names)], group_of)
        for column, names, group_of in _partitions(columns, focus)
    ]
    return MarkFigures(task.name, rate("All texts", is_counted), by, texts, _concordance(reviews, texts))


def _partitions(columns: Columns, focus: Focus | None) -> Iterator[tuple[str, Sequence[str], np.ndarray]]:
    if focus and all(by.column != focus.column for by in columns.groups):
        yield focus.column, [focus.value, "(the rest)"], (~focus.is_inside).astype(int)
    yield from ((by.column, by.names, compared_groups(by, focus)) for by in columns.groups)
    if dates := columns.dates:
        yield dates.column, dates.periods, np.where(focus.is_inside, dates.period_of, -1) if focus else dates.period_of


def _concordance(reviews: Sequence[Review], texts: Sequence[MarkedText]) -> list[Entry]:
    """Each word or phrase that is marked anywhere, whatever its case and spacing, the most marked first."""
    marked: defaultdict[str, list[Use]] = defaultdict(list)
    for use in (use for text in texts for use in text.marks):
        marked[_folded(reviews[use.text].quote(use.span))].append(use)
    lengths: defaultdict[str, set[int]] = defaultdict(set)  # Of the phrases that start with a word.
    for parts in filter(None, map(_WORD_PART.findall, marked)):
        lengths[parts[0]].add(len(parts))
    unmarked: defaultdict[str, list[Use]] = defaultdict(list)
    for each in texts:
        text = reviews[each.place].text
        covered = bytearray(len(text))
        for start, end in (use.span for use in each.marks):
            covered[start:end] = b"\1" * (end - start)
        found = list(_WORD_PART.finditer(text))
        for at, first in enumerate(found):
            for length in lengths.get(first[0].casefold(), ()):
                start, end = first.start(), found[min(at + length, len(found)) - 1].end()
                key = _folded(text[start:end])
                if at + length <= len(found) and key in marked and not any(covered[start:end]):
                    unmarked[key].append(Use(each.place, (start, end)))
    entries = []
    for key in sorted(marked, key=lambda key: (-len(marked[key]), key)):
        spellings = Counter(" ".join(reviews[use.text].quote(use.span).split()) for use in marked[key])
        entries.append(Entry(spellings.most_common(1)[0][0], marked[key], unmarked[key]))
    return entries


def _folded(phrase: str) -> str:
    return " ".join(phrase.casefold().split())

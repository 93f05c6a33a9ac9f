"""Faults that show only across examples: awkward spans and links, missing pairs, and leaks between splits."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from hashlib import blake2b
from itertools import chain, pairwise

from modeling_gbm_mtl.model.annotations import Example, Range
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig

from .problems import Problem, also_at, counted_warning

SplitText = Callable[[str], list[list[Range]]]


def text_key(example: Example) -> str:
    """The same for texts that differ only in case, spacing and punctuation."""
    return letters_of(example.text) + "\n" + letters_of(example.text_pair or "")


def letters_of(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def annotation_problems(
    examples: Sequence[Example], tasks: Sequence[TaskConfig], split: SplitText
) -> Iterator[Problem]:
    yield from span_problems(examples, tasks, split)
    for task in tasks:
        if task.shape in (Shape.LINKS, Shape.TUPLES):
            yield from link_problems(examples, task, split)
        if task.pair:
            yield from pair_problems(examples, task.name)


def span_problems(examples: Iterable[Example], fields: Sequence[TaskConfig], split: SplitText) -> Iterator[Problem]:
    """One warning for each task whose spans overlap or cut words, with a count."""
    places: dict[tuple[str, str], list[str]] = defaultdict(list)
    own_spans = [field for field in fields if field.of is None]
    for example in examples:
        if not any(mark.span or mark.target for marks in example.marks.values() for mark in marks):
            continue
        words = example.words if example.words is not None else list(chain.from_iterable(split(example.text)))
        starts, ends = {start for start, _ in words}, {end for _, end in words}
        for task in own_spans:
            marks = example.marks.get(task.name, ())
            spans = sorted({span for mark in marks for span in (mark.span, mark.target) if span})
            if task.shape is not Shape.TUPLES:  # Whose spans may overlap.
                overlapping = sum(later[0] < earlier[1] for earlier, later in pairwise(spans))
                places[task.name, "overlap another; training takes the longest"] += [example.place] * overlapping
            cutting = [example.place for start, end in spans if start not in starts or end not in ends]
            places[task.name, "do not start and end with a word; training takes whole words"] += cutting
    for (name, fault), where in places.items():
        if where:
            yield counted_warning(where, f"span(s) of '{name}' {fault}, and scoring the spans as given")


class Leaks:
    """Finds the examples that share their text, or one of its sentences, with other examples."""

    _FEWEST_LETTERS = 15  # A shorter sentence inside a longer text, such as "Thank you.", recurs by chance.

    def __init__(self, split: SplitText) -> None:
        self._split = split

    def fingerprints(self, examples: Iterable[Example]) -> set[int]:
        keys = {key for example in examples for key in self._keys_of(example)} - {"\n"}
        return {int.from_bytes(blake2b(key.encode(), digest_size=8).digest()) for key in keys}

    def among(self, examples: Iterable[Example], fingerprints: Set[int]) -> list[Example]:
        return [example for example in examples if not fingerprints.isdisjoint(self.fingerprints([example]))]

    def _keys_of(self, example: Example) -> set[str]:
        is_whole = example.words is not None or example.text_pair is not None
        sentences = [] if is_whole else self._split(example.text)
        letters = (letters_of(example.text[words[0][0] : words[-1][1]]) for words in sentences)
        return {text_key(example), *(key + "\n" for key in letters if len(key) >= self._FEWEST_LETTERS)}


def leak_problem(leaked: Sequence[Example], total: int, what: str, *, are_kept: bool) -> Problem:
    effect = "which flatters the scores" if are_kept else "so they are left out of the scores"
    return Problem(
        leaked[0].place,
        f"{len(leaked)} of the {total} examples of {what} also occur in training, {effect}"
        f"{also_at([example.place for example in leaked])}",
        is_error=False,
    )


def link_problems(examples: Iterable[Example], link: TaskConfig, split: SplitText) -> Iterator[Problem]:
    """One warning for the links, or the whole opinions, that a model can neither learn nor find."""
    places = []
    for example in examples:
        if marks := example.marks.get(link.name):
            ends = [words[-1][1] for words in ([example.words] if example.words else split(example.text))]
            pairs = ((mark.span, mark.target) for mark in marks if mark.span and mark.target)
            places += [example.place for a, b in pairs if bisect_right(ends, a[0]) != bisect_right(ends, b[0])]
    if places:
        what = "opinion(s) of '{}' have their aspect in another sentence, so a model cannot find them with it"
        if link.shape is Shape.LINKS:
            what = "link(s) of '{}' join two sentences, so they are not learnt, and count as missed"
        yield counted_warning(places, what.format(link.name))


def pair_problems(examples: Iterable[Example], task: str) -> Iterator[Problem]:
    labelled = (example for example in examples if task in example.marks)
    if places := [example.place for example in labelled if not (example.text_pair or "").strip()]:
        message = f"example(s) of '{task}' have no text_pair, so they teach it nothing and get no answer"
        yield counted_warning(places, message)

"""The corpus: the examples of all sources, the tasks that they label, and what is wrong with them."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from data_scripts.checks import SplitText
from data_scripts.problems import DataError, Problem
from data_scripts.sources import Source

from ..model.annotations import Example
from ..model.segmentation import shared_segmenter
from ..model.task_config import TaskConfig

logger = logging.getLogger(__name__)

_MOST_PROBLEMS_SHOWN = 20


@dataclass
class Corpus:
    sources: list[Source]
    tasks: list[TaskConfig]
    language: str
    lowercase: bool
    keep_hyphens: bool
    problems: list[Problem] = field(default_factory=list)
    languages: list[str] = field(default_factory=list)  # Those of the training texts.
    trained_on: set[int] = field(default_factory=set)  # Fingerprints of the texts, with those of the checkpoint's.
    leaked: Counter[str] = field(default_factory=Counter)  # By split, how many examples were left out of it.
    known_tasks: list[str] = field(default_factory=list)  # Those that a replay of the checkpoint teaches too.
    lacks_tagger: bool = False  # The recipe asked for spaCy's parts of speech if its model is installed, and it is not.

    @cached_property
    def split_text(self) -> SplitText:
        return cache(shared_segmenter(self.language, self.keep_hyphens))

    def split(self, name: str) -> dict[str, list[Example]]:
        return {source.name: source.splits[name] for source in self.sources if source.splits.get(name)}

    def examples(self, *splits: str) -> list[Example]:
        return [example for split in splits for examples in self.split(split).values() for example in examples]

    def drop(self, examples: Sequence[Example]) -> None:
        dropped = set(map(id, examples))
        for source in self.sources:
            for name, split in source.splits.items():
                source.splits[name] = [example for example in split if id(example) not in dropped]

    def warn(self, place: str, message: str) -> None:
        self.problems.append(Problem(place, message, is_error=False))


def stop_at_errors(problems: Sequence[Problem], *, skip_bad_rows: bool) -> None:
    errors = [problem for problem in problems if problem.is_error]
    if errors and not skip_bad_rows:
        shown = "\n".join(f"  {error.place}: {error.message}" for error in errors[:_MOST_PROBLEMS_SHOWN])
        raise DataError(
            f"The data has {len(errors)} error(s):\n{shown}\n"
            "Mend them (gbm-mtl check lists them all), or leave those rows out with --skip_bad_rows."
        )
    warnings = [problem for problem in problems if not problem.is_error]
    for problem in warnings[-_MOST_PROBLEMS_SHOWN:]:  # Those about the whole data come after those about one row.
        logger.warning("%s", problem)
    if len(warnings) > _MOST_PROBLEMS_SHOWN:
        logger.warning("There are %d more warnings, which gbm-mtl check lists.", len(warnings) - _MOST_PROBLEMS_SHOWN)
    if errors:
        logger.warning("Skipped %d bad row(s), the first at %s.", len({e.place for e in errors}), errors[0].place)

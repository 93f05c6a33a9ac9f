"""Filling a project: with a model's findings, or with saved results and their corrections."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.files import require_replaceable

from ..reviews import Note, Review
from ..store import Origin, Project, is_project
from .finder import Finder


def open_or_create(path: Path, *, overwrite: bool = False) -> Project:
    """A project is never replaced, since it may hold corrections."""
    if is_project(path):
        return Project(path)
    require_replaceable(path, overwrite=overwrite)
    return Project.create(path)


def require_same_origin(project: Project, origin: Origin) -> None:
    """A change of model between two exports would show as a trend."""
    if (present := project.origin) and present != origin:
        raise UsageError(
            f"{project.path} was made {present.difference(origin)}, and findings are not mixed. Name another "
            "--output, or give --overwrite to predict all its reviews again. Its corrections are kept."
        )


def fill(project: Project, finder: Finder, at_once: int | None = None) -> Iterator[list[Review]]:
    """Predicts the reviews that lack this finder's findings, and yields each chunk once it is saved.

    `at_once` makes the chunks smaller, for a person who watches.
    """
    project.use(finder.origin)
    numbers: deque[int] = deque()

    def waiting() -> Iterator[Review]:
        for number, review in project.waiting():
            numbers.append(number)
            yield review

    reviews = waiting()
    for first in reviews:
        for chunk in finder.chunks(chain([first], islice(reviews, at_once and at_once - 1))):
            project.save_findings(finder.origin, [(numbers.popleft(), review) for review in chunk])
            yield chunk


def take_results(project: Project, reviews: Sequence[Review], origin: Origin, notes: Sequence[Note] = ()) -> int:
    """Saves what a person checked as one step of corrections, and returns how many reviews that changed."""
    if project.waiting_count == len(project) or (origin.digest and origin == project.origin):
        numbers = project.add(reviews, notes, has_findings=True)
        project.use(origin)
        project.save_findings(origin, zip(numbers, reviews, strict=True))
    else:
        numbers = _places(project, reviews)
    checked = {}
    for number, review in ((n, each) for n, each in zip(numbers, reviews, strict=True) if each.is_checked):
        stored = project.review(number)
        if len(stored.review.text) != len(review.text):
            raise UsageError(f"The text of {review.source}, row {review.row}, is spaced otherwise in {project.path}.")
        if not (stored.review.is_checked and all(stored.corrected.get(t) == own for t, own in review.marks.items())):
            checked[number] = review.marks
    if checked:
        with project.history.step(f"Take in {len(checked):,} checked review(s)") as step:
            for number, marks in checked.items():
                step.check(number, marks)
    return len(checked)


def _places(project: Project, reviews: Sequence[Review]) -> list[int]:
    """The id of each review, by its text, and among equal texts by its row. A spreadsheet may retype its cells."""
    by_text: dict[str, dict[tuple[str, int], int]] = {}
    for stored in project.stored():
        by_text.setdefault(_letters(stored.review), {})[stored.review.source, stored.review.row] = stored.id
    numbers = []
    for review in reviews:
        same = by_text.get(_letters(review), {})
        number = same.get((review.source, review.row)) or next(iter(same.values()), None)
        if number is None:
            raise UsageError(
                f"{project.path} has no review with the text of {review.source}, row {review.row}, and findings of two "
                "origins are not mixed. Restore that text, add its export first, or name another --output."
            )
        numbers.append(number)
    return numbers


def _letters(review: Review) -> str:
    """A workbook has a space for each control character."""
    return "".join(filter(str.isprintable, review.text)).replace(" ", "")

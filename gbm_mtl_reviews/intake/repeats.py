"""Which rows are no reviews to count: the empty, those without an answer, and the repeated."""

from collections.abc import Iterable, Iterator

from ..reviews import LeftOut, Reason, Review


def screen(reviews: Iterable[Review], *, keep_repeats: bool = False) -> Iterator[Review | LeftOut]:
    """Each review in turn, or why it is left out."""
    seen: dict[str, tuple[str, int]] = {}
    for review in reviews:
        place = review.source, review.row
        if not review.text.strip():
            yield LeftOut(review, Reason.EMPTY)
        elif review.unknown_language:
            yield LeftOut(review, Reason.OTHER_LANGUAGE)
        elif not keep_repeats and len(review.text.split()) > 5 and seen.setdefault(review.text, place) != place:
            yield LeftOut(review, Reason.REPEATED, seen[review.text])
        else:
            yield review

"""What can be wrong with data, in words for the person who has to mend it."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


class DataError(ValueError):
    """The data cannot be used. The message names the cause, the place and the fix."""


@dataclass(frozen=True)
class Problem:
    """A fault in one record or one source. An error costs its record; a warning costs nothing."""

    place: str
    message: str
    is_error: bool = True

    def __str__(self) -> str:
        return f"{'error' if self.is_error else 'warning'}: {self.place}: {self.message}"


def suggest(name: str, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid one, and the others."""
    names = list(valid)
    nearest = get_close_matches(name, names, n=1)
    listed = ", ".join(names) if len(names) <= 30 else ""
    hint = f"Did you mean '{nearest[0]}'? " if nearest else ""
    return (hint + (f"Choose from: {listed}." if listed else "")).strip()

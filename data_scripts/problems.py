"""What can be wrong with data, in words for the person who has to mend it."""

from collections.abc import Sequence
from dataclasses import dataclass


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


def counted_warning(places: Sequence[str], message: str) -> Problem:
    """One warning for a fault that recurs. The message goes on from the count."""
    return Problem(places[0], f"{len(places)} {message}{also_at(places)}", is_error=False)


def also_at(places: Sequence[str], most: int = 5) -> str:
    others = list(dict.fromkeys(places))[1:]
    return f". Also at: {'; '.join(others[:most])}{'; ...' if len(others) > most else ''}" if others else "."

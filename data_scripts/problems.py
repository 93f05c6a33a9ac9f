"""What can be wrong with data, in words for the person who has to mend it."""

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

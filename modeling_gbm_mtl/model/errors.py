"""The error for a user's mistake, and the help for a misspelt name."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

_MOST_NAMES_LISTED = 30


class UsageError(ValueError):
    """A mistake that the user can mend. The message names the cause, the place and the fix."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid one, and the others."""
    names = list(valid)
    hint = "".join(f"Did you mean '{nearest}'? " for nearest in get_close_matches(name, names, n=1))
    return (hint + (f"Choose from: {', '.join(names)}." if 0 < len(names) <= _MOST_NAMES_LISTED else "")).strip()


def require_known(name: str, valid: Collection[str], what: str) -> None:
    if name not in valid:
        raise UsageError(f"{what}: '{name}' is unknown. {suggest(name, valid)}".strip())

"""Lists and objects that are written out as text: in JSON, or as Python and NumPy print them."""

import ast
import json
import re
import warnings
from contextlib import suppress
from itertools import accumulate
from typing import Any

from data_scripts.problems import DataError

MOST_CHARACTERS = 1_000_000
MOST_DEPTH = 10
STRING = r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?"""
TOKEN = re.compile(rf"u?(?:{STRING})|\barray\(|,\s*dtype=[^()]*|[\w.+-]+|\S", re.DOTALL)
OPENING, CLOSING = ("[", "(", "{", "array("), ("]", ")", "}")


def literal(written: str) -> Any:
    """The value of a Python literal, or None if it is not one. It is parsed, and never run."""
    if len(written) > MOST_CHARACTERS:
        raise DataError(f"a list of {len(written):,} characters is over the limit of {MOST_CHARACTERS:,}. Split it.")
    tokens = [token for token in TOKEN.findall(written) if not (token[0] == "," and "dtype=" in token)]
    if max(accumulate((token in OPENING) - (token in CLOSING) for token in tokens), default=0) > MOST_DEPTH:
        raise DataError(f"a list is nested more than {MOST_DEPTH} deep, which is the limit. Flatten it.")
    if "..." in tokens and len(tokens) > 3:
        raise DataError("a list was cut short with `...` when it was written. Save the data as JSON Lines or Parquet.")
    # NumPy prints a list without commas, and Python would join its strings into one.
    source = ""
    for before, token in zip(["[", *tokens], tokens, strict=False):
        needs_comma = before not in (*OPENING, ",", ":") and token not in (*CLOSING, ",", ":")
        source += "," * needs_comma + ("(" if token == "array(" else token)
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return _with_lists(value)


def _with_lists(value: Any) -> Any:
    """As JSON would hold it."""
    if isinstance(value, list | tuple):
        return [_with_lists(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _with_lists(item) for key, item in value.items()}
    return value if value is None or isinstance(value, str | int | float) else str(value)


def parsed(cell: Any) -> Any:
    """The list or object that a cell spells; else the cell itself."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(("[", "{")):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    value = literal(cell) if cell.rstrip().endswith(("]", "}")) else None
    return value if isinstance(value, list | dict) else cell


def parsed_within_limits(cell: Any) -> Any:
    """For a survey of a whole table. A cell past the limits stays as it is, and fails once its own row is read."""
    try:
        return parsed(cell)
    except DataError:
        return cell

"""From an export to reviews: columns, fields, ratings, dates and repeats."""

from .options import ColumnOptions, ReadOptions
from .reader import Reader
from .repeats import screen
from .statements import StatementMaker, example_of

__all__ = ["ColumnOptions", "ReadOptions", "Reader", "StatementMaker", "example_of", "screen"]

"""A project's problems and topics as a person shaped them. An edit moves what it names, and nothing else."""

from .board import Board
from .outline import VERDICTS, Entry, Outline, Pin
from .placing import is_placed, place
from .settings import column_options

__all__ = ["VERDICTS", "Board", "Entry", "Outline", "Pin", "column_options", "is_placed", "place"]

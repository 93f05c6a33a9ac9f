"""From statements to problems, strengths, requests and topics."""

from .finding import group_statements
from .grouping import NONE, Group, Grouping

__all__ = ["NONE", "Group", "Grouping", "group_statements"]

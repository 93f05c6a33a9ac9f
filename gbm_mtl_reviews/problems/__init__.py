"""From statements to problems, strengths, requests and topics."""

from .finding import group_statements, nearness_to, regroup
from .grouping import NONE, Group, Grouping
from .phrasing import Phrasing
from .statements import Statements

__all__ = ["NONE", "Group", "Grouping", "Phrasing", "Statements", "group_statements", "nearness_to", "regroup"]

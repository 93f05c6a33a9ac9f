"""From findings to figures (topics, costs, trends), and from figures to a page, a workbook or JSON."""

from .analysis import Report, analyse
from .output import check_output, write_report
from .request import Request

__all__ = ["Report", "Request", "analyse", "check_output", "write_report"]

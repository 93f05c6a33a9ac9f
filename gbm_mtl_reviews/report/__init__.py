"""From grouped statements to figures, and from figures to a page, a workbook or JSON."""

from .analysis import build_report
from .figures import Figures, Report
from .json_form import as_json
from .output import check_output, write_report

__all__ = ["Figures", "Report", "as_json", "build_report", "check_output", "write_report"]

"""One self-contained HTML page that sums up a model's results."""

from .page import write_report

__all__ = ["write_report"]

"""A report as one HTML file that needs nothing else."""

import base64
import gzip
import hashlib
import json
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from ..intake.screening import REASONS
from .analysis import Report
from .page_data import page_data
from .summary import HEADINGS, percent

MOST_CHARACTERS = 8_000_000  # Of quoted reviews. Past it, the page quotes a sample.
_MOST_BYTES = 24_000_000
_PACKED_FROM = 4_000_000
_SCRIPTS = ("elements", "view", "counts", "topics", "breakdowns", "tasks", "passages", "downloads", "report")


def write_page(report: Report, path: Path) -> None:
    data = _data(report, MOST_CHARACTERS)
    if len(data) > _MOST_BYTES:
        data = _data(report, MOST_CHARACTERS // 8)
    style, script = _asset("report.css"), "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"whole": "{:,}".format, "percent": percent}
    page = environment.from_string(_asset("report.html.jinja")).render(
        figures=report.figures,
        row_name=report.reviews.request.row_name,
        left_out={REASONS[reason]: rows for reason, rows in report.reviews.listed.items()},
        has_topics=report.findings is not None,
        headings=HEADINGS,
        data=data,
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}",
    )
    path.write_bytes(page.encode(errors="replace"))


def _data(report: Report, most_characters: int) -> str:
    """JSON that is safe inside a script element, or, if it is large, a JSON string of its gzip in Base64."""
    written = json.dumps(page_data(report, most_characters), separators=(",", ":"))
    if len(written) < _PACKED_FROM:
        return written.replace("<", "\\u003c")
    return f'"{base64.b64encode(gzip.compress(written.encode(), 5, mtime=0)).decode()}"'


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"

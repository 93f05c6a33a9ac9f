"""A report as one HTML file that needs nothing else."""

import base64
import hashlib
import json
import zlib
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from .figures import Report
from .page_data import mark_page_data, page_data
from .summary import HEADINGS

_PACKED_FROM = 2_000_000  # Characters of JSON.
_REVIEWS_IN_A_BLOCK = 10_000
_SCRIPTS = (
    "elements",
    "search",
    "corpus",
    "view",
    "filters",
    "measures",
    "checks",
    "overview",
    "chart",
    "breakdowns",
    "reviews",
    "panel",
    "about",
    "downloads",
    "page",
)


def page_style() -> str:
    return "\n".join(_asset(f"{name}.css") for name in ("base", "report", "panel", "print"))


def page_script() -> str:
    """It defines `reportPage`, and nothing else outside its block."""
    return _in_a_block(_SCRIPTS)


def write_page(report: Report, path: Path) -> None:
    if report.figures.marks:
        data, style = mark_page_data(report), _asset("base.css") + _asset("marks.css")
        script = _in_a_block(("elements", "marks"))
    else:
        data, style, script = page_data(report), page_style(), page_script()
    script += f"\n{_asset('start.js')}"
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    page = environment.from_string(_asset("report.html.jinja")).generate(
        figures=data["figures"],
        headings=HEADINGS,
        blocks=map(_block, _parts(data)),
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; style-src {hash_source(style)}; script-src {hash_source(script)}",
    )
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(page)


def _in_a_block(scripts: Sequence[str]) -> str:
    return "\n".join(['"use strict";', "{", *(_asset(f"{name}.js") for name in scripts), "}"])


def _parts(data: dict[str, Any]) -> Iterator[Any]:
    """The data without its texts and cells, and then those in blocks, since a browser's strings have a limit."""
    reviews = data["reviews"]
    yield data | {"reviews": reviews | {"text": [], "cells": []}}
    for start in range(0, len(reviews["text"]), _REVIEWS_IN_A_BLOCK):
        yield {name: reviews[name][start : start + _REVIEWS_IN_A_BLOCK] for name in ("text", "cells")}


def _block(part: Any) -> str:
    """JSON that is safe inside a script element, or, if it is large, a JSON string of it compressed, in Base64."""
    written = json.dumps(part, separators=(",", ":"), allow_nan=False)
    if len(written) < _PACKED_FROM:
        return written.replace("<", "\\u003c")
    return f'"{base64.b64encode(zlib.compress(written.encode(), 5)).decode()}"'


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def hash_source(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"

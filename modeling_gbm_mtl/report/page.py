"""Results in, one HTML file out."""

import base64
import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any, BinaryIO

from jinja2 import Environment, StrictUndefined

from ..errors import UsageError
from ..task_config import TaskConfig
from .breakdown import MOST_VALUES, Breakdown
from .rows import Row, Split
from .sections import plan_sections

_SCRIPTS = ("elements.js", "counts.js", "charts.js", "passages.js", "report.js")


def write_report(
    results: Iterable[Mapping[str, Any]],
    *,
    tasks: Sequence[TaskConfig],
    split: Split,
    language: str,
    output: Path,
    title: str,
    by: str | None = None,
) -> None:
    """Reads `results` once, and writes the page to `output` whole or not at all. `by` names a column under "meta"."""
    breakdown, sections = Breakdown(by), plan_sections(tasks, language)
    with _replacing(output) as file:  # Opened first: predicting the results may take hours.
        for number, result in enumerate(results, 1):
            row = Row(result, number=number, split=split)
            value = breakdown.add(row)
            for section in sections:
                section.add(row, value)
        slices = breakdown.slices()
        report = {
            "rows": breakdown.rows.total(),
            "column": breakdown.column if breakdown.rows else None,
            "valueCount": len(breakdown.rows),
            "mostValues": MOST_VALUES,
            "slices": slices.names,
            "sliceRows": slices.rows,
            "language": language,
            "sections": [section.summary(slices) for section in sections] if breakdown.rows else [],
        }
        file.write(_render(report, title).encode("utf-8", errors="replace"))


def _render(report: dict[str, Any], title: str) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    style, script = _asset("report.css"), "\n".join(map(_asset, _SCRIPTS))
    policy = f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}"
    template = environment.from_string(_asset("report.html.jinja"))
    return template.render(title=title, report=report, style=style, script=script, policy=policy)


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


@contextmanager
def _replacing(output: Path) -> Iterator[BinaryIO]:
    if output.is_dir():
        raise UsageError(f"--output names the folder {output}. Name a file, such as {output / 'report.html'}.")
    partial = output.with_name(f".{output.name}.{os.getpid()}.partial")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        file = partial.open("wb")
    except OSError as error:
        raise UsageError(f"Cannot write {output}: {error.strerror}. Choose another --output.") from error
    try:
        with file:
            yield file
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)

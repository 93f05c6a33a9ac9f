"""The files that a report goes to. Each is written whole or not at all, and never over someone's work."""

import json
from collections.abc import Callable
from pathlib import Path

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.files import locked, output_file, require_replaceable
from modeling_gbm_mtl.runtime.topics import topics_as_yaml

from .figures import Report
from .json_form import as_json
from .page import write_page
from .workbook import write_workbook


def _write_json(report: Report, path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="replace") as file:
        json.dump(as_json(report), file, ensure_ascii=False, indent=1, allow_nan=False)
        file.write("\n")


_WRITERS: dict[str, Callable[[Report, Path], None]] = {
    "": write_page,
    ".html": write_page,
    ".htm": write_page,
    ".xlsx": write_workbook,
    ".json": _write_json,
}


def check_output(path: Path, *, overwrite: bool = False) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise UsageError(f"--output {path} should end in .html, .xlsx or .json.")
    _require_writable(path, overwrite)


def write_report(report: Report, path: str | Path, *, overwrite: bool = False) -> None:
    """In the format that the extension names."""
    path = Path(path)
    check_output(path, overwrite=overwrite)
    with output_file(path, overwrite=overwrite) as draft:
        _WRITERS[path.suffix.lower()](report, draft)


def check_topics_output(path: Path, *, overwrite: bool = False) -> None:
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise UsageError(f"--save_topics {path} should end in .yaml.")
    _require_writable(path, overwrite)


def save_topics(report: Report, path: Path, *, overwrite: bool = False) -> None:
    if not (report.grouping and report.grouping.saved):
        raise UsageError("--save_topics: there are no topics to save, since none were found.")
    with output_file(path, overwrite=overwrite) as draft:
        draft.write_bytes(topics_as_yaml(report.grouping.saved).encode(errors="replace"))


def _require_writable(path: Path, overwrite: bool) -> None:
    """Takes the file's lock for a moment, which shows that its folder can be written to."""
    with locked(path):
        require_replaceable(path, overwrite=overwrite)

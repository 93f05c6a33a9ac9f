"""The file that a report goes to."""

import json
import zipfile
from collections.abc import Callable
from pathlib import Path

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.files import replacing

from .analysis import Report
from .figures import MADE_WITH
from .page import write_page
from .workbook import write_workbook


def _write_json(report: Report, path: Path) -> None:
    path.write_bytes(json.dumps(report.figures, ensure_ascii=False, indent=1).encode(errors="replace") + b"\n")


_WRITERS: dict[str, Callable[[Report, Path], None]] = {
    "": write_page,
    ".html": write_page,
    ".htm": write_page,
    ".xlsx": write_workbook,
    ".json": _write_json,
}


def check_output(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise UsageError(f"--output {path} should end in .html, .xlsx or .json.")
    if path.is_file() and _holds_data(path):
        raise UsageError(f"{path} exists, and is not an earlier report. Remove it, or choose another --output.")


def write_report(report: Report, path: Path) -> None:
    """In the format that the extension names, and whole or not at all."""
    check_output(path)
    with replacing(path) as draft:
        _WRITERS[path.suffix.lower()](report, draft)


def _holds_data(path: Path) -> bool:
    """Reviews come as workbooks and JSON too."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            properties = "docProps/core.xml"
            return properties not in archive.namelist() or MADE_WITH.encode() not in archive.read(properties)
    with path.open("rb") as file:
        head = file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
    is_page = head.lower().startswith((b"<!doctype html", b"<html"))
    return bool(head) and path.suffix.lower() in (".json", ".xlsx", "") and not (is_page or MADE_WITH.encode() in head)

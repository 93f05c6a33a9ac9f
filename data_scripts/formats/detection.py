"""Which format a file is in, from its extension or from a shape that only one format has."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from data_scripts.formats import acos, apc, aste, mark_table, metaphor_tsv, setfit
from data_scripts.formats.conll import split_line
from data_scripts.formats.doccano import is_doccano
from data_scripts.formats.label_studio import is_label_studio
from data_scripts.formats.opinion_table import is_opinion_table
from data_scripts.formats.prodigy import is_prodigy
from data_scripts.formats.reading import Request
from data_scripts.headers import fold
from data_scripts.lines import Record, extension, json_records, read_lines
from data_scripts.tables import TABLE_EXTENSIONS

HEAD_LINES = 500
OUTSIDE_ASPECT = [["O", padding] for padding in (*apc.NO_POLARITY, "-1")]
EXTENSIONS = {
    **{extension: format for extension, format in TABLE_EXTENSIONS.items() if format != "text"},
    ".xml": "semeval",
    ".conllu": "conllu",
    ".atepc": "atepc",
    ".apc": "apc",
    ".seg": "apc",
    **dict.fromkeys((".conll", ".iob", ".iob2", ".bio"), "conll"),
}


def detect(path: Path, request: Request) -> str | None:
    format = EXTENSIONS.get(extension(path))
    if format == "jsonl":
        for record in json_records(path, request.encoding):
            if is_label_studio(record.cells):
                return "label_studio"
            if is_prodigy(record.cells):
                return "prodigy"
            if is_doccano(record.cells):
                return "doccano"
    if format not in (None, "conll", "tsv"):
        return format
    head = [line.rstrip("\r\n") for line in islice(read_lines(path, request.encoding), HEAD_LINES)]
    shape = _shape(head)
    if format == "tsv" and shape != "acos":  # A word on each line is often saved as .tsv, and has no header.
        has_header = any(fold(cell) in ("text", "sentence", "tokens") for line in head[:1] for cell in line.split("\t"))
        return shape if shape in ("conll", "conllu") and not has_header and "text" not in request.columns else format
    return shape or format


def table_format(rows: Sequence[Record], request: Request) -> str | None:
    """The format that a table is in by the names of its columns, unless its tasks are mapped to others."""
    present = {fold(column) for column in {column for row in rows for column in row.cells}}
    if mark_table.is_mark_table(present):
        return "marks"
    mapped = set(map(fold, request.columns.values()))
    for name, needed in (("setfit", setfit.COLUMNS), ("metaphor_tsv", metaphor_tsv.COLUMNS)):
        if present.issuperset(needed) and not mapped & (present - {*needed, "pos"}):
            return name
    return "opinions" if is_opinion_table(rows, request) else None


def _shape(head: list[str]) -> str | None:
    lines = [line for line in head if line.strip() and not line.startswith(("# ", "-DOCSTART-"))]
    rows = [split_line(line) for line in lines]

    def mostly(matches: Iterable[object], share: float = 0.7) -> bool:
        return sum(map(bool, matches)) > share * len(lines)

    if mostly(aste.SEPARATOR + "[" in line.replace(" ", "") for line in lines):
        packed = "\n".join(lines).replace(" ", "")
        if re.search(r"####\[[(\[]['\"]", packed):
            return "asqp"
        return "dmaste" if mostly(re.search(r"\]\s*####", line) for line in lines) else "aste"
    if mostly(re.match(r"[1-5] ####", line) for line in lines):
        return "dmaste_unlabelled"
    if mostly((acos.QUADRUPLE.fullmatch(row[-1]) for row in rows), 0.3):
        return "acos"
    if mostly((apc.PLACEHOLDER in line for line in lines), 0.25):
        return "apc"
    if mostly(len(row) == 10 and re.fullmatch(r"[\d.-]+", row[0]) for row in rows):
        return "conllu"
    if mostly(len(row) == 3 and (row[1] in ("B-ASP", "I-ASP") or row[1:] in OUTSIDE_ASPECT) for row in rows):
        return "atepc"
    if mostly(len(row) > 1 and re.fullmatch(r"O|[BI]|[BIESLU]-\S+", row[-1]) for row in rows):
        return "conll"
    return None

"""Which of the results that `predict` wrote a person has checked: those marked so, and those that were changed.

A result's `fingerprint` is a hash of its findings as they were written, so that a change shows.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any

from data_scripts.formats.literals import parsed_within_limits
from data_scripts.formats.offsets import plain_spelling
from data_scripts.headers import cell_text, fold
from data_scripts.lines import Record
from data_scripts.problems import DataError, Problem

CHECKED, FINGERPRINT = "checked", "fingerprint"
TEXT_START, TASKS = "text_start", "tasks"  # Of a table that has a text's sentences apart.
BOOKKEEPING = ("source_file", "source_row", "made_by", "unknown_language", CHECKED, FINGERPRINT)

_YES = ("x", "y", "yes", "true", "1", "ok", "done", "checked", "✓", "✔", "✅")
_NO = ("", "n", "no", "false", "0")
_NOT_FINDINGS = ("score", "topic", "sentence")
# A table has a hash for each set, so that deleting the columns of one does not pass for a change to every review.
_COLUMN_SETS = (("statement", "statement_label"), ("aspect", "opinion", "polarity"), ("category",))
_HASH = 6
_FINGERPRINT = re.compile(rf"fp([0-9a-f]{{{4 * _HASH}}})(?:@(\d+))?")

Cells = Mapping[str, Any]


def result_fingerprint(result: Cells) -> str:
    def findings(said: Any) -> Any:
        if isinstance(said, Mapping):  # Parquet gives a null for each key that is missing.
            return {key: findings(each) for key, each in said.items() if key not in _NOT_FINDINGS and each is not None}
        return list(map(findings, said)) if isinstance(said, list) else _plain(said)

    made_by = parsed_within_limits(result.get("made_by"))
    tasks = made_by.get("tasks") if isinstance(made_by, Mapping) else None
    names = [str(task.get("name")) for task in tasks if isinstance(task, Mapping)] if isinstance(tasks, list) else []
    return "fp" + _hash(findings({name: result.get(name) for name in names}), 4 * _HASH)


def rows_fingerprint(rows: Sequence[Cells], own: Sequence[str], start: int = 0) -> str:
    """Of one passage's rows. `own` are the table's columns before the input's, and `start` places the passage."""
    hashes = (_rows_hash(rows, columns) for columns in _column_sets(own))
    return "fp" + "".join(each or "0" * _HASH for each in hashes) + f"@{start}" * (start > 0)


def is_checked(result: Cells, place: str = "A result") -> bool:
    """Of a line of JSON or a row of Parquet."""
    written = result.get(FINGERPRINT)
    is_changed = bool(written and result.get("made_by")) and written != result_fingerprint(result)
    return is_marked(result.get(CHECKED), place) or is_changed


def are_checked(rows: Sequence[Record], own: Sequence[str]) -> bool:
    """Of one passage's rows. In a table with fingerprints, a text that has none is a person's own."""
    marks = [is_marked(row.cells.get(CHECKED), row.place) for row in rows]
    if any(marks) or FINGERPRINT not in own:
        return any(marks)
    written = next(filter(None, map(_fingerprint, rows)), None)
    hashes = (_rows_hash([row.cells for row in rows], columns) for columns in _column_sets(own))
    return not written or any(each and not written[1].startswith(each, _HASH * at) for at, each in enumerate(hashes))


def own_columns(present: Iterable[str]) -> list[str]:
    """Those that `predict` filled, which end with the fingerprint."""
    present = list(present)
    return [*takewhile(lambda name: name != FINGERPRINT, present), *[FINGERPRINT] * (FINGERPRINT in present)]


def passages(records: Iterable[Record]) -> list[list[Record]]:
    """The rows of each review, or of each passage of a long one, wherever they stand in the table.

    A row that a person added may have nothing but the text, and belongs to the last copy of that text.
    """
    by_key: dict[Any, list[Record]] = {}
    by_text: dict[str, list[Record]] = {}
    added = []
    for record in records:
        text, number = plain_spelling(cell_text(record.cells.get("text"))), cell_text(record.cells.get("row")).strip()
        if number and (_fingerprint(record) or FINGERPRINT not in record.cells):
            passage = passage_start(record) if FINGERPRINT in record.cells else text
            by_text[text] = by_key.setdefault((cell_text(record.cells.get("source_file")), number, passage), [])
            by_text[text].append(record)
        elif any(cell_text(cell).strip() for cell in record.cells.values()):
            added.append((text, number, record, by_text.get(text)))
    numbered = {(key[1], plain_spelling(cell_text(rows[0].cells.get("text")))): rows for key, rows in by_key.items()}
    for text, number, record, above in added:
        (numbered.get((number, text)) or above or by_text.get(text) or by_key.setdefault(text, [])).append(record)
    return list(by_key.values())


def require_one_text(rows: Sequence[Record]) -> None:
    texts = {cell_text(row.cells.get("text")): row for row in reversed(rows)}
    if len(spellings := {plain_spelling(text): row for text, row in texts.items()}) > 1:
        places = " and ".join(row.place for row in list(spellings.values())[:2])
        raise DataError(f"{places} are rows of one review, but differ in their text. Give them the same.")


def passage_start(record: Record) -> int:
    written = _fingerprint(record)
    return int(written[2] or 0) if written else 0


def keep_checked(records: Sequence[Record], source: str) -> tuple[list[Record], list[Problem]]:
    """Of what `predict` wrote, the rows that may be learnt. Any other file is passed whole.

    So is one from before there were fingerprints, whose users were told to delete what they had not read.
    """
    present = list(dict.fromkeys(column for record in records for column in record.cells))
    sound = [record for record in records if not record.fault]
    unit = "sentence" if TEXT_START in present else "review"
    has_scores = "row" in present and ("score" in present or "statement_score" in present)
    if "made_by" in present and (CHECKED in present or FINGERPRINT in present):
        every = [[record] for record in sound]  # A line without `made_by` is a person's own.
        kept = [[r] for r in sound if not r.cells.get("made_by") or is_checked(r.cells, r.place)]
        how = f'write "{CHECKED}": true in each result that you have read and found right'
    elif (has_scores and (CHECKED in present or "source_row" in present)) or any(map(_fingerprint, sound)):
        own, every = own_columns(present), passages(sound)
        kept = [rows for rows in every if are_checked(rows, own)]
        for rows in kept:
            require_one_text(rows)
        how = f"type x in a column '{CHECKED}', in any row of each {unit} that you have read and found right"
    else:
        return list(records), []
    if not kept:
        raise DataError(
            f"{source} holds a model's predictions, and no person has checked any. Correct those that are wrong, and "
            f"{how}. Only these are learnt."
        )
    rows = [replace(row, cells=_as_labels(row.cells, own_rows[0].cells)) for own_rows in kept for row in own_rows]
    left_out = (
        f"{len(every) - len(kept):,} of {len(every):,} {unit}s were neither changed nor checked, and are left out"
    )
    problems = [Problem(source, f"{left_out}. To use more, {how}.", is_error=False)] * (len(kept) < len(every))
    return [*rows, *(record for record in records if record.fault)], problems


def _as_labels(cells: Cells, first: Cells) -> dict[str, Any]:
    """Without what would be taken for a task, and with what an added row lacks."""
    kept = {name: cell for name, cell in cells.items() if name not in BOOKKEEPING}
    if isinstance(statements := kept.get("statements"), list):
        kept["statements"] = [{**each, "topic": None} if isinstance(each, dict) else each for each in statements]
    return kept | {name: first[name] for name in ("row", "fields", TEXT_START) if name in first}


def is_marked(cell: Any, place: str) -> bool:
    written = fold(cell_text(cell)).removesuffix("\ufe0f")
    if written not in (*_YES, *_NO):
        raise DataError(f"{place}: '{CHECKED}' holds {cell!r:.40}. Write x or true there, or leave it empty.")
    return written in _YES


def _fingerprint(record: Record) -> re.Match[str] | None:
    return _FINGERPRINT.fullmatch(cell_text(record.cells.get(FINGERPRINT)).strip())


def _column_sets(own: Sequence[str]) -> list[Sequence[str]]:
    others = [name for name in own if name in ("span", "label") or (f"{name}_score" in own and name != "statement")]
    others += ["start"] * (TEXT_START in own)  # A sentence may have one word twice.
    whole = [columns if {*columns} <= {*own} else () for columns in _COLUMN_SETS]
    return [*whole, sorted(others)]


def _rows_hash(rows: Sequence[Cells], columns: Sequence[str]) -> str | None:
    """None where the table lacks the columns. Empty columns hash as missing ones are written."""
    found = sorted({cells for row in rows if any(cells := tuple(_plain(row.get(name)) for name in columns))})
    return None if not columns else _hash(found, _HASH) if found else "0" * _HASH


def _plain(cell: Any) -> str:
    """Without what a spreadsheet changes by itself: spacing, case, apostrophes and the digits of a number."""
    written = cell_text(cell).strip().lstrip("'")
    with suppress(ValueError):
        written = f"{float(written.replace(',', '.')):.2f}"
    return "".join(filter(str.isalnum, written.casefold())) or "?" * bool(written)


def _hash(value: Any, length: int) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:length]

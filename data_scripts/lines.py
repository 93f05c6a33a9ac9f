"""Bytes to lines and JSON objects, each with its place."""

import codecs
import datetime
import gzip
import io
import json
import math
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, cast

from data_scripts.problems import DataError

SURROGATE = re.compile("[\ud800-\udfff]")
ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
BETWEEN_ITEMS = re.compile(r"[\s,]*")


@dataclass(frozen=True)
class Record:
    """A row of a table or a JSON object. One that could not be parsed has a `fault`, so that reading can go on."""

    place: str
    cells: dict[str, Any]
    fault: str | None = None
    row: int = 0  # As a spreadsheet numbers it; for JSON, the line or the item.


def source_name(source: Path | None) -> str:
    return "standard input" if source is None else str(source)


def extension(source: Path) -> str:
    """The extension that tells the format, such as .csv of reviews.CSV.gz."""
    return Path(source.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_bytes(source: Path | None) -> Iterator[BinaryIO]:
    if source is None:
        yield sys.stdin.buffer
        return
    try:
        with gzip.open(source) if source.suffix.lower() == ".gz" else source.open("rb") as stream:
            yield cast(BinaryIO, stream)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DataError(f"{source}: this is not a whole gzip file ({error}). Fetch or compress it again.") from error
    except OSError as error:
        raise DataError(f"{source}: cannot be read ({error.strerror or error}). Check the path.") from error


@contextmanager
def open_archive(source: Path | None, kind: str, fix: str) -> Iterator[BinaryIO]:
    with open_bytes(source) as stream:
        try:
            yield stream if stream.seekable() else io.BytesIO(stream.read())
        except (DataError, ImportError):
            raise
        except Exception as error:  # A damaged archive fails in many ways, which its parser does not wrap.
            raise DataError(f"{source_name(source)}: cannot be read as {kind} ({error}). {fix}") from error


def read_lines(source: Path | None, encoding: str) -> Iterator[str]:
    """The lines with their endings, without a byte-order mark. A file that opens with UTF-16's has named its own."""
    with open_bytes(source) as stream:
        if hasattr(stream, "peek") and stream.peek(2)[:2] in _UTF16_MARKS and "32" not in encoding:
            encoding = "utf-16"
        try:
            # Escaping bad bytes defers the failure from the block that holds them to their line.
            text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")
        except LookupError:
            raise DataError(f"--encoding {encoding} is unknown. Try utf-8, cp1252, latin-1 or utf-16.") from None
        number = 1
        try:
            for line in text:
                if number == 1 and line.startswith("SQLite format 3\0"):
                    raise DataError(
                        f"{source_name(source)} is a database, which cannot be read here. If it is a project, save its "
                        f"reviews first: gbm-mtl predict {source_name(source)} --results keep --output reviews.jsonl"
                    )
                if SURROGATE.search(line) or (number == 1 and line.count("\0") > 1):
                    raise UnicodeError
                yield line.removeprefix("\ufeff") if number == 1 else line
                number += 1
        except UnicodeError:
            raise DataError(
                f"{source_name(source)}, line {number}: this is not {encoding} text. Save the file as UTF-8, "
                "or name its encoding: --encoding cp1252 for Western European, gb18030 for Chinese, cp932 for Japanese."
            ) from None
        finally:
            if not stream.closed:
                text.detach()  # Or collecting the wrapper would close standard input.


def placed_lines(source: Path | None, encoding: str) -> Iterator[tuple[str, str]]:
    """The place and the text of each line."""
    name = source_name(source)
    for number, line in enumerate(read_lines(source, encoding), 1):
        yield f"{name}, line {number}", line.rstrip("\r\n")


def json_records(source: Path | None, encoding: str) -> Iterator[Record]:
    """The objects of JSON Lines, which are streamed, or of an array or one indented object, which are read whole."""
    name, lines = source_name(source), read_lines(source, encoding)
    head = []
    for line in lines:
        head.append(line)
        if line.strip():
            break
    first = "".join(head).strip()
    if first.startswith("[") or (first.startswith("{") and first.endswith(("{", "[", ",", ":"))):
        yield from _json_document("".join(chain(head, lines)), name)
    else:
        yield from _json_lines(chain(head, lines), name)


def json_value(cell: Any) -> Any:
    """A cell of a typed table as JSON can hold it. NaN is how data frames write an empty cell."""
    if isinstance(cell, float) and not math.isfinite(cell):
        return None if math.isnan(cell) else str(cell)
    if cell is None or isinstance(cell, str | int | float):
        return cell
    if isinstance(cell, Mapping):
        return {str(key): json_value(value) for key, value in cell.items()}
    if isinstance(cell, list | tuple):
        return [json_value(value) for value in cell]
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat().removesuffix("T00:00:00")
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return json_value(cell.tolist()) if hasattr(cell, "tolist") else str(cell)


def _json_lines(lines: Iterable[str], name: str) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        place = f"{name}, line {number}"
        try:
            yield _json_record(place, number, json.loads(line.rstrip("\r\n")), line)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else "too large"
            yield Record(place, {}, f"this is not valid JSON ({cause}). Write one whole object on each line.")


def _json_document(content: str, name: str) -> Iterator[Record]:
    try:
        whole = json.loads(content)
    except (ValueError, RecursionError) as error:
        place = f"{name}, line {getattr(error, 'lineno', 1)}"
        raise DataError(f"{place}: this is not valid JSON ({getattr(error, 'msg', error)}). Mend that line.") from None
    if not isinstance(whole, list):
        yield _json_record(f"{name}, line 1", 1, whole, content)
        return
    # A second pass finds the line that each item starts on.
    decoder, line, start, end = json.JSONDecoder(), 1, 0, content.index("[") + 1
    for number, item in enumerate(whole, 1):
        gap = BETWEEN_ITEMS.match(content, end)
        previous, start = start, gap.end() if gap else end
        line += content.count("\n", previous, start)
        end = decoder.raw_decode(content, start)[1]
        yield _json_record(f"{name}, line {line}, item {number}", number, item, content[start:end])


def _json_record(place: str, row: int, parsed: Any, written: str) -> Record:
    if not isinstance(parsed, dict):
        return Record(place, {}, f'expected a JSON object such as {{"text": "..."}}, found {written.strip()[:40]}')
    if ESCAPED_SURROGATE.search(written):
        # Half an emoji, left by a tool that cut the text short, can be neither tokenised nor written.
        parsed = json.loads(SURROGATE.sub("\ufffd", json.dumps(parsed, ensure_ascii=False)))
    return Record(place, parsed, row=row)

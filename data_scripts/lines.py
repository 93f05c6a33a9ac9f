"""Bytes to lines and JSON objects, each with its place."""

import io
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from data_scripts.problems import DataError

SURROGATE = re.compile("[\ud800-\udfff]")
ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
BETWEEN_ITEMS = re.compile(r"[\s,]*")


@dataclass(frozen=True)
class Record:
    """A row of a table or a JSON object. One that could not be parsed has a `fault`, so that reading can go on."""

    place: str
    cells: dict[str, Any]
    fault: str | None = None


def source_name(source: Path | None) -> str:
    return "standard input" if source is None else str(source)


@contextmanager
def open_bytes(source: Path | None) -> Iterator[BinaryIO]:
    if source is None:
        yield sys.stdin.buffer
        return
    try:
        with source.open("rb") as stream:
            yield stream
    except OSError as error:
        raise DataError(f"{source}: cannot be read ({error.strerror or error}). Check the path.") from error


def read_lines(source: Path | None, encoding: str) -> Iterator[str]:
    """The lines with their endings, without a byte-order mark."""
    with open_bytes(source) as stream:
        try:
            # Escaping bad bytes defers the failure from the block that holds them to their line.
            text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")
        except LookupError:
            raise DataError(f"--encoding {encoding} is unknown. Try utf-8, cp1252, latin-1 or utf-16.") from None
        number = 1
        try:
            for line in text:
                if SURROGATE.search(line) or (number == 1 and line.count("\0") > 1):
                    raise UnicodeError
                yield line.removeprefix("\ufeff") if number == 1 else line
                number += 1
        except UnicodeError:
            raise DataError(
                f"{source_name(source)}, line {number}: this is not {encoding} text. Save the file as UTF-8, "
                "or name its encoding with --encoding (such as cp1252 or utf-16)."
            ) from None
        finally:
            if not stream.closed:
                text.detach()  # Or collecting the wrapper would close standard input.


def placed_lines(source: Path | None, encoding: str) -> Iterator[tuple[str, str]]:
    """The place and the text of each line."""
    name = source_name(source)
    for number, line in enumerate(read_lines(source, encoding), 1):
        yield f"{name}, line {number}", line.rstrip("\r\n")


def json_lines(source: Path | None, encoding: str) -> Iterator[Record]:
    for place, line in placed_lines(source, encoding):
        if not line.strip():
            continue
        try:
            yield _json_record(place, json.loads(line), line)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else "too large"
            yield Record(place, {}, f"this is not valid JSON ({cause}). Write one whole object on each line.")


def json_records(source: Path, encoding: str) -> Iterator[Record]:
    """The objects of a file that holds a JSON array, a single object, or JSON Lines."""
    content = "".join(read_lines(source, encoding))
    is_array = content.lstrip().startswith("[")
    try:
        whole = json.loads(content)
    except (ValueError, RecursionError) as error:
        if not is_array and content.lstrip().partition("\n")[0].strip() != "{":
            yield from json_lines(source, encoding)
            return
        place = f"{source}, line {getattr(error, 'lineno', 1)}"
        raise DataError(f"{place}: this is not valid JSON ({getattr(error, 'msg', error)}). Mend that line.") from None
    if not is_array:
        yield _json_record(f"{source}, line 1", whole, content)
        return
    # A second pass finds the line that each item starts on.
    decoder, line, start, end = json.JSONDecoder(), 1, 0, content.index("[") + 1
    for number, item in enumerate(whole, 1):
        gap = BETWEEN_ITEMS.match(content, end)
        previous, start = start, gap.end() if gap else end
        line += content.count("\n", previous, start)
        end = decoder.raw_decode(content, start)[1]
        yield _json_record(f"{source}, line {line}, item {number}", item, content[start:end])


def _json_record(place: str, parsed: Any, written: str) -> Record:
    if not isinstance(parsed, dict):
        return Record(place, {}, f'expected a JSON object such as {{"text": "..."}}, found {written.strip()[:40]}')
    if ESCAPED_SURROGATE.search(written):
        # Half an emoji, left by a tool that cut the text short, can be neither tokenised nor written.
        parsed = json.loads(SURROGATE.sub("\ufffd", json.dumps(parsed, ensure_ascii=False)))
    return Record(place, parsed)

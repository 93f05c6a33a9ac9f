"""A caller's input, checked and turned into a query: the text, its pair, and any spans that come with it."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sized
from typing import Any

from .annotations import Example, Mark, Range, join_fields
from .errors import UsageError

MAX_CHARACTERS = 1_000_000


def is_one_input(inputs: Any) -> bool:
    if hasattr(inputs, "columns") and not hasattr(inputs, "column_names"):
        raise UsageError('Expected texts, found a table. Pass its column, such as frame["text"].')
    return isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable | Sized)


def read_query(item: Any, *, span_tasks: Collection[str], place: str) -> Example:
    """`item` is a string, None (an empty cell), or a mapping with "text" or "fields". Unknown keys are ignored."""
    said = item if isinstance(item, Mapping) else {"text": item}
    if isinstance(said.get("fields"), Mapping) and "text" not in said:
        text, fields = join_fields({str(name): _checked_text(each, place) for name, each in said["fields"].items()})
    elif "text" in said:
        text, fields = said["text"], []
    else:
        raise UsageError(f'{place}: expected a "text" key, or "fields" with a text by heading, found {list(said)}.')
    text = _checked_text(text, place)
    given = {task: _spans(text, said[task], f"{place}, {task}") for task in span_tasks if _is_given(said.get(task))}
    return Example(
        text=text,
        text_pair=_checked_text(said["text_pair"], place) if "text_pair" in said else None,
        fields=fields,
        marks={task: [Mark(span=span) for span in spans] for task, spans in given.items()},
    )


def _is_given(value: Any) -> bool:
    """pandas gives NaN or NA for an empty cell."""
    return not (value is None or type(value).__name__ == "NAType" or (isinstance(value, float) and math.isnan(value)))


def _checked_text(text: Any, place: str) -> str:
    if isinstance(text, str):
        if len(text) > MAX_CHARACTERS:
            raise UsageError(
                f"{place}: the text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
                "Split it, for example into chapters."
            )
        return text
    if not _is_given(text):
        return ""
    raise UsageError(f"{place}: expected a string as the text, found {type(text).__name__}.")


def _spans(text: str, given: Any, place: str) -> list[Range]:
    given = _plain(given)
    items = given if isinstance(given, list) and not _is_range(given) else [given]
    spans: set[Range] = set()
    for item in items:
        if isinstance(item, str):
            found = _occurrences(text, item)
            if not found:
                raise UsageError(f"{place}: the given span {item!r} is not among the words of the text.")
            spans.update(found)
        else:
            spans.add(_checked_range(text, item, place))
    return sorted(spans)


def _plain(value: Any) -> Any:
    """With NumPy's arrays and numbers as Python's."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _is_range(item: Any) -> bool:
    return isinstance(item, list) and len(item) == 2 and all(type(offset) is int for offset in item)


def _checked_range(text: str, item: Any, place: str) -> Range:
    offsets: Any = [item.get("start"), item.get("end")] if isinstance(item, Mapping) else item
    if not _is_range(offsets):
        raise UsageError(f"{place}: expected a string or [start, end] as a given span, found {item!r}.")
    start, end = offsets
    if not (0 <= start < end <= len(text) and _has_visible(text[start:end])):
        raise UsageError(f"{place}: the given span [{start}, {end}] holds no word of a {len(text)}-character text.")
    if isinstance(item, Mapping) and item.get("text", text[start:end]) != text[start:end]:
        raise UsageError(f"{place}: [{start}, {end}] is {text[start:end]!r} in the text, not {item['text']!r}.")
    return start, end


def _has_visible(text: str) -> bool:
    return any(not (c.isspace() or unicodedata.category(c) in ("Cc", "Cf")) for c in text)


def _occurrences(text: str, phrase: str) -> list[Range]:
    """Where `phrase` stands as whole words, whatever its case and spacing."""
    if not _has_visible(phrase):
        return []
    matches = re.finditer(r"\s+".join(map(re.escape, phrase.split())), text, re.IGNORECASE)
    return [match.span() for match in matches if all(_is_word_edge(text, edge) for edge in match.span())]


def _is_word_edge(text: str, offset: int) -> bool:
    around = text[max(offset - 1, 0) : offset + 1]
    # Chinese and Japanese, whose characters are wide, put no space between words.
    return len(around) < 2 or not around.isalnum() or any(unicodedata.east_asian_width(c) == "W" for c in around)

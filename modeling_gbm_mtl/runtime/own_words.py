"""Which parts of a piece of feedback are not its writer's own words. A model skips them, and offsets hold."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import bbcode

from ..model.annotations import Example, Field, Range
from ..model.task_config import Shape, TaskConfig
from .mail import mail_ranges
from .non_answers import is_non_answer

TITLE = re.compile(
    r"title|headline|heading|summary|subject|t[ií]tulo|titel|titre|titolo|judul|标题|タイトル", re.IGNORECASE
)

_INLINE_TAGS = ("b", "i", "u", "s", "strike", "spoiler", "url", "color", "size", "font", "sub", "sup", "noparse")
_BLOCK_TAGS = ("h1", "h2", "h3", "h4", "list", "olist", "ul", "ol", "li", "*", "hr", "p", "center", "quote", "code")
_TABLE_TAGS = ("table", "tr", "th", "td", "img")
_TAG = re.compile(r"\[[^\[\]\n]{1,500}\]")
_TICKED, _UNTICKED = r"[☑☒✅✔✓🗹🔳■]\ufe0f?|\[[xX✓]\]", r"[☐□◻⬜🔲]\ufe0f?|\[ ?\]"
_BOX = re.compile(rf"(?P<ticked>{_TICKED})|(?:{_UNTICKED})(?:(?!{_TICKED})[^\n])*")
_FORM_HEADING = re.compile(r"^[ \t]*[-=~]{2,40}[ {\[(]*\w[^\n]{0,60}?[-=~]{2,40}[ \t\r]*$", re.MULTILINE)
_TRANSLATED = re.compile(r"\((?=[^()]{0,30}Google)[^()]{0,12}(?i:tra[dn]|übersetz|vertaal|翻[訳译]|번역)[^()]{0,30}\)")
_ORIGINAL = re.compile(r"\((?i:(?:\w+ ){0,2}(?:d')?origin\w+|原文|원문)\)")
_LONE_QUOTE = re.compile(r"\s*[“\"](?=\r?\n)")
_ENDING = re.compile(r"(?<=\n)[”\"]\s*\Z|(?<=…)\s?(?:Expand|(?:Read |See |Show )?[Mm]ore)\s*\Z")
_ELLIPSIS = re.compile(r"(?:…|\.{3})\Z")
_MOST_FIELDS = 10  # Among which a title's body is sought.
_OPENING = 60  # Characters. Nobody types as many twice by chance.


def reads_feedback(tasks: Iterable[TaskConfig]) -> bool:
    """A tagger or a classifier is given every word, as it was in training."""
    return any(task.shape in (Shape.TUPLES, Shape.SPAN_LABEL) or task.name == "statements" for task in tasks)


def with_skipped(query: Example) -> Example:
    """Spans that come with a text are labelled wherever they stand."""
    if query.skipped or query.text_pair is not None or any(query.marks.values()):
        return query
    return replace(query, skipped=skipped_ranges(query.text, query.fields))


def skipped_ranges(text: str, fields: Sequence[Field] = ()) -> list[Range]:
    """In order. An empty range stands inside a skipped tag that ends a sentence."""
    parts = [(field, text[field.start : field.end]) for field in fields or [Field("", 0, len(text))]]
    ranges: list[Range] = []
    for field, written in parts:
        is_title = len(parts) > 1 and bool(TITLE.search(field.name))
        is_echo = is_title and any(other != field and _opens(written, body) for other, body in parts[:_MOST_FIELDS])
        found = [] if is_echo else _merged(_foreign_parts(written))
        if is_echo or is_non_answer(own_words(written, found), field.name, is_title=is_title):
            found = [(0, len(written))] if written.strip() else []
        ranges += [(field.start + start, field.start + end) for start, end in found]
    return ranges


def own_words(text: str, skipped: Sequence[Range], span: Range | None = None) -> str:
    """The text, or a span of it, without what is skipped."""
    done, last = span or (0, len(text))
    parts = []
    for start, end in skipped:
        if start < last and end > done:
            parts.append(text[done:start].strip(" "))
            done = end
    return " ".join(filter(None, [*parts, text[done:last].strip(" ")]))


def _foreign_parts(text: str) -> Iterator[Range]:
    frame = _LONE_QUOTE.match(text), _ENDING.search(text, max(0, len(text) - 30))  # What a scraper took along.
    yield from (found.span() for found in frame if found)
    yield from mail_ranges(text)
    yield from _second_copy(text)
    yield from _boxes(text)
    yield from _markup(text)


def _opens(title: str, body: str) -> bool:
    """Sites make a missing title of the first words of the body."""
    title, body = (" ".join(each[:500].casefold().split()) for each in (title, body))
    stem = _ELLIPSIS.sub("", title).strip()
    return bool(stem) and body.startswith(stem) and (stem != title or not body[len(stem) : len(stem) + 1].isalnum())


def _second_copy(text: str) -> Iterator[Range]:
    """The original beside a translation, or the preview that a scraper took along with the whole text."""
    if "Google" in text and (translated := _TRANSLATED.search(text)):
        original = _ORIGINAL.search(text, translated.end())
        yield (0, translated.end()) if text[translated.end() :].strip() else translated.span()
        if original:
            yield original.start(), len(text)
    elif (again := text.find(text[:_OPENING], 1)) >= _OPENING:
        preview = _ELLIPSIS.sub("", text[:again].rstrip())
        # A text that says one whole sentence again and again is the writer's own doing.
        if text.startswith(preview, again) and preview[-1] not in ".!?" and text.count(text[:_OPENING]) == 2:
            yield 0, again


def _boxes(text: str) -> Iterator[Range]:
    """Squares are also bullets, so they are boxes only if one is ticked."""
    boxes = list(_BOX.finditer(text)) if any(mark in text for mark in "☐□◻⬜🔲[") else []
    kinds = {bool(box["ticked"]) for box in boxes}
    if len(kinds) == 2 or "☐" in text:
        for box in boxes:
            yield from (box.span(), (box.start(), box.start()))
        yield from (heading.span() for heading in _FORM_HEADING.finditer(text))


def _markup(text: str) -> Iterator[Range]:
    """BBCode. The model itself reads past HTML."""
    if "[/" not in text and "[*]" not in text:
        return
    opened: dict[str, int] = {}
    for tag in _TAG.finditer(text):
        kind, name, options, _ = _bbcode().tokenize(tag[0])[0]
        if name is None:
            continue
        yield tag.span()
        if name not in _INLINE_TAGS:
            yield tag.start(), tag.start()
        if kind == bbcode.Parser.TOKEN_TAG_END and name in opened:
            yield opened.pop(name), tag.end()
        elif name == "img" or (name == "quote" and options):  # A quotation with a name is someone else's.
            opened[name] = tag.start()


@cache
def _bbcode() -> bbcode.Parser:
    parser = bbcode.Parser(install_defaults=False)
    for name in (*_INLINE_TAGS, *_BLOCK_TAGS, *_TABLE_TAGS):
        parser.add_simple_formatter(name, "%(value)s")
    return parser


def _merged(ranges: Iterable[Range]) -> list[Range]:
    merged: list[Range] = []
    breaks = set()
    for start, end in sorted(ranges):
        if start == end:
            breaks.add((start, end))
        elif merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return sorted([*merged, *breaks])

"""The parts of a message that are not its message: the greeting, quoted replies, the signature and the disclaimer.

The reply parser knows how mail programs word these in a dozen languages. Its own reading rewrites the text and takes
any list for a signature, so its patterns are used here a line at a time, and with more caution.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from mailparser_reply.constants import MAIL_LANGUAGES
from mailparser_reply.parser import EmailMessage

from ..model.annotations import Range

_LANGUAGES = ["en", "de", "fr", "es", "it", "nl", "pl", "cs", "da", "sv", "ja", "ko", "zh"]
_LONGEST_HEADER = 200
_LONGEST_SLOGAN = 14  # Words.
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_GREETING = re.compile(
    r"\s*(?i:hi|hello|hey|dear|good (?:morning|afternoon|evening|day))"
    r"(?: (?:[A-Z][\w.]*|there|team|all|support|sirs?|madam|customer|service|or)){0,4}[,!:.]?(?=[ \t]*\r?\n\s*\S)"
)
_DIVIDER = re.compile(
    r"-{2,} ?(?:original message|forwarded message|reply above this line)[ -]*|##-.*-##", re.IGNORECASE
)
_HEADER_LINE = re.compile(r"\*?[^\W\d]{1,12}\*? ?[:：]")
_COMPANY = r"(?:owner|developer|management|manager|business|company|host|seller|property|hotel)"
_COMPANY_REPLY = re.compile(
    rf"(?:^|(?<=[.!?] ))(?:(?:Response|Reply) from (?:the )?(?i:{_COMPANY})\b(?= ?[:(\d]|\r?$| an? \w+ ago)"
    rf"|(?=[A-Z])(?i:{_COMPANY}(?:'s)? (?:response|reply))(?=:|\r?$))",
    re.MULTILINE,
)
_DISCLAIMER = re.compile(
    r"(?:(?:disclaimer|confidentiality(?: notice)?):? )?(?:this|the (?:information|contents?) (?:\w+ ){1,2}this) "
    r"(?:e-?mail|message|communication)\b.{0,120}\b(?:confidential|privileged|intended (?:only|solely))",
    re.IGNORECASE,
)
_SMALL_PRINT = re.compile(
    r"confidential|privileged|intended|recipient|sender|liabilit|virus|registered|environment|unsubscribe|\|",
    re.IGNORECASE,
)
_AFTERTHOUGHT = re.compile(r"p\.? ?s\b|edit\b|update\b", re.IGNORECASE)


class _Line(NamedTuple):
    start: int
    end: int
    text: str


def mail_ranges(text: str) -> Iterator[Range]:
    if (reply := _COMPANY_REPLY.search(text)) and reply.start():
        yield reply.start(), len(text)
    if sent := _patterns().sent_from.search(text, max(0, len(text) - 60)):
        yield sent.span()
    if "\n" not in text:
        return
    if greeting := _GREETING.match(text):
        yield greeting.span()
    lines = [_Line(*found.span(), found[0]) for found in _LINE.finditer(text)]
    quoted = set(_quoted(lines))
    own = [line for place, line in enumerate(lines) if place not in quoted]
    yield from ((line.start, line.end) for line in (*(lines[place] for place in quoted), *_signature(own)))


def _quoted(lines: Sequence[_Line]) -> Iterator[int]:
    """Below a header, the lines with ">" are quoted, or all of them if there are none such."""
    marked = [place for place, line in enumerate(lines) if line.text.startswith(">")]
    for place in range(len(lines)):
        if length := _header_length(lines, place):
            below = [each for each in marked if each > place]
            if place and not below:
                yield from range(place, len(lines))
                return
            yield from range(place, place + length)
            if below and below[0] == place + length:
                yield from below
                return
    # With no header, ">" may as well be a bullet.
    is_list = bool(marked) and marked[0] > 0 and lines[marked[0] - 1].text.endswith(":")
    if 0 < len(marked) < len(lines) and not is_list and lines[marked[-1]].text[-1] in ".!?":
        yield from marked


def _header_length(lines: Sequence[_Line], place: int) -> int:
    """In lines. A date or an address tells it from "On Monday they wrote:" and from a journey's "From:" and "To:"."""
    texts = [line.text[:_LONGEST_HEADER] for line in lines[place : place + 6]]
    if _DIVIDER.fullmatch(texts[0]):
        return 1
    length = next((count for count, text in enumerate(texts) if not _HEADER_LINE.match(text)), len(texts))
    block = "\n".join(texts[:length])
    if length > 1 and ("@" in block or (length > 3 and re.search(r"\d:\d\d", block))):
        return length if _patterns().header.match(block) else 0
    for length in (1, 2):  # Mail programs wrap a long header.
        joined = " ".join(texts[:length])
        is_likely = len(joined) < _LONGEST_HEADER and joined[-1] in ":：" and re.search(r"@|\d{4}|\d[:/.]\d", joined)
        if is_likely and (length == 1 or texts[0][-1] not in ".!?") and _patterns().header.match(joined):
            return length
    return 0


def _signature(lines: Sequence[_Line]) -> Sequence[_Line]:
    """From a closing with a name below it, or a disclaimer, to the end or to where the writer resumes."""
    for place, line in enumerate(lines[1:], 1):
        closing = _patterns().closing.fullmatch(line.text)
        name = closing and (closing["name"] or "".join(below.text for below in lines[place + 1 : place + 2]))
        is_signed = closing and (_is_name(name) if name else "regards" in line.text.casefold())
        if is_signed or _DISCLAIMER.match(line.text):
            return list(takewhile(lambda each: not _resumes(each.text), lines[place:]))
    return ()


def _resumes(text: str) -> bool:
    """A postscript, or more prose that is no small print."""
    return bool(_AFTERTHOUGHT.match(text)) or (len(text.split()) > _LONGEST_SLOGAN and not _SMALL_PRINT.search(text))


def _is_name(text: str) -> bool:
    words = re.findall(r"[^\W\d]+", re.split(r"[,|(]| - ", text)[0])
    return 0 < len(words) <= 4 and text[-1] not in "!?:" and (len(words) == 1 or not words[-1].islower())


class _Patterns(NamedTuple):
    header: re.Pattern[str]
    closing: re.Pattern[str]
    sent_from: re.Pattern[str]


@cache
def _patterns() -> _Patterns:
    known = [MAIL_LANGUAGES[language] for language in _LANGUAGES]
    closings = [each.rstrip(",，") for language in known for each in language.get("signatures", ()) if each[0] != "/"]
    closings += [r"(?:with )?(?:\w+ )?(?:regards|wishes)", "(?:many )?thanks(?: again| in advance)?", "cheers", "--"]
    closings += ["(?:yours )?(?:sincerely|faithfully|truly)"]
    return _Patterns(
        EmailMessage("", languages=list(_LANGUAGES)).HEADER_REGEX,
        re.compile(rf"(?i:{'|'.join(closings)})(?:[,，.!]?|, (?P<name>[A-Z][\w.]*(?: [A-Z][\w.]*){{0,2}}))"),
        re.compile(rf"(?:^|(?<=[.!?] ))(?:{MAIL_LANGUAGES['en']['sent_from']})(?: \w+){{1,4}}\.?\s*\Z", re.MULTILINE),
    )

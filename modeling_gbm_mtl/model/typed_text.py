"""Text as people type it and web pages store it, rewritten as tidy prose that remembers its original offsets.

The lists of words are English. In other languages only case, punctuation and the length of lines count.
"""

import html
import html.entities
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from .annotations import Range

SENTENCE_BREAK = "\u2029"
EMOJI = "[\U0001f000-\U0001faff\u2600-\u27bf\u2b00-\u2bff][\ufe0f\u200d]*"

Edit = tuple[int, int, str]  # A range, which is empty for an insertion, and what takes its place.

_ENTITY = re.compile(r"&(?:amp;){0,2}(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]\w{1,30});")
_APOSTROPHE = re.compile(r"[’‘ʼ´`](?:(?<![´`])|(?<=\w.)(?=\w))")
COLOUR_CODE = r"\x1b\[[\d;]{0,20}m"  # A terminal's.
_BLOCK_TAGS = "p|div|li|[uod]l|d[dt]|h[1-6r]|t[rdh]|table|tbody|thead|blockquote|pre|section|article|html|body"
_INLINE_TAGS = "[abiu]|em|strong|span|font|img|small|big|su[bp]|mark|code|del|ins|strike|center|wbr"
_TAG = re.compile(
    rf"</?(?:(?P<line>br)|(?P<block>{_BLOCK_TAGS})|{_INLINE_TAGS})(?:\s[^<>=]{{1,80}}=[^<>]{{0,2000}})?\s?/?>"
    rf"(?(line)(?:\r?\n)?)|{COLOUR_CODE}",
    re.IGNORECASE,
)
_OTHER_LINE_END = re.compile(r"\r\n?|[\x0b\x0c\x85\u2028]|(?:\\r)?\\n")
_BLANK_LINE = re.compile(r"\n\s*\n")

_LINE = re.compile("[^\n\u2029]+")
_LEADING_BULLET = re.compile(r"\s*([-–—*+·>])\1?(?![-–—*+\d])")
_BULLET = re.compile(r"[•▪●◦‣■►▶➤]|\s[|·](?=\s)")
_LIST_NUMBER = re.compile(r"(?=[(\d])(?<![^\s:])\(?(\d{1,2})(\.\)|[.)])(?!\d)(?=\s*\w)")

_ADDRESS = (
    r"(?:https?://|www\.)\S+|(?<![\w.+-])[\w.+-]+@[\w.-]+|(?<![\w.-])[\w.-]*\.(?i:com|org|net|edu|gov|info|biz|co|io"
    r"|ai|tv|uk|de|fr|ca|au|eu|nl|js|py|exe|apk|pdf|jpe?g|png|gif|txt|csv|zip|docx?|xlsx?|html?|mp[34])\b(?:/\S*)?"
)
_MAYBE_GLUED = re.compile(r"(?<!\S)\w*+(?![.,]?(?!\S))\S+")  # Spares most words the slower search.
_GLUED = re.compile(
    rf"(?P<address>{_ADDRESS})"
    rf"|(?P<alone>(?:{EMOJI})+|(?<=[^\W\d])(?:<3(?!\d)|\((?!s\))|[;)](?=[^\W\d])))"
    r"|(?:[!?]|\.\.|…|(?<!\b[^\W\d])\.(?=[^\W\d]{2}|[IiAa]\b(?!\.)))(?=[^\W\d])"
    r"|[!?](?=\d)"
)
_PAUSE = re.compile(rf"(?P<dots>\.{{2,}}|…+)|(?<=\s)[-–](?=\s)|—|-{{2,}}|(?P<emoji>(?:{EMOJI})+)")
_SENTENCE_END = re.compile("[.!?\u2029]")
_WORD = re.compile(r"\w+")
_MOST_CONTEXT = 200  # Characters read on each side of a pause.


def _any_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_VERBS = _any_of("is are was were isn aren wasn weren has have had does doesn did didn")
_CONJUNCTIONS = _any_of("and but or because although which than of")
_PREPOSITIONS = _any_of("in on at to for from with without by about as that")
_DETERMINERS = _any_of("the a an my our your their its")
_ADVERBS = _any_of("very really so too quite pretty not just simply absolutely totally extremely")
_CANNOT_END = _DETERMINERS | _CONJUNCTIONS | _any_of("is are was were very really not i we they")
_CANNOT_START = _CONJUNCTIONS | _any_of("is are was were")
_OFTEN_STARTS = _DETERMINERS | _any_of("i we it they you he she this there")
_NARROWEST_WRAP, _USUAL_WRAP = 30, 55


@dataclass(frozen=True)
class TidyText:
    text: str
    origins: Sequence[int]  # For each offset of `text`, its end included, the offset in the original.

    def original(self, start: int, end: int) -> Range:
        return self.origins[start], self.origins[end]

    def edited(self, edits: Iterable[Edit]) -> "TidyText":
        """The edits must be in order and apart."""
        parts: list[str] = []
        origins: list[int] = []
        done = 0
        for start, end, replacement in edits:
            parts += self.text[done:start], replacement
            origins += *self.origins[done:start], *[self.origins[start]] * len(replacement)
            done = end
        return TidyText("".join(parts) + self.text[done:], [*origins, *self.origins[done:]]) if parts else self


def as_displayed(text: str) -> str:
    """What a tokenizer should read of a word or a text: characters for entities, straight apostrophes, and no tags."""
    text = _APOSTROPHE.sub("'", _ENTITY.sub(_character, text))
    return _TAG.sub(" ", text)


def tidy(text: str) -> TidyText:
    """Without markup and list markers, with glued words apart, and with SENTENCE_BREAK where layout ends a sentence."""
    tidied = TidyText(text, range(len(text) + 1))
    for edits in (_entities, _apostrophes, _tags, _line_ends, _paragraphs, _numbers, _bullets, _glued, _lines, _pauses):
        tidied = tidied.edited(edits(tidied.text))
    return tidied


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    # `unescape` alone would also read the start of an unknown name, and make "¬e;" of "&note;".
    return (html.unescape(f"&{name};") or " ") if name[0] == "#" else html.entities.html5.get(f"{name};", entity[0])


def _replaced(pattern: re.Pattern[str], text: str, replacement: str) -> Iterator[Edit]:
    return ((*match.span(), replacement) for match in pattern.finditer(text))


def _entities(text: str) -> Iterator[Edit]:
    return ((*match.span(), shown) for match in _ENTITY.finditer(text) if (shown := _character(match)) != match[0])


def _apostrophes(text: str) -> Iterator[Edit]:
    return _replaced(_APOSTROPHE, text, "'")


def _tags(text: str) -> Iterator[Edit]:
    return ((*tag.span(), "\n" if tag["line"] else "\n\n" if tag["block"] else " ") for tag in _TAG.finditer(text))


def _line_ends(text: str) -> Iterator[Edit]:
    return _replaced(_OTHER_LINE_END, text, "\n")


def _paragraphs(text: str) -> Iterator[Edit]:
    return _replaced(_BLANK_LINE, text, SENTENCE_BREAK)


def _item_break(text: str, start: int) -> str:
    """A heading such as "Cons:" stays with its first item, which may hold no opinion of its own."""
    return " " if _before(text, start).rstrip().endswith(":") else SENTENCE_BREAK


def _before(text: str, offset: int) -> str:
    return text[max(0, offset - _MOST_CONTEXT) : offset]


def _numbers(text: str) -> Iterator[Edit]:
    """A list counts up from a number that opens a line or a sentence, which "Terminal 1." does not."""
    numbers = list(_LIST_NUMBER.finditer(text))
    values = [(int(number[1]), number[2]) for number in numbers]
    expected = None
    for index, (number, (value, closer)) in enumerate(zip(numbers, values, strict=True)):
        opens = _before(text, number.start()).rstrip(" \t")[-1:] in '\n\u2029:.!?"'
        following = (value + 1, closer)
        if (value, closer) == expected or (opens and (value == 1 or values[index + 1 : index + 2] == [following])):
            expected = following
            yield *number.span(), _item_break(text, number.start())


def _bullets(text: str) -> Iterator[Edit]:
    """A dash or a star is a bullet at the start of a line, and wherever else it stands alone in such a line."""
    for line in _LINE.finditer(text):
        bullets, pattern, start = [], _BULLET, line.start()
        if leading := _LEADING_BULLET.match(text, *line.span()):
            bullets, start = [leading], leading.end()
            pattern = re.compile(rf"{_BULLET.pattern}|(?<=\s){re.escape(leading[1])}(?=\s|[^\W\d])")
        for bullet in (*bullets, *pattern.finditer(text, start, line.end())):
            yield *bullet.span(), _item_break(text, bullet.start())


def _glued(text: str) -> Iterator[Edit]:
    """Only spaces are added, so spaCy still decides whether a full stop belongs to an abbreviation."""
    for match in (each for run in _MAYBE_GLUED.finditer(text) for each in _GLUED.finditer(text, *run.span())):
        if match["alone"]:
            yield match.start(), match.start(), " "
        if not match["address"]:
            yield match.end(), match.end(), " "


def _lines(text: str) -> Iterator[Edit]:
    """A line break ends a sentence, unless the line was wrapped."""
    for paragraph in re.finditer("[^\u2029]+", text) if "\n" in text else ():
        lines = [line for line in _LINE.finditer(text, *paragraph.span()) if line[0].strip()]
        width = max((len(line[0].strip()) for line in lines), default=0)
        is_prose = paragraph[0].lstrip()[:1].isupper() and bool(_SENTENCE_END.search(paragraph[0].rstrip()[-2:]))
        pairs = [(line[0].strip(), following[0].split()[0]) for line, following in pairwise(lines)]
        # A wrapped line is full: the next word would not have fitted.
        full = [len(line) + 1 + len(word) > max(0.85 * width, _NARROWEST_WRAP) for line, word in pairs]
        if sum(full) == 1 and not is_prose and width <= _USUAL_WRAP:  # The longest line is always full.
            full = [False] * len(full)
        wraps = [_runs_on(*pair, is_full=is_full, is_prose=is_prose) for pair, is_full in zip(pairs, full, strict=True)]
        is_wrapped = any(map(all, zip(wraps, full, strict=True)))  # Then a capital on the next line may be a name's.
        for line, is_wrap, is_full in zip(lines, wraps, full, strict=False):
            if not (is_wrap or (is_wrapped and is_full)):
                yield line.end(), line.end() + 1, SENTENCE_BREAK


def _runs_on(line: str, next_word: str, *, is_full: bool, is_prose: bool) -> bool:
    last = line.split()[-1].lower()
    if last in _CANNOT_END or last[-1] in ",:" or next_word in _CANNOT_START:
        return True
    if next_word[0].isupper() or not next_word.lstrip("(\"'$£€")[:1].isalnum():
        return last in _PREPOSITIONS and is_prose and next_word.lower() not in _OFTEN_STARTS
    is_punctuated = bool(_SENTENCE_END.search(line[:-1]))  # Its writer ends sentences with a mark, not with a break.
    signs = (
        is_prose and (is_punctuated or len(line) > _NARROWEST_WRAP / 2),
        is_full,
        is_full and len(line) > _USUAL_WRAP,
        last in _PREPOSITIONS,
        next_word not in _OFTEN_STARTS,
    )
    return sum(signs) >= 2


def _pauses(text: str) -> Iterator[Edit]:
    """Dots, a dash or an emoji end a sentence only between parts that can each stand alone."""
    pauses = list(_PAUSE.finditer(text))
    starts = [0, *(pause.end() for pause in pauses)]
    ends = [*(pause.start() for pause in pauses), len(text)]
    for pause, start, end in zip(pauses, starts, ends[1:], strict=False):
        before = _WORD.findall(_SENTENCE_END.split(text[start : pause.start()][-_MOST_CONTEXT:])[-1].lower())
        after = _WORD.findall(_SENTENCE_END.split(text[pause.end() : end][:_MOST_CONTEXT])[0])
        if min(len(before), len(after)) < 2 or before[-1] in _CANNOT_END or after[0].lower() in _CANNOT_START:
            continue
        if text[pause.end() : end].lstrip().startswith(","):
            continue
        has_verb = not _VERBS.isdisjoint(before)
        is_subject = not has_verb and (after[0].lower() in _ADVERBS or (before[0] in _DETERMINERS and len(before) < 4))
        is_clause = after[0].istitle() or has_verb or not _VERBS.isdisjoint(after)
        if not is_subject and (is_clause or pause["dots"] or pause["emoji"]):
            yield pause.end(), pause.end(), SENTENCE_BREAK

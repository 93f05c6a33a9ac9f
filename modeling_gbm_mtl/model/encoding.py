"""Words to pieces, and pieces to windows that fit the encoder. Training and prediction share this one path."""

import copy
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, chain, groupby
from typing import Any, NamedTuple, Protocol

from .annotations import Example, Field, Range, Words
from .typed_text import SENTENCE_BREAK, as_displayed

_EMOJI_MODIFIERS = re.compile("[\ufe0f\u200d\U0001f3fb-\U0001f3ff]")  # Presentation, joiner and skin tones.
_HEADING_GAP = re.compile(r"[\s_.]+|(?<=[a-z])(?=[A-Z])")
# These say nothing of what stands under them, so such a column reads as the same text does alone.
_PLAIN_HEADING = re.compile(r"(?:(?:review|text|body|content|comment|feedback|message|title|sentence)s? ?)*", re.I)


class SplitsText(Protocol):
    def __call__(self, text: str, *, keep_whole: Sequence[Range] = ()) -> list[list[Range]]: ...


@dataclass(frozen=True)
class Window:
    """One row of a batch."""

    input_ids: tuple[int, ...]
    token_type_ids: tuple[int, ...]
    words: range = range(0)  # Indices into the text's words.
    first_pieces: tuple[int, ...] = ()  # Where each of those words starts among `input_ids`.
    owned: range = range(0)  # The words that are labelled here; the others are context, owned by the next window.

    def piece_of(self, word: int) -> int:
        return self.first_pieces[word - self.words.start]

    @property
    def owned_pieces(self) -> tuple[int, ...]:
        return self.first_pieces[self.owned.start - self.words.start : self.owned.stop - self.words.start]


@dataclass(frozen=True)
class EncodedText:
    """Two views know words: "words", a sentence at a time, and "passage", several at once, with their headings.

    The others are "text", "pair" and "swapped_pair".
    """

    text: str
    words: Words
    sentences: list[range]
    windows: dict[str, list[Window]]  # By view.

    def narrowed(self, is_kept: Callable[[Range], object]) -> "EncodedText":
        """With only some of its sentences, and of their windows in the view "words"."""
        kept = [each for each in self.sentences if is_kept(self.words.span(each[0], each[-1]))]
        words = set(chain.from_iterable(kept))
        windows = [window for window in self.windows["words"] if window.owned.start in words]
        return EncodedText(self.text, self.words, kept, {"words": windows})


class _Run(NamedTuple):
    """A stretch of the tokenizer's layout: some special tokens, or, with none, the place of a text."""

    special_ids: list[int]
    type_id: int


class TextEncoder:
    def __init__(
        self,
        tokenizer: Any,
        *,
        split: SplitsText,
        max_length: int,
        lowercase: bool,
        name_emoji: bool = False,
    ) -> None:
        """`tokenizer` is one of transformers, or a `SavedTokenizer`."""
        self._split = split
        self._max_length = max_length
        self._lowercase = lowercase
        self._name_emoji = name_emoji
        self._backend = copy.deepcopy(tokenizer.backend_tokenizer)
        self._backend.no_padding()
        self._backend.no_truncation()
        self._backend.encode_special_tokens = True  # A literal [SEP] is text.
        self._unknown = tokenizer.unk_token_id if tokenizer.unk_token_id is not None else tokenizer.pad_token_id
        self._special_ids = set(tokenizer.all_special_ids) - {self._unknown}
        self._frames = {1: self._frame("a"), 2: self._frame("a", "b")}
        self._word_pieces: Callable[[str], list[int]] = lru_cache(maxsize=50_000)(self._pieces_of_word)

    def __call__(self, source: Example, views: Sequence[str], *, keep_whole: Sequence[Range] = ()) -> EncodedText:
        text = blanked(source.text, source.skipped)
        sentence_words: Sequence[Sequence[Range]] = []
        if "words" in views or "passage" in views:
            sentence_words = self._split(text, keep_whole=keep_whole) if source.words is None else [source.words]
        words = Words(list(chain.from_iterable(sentence_words)))
        ends = accumulate(map(len, sentence_words))
        sentences = [range(end - len(each), end) for each, end in zip(sentence_words, ends, strict=True) if each]

        pieces = [self._word_pieces(text[start:end]) for start, end in words.ranges]
        windows = {}
        if "words" in views:
            windows["words"] = [window for sentence in sentences for window in self._word_windows(pieces, sentence)]
        if "passage" in views:
            for last in (sentence[-1] for sentence in sentences[:-1]):
                if text[words.ranges[last][1] - 1] not in ".!?。！？":  # A tokenizer does not see a line's end.
                    pieces[last] = pieces[last] + self._word_pieces(".")
            headings = self._headings(source.fields, words)
            windows["passage"] = [*self._passage_windows(pieces, sentences, headings)] if sentences else []
        if "text" in views:
            windows["text"] = self._text_windows(text)
        if "pair" in views:
            windows["pair"] = self._text_windows(source.text, source.text_pair) if source.text_pair else []
        if "swapped_pair" in views:
            windows["swapped_pair"] = self._text_windows(source.text_pair, source.text) if source.text_pair else []
        return EncodedText(source.text, words, sentences, windows)

    @property
    def splits_at_separator(self) -> bool:
        """Whether a pair has the layout that `split_pair` takes apart."""
        lead, _, *rest = specials = [run.special_ids for run in self._frames[2]]
        return len(lead) == len(specials[-1]) == 1 and {*chain(*rest[:-1])} == {*specials[-1]} != {*lead}

    def _pieces(self, text: str) -> list[int]:
        # Without soft hyphens and lone surrogates.
        text = as_displayed(text).replace("\u00ad", "").encode(errors="replace").decode()
        if self._name_emoji and not text.isascii():
            text = _with_emoji_named(text)
        ids = self._backend.encode(text.lower() if self._lowercase else text, add_special_tokens=False).ids
        # XLM-R holds its special tokens among its ordinary pieces, so they can still come out: spell those.
        return list(chain.from_iterable(self._spelt(id_) if id_ in self._special_ids else [id_] for id_ in ids))

    def _spelt(self, special_id: int) -> list[int]:
        return self._backend.encode(" ".join(self._backend.id_to_token(special_id)), add_special_tokens=False).ids

    def _pieces_of_word(self, word: str) -> list[int]:
        # The space marks a word's start for byte-level tokenizers; the others ignore it.
        return self._pieces(" " + word)[: max(1, self._room(1) // 4)] or [self._unknown]

    def _headings(self, fields: Sequence[Field], words: Words) -> dict[range, list[int]]:
        """The pieces of each heading, by the words under it."""
        names = {words.touched_by((start, end)): _HEADING_GAP.sub(" ", name).strip() for name, start, end in fields}
        if all(map(_PLAIN_HEADING.fullmatch, names.values())):
            return {}
        opening, closing, most = self._word_pieces("["), self._word_pieces("]"), 1 + self._room(1) // 8
        return {
            under: [*opening, *self._pieces(f" {name}")[-most:], *closing] for under, name in names.items() if under
        }

    def _passage_windows(
        self, pieces: Sequence[Sequence[int]], sentences: Sequence[range], headings: Mapping[range, list[int]]
    ) -> Iterator[Window]:
        """A passage that does not fit is halved between sentences. Overlap would cost time, and finds no more."""
        stretch = range(sentences[0].start, sentences[-1].stop)
        windows = self._word_windows(pieces, stretch, headings)
        first = next(windows)
        if first.owned == stretch or len(sentences) == 1:
            return chain([first], windows)
        cut = min(range(1, len(sentences)), key=lambda at: abs(2 * sentences[at].start - stretch.start - stretch.stop))
        return chain(*(self._passage_windows(pieces, half, headings) for half in (sentences[:cut], sentences[cut:])))

    def _word_windows(
        self, pieces: Sequence[Sequence[int]], stretch: range, headings: Mapping[range, list[int]] = {}
    ) -> Iterator[Window]:
        """Windows cut between words. Each word is owned by one, with context on both sides where there is any.

        A heading stands before its first word, and again at the start of each window that opens under it.
        """
        room, opens = self._room(1), {under.start: heading for under, heading in headings.items()}

        def reach(words: range, budget: int) -> int:
            sizes = (len(pieces[word]) + len(opens.get(word, ())) for word in words[:budget])
            return sum(1 for total in accumulate(sizes) if total <= budget)

        owned_start = stretch.start
        while owned_start < stretch.stop:
            start = owned_start - reach(range(owned_start - 1, stretch.start - 1, -1), room // 4)
            run = next((list(heading) for under, heading in headings.items() if start in under[1:]), [])
            stop = owned_stop = max(owned_start + 1, start + reach(range(start, stretch.stop), room - len(run)))
            if stop < stretch.stop:
                owned_stop -= reach(range(stop - 1, owned_start, -1), room // 4)
            lead, firsts = len(self._frames[1][0].special_ids), []
            for word in range(start, stop):
                run += opens.get(word, ())
                firsts.append(lead + len(run))
                run += pieces[word]
            yield Window(*self._framed(run), range(start, stop), tuple(firsts), range(owned_start, owned_stop))
            owned_start = owned_stop

    def _text_windows(self, *texts: str) -> list[Window]:
        """Windows that cover a whole text, or both texts of a pair side by side."""
        sides = [self._pieces(text) if text.strip() else [] for text in texts]
        if not all(sides):
            return []
        room = self._room(len(sides))
        # A short side leaves the rest of its half to the other one.
        sizes = [max(room // len(sides), room - sum(map(len, sides)) + len(side)) for side in sides]
        parts = [_even_parts(side, size) for side, size in zip(sides, sizes, strict=True)]
        count = max(map(len, parts))
        return [Window(*self._framed(*(side[i * len(side) // count] for side in parts))) for i in range(count)]

    def _frame(self, *texts: str) -> list[_Run]:
        sample = self._backend.encode(*texts)
        pieces = zip(sample.special_tokens_mask, sample.type_ids, sample.ids, strict=True)
        return [
            _Run([id_ for *_, id_ in run] if special else [], type_id)
            for (special, type_id), run in groupby(pieces, key=lambda piece: piece[:2])
        ]

    def _room(self, text_count: int) -> int:
        return self._max_length - sum(len(run.special_ids) for run in self._frames[text_count])

    def _framed(self, *sides: Sequence[int]) -> tuple[tuple[int, ...], tuple[int, ...]]:
        input_ids: list[int] = []
        token_type_ids: list[int] = []
        remaining = iter(sides)
        for special_ids, type_id in self._frames[len(sides)]:
            run = special_ids or list(next(remaining))
            input_ids += run
            token_type_ids += [type_id] * len(run)
        return tuple(input_ids), tuple(token_type_ids)


def blanked(text: str, skipped: Sequence[Range]) -> str:
    """With spaces for the skipped characters but line breaks, so that offsets and sentences hold."""
    characters = list(text) if skipped else []
    for start, end in skipped:
        characters[start:end] = re.sub(".", " ", text[start:end])
    for start in (start for start, end in skipped if start == end):
        characters[start] = SENTENCE_BREAK
    return "".join(characters) or text


def _with_emoji_named(text: str) -> str:
    """WordPiece has no token for an emoji, but it has some for its name."""
    text = _EMOJI_MODIFIERS.sub("", text)
    named = (f" {unicodedata.name(c, '').lower()} " if unicodedata.category(c) == "So" else c for c in text)
    return re.sub(" +", " ", "".join(named)).rstrip(" ")


def _even_parts(pieces: list[int], most: int) -> list[list[int]]:
    count = -(-len(pieces) // most)
    return [pieces[i * len(pieces) // count : (i + 1) * len(pieces) // count] for i in range(count)]

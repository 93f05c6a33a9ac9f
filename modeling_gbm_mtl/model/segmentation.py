"""Text to sentences and words, by spaCy's rules for a language. No spaCy model is needed."""

import re
import unicodedata
from bisect import insort
from collections.abc import Iterator, Sequence
from functools import lru_cache

from .annotations import Range, Words
from .errors import UsageError
from .typed_text import COLOUR_CODE, EMOJI, SENTENCE_BREAK, Edit, tidy

# transformers refuses a checkpoint whose files import a missing package outside a `try`. The bare model needs no spaCy.
try:
    import spacy
    from spacy.pipeline import Sentencizer
    from spacy.util import compile_infix_regex
except ImportError as error:
    raise ImportError("Splitting raw text into words needs spaCy: pip install spacy") from error

# Each is replaced by one character, so that offsets hold. Neither spaCy nor a tokenizer takes a lone surrogate.
_SEPARATORS = re.compile(f"{COLOUR_CODE}|[\x00-\x08\x0e-\x1f\x7f\u200b\u2060\ufeff]")
_SURROGATES = re.compile("[\ud800-\udfff]")
# spaCy's time grows with the square of a run without spaces.
_UNBROKEN_RUN = re.compile(r"\S{200}")
_HYPHEN_INSIDE_WORD = re.compile(r"(?<=\w)-(?=\w)")
# Chinese and Japanese put no space between words, so to rules that split at spaces a clause is one word.
_HAN_OR_KANA = "[\u3040-\u30ff\u4e00-\u9fff]"
_UNSPACED = re.compile(f"[。！？；，、：]+[」』”）]*|(?<={_HAN_OR_KANA})[,.!?]+|{_HAN_OR_KANA}{{24}}")
_WITH_ABBREVIATIONS = ("de", "es", "pt", "ru")  # spaCy's other lists are slow to load, or hold common words.
_EMOJI = re.compile(EMOJI)
_MOST_REMEMBERED_STRINGS = 100_000


class Segmenter:
    def __init__(self, language: str = "en", *, keep_hyphens: bool = False) -> None:
        self.language = language
        self.keep_hyphens = keep_hyphens
        self._sentencizer = Sentencizer()
        self._tokenizer = self._new_tokenizer()

    def __call__(self, text: str, *, keep_whole: Sequence[Range] = ()) -> list[list[Range]]:
        """The words of each sentence, as ranges of `text`. No sentence ends inside a range of `keep_whole`."""
        sentences: list[list[Range]] = []
        waiting, covered_to = sorted(keep_whole, reverse=True), 0
        for word, starts_sentence in _with_words_for(keep_whole, list(self._words(text))):
            while waiting and waiting[-1][0] < word[0]:
                covered_to = max(covered_to, waiting.pop()[1])
            if sentences and (not starts_sentence or word[0] < covered_to):
                sentences[-1].append(word)
            else:
                sentences.append([word])
        return sentences

    def _words(self, text: str) -> Iterator[tuple[Range, bool]]:
        # spaCy remembers every string that it has seen, which would grow without end over a corpus.
        if len(self._tokenizer.vocab.strings) > _MOST_REMEMBERED_STRINGS:
            self._tokenizer = self._new_tokenizer()
        tidied = tidy(_SURROGATES.sub("\ufffd", _SEPARATORS.sub(_spaces, text)))
        if self._splits_at_spaces and not text.isascii():
            tidied = tidied.edited(_spaces_for_unspaced(tidied.text))
        text = tidied.text
        cuts = [run.end() for run in _UNBROKEN_RUN.finditer(text)] if self._splits_at_spaces else []
        starts_sentence, last_end = False, 0
        for offset, stop in zip([0, *cuts], [*cuts, len(text)], strict=True):
            for token in self._sentencizer(self._tokenizer(text[offset:stop])):
                starts_sentence |= token.i > 0 and bool(token.is_sent_start)
                start, end = _visible(text, offset + token.idx, offset + token.idx + len(token))
                word = tidied.original(start, end)
                if word[0] == word[1]:
                    continue
                gap, last_end = text[last_end:start], end
                if SENTENCE_BREAK not in gap and _EMOJI.match(text, start):
                    yield word, False  # It comments on what came before it, even after a full stop.
                else:
                    yield word, starts_sentence or SENTENCE_BREAK in gap
                    starts_sentence = False

    @property
    def _splits_at_spaces(self) -> bool:
        return isinstance(self._tokenizer, spacy.tokenizer.Tokenizer)

    def _new_tokenizer(self) -> spacy.tokenizer.Tokenizer:
        try:
            nlp = spacy.blank(self.language)
        except ImportError as error:
            raise UsageError(
                f"spaCy cannot split text of the language '{self.language}'. Give --language a code such as en or es, "
                f"or xx for rules that suit most languages. spaCy says: {str(error).splitlines()[0]}"
            ) from error
        if self.language == "xx":
            for code in _WITH_ABBREVIATIONS:
                known = spacy.util.get_lang_class(code).Defaults.tokenizer_exceptions
                for word in (word for word, parts in known.items() if len(parts) == 1 and word.endswith(".")):
                    nlp.tokenizer.add_special_case(word, [{"ORTH": word}])
        if self.keep_hyphens and isinstance(nlp.tokenizer, spacy.tokenizer.Tokenizer):
            infixes = compile_infix_regex(nlp.Defaults.infixes)
            nlp.tokenizer.infix_finditer = lambda word: (
                infix
                for infix in infixes.finditer(word)
                if not (infix.group() == "-" and _HYPHEN_INSIDE_WORD.match(word, infix.start()))
            )
        return nlp.tokenizer


@lru_cache(maxsize=8)
def shared_segmenter(language: str, keep_hyphens: bool) -> Segmenter:
    """Building spaCy's rules takes a tenth of a second, and training asks for them at each evaluation."""
    return Segmenter(language, keep_hyphens=keep_hyphens)


def _spaces(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _spaces_for_unspaced(text: str) -> Iterator[Edit]:
    for match in _UNSPACED.finditer(text):
        edges = [match.end()] if match[0].isalpha() else match.span()
        yield from ((edge, edge, " ") for edge in edges)


def _with_words_for(spans: Sequence[Range], words: list[tuple[Range, bool]]) -> list[tuple[Range, bool]]:
    """A span that lies in markup, such as a tag or the number of a list item, becomes a word, so that it has one."""
    known, added_to = Words([word for word, _ in words] if spans else []), 0
    for start, end in sorted(spans):
        if added_to <= start < end and not known.touched_by((start, end)):
            insort(words, ((start, end), False))
            added_to = end
    return words


def _visible(text: str, start: int, end: int) -> Range:
    """The range without the spaces and invisible formatting characters at its ends."""
    while start < end and _is_invisible(text[start]):
        start += 1
    while start < end and _is_invisible(text[end - 1]):
        end -= 1
    return start, end


def _is_invisible(character: str) -> bool:
    return character.isspace() or unicodedata.category(character) == "Cf"

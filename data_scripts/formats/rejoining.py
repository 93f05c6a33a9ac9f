"""Text that a publisher split into tokens, joined again as people type it."""

import re
from collections.abc import Iterator, Sequence

from modeling_gbm_mtl.model.annotations import Range

CLOSING = re.compile(r"[.,!?;:]+|[)\]}%]|[.,!?;:][^\W\d].*|n['’]t|['’](s|t|d|m|ll|re|ve)", re.IGNORECASE)
OPENING = ("(", "[", "{", "$", "#")
CONTINUING = re.compile(r"[-/_&=]\w.*")  # As in `well -written`.
BROKEN_NUMBER = re.compile(r"\d (\.\d+|[,:]\d\d+)")
# A lone hyphen before one of these words is a dash.
AFTER_DASH = re.compile(
    r"i|it|its|they|we|you|he|she|this|that|these|there|the|an?|my|and|but|or|so|if|as|not?|just|very|which|is|was|"
    r"even|especially|for|with|great|good",
    re.IGNORECASE,
)


def rejoin(tokens: Sequence[str], *, split_hyphens: bool = False) -> tuple[str, list[Range]]:
    """The text, and where each token lies in it. `split_hyphens` is for a tokeniser that writes `well - known`."""
    text, ranges = "", []
    for token, is_glued in zip(tokens, _glued(tokens, split_hyphens), strict=True):
        text += token if is_glued else f" {token}"
        ranges.append((len(text) - len(token), len(text)))
    return text, ranges


def _glued(tokens: Sequence[str], split_hyphens: bool) -> Iterator[bool]:
    """For each token, whether no space comes before it."""
    open_quotes: set[str] = set()
    holds_next = True
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        is_glued, holds_next = holds_next, token in OPENING
        if token in ('"', "'"):
            is_inches_or_possessive = before[-1:].isdigit() or (token == "'" and before.endswith("s"))
            holds_next = token not in open_quotes and not is_inches_or_possessive
            open_quotes = open_quotes | {token} if holds_next else open_quotes - {token}
            is_glued = is_glued or not holds_next
        elif _is_infix(before, token, after, split_hyphens):
            is_glued = holds_next = True
        elif CLOSING.fullmatch(token) or BROKEN_NUMBER.fullmatch(f"{before[-1:]} {token}"):
            is_glued = True
        elif CONTINUING.fullmatch(token):
            is_glued = is_glued or before[-1:].isalnum()
        elif token[0] in "\"'" and token != "'em":
            open_quotes.add(token[0])
        yield is_glued


def _is_infix(before: str, token: str, after: str, split_hyphens: bool) -> bool:
    if not (before[-1:].isalnum() and after[:1].isalnum()):
        return False
    if before[-1].isdigit() and after.isdigit() and token in (".", ":", "-"):
        return True
    return token == "/" or (token == "-" and split_hyphens and not AFTER_DASH.fullmatch(after))

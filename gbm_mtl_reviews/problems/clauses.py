"""The parts of a statement that could stand alone."""

from collections.abc import Iterator

import regex

_BREAK = regex.compile(
    r"[,;:.!?…]+(?: |$)|[()，。！？；、]| [-–—]+ |\.{2,}"
    r"| (?:and|but|because|so|which|although|though|mais|et|car|pero|porque|y|aber|und|weil|mas|maar|но) ",
    regex.IGNORECASE,
)
_LEAD_IN = regex.compile(
    r"^(?:(?:and|but|so|also|however|plus|then|now|yet|just|although|though|overall|honestly|unfortunately|again|"
    r"lately|sadly|apparently|basically|first|finally|for some reason|(?:i )?must say|.* fact that|"
    # Only after such a noun, since "nothing was that good" would else become "good".
    r".*\b(?:thing|part|problem|issue|complaint|gripe|concern|downside|drawback|con|negative|plus) (?:is|was) that|"
    r"(?:i|we) (?:think|feel|felt|found|find)(?: that)?|mais|et|pero|y|aber|und)\b,? )+",
    regex.IGNORECASE,
)
_EDGES = regex.compile(r"^[^\p{L}\d£$€]+|[^\p{L}\p{M}\d%€]+$")


def clauses_of(text: str) -> Iterator[str]:
    """The whole comes first, even if it has no word."""
    for part in (text, *_BREAK.split(text)):
        if clause := _EDGES.sub("", _LEAD_IN.sub("", _EDGES.sub("", part))) or (part is text and text):
            yield clause

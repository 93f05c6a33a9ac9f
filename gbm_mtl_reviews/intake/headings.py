"""What a column's heading says of its cells."""

import re
import unicodedata

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WRAPPER = re.compile(r"(?<=.)\.(?:label|value|#text|_text|rendered)$")  # As in "title.label".


def words_of(heading: str) -> list[str]:
    """In lower case and without accents, however the heading joins them."""
    spaced = unicodedata.normalize("NFKD", _HUMP.sub(" ", _WRAPPER.sub("", heading)))
    return re.findall(r"[^\W\d_]+", unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", spaced)).casefold())


class Names:
    """Words of headings, and their plurals. Those of scripts without spaces count anywhere in a word."""

    def __init__(self, words: str) -> None:
        spaced = "|".join(word for word in words.split() if word < "\u2e80")
        unspaced = (f".*{word}.*" for word in words.split() if word >= "\u2e80")
        self._pattern = re.compile("|".join([f"(?:{spaced})(?:s|es|en|e)?", *unspaced]))

    def __contains__(self, word: str) -> bool:
        return bool(self._pattern.fullmatch(word))

    def among(self, words: list[str]) -> bool:
        return any(word in self for word in words)


def is_unnamed(heading: str) -> bool:
    return bool(re.fullmatch(r"column \d+|Unnamed: \d+", heading))


REVIEW = Names(
    "review reviewer comment feedback customer user guest your rezension avis resena 评论 评价 レビュー 리뷰"
)
REPLY = Names("reply replie replied antwort reponse respuesta resposta risposta balasan 回复 返信 답글")
COMPANY = Names(
    "owner developer dev company business management manager host seller merchant vendor brand agent official internal "
    "admin moderator support"
)

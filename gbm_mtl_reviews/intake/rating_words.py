"""Ratings in words and symbols: yes or no, and the answers of Likert scales."""

import re
import unicodedata
from collections.abc import Iterable

from modeling_gbm_mtl.runtime.non_answers import is_non_answer

_YES = r"yes|y|true|up|like|liked|recommended|recommend|thumbs? ?up|si|sí|oui|ja|sim|👍|✅|✔|✓|☑"
_NO = r"no|n|false|down|dislike|disliked|not recommended|thumbs? ?down|non|nein|nee|não|👎|❌|✖|✗|✘"
_UNRATED = re.compile(r"(un)?offered|unrated|not rated|no rating|.*unspecified|unknown|pending")
_DEGREE = re.compile(
    r"(?P<strong>very|extremely|strongly|highly|completely|totally|definitely)|(?P<weak>somewhat|"
    r"slightly|fairly|quite|rather|mostly|moderately|a little|probably)"
)
_GOOD = "satisfied|satisfactory|likely|agree|happy|pleased|good|positive|helpful|useful|easy"
# From -2 to 2, as on a scale of five answers.
_LEANINGS = (
    (0, r"neither\b.*|neutral|average|ok|okay|fair|so so|mixed|undecided|passive|😐|😑"),
    (-2, rf"terrible|awful|horrible|not at all ({_GOOD})|not ({_GOOD}) at all|😡|😠|😢"),
    (-1, rf"(dis|un|not (very |so )?)({_GOOD})|poor|bad|negative|difficult|below average|detractor|🙁|☹|😞|😕"),
    (2, r"excellent|outstanding|amazing|exceptional|😀|😃|😄|😁|😍"),
    (1.5, r"great"),
    (1, rf"{_GOOD}|above average|promoter|🙂|😊"),
)


def plain(cell: str) -> str:
    """Without case, punctuation, skin tones, and what a help desk adds to a rating."""
    words = " ".join(
        re.sub("[-_.!,\ufe0f\U0001f3fb-\U0001f3ff]", " ", unicodedata.normalize("NFKC", cell).casefold()).split()
    )
    return re.sub(r" with(out)? (a )?comment$", "", words)


def is_unrated(word: str) -> bool:
    return bool(_UNRATED.fullmatch(word)) or (is_non_answer(word) and not re.fullmatch(_NO, word))


def rate_words(words: Iterable[str]) -> tuple[dict[str, float], tuple[float, float] | None]:
    """The values of the plain words that are known, and their scale, which is (0, 1) for a yes or a no."""
    listed = list(words)
    answers = {word: float(bool(re.fullmatch(_YES, word))) for word in listed if re.fullmatch(f"{_YES}|{_NO}", word)}
    leanings = {word: leaning for word in listed if (leaning := _leaning(word)) is not None}
    steps = sorted(set(leanings.values()))
    if len(answers) >= len(leanings):
        return answers, (0, 1)
    if set(steps) <= {-1, 1}:
        return {word: float(leaning > 0) for word, leaning in leanings.items()}, (0, 1)
    of_five = {step: 3 + (step > 0) - (step < 0) + int(step / 2) for step in steps}
    if 1.75 in steps and 2 not in steps:  # "Very good" is the top, unless "Excellent" is.
        of_five[1.75] = 5
    if len(set(of_five.values())) == len(steps):
        return {word: of_five[leaning] for word, leaning in leanings.items()}, (1, 5)
    ranks = {word: steps.index(leaning) + 1.0 for word, leaning in leanings.items()}
    return ranks, (1, len(steps)) if len(steps) in (5, 7) else None


def _leaning(word: str) -> float | None:
    degree = _DEGREE.match(word)
    rest = word[degree.end() :].strip() if degree else word
    leaning = next((leaning for leaning, pattern in _LEANINGS if re.fullmatch(pattern, rest)), None)
    if leaning is None or degree is None:
        return leaning
    return 1.75 if word == "very good" else leaning * (2 if degree["strong"] else 0.5)

"""Reviews with one sentence that goes against the rest, made from labelled ones.

Real reviews seldom have one, so a model that reads them whole learns to let the mood drown it.
"""

import random
from collections.abc import Iterator, Sequence
from typing import Any

Record = dict[str, Any]

_LONGEST = 300  # Characters of a review that is given a sentence.
_ENDS = (".", "!", "?")


def mixed_reviews(records: Sequence[Record]) -> Iterator[Record]:
    """Each short review that only praises gets a complaint from another, and every third the other way round."""
    rng = random.Random(0)
    # Where the stars do not suggest its label, a sentence had to carry that label itself.
    loose = {
        label: [each for record in records if record["meta"]["stars"] in stars for each in _sentences(record, label)]
        for label, stars in {"complaint": (3, 4, 5), "praise": (1, 2, 3)}.items()
    }
    for index, record in enumerate(records):
        labels = {each["label"] for each in record["statements"]}
        label = "complaint" if labels == {"praise"} else "praise" if labels == {"complaint"} and index % 3 == 0 else ""
        places = [each["end"] for each in record["statements"] if record["text"].endswith(_ENDS, 0, each["end"])]
        if loose.get(label) and places and len(record["text"]) <= _LONGEST:
            yield _with_sentence(record, rng.choice(places), rng.choice(loose[label]), label)


def _sentences(record: Record, label: str) -> Iterator[str]:
    """Its statements of that label that are whole sentences."""
    for each in record["statements"]:
        before, own = record["text"][: each["start"]].rstrip(), record["text"][each["start"] : each["end"]]
        if each["label"] == label and own.endswith(_ENDS) and (not before or before.endswith(_ENDS)):
            yield own


def _with_sentence(record: Record, place: int, sentence: str, label: str) -> Record:
    added = len(sentence) + 1
    statements = [
        each | {"start": each["start"] + added, "end": each["end"] + added} if each["start"] >= place else each
        for each in record["statements"]
    ]
    statements.append({"start": place + 1, "end": place + added, "label": label})
    return {"text": f"{record['text'][:place]} {sentence}{record['text'][place:]}", "statements": statements}

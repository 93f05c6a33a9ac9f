"""Flair's taggers for the included model's tasks, on its encoder, which runs once for all of them.

    python flair_taggers.py REVIEWS.csv

Flair has no tagger for whole opinions. The taggers are untrained and mark nothing, and the sentences are sorted by
length. All three spare it work.
"""

import csv
import logging
import sys
from pathlib import Path

from flair.data import Dictionary
from flair.embeddings import TransformerWordEmbeddings
from flair.models import SequenceTagger
from flair.splitter import SegtokSentenceSplitter

_LABELS = {
    "statements": ("complaint", "praise", "request"),
    "polarity": ("negative", "neutral", "positive"),  # Of each aspect, so it finds those too.
    "opinion": ("opinion",),
}
_BATCH_SIZE = 32


def _tagger(embeddings: TransformerWordEmbeddings, task: str) -> SequenceTagger:
    tags = Dictionary(add_unk=False)
    for tag in ("O", *(f"{place}-{label}" for label in _LABELS[task] for place in "BI")):
        tags.add_item(tag)
    tagger = SequenceTagger(embeddings, tags, task, use_crf=False, use_rnn=False, reproject_embeddings=False)
    tagger.linear.bias.data[0] = 100
    return tagger.eval()


def main(path: Path) -> None:
    logging.getLogger("flair").setLevel(logging.ERROR)  # It logs to standard output.
    embeddings, passes = TransformerWordEmbeddings("intfloat/e5-small-v2", fine_tune=False), []
    embeddings.model.register_forward_hook(lambda *_: passes.append(1))
    taggers, splitter = [_tagger(embeddings, task) for task in _LABELS], SegtokSentenceSplitter()
    with path.open(encoding="utf-8", newline="") as file:
        sentences = sorted((each for row in csv.DictReader(file) for each in splitter.split(row["text"])), key=len)
    starts = range(0, len(sentences), _BATCH_SIZE)
    for start in starts:
        for tagger in taggers:
            storage = "none" if tagger is taggers[-1] else "cpu"
            tagger.predict(sentences[start : start + _BATCH_SIZE], _BATCH_SIZE, embedding_storage_mode=storage)
    assert len(passes) == len(starts), "The taggers did not share the encoder's pass."


if __name__ == "__main__":
    main(Path(sys.argv[1]))

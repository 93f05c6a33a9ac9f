"""A review cut into the pieces that she labels: its statements, and what lies between them, by sentence."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from modeling_gbm_mtl.model.annotations import Range
from modeling_gbm_mtl.model.encoding import blanked

from ...problems import NONE
from ...reviews import Review
from ...shaping import Board


def review_in_pieces(board: Board, place: int) -> dict[str, Any]:
    stored = board.counted[place]
    review, laid = stored.review, board.all[np.flatnonzero(board.all.review == place)]
    where = zip(review.statements, laid.group.tolist(), laid.topic.tolist(), strict=True)
    pieces: list[tuple[int, int, str | None, int, int]] = [
        (*each.span, each.label, group, topic) for each, group, topic in where
    ]
    pieces += [(*span, None, NONE, NONE) for span in _between(review)]
    return {
        "id": stored.id,
        "source": review.source,
        "row": review.row,
        "text": blanked(review.text, review.skipped),
        "fields": review.fields if len(review.fields) > 1 else [],
        "pieces": [
            dict(zip(("start", "end", "label", "group", "topic"), piece, strict=True))
            for piece in sorted(pieces, key=lambda piece: piece[:2])
        ],
    }


def _between(review: Review) -> Iterator[Range]:
    text = blanked(review.text, [*review.skipped, *(each.span for each in review.statements)])
    spans = [*review.sentences, *(each.span for each in review.statements), *(each[1:] for each in review.fields)]
    for start, end in pairwise(sorted({0, len(text), *(edge for span in spans for edge in span)})):
        words = text[start:end].lstrip(" \t\r\n.,;:!?")
        if any(map(str.isalnum, words)):
            yield end - len(words), end - len(words) + len(words.rstrip())

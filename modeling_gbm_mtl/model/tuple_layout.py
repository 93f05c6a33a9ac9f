"""Where the `tuples` kind keeps what, in its logits and in its targets.

Logits are (tokens, 2 * categories + tokens * channels). A token's row has its category logits as part of an aspect,
then as part of an opinion, and then a cell for each token of the window. Token 0 stands for an unstated part.

A target is a table with a row for each pair of an aspect and an opinion, the unstated ones included.
"""

from typing import Any


class Channel:
    """Of cell [i, j]. The first two judge the span from the word at token i to the word at token j. The others are
    averaged over an aspect's tokens i and an opinion's tokens j. The polarities start at POLARITY.
    """

    ASPECT_SPAN, OPINION_SPAN = range(2)
    LINK, LINK_WITHOUT_ASPECT, LINK_WITHOUT_OPINION, LINK_WITHOUT_BOTH, POLARITY = range(2, 7)


class Column:
    """Of a target. The polarities start at LABELS, and the categories follow them. NaN is not annotated."""

    LENGTH, WEIGHT, ASPECT_FIRST, ASPECT_LAST, OPINION_FIRST, OPINION_LAST = range(6)
    IS_ASPECT, IS_OPINION, IS_LINK, LABELS = range(6, 10)


def split_logits(logits: Any, categories: int) -> tuple[Any, Any, Any]:
    """The category logits of aspects and of opinions, and the cells, from an array or a tensor."""
    cells = logits[..., 2 * categories :].reshape(*logits.shape[:-1], logits.shape[-2], -1)
    return logits[..., :categories], logits[..., categories : 2 * categories], cells


def link_channel(aspect_first: Any, opinion_first: Any) -> Any:
    return Channel.LINK + (aspect_first == 0) + 2 * (opinion_first == 0)

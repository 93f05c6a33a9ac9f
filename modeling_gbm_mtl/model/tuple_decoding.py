"""From the logits of one window to whole opinions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .annotations import Choice, Mark, Range, Words
from .encoding import Window
from .task import sigmoid, softmax
from .task_config import TaskConfig
from .tuple_layout import Channel, link_channel, split_logits

_LEAST_CHANCE = 0.02  # Of a span or a tuple that is worth a look. An untrained channel stays below it.
# Above this, a reading stands beside a likelier one that it overlaps. Mere doubt about edges can leave both above 0.5.
_SURE = 0.75


@dataclass(frozen=True)
class Candidates:
    """A window's likely aspects and opinions, each list led by the unstated one, and what holds for each pair."""

    aspects: list[Range | None]
    opinions: list[Range | None]
    is_aspect: np.ndarray
    is_opinion: np.ndarray
    is_link: np.ndarray  # (aspects, opinions), given that both are right.
    polarities: np.ndarray  # (aspects, opinions, polarities)
    category_logits: tuple[np.ndarray, np.ndarray]  # A pair's are the sum of its aspect's and its opinion's.


def tokens_of(span: Range | None, window: Window, words: Words) -> tuple[int, int] | None:
    """The first tokens of the span's first and last word; zeros if it is unstated, and None outside the window."""
    if span is None:
        return 0, 0
    touched = words.touched_by(span)
    if not touched or touched[0] not in window.words or touched[-1] not in window.words:
        return None
    return window.piece_of(touched[0]), window.piece_of(touched[-1])


def candidates(
    logits: Any, window: Window, words: Words, config: TaskConfig, given: Sequence[Mark] | None = None
) -> Candidates:
    """With `given` aspects, those are certain, and there are no others."""
    of_aspect, of_opinion, cells = split_logits(np.asarray(logits), len(config.categories))
    aspects = _likely_spans(cells[..., Channel.ASPECT_SPAN], window, words) if given is None else {None: 0.0}
    aspects |= {mark.span: 1.0 for mark in given or () if tokens_of(mark.span, window, words)}
    opinions = _likely_spans(cells[..., Channel.OPINION_SPAN], window, words)
    (aspect_firsts, over_aspects), (opinion_firsts, over_opinions) = (
        _means(list(spans), window, words, len(cells)) for spans in (aspects, opinions)
    )
    pooled = over_opinions @ (over_aspects @ cells.reshape(len(cells), -1)).reshape(len(aspects), len(cells), -1)
    channels = link_channel(aspect_firsts[:, None], opinion_firsts[None, :])
    return Candidates(
        list(aspects),
        list(opinions),
        np.array(list(aspects.values())),
        np.array(list(opinions.values())),
        sigmoid(np.take_along_axis(pooled, channels[..., None], axis=-1)[..., 0]),
        softmax(pooled[..., Channel.POLARITY :]),
        (over_aspects @ of_aspect, over_opinions @ of_opinion),
    )


def _likely_spans(logits: np.ndarray, window: Window, words: Words) -> dict[Range | None, float]:
    firsts = np.array(window.first_pieces)
    chances = sigmoid(logits[firsts[:, None], firsts])
    found = [(chances[i, j], i, j) for i, j in np.argwhere(chances > _LEAST_CHANCE).tolist() if i <= j]
    likeliest = sorted(found, reverse=True)[: 8 + len(firsts) // 2]
    return {None: 1.0} | {words.span(window.words[i], window.words[j]): float(chance) for chance, i, j in likeliest}


def _means(spans: Sequence[Range | None], window: Window, words: Words, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Each span's first token, and the weights that average over its tokens."""
    tokens = np.array([tokens_of(span, window, words) for span in spans])
    inside = (np.arange(length) >= tokens[:, :1]) & (np.arange(length) <= tokens[:, 1:])
    return tokens[:, 0], (inside / inside.sum(1, keepdims=True)).astype(np.float32)


def tuples(found: Candidates, config: TaskConfig) -> Iterator[Mark]:
    """The likeliest reading of each opinion.

    Readings that differ only in where a span ends, or in whether a part is stated, share one opinion's probability.
    The score is the geometric mean of the best reading's own and of their sum, so that an opinion is not lost because
    its edges are in doubt.
    """
    chances = found.is_aspect[:, None] * found.is_opinion * found.is_link * found.polarities.max(-1)
    readings = sorted(((chances[a, o].item(), a, o) for a, o in np.argwhere(chances > _LEAST_CHANCE).tolist()))
    while readings:
        chance, a, o = readings.pop()
        best = Mark(None, found.aspects[a], found.opinions[o])
        rivals = [r for r in readings if r[0] <= _SURE and _are_rivals(best, found.aspects[r[1]], found.opinions[r[2]])]
        readings = [reading for reading in readings if reading not in rivals]
        score = (chance * min(1.0, chance + sum(rival[0] for rival in rivals))) ** 0.5
        polarity = int(found.polarities[a, o].argmax())
        mark = replace(best, label=config.labels[polarity], label_score=found.polarities[a, o, polarity].item())
        if not config.categories:
            yield replace(mark, score=score)
            continue
        logits = found.category_logits[0][a] + found.category_logits[1][o]
        if config.category_apart:
            category = Choice(config.categories[int(logits.argmax())], softmax(logits).max().item())
            yield replace(mark, category=category, score=score)
            continue
        for category in _categories(logits, config.categories):
            yield replace(mark, category=category, score=score * category.score)


def _categories(logits: np.ndarray, names: Sequence[str]) -> Iterator[Choice]:
    """The likeliest, and any other above 0. Each is scored against those that are not chosen."""
    chosen = (logits > 0) | (logits == logits.max())
    for index in np.flatnonzero(chosen).tolist():
        yield Choice(names[index], softmax(np.append(logits[~chosen], logits[index]))[-1].item())


def _are_rivals(mark: Mark, aspect: Range | None, opinion: Range | None) -> bool:
    stated = [(a, b) for a, b in ((mark.span, aspect), (mark.target, opinion)) if a and b]
    return bool(stated) and all(a[0] < b[1] and b[0] < a[1] for a, b in stated)

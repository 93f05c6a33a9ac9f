"""One whole opinion as a user writes it, and where its quoted aspect and opinion lie."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import product
from typing import Any

from data_scripts.formats import cells
from data_scripts.formats.reading import spell_polarity
from data_scripts.formats.units import Passage
from data_scripts.headers import fold, is_blank
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Choice, Mark, Range

Pair = tuple[Range | None, Range | None]
MOST_OCCURRENCES = 100  # Of one quotation. The pairs that are compared grow with its square.


def nearest_pair(aspects: Sequence[Range], opinions: Sequence[Range], taken: Collection[Pair] = ()) -> Pair:
    """Of the places where the two could stand, the closest together that is not yet `taken`."""

    def cost(pair: Pair) -> tuple[bool, bool, int]:
        aspect, opinion = pair
        gap = max(aspect[0] - opinion[1], opinion[0] - aspect[1]) if aspect and opinion else 0
        return pair in taken, gap < 0, gap

    def choices(places: Sequence[Range]) -> Sequence[Range | None]:
        return places[:MOST_OCCURRENCES] if places else [None]

    return min(product(choices(aspects), choices(opinions)), key=cost)


def is_tuple(item: Any) -> bool:
    keys = set(map(fold, map(str, item))) if isinstance(item, dict) else set()
    return "polarity" in keys and bool(keys & {"aspect", "opinion"}) and not keys & {"start", "text"}


def tuple_marks(passage: Passage, cell: Any, warn: Callable[[str], None]) -> list[Mark]:
    if isinstance(cell, dict) and isinstance(cell.get("polarity"), list):
        cell = cells.transposed(cell)
    items = cell if isinstance(cell, list) else [cell]
    if stray := [item for item in items if not isinstance(item, dict)]:
        raise DataError(f'expected objects with "aspect", "opinion" and "polarity", found {stray[0]!r:.80}.')
    return list(dict.fromkeys(tuple_mark(passage, item, warn) for item in items))


def tuple_mark(passage: Passage, said: Mapping[str, Any], warn: Callable[[str], None]) -> Mark:
    """Scores and `topic` are a model's own, and are not read. `sentence` places a tuple that has no span."""
    said = {fold(str(key)): value for key, value in said.items()}
    polarity, category = cells.one_label(said.get("polarity")), cells.one_label(said.get("category"))
    if polarity is None:
        raise DataError("an opinion has no polarity. Give it one, such as positive, negative or neutral.")
    aspects, opinions = (_places(passage, said.get(part), part) for part in ("aspect", "opinion"))
    aspect, opinion = nearest_pair(aspects, opinions)
    for part, places, span in (("aspect", aspects, aspect), ("opinion", opinions, opinion)):
        if span and len(places) > 1:
            warn(
                f"the {part} {passage.text[span[0] : span[1]]!r} is in the text {len(places)} times, and is read "
                f"at character {span[0]}. To mean another, give its offsets (in a table, {part}_start)."
            )
    is_placed = aspect or opinion or not isinstance(said.get("sentence"), dict)
    sentence = None if is_placed else _places(passage, said["sentence"], "sentence")[0]
    return Mark(
        spell_polarity(polarity), aspect, opinion, category=Choice(category) if category else None, sentence=sentence
    )


def _places(passage: Passage, said: Any, part: str) -> list[Range]:
    if is_blank(said) or said in ("NULL", []) or (isinstance(said, dict) and all(map(is_blank, said.values()))):
        return []
    try:
        return [span for span, _ in cells.item_spans(passage, said)]
    except DataError as error:
        raise DataError(f"{part}: {error}") from None

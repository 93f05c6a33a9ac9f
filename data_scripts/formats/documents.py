"""Annotations as labelling tools and CoNLL columns keep them: by layer and label, rather than by task."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Example, Mark, Range

Model = TypeVar("Model")
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True)
class Region:
    layer: str
    label: str
    span: Range


@dataclass
class Document:
    """An example before its marks are known. Labels of whole texts are `choices`; labels of regions, `attributes`."""

    example: Example
    regions: list[Region] = field(default_factory=list)
    attributes: list[Region] = field(default_factory=list)
    relations: list[tuple[str, Range, Range]] = field(default_factory=list)
    choices: dict[str, list[str | float]] = field(default_factory=dict)
    tuples: dict[str, list[Mark]] = field(default_factory=dict)
    annotated: dict[str, list[Range]] = field(default_factory=dict)  # For the layers that cover only some words.
    offered: list[str] = field(default_factory=list)  # Tasks known to be annotated, even if the file marks nothing.


def trimmed(text: str, span: Range) -> Range:
    """Without the spaces that a selection by mouse takes along."""
    selected = text[span[0] : span[1]]
    if not selected.strip():
        raise DataError(f"the span from {span[0]} to {span[1]} holds no word. Remove it.")
    return span[1] - len(selected.lstrip()), span[0] + len(selected.rstrip())


def validated(model: type[Model], found: Any, name: str = "") -> Model:
    """A part of a tool's record as a pydantic model. `name` is that part's key."""
    try:
        return _adapter(model).validate_python(found)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(filter(None, [name, *map(str, first["loc"])]))
        raise DataError(f"the record is not in the shape of its format. {key}: {first['msg']}.") from None

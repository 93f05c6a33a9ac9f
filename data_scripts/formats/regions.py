"""Annotations as labelling tools and CoNLL columns keep them, by layer and label, and which task each belongs to."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from data_scripts.formats.cells import text_marks
from data_scripts.formats.inference import RESERVED_COLUMNS
from data_scripts.formats.reading import (
    POLARITIES,
    STANDARD_FIELDS,
    TEXT_KINDS,
    WORD_KINDS,
    Reading,
    Request,
    renamed,
    span_type,
    spell_polarity,
)
from data_scripts.headers import fold
from data_scripts.problems import DataError
from modeling_gbm_mtl.annotations import Example, Mark, Range
from modeling_gbm_mtl.task_config import WORD_SHAPES, Shape, TaskConfig

Route = list[tuple[TaskConfig, str | None]]  # The tasks that a region gives a mark, each with the mark's label.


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
    annotated: dict[str, list[Range]] = field(default_factory=dict)  # For the layers that cover only some words.
    offered: list[str] = field(default_factory=list)  # Tasks known to be annotated, even if the file marks nothing.


def trimmed(text: str, span: Range) -> Range:
    """Without the spaces that a selection by mouse takes along."""
    selected = text[span[0] : span[1]]
    if not selected.strip():
        raise DataError(f"the span from {span[0]} to {span[1]} holds no word. Remove it.")
    return span[1] - len(selected.lstrip()), span[0] + len(selected.rstrip())


def read(
    documents: Sequence[Document], reading: Reading, source: str, request: Request, tag_layers: Collection[str] = ()
) -> Reading:
    """Add the documents to the reading as examples. `tag_layers` have a region for every word."""
    layers = _labels(region for document in documents for region in document.regions)
    attributes = _labels(region for document in documents for region in document.attributes)
    relations = sorted({name for document in documents for name, _, _ in document.relations})
    choices = sorted({layer for document in documents for layer in document.choices})
    if documents:
        labels = [label for layer, found in layers.items() if layer not in tag_layers for label in found]
        keys = ["text", "words", *(["polarity", "aspect"] if any(map(_is_polarity, labels)) else [])]
        names = [*layers, *attributes, *relations, *choices, *labels, *keys]
        request.check_columns(list(dict.fromkeys(filter(None, names))), source)
    if not request.fields:
        request = replace(request, fields=_infer(documents, layers, choices, tag_layers, request))
    router = _Router(request, layers, attributes, relations, choices)
    for layer, found in layers.items():
        unused = [label for label in found if (layer, label) not in router.routes]
        if unused and (len(unused) < len(found) or not router.routes):
            listed = ", ".join(unused[:10])
            reading.warn(source, f"no task reads the labels {listed} of '{layer}'. Map one to a task with `columns`.")
    for document in documents:
        with reading.record(document.example.place):
            reading.examples.append(router.example(document))
    return reading.finish(request)


def _labels(regions: Iterable[Region]) -> dict[str, list[str]]:
    found: dict[str, dict[str, None]] = {}
    for region in regions:
        found.setdefault(region.layer, {})[region.label] = None
    return {layer: list(labels) for layer, labels in found.items()}


def _is_polarity(label: str) -> bool:
    return fold(label) in POLARITIES


class _Router:
    """Matches layers and labels to tasks: by name, or else where only one task could be meant."""

    def __init__(
        self,
        request: Request,
        layers: dict[str, list[str]],
        attributes: Collection[str],
        relations: Collection[str],
        choices: Collection[str],
    ) -> None:
        self.request = request
        self.attributes = self._match(attributes, ("span_label",))
        self.choices = self._match(choices, TEXT_KINDS)
        self.links = {name: given for name in relations if (given := self._named(name, ("links",)))}
        self.has_relations = bool(relations)
        self.routes: dict[tuple[str, str], Route] = {}
        for layer, labels in layers.items():
            self.routes |= {(layer, label): route for label in labels if (route := self._route(layer, label, labels))}
        free = [given for given in self._of_kind(WORD_KINDS) if given not in self._routed()]
        unread = [layer for layer in layers if not self._routed(layer)]
        # A standard task beside others is never guessed: a file of aspects and entities has no opinions.
        if len(free) == 1 and unread and (not self.routes or free[0].name not in STANDARD_FIELDS):
            self.routes |= {(unread[-1], label): [self._typed(free[0], label)] for label in layers[unread[-1]]}
        self.labelled = [*self._routed(), *self.attributes.values(), *self.choices.values()]

    def _of_kind(self, kinds: Collection[str]) -> list[TaskConfig]:
        return [given for given in self.request.fields if given.kind in kinds]

    def _named(self, name: str, kinds: Collection[str]) -> TaskConfig | None:
        for given in self._of_kind(kinds):
            if name and span_type(name, self.request.column(given.name)) is None:
                return given
        return None

    def _match(self, layers: Collection[str], kinds: Collection[str]) -> dict[str, TaskConfig]:
        found = {layer: given for layer in layers if (given := self._named(layer, kinds))}
        fields = self._of_kind(kinds)
        return found or (dict(zip(layers, fields, strict=True)) if len(layers) == len(fields) == 1 else {})

    def _routed(self, layer: str | None = None) -> list[TaskConfig]:
        routes = (route for (name, _), route in self.routes.items() if layer in (None, name))
        return list(dict.fromkeys(given for route in routes for given, _ in route))

    def _typed(self, given: TaskConfig, label: str) -> tuple[TaskConfig, str | None]:
        if given.shape is Shape.TAGS:
            return given, given.background if label == "O" and given.background else label or given.name
        return given, span_type(label, given.name, self.request.column(given.name))

    def _route(self, layer: str, label: str, labels: Sequence[str]) -> Route:
        owner = self._named(layer, WORD_KINDS)
        rater = self._named(layer, ("span_label",))
        raters = [given for given in self._of_kind(("span_label",)) if given not in self.attributes.values()]
        if rater is None and _is_polarity(label) and (owner is None or all(map(_is_polarity, labels))):
            raters = [given for given in raters if owner is None or given.of == owner.name]
            rater = raters[0] if len(raters) == 1 else self._named("polarity", ("span_label",)) if raters else None
        if rater:
            holders: Route = [(given, None) for given in self.request.fields if given.name == rater.of]
            return [*holders, (rater, spell_polarity(label))]
        if owner:
            return [self._typed(owner, label)]
        if named := self._named(label, WORD_KINDS):
            return [(named, named.name if named.shape is Shape.TAGS else None)]
        if _is_polarity(label) and (aspect := self._named("aspect", ("spans",))):
            return [(aspect, None)]
        return [(given, label) for given in self._of_kind(("tags",)) if given.background == label]

    def example(self, document: Document) -> Example:
        example = document.example
        offered = [given for given in self.request.fields if self.request.column(given.name) in document.offered]
        marks = example.marks = {given.name: [] for given in (*self.labelled, *offered)}
        for region in document.regions:
            for given, label in self.routes.get((region.layer, region.label), []):
                marks[given.name].append(Mark(label, region.span))
        spans = {task: {mark.span for mark in found} for task, found in marks.items()}
        for region in document.attributes:
            if (rater := self.attributes.get(region.layer)) and region.span in spans.get(rater.of or "", ()):
                marks[rater.name].append(Mark(region.label, region.span))
        self._add_links(document, spans)
        for layer, given in self.choices.items():
            if chosen := document.choices.get(layer):
                marks[given.name] = text_marks(given.kind, chosen[0] if given.shape is Shape.NUMBER else chosen) or []
        for given in self._of_kind(("label", "value")):
            if not marks.get(given.name):
                marks.pop(given.name, None)
        for layer, ranges in document.annotated.items():
            for given in self._routed(layer):
                if not ranges:
                    marks.pop(given.name, None)
                elif given.shape in WORD_SHAPES:
                    example.annotated[given.name] = ranges
        return example

    def _add_links(self, document: Document, spans: dict[str, set[Range | None]]) -> None:
        """A relation may be drawn either way round, as long as it joins the two tasks of a link."""
        text, marks = document.example.text, document.example.marks
        links = [given for given in self._of_kind(("links",)) if given.of in marks and given.to in marks]
        marks |= {given.name: [] for given in (self.links.values() or links) if self.has_relations}
        for name, source, target in document.relations:
            # Once any relation is named after a task, those with other names are something else.
            meant = [self.links[name]] if name in self.links else [] if name and self.links else links
            fitting = [
                (given.name, Mark(None, start, end))
                for start, end in ((source, target), (target, source))
                for given in meant
                if start in spans.get(given.of or "", ()) and end in spans.get(given.to or "", ())
            ]
            if fitting:
                marks.setdefault(fitting[0][0], []).append(fitting[0][1])
            elif meant:
                ends = " and ".join(repr(text[start:end]) for start, end in (source, target))
                raise DataError(f"the relation between {ends} must join {meant[0].of} and {meant[0].to}. Remove it.")


def _infer(
    documents: Sequence[Document],
    layers: dict[str, list[str]],
    choices: Collection[str],
    tag_layers: Collection[str],
    request: Request,
) -> list[TaskConfig]:
    fields: list[TaskConfig] = []
    for layer, labels in layers.items():
        meant = [
            "polarity" if _is_polarity(label) else "aspect" if fold(label) == "asp" else fold(label) for label in labels
        ]
        if layer in STANDARD_FIELDS and STANDARD_FIELDS[layer].shape in WORD_SHAPES:
            fields.append(STANDARD_FIELDS[layer])
            fields += [STANDARD_FIELDS["polarity"]] if layer == "aspect" and set(meant) == {"polarity"} else []
        elif set(meant) <= {"aspect", "opinion", "polarity", "metaphor", "literal"}:
            meant += ["aspect"] if "polarity" in meant else []
            fields += [standard for name, standard in STANDARD_FIELDS.items() if name in meant]
        elif layer in tag_layers:
            fields.append(TaskConfig(layer, "tags", background="O" if "O" in labels else None))
        else:
            fields.append(TaskConfig("entity" if layer == "label" and request.task(layer) == layer else layer, "spans"))

    def holder(layer: str, label: str) -> str:
        tasks = [found.name for found in fields if found.shape is Shape.SPANS]
        names = (layer, "aspect" if _is_polarity(label) else fold(label))
        return next((name for name in names if name in tasks), tasks[-1] if tasks else "")

    for document in documents:
        holders = {region.span: holder(region.layer, region.label) for region in document.regions}
        fields += [
            TaskConfig(region.layer, "span_label", of=holders.get(region.span)) for region in document.attributes
        ]
        for name, source, target in document.relations:
            ends = holders.get(source), holders.get(target)
            if set(ends) == {"aspect", "opinion"}:
                fields.append(STANDARD_FIELDS["linked_opinions"])
            else:
                fields.append(TaskConfig(name or "links", "links", of=ends[0], to=ends[1]))
        fields = list(dict.fromkeys(fields))
    for layer in choices:
        chosen = [document.choices.get(layer, []) for document in documents]
        is_value = any(isinstance(value, float) for found in chosen for value in found)
        kind = "value" if is_value else "labels" if max(map(len, chosen)) > 1 or layer == "category" else "label"
        fields.append(TaskConfig(RESERVED_COLUMNS.get(layer, layer) if request.task(layer) == layer else layer, kind))
    named = {found.name: found for found in reversed(fields) if found.kind not in ("span_label", "links") or found.of}
    return [renamed(found, request) for found in reversed(named.values())]

"""Which task each layer and label of a labelling tool, or each CoNLL column, belongs to."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from data_scripts.formats.cells import text_marks
from data_scripts.formats.documents import Document, Region
from data_scripts.formats.inference import RESERVED_COLUMNS
from data_scripts.formats.reading import (
    BESIDE_TUPLES,
    POLARITIES,
    STANDARD_FIELDS,
    TUPLES_TASK,
    Reading,
    Request,
    inferred_task,
    renamed,
    span_type,
    spell_polarity,
)
from data_scripts.headers import fold
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Example, Mark, Range
from modeling_gbm_mtl.model.task_config import TEXT_SHAPES, WORD_SHAPES, Shape, TaskConfig

Route = list[tuple[TaskConfig, str | None]]  # The tasks that a region gives a mark, each with the mark's label.


def read(
    documents: Sequence[Document], reading: Reading, source: str, request: Request, tag_layers: Collection[str] = ()
) -> Reading:
    """Add the documents to the reading as examples. `tag_layers` have a region for every word."""
    layers = _labels(region for document in documents for region in document.regions)
    attributes = _labels(region for document in documents for region in document.attributes)
    relations = sorted({name for document in documents for name, _, _ in document.relations})
    choices = sorted({layer for document in documents for layer in document.choices})
    tuples = sorted({layer for document in documents for layer in document.tuples})
    if documents:
        labels = [label for layer, found in layers.items() if layer not in tag_layers for label in found]
        keys = ["text", "words", *(["polarity", "aspect"] if any(map(_is_polarity, labels)) else [])]
        names = [
            *layers,
            *attributes,
            *relations,
            *choices,
            *tuples,
            *labels,
            *keys,
            *(BESIDE_TUPLES if tuples else ()),
        ]
        request.check_columns(list(dict.fromkeys(filter(None, names))), source)
    if not request.fields:
        whole = [STANDARD_FIELDS[name] for name in (TUPLES_TASK, *BESIDE_TUPLES) if tuples]
        fields = [*(renamed(task, request) for task in whole), *_infer(documents, layers, choices, tag_layers, request)]
        request = replace(request, fields=list(dict.fromkeys(fields)))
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
        self.attributes = self._match(attributes, (Shape.SPAN_LABEL,))
        self.choices = self._match(choices, TEXT_SHAPES)
        self.links = {name: given for name in relations if (given := self._named(name, (Shape.LINKS,)))}
        self.has_relations = bool(relations)
        self.routes: dict[tuple[str, str], Route] = {}
        for layer, labels in layers.items():
            self.routes |= {(layer, label): route for label in labels if (route := self._route(layer, label, labels))}
        free = [given for given in self._of_shape(WORD_SHAPES) if given not in self._routed()]
        unread = [layer for layer in layers if not self._routed(layer)]
        # A standard task beside others is never guessed: a file of aspects and entities has no opinions.
        if len(free) == 1 and unread and (not self.routes or free[0].name not in STANDARD_FIELDS):
            self.routes |= {(unread[-1], label): [self._typed(free[0], label)] for label in layers[unread[-1]]}
        self.labelled = [*self._routed(), *self.attributes.values(), *self.choices.values()]

    def _of_shape(self, shapes: Collection[Shape]) -> list[TaskConfig]:
        return [given for given in self.request.fields if given.shape in shapes]

    def _named(self, name: str, shapes: Collection[Shape]) -> TaskConfig | None:
        for given in self._of_shape(shapes):
            if name and span_type(name, self.request.column(given.name)) is None:
                return given
        return None

    def _match(self, layers: Collection[str], shapes: Collection[Shape]) -> dict[str, TaskConfig]:
        found = {layer: given for layer in layers if (given := self._named(layer, shapes))}
        fields = self._of_shape(shapes)
        return found or (dict(zip(layers, fields, strict=True)) if len(layers) == len(fields) == 1 else {})

    def _routed(self, layer: str | None = None) -> list[TaskConfig]:
        routes = (route for (name, _), route in self.routes.items() if layer in (None, name))
        return list(dict.fromkeys(given for route in routes for given, _ in route))

    def _typed(self, given: TaskConfig, label: str) -> tuple[TaskConfig, str | None]:
        if given.shape is Shape.TAGS:
            return given, given.background if label == "O" and given.background else label or given.name
        return given, span_type(label, given.name, self.request.column(given.name))

    def _route(self, layer: str, label: str, labels: Sequence[str]) -> Route:
        owner = self._named(layer, WORD_SHAPES)
        rater = self._named(layer, (Shape.SPAN_LABEL,))
        raters = [given for given in self._of_shape((Shape.SPAN_LABEL,)) if given not in self.attributes.values()]
        if rater is None and _is_polarity(label) and (owner is None or all(map(_is_polarity, labels))):
            raters = [given for given in raters if owner is None or given.of == owner.name]
            rater = raters[0] if len(raters) == 1 else self._named("polarity", (Shape.SPAN_LABEL,)) if raters else None
        if rater:
            holders: Route = [(given, None) for given in self.request.fields if given.name == rater.of]
            return [*holders, (rater, spell_polarity(label))]
        if owner:
            return [self._typed(owner, label)]
        if named := self._named(label, WORD_SHAPES):
            return [(named, named.name if named.shape is Shape.TAGS else None)]
        if _is_polarity(label) and (aspect := self._named("aspect", (Shape.SPANS,))):
            return [(aspect, None)]
        return [(given, label) for given in self._of_shape((Shape.TAGS,)) if given.background == label]

    def example(self, document: Document) -> Example:
        example = document.example
        offered = [given for given in self.request.fields if self.request.column(given.name) in document.offered]
        marks = example.marks = {given.name: [] for given in (*self.labelled, *offered)}
        whole = self._of_shape((Shape.TUPLES,))
        for layer, found in document.tuples.items():
            task = self._named(layer, (Shape.TUPLES,)) or (whole[0] if len(whole) == 1 else None)
            marks[task.name if task else layer] = list(dict.fromkeys(found))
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
                marks[given.name] = text_marks(given.shape, chosen[0] if given.shape is Shape.NUMBER else chosen) or []
        for given in self._of_shape((Shape.LABEL, Shape.NUMBER)):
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
        links = [given for given in self._of_shape((Shape.LINKS,)) if given.of in marks and given.to in marks]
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
            fields.append(inferred_task(layer, Shape.TAGS, background="O" if "O" in labels else None))
        else:
            is_unnamed = layer == "label" and request.task(layer) == layer
            fields.append(inferred_task("entity" if is_unnamed else layer, Shape.SPANS))

    def holder(layer: str, label: str) -> str:
        tasks = [found.name for found in fields if found.shape is Shape.SPANS]
        names = (layer, "aspect" if _is_polarity(label) else fold(label))
        return next((name for name in names if name in tasks), tasks[-1] if tasks else "")

    for document in documents:
        holders = {region.span: holder(region.layer, region.label) for region in document.regions}
        fields += [
            inferred_task(region.layer, Shape.SPAN_LABEL, of=holders.get(region.span)) for region in document.attributes
        ]
        for name, source, target in document.relations:
            ends = holders.get(source), holders.get(target)
            if set(ends) == {"aspect", "opinion"}:
                fields.append(STANDARD_FIELDS["linked_opinions"])
            else:
                fields.append(inferred_task(name or "links", Shape.LINKS, of=ends[0], to=ends[1]))
        fields = list(dict.fromkeys(fields))
    for layer in choices:
        chosen = [document.choices.get(layer, []) for document in documents]
        is_value = any(isinstance(value, float) for found in chosen for value in found)
        is_several = max(map(len, chosen)) > 1 or layer == "category"
        shape = Shape.NUMBER if is_value else Shape.LABELS if is_several else Shape.LABEL
        name = RESERVED_COLUMNS.get(layer, layer) if request.task(layer) == layer else layer
        fields.append(inferred_task(name, shape))
    needs_parent = (Shape.SPAN_LABEL, Shape.LINKS)
    named = {found.name: found for found in reversed(fields) if found.shape not in needs_parent or found.of}
    return [renamed(found, request) for found in reversed(named.values())]

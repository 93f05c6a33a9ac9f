"""A model as a spaCy component.

The whole result lies in the `attrs` of one span group, which a `DocBin` and `Doc.to_bytes` keep. The extensions only
read it, through the span's id. `Doc.to_json` and `Doc.from_docs` keep only spans and their labels, so the polarities
are also the labels of a second group.
"""

import json
import multiprocessing
import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import minibatch

from modeling_gbm_mtl.model.annotations import Example, Field
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.prediction import DEFAULT_BATCH_SIZE, check_options
from modeling_gbm_mtl.model.queries import read_query
from modeling_gbm_mtl.model.results import Result
from modeling_gbm_mtl.model.task_config import WORD_SHAPES, Shape
from modeling_gbm_mtl.runtime.analyser import Analyser, load

KEY = "gbm_mtl"
_POLARITIES = "gbm_mtl_polarity"


class Component:
    """The model is opened on first use, since spaCy builds a saved component before it says where its files are."""

    def __init__(
        self, model: str, *, topics: Any, threshold: float | None, device: str | None, threads: int | None
    ) -> None:
        check_options(threshold, DEFAULT_BATCH_SIZE)
        self.model = str(Path(model).absolute()) if Path(model).is_dir() else model
        self.topics, self.threshold, self.device, self.threads = topics, threshold, device, threads
        self._by_process: dict[int, Analyser] = {}
        _add_extensions()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_by_process": {}}

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            analyse = self._analyser()
            analyses = analyse.analyses(map(_query, batch), threshold=self.threshold)
            for doc, result in zip(batch, map(analyse.predictor.as_result, analyses), strict=True):
                groups = {
                    task.name: _spans(doc, task.name, task.shape, result[task.name])
                    for task in analyse.tasks
                    if task.shape in (*WORD_SHAPES, Shape.TUPLES)
                }
                doc.spans.update(groups)
                every_span = [span for spans in groups.values() for span in spans]
                doc.spans[KEY] = SpanGroup(doc, name=KEY, attrs=result, spans=every_span)
                doc.spans[_POLARITIES] = list(_polarities(every_span))
                yield doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """A local model and the topics are copied, so that the saved pipeline can be moved."""
        from modeling_gbm_mtl.runtime.topics import read_topics, topics_as_data

        (path := Path(path)).mkdir(parents=True, exist_ok=True)
        (path / "topics.json").write_text(json.dumps(self.topics and topics_as_data(read_topics(self.topics))))
        source, copy = Path(self.model), path / "model"
        if source.resolve() != copy.resolve():
            shutil.rmtree(copy, ignore_errors=True)
            if source.is_dir():
                shutil.copytree(source, copy, ignore=lambda _, names: [n for n in names if (source / n).is_dir()])

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "Component":
        path = Path(path)
        self.topics = json.loads((path / "topics.json").read_bytes())
        if (path / "model").is_dir():
            self.model = str((path / "model").absolute())
        self._by_process = {}
        return self

    def _analyser(self) -> Analyser:
        """A forked process has lost its parent's thread pools. It opens the model anew, and runs it in one thread."""
        if os.getpid() not in self._by_process:
            threads = 1 if multiprocessing.parent_process() else self.threads
            self._by_process[os.getpid()] = load(self.model, topics=self.topics, device=self.device, threads=threads)
        return self._by_process[os.getpid()]


def _query(doc: Doc) -> Example:
    """The spans of the group `fields` are parts of the text, each labelled with its heading."""
    fields = [Field(span.label_, span.start_char, span.end_char) for span in doc.spans.get("fields", ())]
    return replace(read_query(doc.text, span_tasks=(), place="A Doc"), fields=sorted(fields, key=lambda f: f.start))


def _polarities(spans: Iterable[Span]) -> Iterator[Span]:
    for span in spans:
        if polarity := _label("polarity", span):
            yield Span(span.doc, span.start, span.end, label=f"{span.label_}:{polarity}")


def _spans(doc: Doc, task: str, shape: Shape, found: list[Result]) -> list[Span]:
    spans = []
    for index, each in enumerate(found):
        if shape is Shape.TUPLES:
            place, label = each["aspect"] or each["opinion"] or each["sentence"], each["polarity"]["label"]
        else:
            place, label = each, each["label"]
        spans.append(_span_at(doc, place, label=label, span_id=f"{task}:{index}"))
    return spans


def _span_at(doc: Doc, place: Result, **attributes: str) -> Span:
    """In whole tokens of the `Doc`, whose tokenizer need not be the model's."""
    return doc.char_span(place["start"], place["end"], alignment_mode="expand", **attributes)


def _result(doc: Doc) -> Result | None:
    if _lost_its_result(doc):
        raise UsageError(
            "This Doc has only its spans, their labels and their polarity: Doc.from_json and Doc.from_docs keep no "
            "more. Store documents in a DocBin, or run the component on this one again."
        )
    return doc.spans[KEY].attrs if KEY in doc.spans else None


def _lost_its_result(doc: Doc) -> bool:
    return KEY in doc.spans and not doc.spans[KEY].attrs


def _polarity(span: Span) -> str | None:
    if not _lost_its_result(span.doc) or _POLARITIES not in span.doc.spans:
        return _label("polarity", span)
    own = f"{span.label_}:"
    labels = (each.label_ for each in span.doc.spans[_POLARITIES] if (each.start, each.end) == (span.start, span.end))
    return next((label.removeprefix(own) for label in labels if label.startswith(own)), None)


def _finding(span: Span) -> Result:
    task, _, index = span.id_.rpartition(":")
    found = (_result(span.doc) or {}).get(task)
    return found[int(index)] if found else {}


def _label(key: str, span: Span) -> str | None:
    return (_finding(span).get(key) or {}).get("label")


def _part(key: str, span: Span) -> Span | None:
    place = _finding(span).get(key)
    return _span_at(span.doc, place) if isinstance(place, dict) else None


def _links(span: Span) -> list[Span]:
    linked = (each for said in _finding(span).values() if isinstance(said, list) for each in said)
    return [_span_at(span.doc, each) for each in linked]


def _add_extensions() -> None:
    getters: dict[str, Any] = {KEY: _finding, "links": _links, "polarity": _polarity}
    getters |= {key: partial(_label, key) for key in ("category", "topic")}
    getters |= {key: partial(_part, key) for key in ("aspect", "opinion")}
    for owner, name, getter in [(Doc, KEY, _result), *((Span, *each) for each in getters.items())]:
        if not owner.has_extension(name):  # Another library may have taken the name.
            owner.set_extension(name, getter=getter)

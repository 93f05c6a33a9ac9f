"""Marks as the JSON that users get, and back. Each shape has a writer, a reader and a schema, side by side."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .annotations import Choice, Example, Field, Mark, Range
from .errors import UsageError
from .task_config import Shape, TaskConfig

Result = dict[str, Any]
Schema = dict[str, Any]


def to_result(example: Example, tasks: Sequence[TaskConfig]) -> Result:
    """The text and its marks. What a task says of another's span goes inside that span's object."""
    result: Result = {"text": example.text}
    if example.text_pair is not None:
        result["text_pair"] = example.text_pair
    if len(example.fields) > 1:
        result["fields"] = [field._asdict() for field in example.fields]
    if example.unknown_language:
        result["unknown_language"] = example.unknown_language
    for task in _parents_first([task for task in tasks if task.name in example.marks]):
        write, marks = _FORMS[task.shape].write, example.marks[task.name]
        if task.of is None:
            result[task.name] = write(example.text, marks)
            continue
        by_span: dict[Range | None, list[Mark]] = {}
        for mark in marks:
            by_span.setdefault(mark.span, []).append(mark)
        for parent in result[task.of]:
            parent[task.name] = write(example.text, by_span.get((parent["start"], parent["end"]), []))
    return result


def from_result(result: Mapping[str, Any], tasks: Sequence[TaskConfig], place: str = "A result") -> Example:
    """The inverse of `to_result`. People correct results, so scores are optional and a label may be bare."""
    text = result.get("text") or ""
    example = Example(text, text_pair=result.get("text_pair"), meta=dict(result.get("meta") or {}), place=place)
    example.unknown_language = result.get("unknown_language")
    example.fields = read_fields(text, result.get("fields"))
    for task in (task for task in _parents_first(tasks) if (task.of or task.name) in result):
        read = _FORMS[task.shape].read
        try:
            if task.of is None:
                example.marks[task.name] = list(read(text, result[task.name], None))
            else:
                said = ((parent.get(task.name), _range(text, parent)) for parent in result[task.of] or ())
                example.marks[task.name] = [mark for each, span in said for mark in read(text, each, span)]
        except UsageError as error:
            raise UsageError(f"{place}, {task.name}: {error}") from None
    return example


def read_fields(text: str, said: Any) -> list[Field]:
    return [Field(str(each.get("name")), *_range(text, each) or (0, 0)) for each in _objects(said)]


def json_schema(tasks: Sequence[TaskConfig]) -> Schema:
    """The JSON Schema of a result."""
    pair = {"text_pair": _STRING} if any(task.pair for task in tasks) else {}
    properties: Schema = {
        "text": _STRING,
        **pair,
        "fields": _list(name=_STRING, **_OFFSETS),
        "unknown_language": _STRING,
    }
    for task in _parents_first(tasks):
        owner = properties[task.of]["items"]["properties"] if task.of else properties
        owner[task.name] = _FORMS[task.shape].schema()
    return _object(**properties) | {"required": ["text"]}


def _parents_first(tasks: Sequence[TaskConfig]) -> list[TaskConfig]:
    return sorted(tasks, key=lambda task: len(task.parents))


def _offsets(span: Range | None) -> Result | None:
    return span and {"start": span[0], "end": span[1]}


def _quoted(text: str, span: Range | None) -> Any:
    return span and {"text": text[span[0] : span[1]], "start": span[0], "end": span[1]}


def _labelled(mark: Mark | Choice) -> Result:
    return {"label": mark.label, "score": mark.score}


def _write_tuple(text: str, mark: Mark) -> Result:
    found = {"aspect": _quoted(text, mark.span), "opinion": _quoted(text, mark.target)}
    found |= {"sentence": _offsets(mark.sentence), "polarity": _labelled(Choice(mark.label, mark.label_score))}
    return found | _further_labels(mark) | {"score": mark.score}


def _further_labels(mark: Mark) -> Result:
    choices = {"category": mark.category, "topic": mark.topic}
    return {name: None if each.label is None else _labelled(each) for name, each in choices.items() if each}


def _objects(said: Any) -> list[Mapping[str, Any]]:
    if not (said is None or (isinstance(said, list) and all(isinstance(each, Mapping) for each in said))):
        raise UsageError(f"expected a list of objects, found {said!r:.80}.")
    return said or []


def _range(text: str, said: Any) -> Range | None:
    if said is None:
        return None
    start, end = (said.get("start"), said.get("end")) if isinstance(said, Mapping) else (None, None)
    if not (type(start) is int and type(end) is int and 0 <= start < end <= len(text)):
        raise UsageError(f"expected a start and an end within the text's {len(text)} characters, found {said!r:.80}.")
    if said.get("text", text[start:end]) != text[start:end]:
        raise UsageError(f"[{start}, {end}] is {text[start:end]!r} in the text, not {said['text']!r}.")
    return start, end


def _number(said: Any, key: str) -> float:
    """A missing score is certainty."""
    number = said.get(key, 1.0 if key == "score" else None) if isinstance(said, Mapping) else said
    if type(number) not in (int, float):
        raise UsageError(f"expected a number as the {key}, found {number!r:.80}.")
    return float(number)


def _choice(said: Any) -> Choice:
    label, score = (said.get("label"), _number(said, "score")) if isinstance(said, Mapping) else (said, 1.0)
    if isinstance(label, list | Mapping):
        raise UsageError(f"expected one label, found {label!r:.80}.")
    return Choice(None if label is None else str(label), score)


def _read_labels(text: str, said: Any, span: Range | None) -> Iterator[Mark]:
    choices = map(_choice, said if isinstance(said, list) else [said])
    return (Mark(label, span, score=score) for label, score in choices if label is not None)


def _read_spans(text: str, said: Any, _: Range | None) -> Iterator[Mark]:
    for each in _objects(said):
        topic = _choice(each["topic"]) if "topic" in each else None
        yield Mark(_choice(each).label, _range(text, each), score=_number(each, "score"), topic=topic)


def _read_links(text: str, said: Any, span: Range | None) -> Iterator[Mark]:
    return (Mark(None, span, _range(text, each), score=_number(each, "score")) for each in _objects(said))


def _read_tuples(text: str, said: Any, _: Range | None) -> Iterator[Mark]:
    for each in _objects(said):
        polarity = _choice(each.get("polarity"))
        yield Mark(
            polarity.label,
            _range(text, each.get("aspect")),
            _range(text, each.get("opinion")),
            score=_number(each, "score"),
            label_score=polarity.score,
            category=_choice(each["category"]) if each.get("category") is not None else None,
            topic=_choice(each["topic"]) if "topic" in each else None,
            sentence=_range(text, each.get("sentence")),
        )


_STRING, _INTEGER, _NUMBER = ({"type": name} for name in ("string", "integer", "number"))
_OFFSETS = {"start": _INTEGER, "end": _INTEGER}
_QUOTED = {"text": _STRING, **_OFFSETS}
_LABELLED = {"label": _STRING, "score": _NUMBER}


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties}


def _optional(**properties: Schema) -> Schema:
    return _object(**properties) | {"type": ["object", "null"]}


def _list(**properties: Schema) -> Schema:
    return {"type": "array", "items": _object(**properties)}


def _tuples_schema() -> Schema:
    spans = {"aspect": _optional(**_QUOTED), "opinion": _optional(**_QUOTED), "sentence": _optional(**_OFFSETS)}
    labels = {"polarity": _object(**_LABELLED), "category": _optional(**_LABELLED), "topic": _optional(**_LABELLED)}
    return _list(**spans, **labels, score=_NUMBER)


class _Form(NamedTuple):
    write: Callable[[str, Sequence[Mark]], Any]
    read: Callable[[str, Any, Range | None], Iterator[Mark]]  # Its last argument is the span that is described.
    schema: Callable[[], Schema]


_ONE_LABEL = _Form(
    lambda _, marks: _labelled(marks[0]) if marks else None, _read_labels, lambda: _optional(**_LABELLED)
)
_SPANS = _Form(
    lambda text, marks: [_quoted(text, mark.span) | _labelled(mark) | _further_labels(mark) for mark in marks],
    _read_spans,
    lambda: _list(**_QUOTED, **_LABELLED),
)
_FORMS = {
    Shape.LABEL: _ONE_LABEL,
    Shape.LABELS: _Form(lambda _, marks: list(map(_labelled, marks)), _read_labels, lambda: _list(**_LABELLED)),
    Shape.NUMBER: _Form(
        lambda _, marks: {"value": marks[0].value} if marks else None,
        lambda _, said, __: iter(() if said is None else [Mark(value=_number(said, "value"))]),
        lambda: _optional(value=_NUMBER),
    ),
    Shape.SPANS: _SPANS,
    Shape.TAGS: _SPANS,
    Shape.SPAN_LABEL: _ONE_LABEL,
    Shape.LINKS: _Form(
        lambda text, marks: [_quoted(text, mark.target) | {"score": mark.score} for mark in marks],
        _read_links,
        lambda: _list(**_QUOTED, score=_NUMBER),
    ),
    Shape.TUPLES: _Form(lambda text, marks: [_write_tuple(text, m) for m in marks], _read_tuples, _tuples_schema),
}

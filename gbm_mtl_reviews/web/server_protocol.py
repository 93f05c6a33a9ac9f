"""The bodies of requests and answers, and their description for /docs."""

import json
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import partial
from typing import Any, Literal, NamedTuple, NoReturn, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.errors import UsageError, suggest
from modeling_gbm_mtl.model.results import Schema, json_schema, to_result
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig, word_task
from modeling_gbm_mtl.runtime.analyser import Analyser

_EXAMPLE = {"inputs": "The soup was cold, but our waiter was kind."}
_ERRORS = {
    400: "The body is not JSON.",
    401: "The bearer token is missing or wrong.",
    408: "The body did not arrive in time.",
    413: "The body is too large.",
    422: "An input or a parameter is not valid.",
    503: "The queue is full. Try again after the seconds in `Retry-After`.",
}
_STRING = {"type": "string"}


class Refusal(Exception):
    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class Parameters(_Strict):
    threshold: float | None = Field(None, ge=0, le=1)


class EntityParameters(Parameters):
    """Those of the stock task. Spans are always whole and no text is cut, so two of them change nothing."""

    aggregation_strategy: Literal["simple", "first", "average", "max"] | None = None
    ignore_labels: list[str] | None = None
    stride: int | None = None


class _Body(_Strict):
    inputs: str | dict[str, Any] | list[Any]
    parameters: dict[str, Any] | None = None


Part = TypeVar("Part", bound=_Strict)


class Question(NamedTuple):
    queries: list[Example]
    is_list: bool
    threshold: float | None
    write: Callable[[Example], Any]  # From a text with its findings to its part of the answer.


def read_question(body: bytes, analyser: Analyser) -> Question:
    queries, is_list, parameters = _read(body, analyser, Parameters)
    return Question(queries, is_list, parameters.threshold, partial(to_result, tasks=analyser.tasks))


def read_entity_question(body: bytes, analyser: Analyser) -> Question:
    task = word_task(analyser.tasks, analyser.predictor.config.main_task)
    if task is None:
        raise UsageError("This model has no task that labels words. Send the request to POST / instead.")
    queries, is_list, parameters = _read(body, analyser, EntityParameters)
    return Question(queries, is_list, parameters.threshold, partial(_entities, task, parameters.ignore_labels or ()))


def _entities(task: TaskConfig, ignored: Sequence[str], found: Example) -> list[dict[str, Any]]:
    if found.unknown_language:  # The stock shape has no place to say so, and an empty list would mean "nothing found".
        raise UsageError(f"A text is in a language that the model does not know ({found.unknown_language}).")
    return [
        {"entity_group": mark.label, "score": mark.score, "word": found.text[start:end], "start": start, "end": end}
        for mark in found.marks[task.name]
        if mark.span and mark.label not in ignored
        for start, end in [mark.span]
    ]


def _read(body: bytes, analyser: Analyser, parameters: type[Part]) -> tuple[list[Example], bool, Part]:
    try:
        sent = json.loads(body, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise Refusal(400, f"The body is not valid JSON in UTF-8: {cause}.") from None
    asked = _validated(_Body, sent)
    inputs = asked.inputs if isinstance(asked.inputs, list) else [asked.inputs]
    _refuse_misspelt({key for item in inputs if isinstance(item, dict) for key in item}, analyser.tasks)
    return list(analyser.queries(inputs)), inputs is asked.inputs, _validated(parameters, asked.parameters or {})


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"JSON has no {name}")


def _validated(part: type[Part], sent: Any) -> Part:
    try:
        return part.model_validate(sent)
    except ValidationError as error:
        fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    key = str(next(iter(fault["loc"]), "inputs"))[:80]
    if fault["type"] == "extra_forbidden":
        raise UsageError(_unknown(key, list(part.model_fields)))
    if key == "inputs":
        raise UsageError(f'Expected "inputs" with a text, an object or a list of them, as in {json.dumps(_EXAMPLE)}.')
    raise UsageError(f'"{key}": {fault["msg"]}.')


def _refuse_misspelt(keys: set[str], tasks: Sequence[TaskConfig]) -> None:
    """An input may be a row with other cells, or an earlier result. But a key that was meant to count is an error."""
    known = list(_input_keys(tasks))
    for key in sorted(keys - {*known, "text_pair", *(task.name for task in tasks)}):
        if key in ("parameters", "threshold") or get_close_matches(key[:80].lower(), known, cutoff=0.82):
            raise UsageError(f"In an input, {_unknown(key[:80], known)}")


def _unknown(key: str, known: list[str]) -> str:
    hint = 'It belongs in "parameters", beside "inputs".' if key == "threshold" else suggest(key, known)
    return f'"{key}" is an unknown key. {hint}'


def _input_keys(tasks: Sequence[TaskConfig]) -> Schema:
    offsets = {"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2}
    given = {"type": "array", "items": {"anyOf": [_STRING, offsets]}, "description": "Spans to label, not to find."}
    fields = {"type": "object", "additionalProperties": _STRING, "description": "Texts by heading, in place of text."}
    keys = {"text": _STRING, "fields": fields} | ({"text_pair": _STRING} if any(task.pair for task in tasks) else {})
    return keys | {task.name: given for task in tasks if task.shape is Shape.SPANS}


def result_operation(tasks: Sequence[TaskConfig]) -> dict[str, Any]:
    """The OpenAPI description of `POST /` for a model with these tasks."""
    return _operation(tasks, Parameters, json_schema(tasks))


def entity_operation(tasks: Sequence[TaskConfig]) -> dict[str, Any]:
    keys = {"entity_group": "string", "score": "number", "word": "string", "start": "integer", "end": "integer"}
    entity = _object({key: {"type": kind} for key, kind in keys.items()}, *keys)
    return _operation(tasks, EntityParameters, {"type": "array", "items": entity})


def _operation(tasks: Sequence[TaskConfig], parameters: type[Parameters], answer: Schema) -> dict[str, Any]:
    one_input = {"anyOf": [_STRING, _object(_input_keys(tasks))]}
    body = _object({"inputs": _one_or_many(one_input), "parameters": parameters.model_json_schema()}, "inputs")
    error = _content(_object({"error": _STRING}, "error"))
    results = {"description": "A result, or a list of them for a list."} | _content(_one_or_many(answer))
    return {
        "requestBody": {"required": True} | _content(body | {"additionalProperties": False}, example=_EXAMPLE),
        "responses": {"200": results} | {str(code): {"description": why} | error for code, why in _ERRORS.items()},
    }


def _object(properties: Schema, *required: str) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required)}


def _one_or_many(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "array", "items": schema}]}


def _content(schema: Schema, **others: Any) -> Schema:
    return {"content": {"application/json": {"schema": schema, **others}}}

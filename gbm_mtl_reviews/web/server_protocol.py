"""The body of a request, and its description for /docs."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.errors import UsageError, require_known
from modeling_gbm_mtl.model.prediction import DEFAULT_BATCH_SIZE, check_options
from modeling_gbm_mtl.model.results import Schema, json_schema
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig
from modeling_gbm_mtl.runtime.analyser import Analyser

_EXAMPLE = {"inputs": "The soup was cold, but our waiter was kind."}
_JSON_TYPES = {dict: "an object", list: "a list", str: "a string", bool: "a boolean", type(None): "null"}
_ERRORS = {
    400: "The body is not JSON.",
    401: "The bearer token is missing or wrong.",
    408: "The body did not arrive in time.",
    413: "The body is too large.",
    422: "An input or a parameter is not valid.",
    503: "The queue is full. Try again after the seconds in `Retry-After`.",
}


class Refusal(Exception):
    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers


class Question(NamedTuple):
    queries: list[Example]
    threshold: float | None
    is_list: bool


def read_question(body: bytes, analyser: Analyser) -> Question:
    try:
        sent = json.loads(body, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise Refusal(400, f"The body is not valid JSON in UTF-8: {cause}.") from None
    if not isinstance(sent, dict) or "inputs" not in sent:
        raise UsageError(f'Expected an object with the key "inputs", such as {json.dumps(_EXAMPLE)}.')
    inputs, parameters = sent["inputs"], sent.get("parameters")
    _require(inputs, "inputs", (str, dict, list), "a text, an object or a list of them")
    _require(parameters, "parameters", (dict, type(None)), "an object")
    for name in parameters or {}:
        require_known(name[:80], ["threshold"], '"parameters"')
    threshold = (parameters or {}).get("threshold")
    _require(threshold, "threshold", (int, float, type(None)), "a number")
    check_options(threshold, DEFAULT_BATCH_SIZE)
    is_list = isinstance(inputs, list)
    return Question(list(analyser.queries(inputs if is_list else [inputs])), threshold, is_list)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"JSON has no {name}")


def _require(value: Any, key: str, types: tuple[type, ...], wanted: str) -> None:
    if type(value) not in types:
        raise UsageError(f'"{key}": expected {wanted}, found {_JSON_TYPES.get(type(value), "a number")}.')


def operation(tasks: Sequence[TaskConfig]) -> dict[str, Any]:
    """The OpenAPI description of `POST /` for a model with these tasks."""
    string = {"type": "string"}
    offsets = {"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2}
    given = {"type": "array", "items": {"anyOf": [string, offsets]}, "description": "Spans to label, not to find."}
    fields = {"text": string} | {task.name: given for task in tasks if task.shape is Shape.SPANS}
    fields |= {"text_pair": string} if any(task.pair for task in tasks) else {}
    one_input = {"anyOf": [string, _object(fields, "text")]}
    parameters = _object({"threshold": {"type": "number", "minimum": 0, "maximum": 1}})
    body = _object({"inputs": _one_or_many(one_input), "parameters": parameters}, "inputs")
    error = _content(_object({"error": string}, "error"))
    results = {"description": "A result, or a list of them for a list."} | _content(_one_or_many(json_schema(tasks)))
    return {
        "requestBody": {"required": True} | _content(body, example=_EXAMPLE),
        "responses": {"200": results} | {str(code): {"description": why} | error for code, why in _ERRORS.items()},
    }


def _object(properties: Schema, *required: str) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required)}


def _one_or_many(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "array", "items": schema}]}


def _content(schema: Schema, **others: Any) -> Schema:
    return {"content": {"application/json": {"schema": schema, **others}}}

"""The server's routes and its limits."""

import asyncio
import json
import logging
import secrets
import time
import traceback
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

import prometheus_client as prometheus
from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.prediction import DEFAULT_BATCH_SIZE
from modeling_gbm_mtl.runtime.analyser import Analyser

from .server_batching import LONG_TEXT_CHARACTERS, Batcher
from .server_metrics import Identity, IdentityHeaders, Metrics
from .server_protocol import Question, Refusal, entity_operation, read_entity_question, read_question, result_operation

logger = logging.getLogger(__name__)

_CLIENT_LEFT = 499  # As nginx counts it.


@dataclass(frozen=True)
class Settings:
    token: str | None = None
    max_body_bytes: int = 1_000_000
    max_queue: int = 128
    batch_size: int = DEFAULT_BATCH_SIZE
    stall_seconds: float = 30  # For a request's headers, for its body, and for a client to read on in its answer.
    shutdown_seconds: int = 25  # Kubernetes kills a process after 30.


class _Queue:
    """Counts the requests under way. Large ones may take a quarter of the places, so they cannot shut out the rest."""

    def __init__(self, places: int) -> None:
        self._places, self._large_places = places, max(1, places // 4)
        self.taken = self._large_taken = 0

    @contextmanager
    def place(self, *, is_large: bool) -> Iterator[None]:
        if self.taken >= self._places or (is_large and self._large_taken >= self._large_places):
            raise Refusal(503, "The queue is full. Try again shortly.", {"Retry-After": "5" if is_large else "1"})
        self.taken += 1
        self._large_taken += is_large
        try:
            yield
        finally:
            self.taken -= 1
            self._large_taken -= is_large


def create_app(short: Analyser, long: Analyser, identity: Identity, settings: Settings) -> FastAPI:
    app = FastAPI(title="gbm-mtl", version=identity.version, redoc_url=None)
    app.add_middleware(IdentityHeaders, identity=identity)
    metrics, queue = Metrics(identity), _Queue(settings.max_queue)
    metrics.queued.set_function(lambda: queue.taken)
    batcher = Batcher(short, long, batch_size=settings.batch_size, on_batch=metrics.batches.observe)

    async def respond(request: Request, read: Callable[[bytes, Analyser], Question]) -> Response:
        start = time.perf_counter()
        try:
            _require_token(request, settings.token)
            body = await _body(request, settings)
            is_large = len(body) > LONG_TEXT_CHARACTERS
            with queue.place(is_large=is_large):
                question = await asyncio.to_thread(read, body, short) if is_large else read(body, short)
                answer = await _unless_client_leaves(request, batcher.answer(question))
            response = Response(answer, media_type="application/json")
            metrics.seconds.observe(time.perf_counter() - start)
        except (Exception, asyncio.CancelledError) as error:
            response = _response(_as_refusal(error))
        metrics.requests.labels(response.status_code).inc()
        return response

    security: dict[str, Any] = {"security": [{"token": []}]} if settings.token else {}

    @app.post("/", openapi_extra=result_operation(short.tasks) | security)
    async def analyse(request: Request) -> Response:
        """Analyse a text, or a list of texts."""
        return await respond(request, read_question)

    @app.post("/token-classification", openapi_extra=entity_operation(short.tasks) | security)
    async def token_classification(request: Request) -> Response:
        """The spans of one task, in the shape that Hugging Face's clients expect."""
        return await respond(request, read_entity_question)

    @app.head("/health", include_in_schema=False)
    @app.get("/health")
    async def health() -> dict[str, str]:
        """The server listens only once its model has loaded and run."""
        return {"status": "ready"} | asdict(identity)

    @app.get("/metrics", response_class=Response)
    async def read_metrics() -> Response:
        """In Prometheus' text format."""
        return Response(prometheus.generate_latest(metrics.registry), media_type=prometheus.CONTENT_TYPE_LATEST)

    @app.exception_handler(HTTPException)
    async def no_such_route(_: Request, error: HTTPException) -> Response:
        message = f"{error.detail}. Send texts with POST /. GET /docs lists the routes."
        return _response(Refusal(error.status_code, message, dict(error.headers or {})))

    if settings.token:
        app.openapi().setdefault("components", {})["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return app


async def _unless_client_leaves(request: Request, work: Coroutine[Any, Any, str]) -> str:
    """Once the body is read, the only message left to receive is that the client has gone."""
    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()


def _response(refusal: Refusal) -> Response:
    return Response(json.dumps({"error": str(refusal)}), refusal.status, refusal.headers, "application/json")


def _require_token(request: Request, token: str | None) -> None:
    scheme, _, sent = request.headers.get("authorization", "").partition(" ")
    if token and not (scheme.lower() == "bearer" and secrets.compare_digest(sent.encode("latin-1"), token.encode())):
        raise Refusal(401, "Send the server's token as `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})


async def _body(request: Request, settings: Settings) -> bytes:
    def require_within_limit(size: int) -> None:
        if size > settings.max_body_bytes:
            raise Refusal(
                413,
                f"The body is larger than the limit of {settings.max_body_bytes:,} bytes. "
                "Send fewer texts at a time, or raise the server's --max_body_bytes.",
            )

    require_within_limit(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(settings.stall_seconds):
            async for chunk in request.stream():
                body += chunk
                require_within_limit(len(body))
    except TimeoutError:
        raise Refusal(408, f"The body did not arrive within {settings.stall_seconds:g} seconds.") from None
    return bytes(body)


def _as_refusal(error: BaseException) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, UsageError):
        return Refusal(422, str(error))
    if isinstance(error, ClientDisconnect):
        return Refusal(_CLIENT_LEFT, "The client has left.")
    if isinstance(error, asyncio.CancelledError):
        return Refusal(503, "The server is shutting down. Try again shortly.", {"Retry-After": "5"})
    # Without the error's message, which may quote the text.
    logger.error(
        "A request failed with %s at:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    )
    return Refusal(500, f"The model failed on this request ({type(error).__name__}).")

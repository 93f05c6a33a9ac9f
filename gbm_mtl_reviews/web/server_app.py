"""The server's routes, its limits and its metrics."""

import asyncio
import json
import logging
import secrets
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import prometheus_client as prometheus
from fastapi import FastAPI, Request, Response
from starlette.requests import ClientDisconnect

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.prediction import DEFAULT_BATCH_SIZE
from modeling_gbm_mtl.runtime.analyser import Analyser

from .server_batching import LONG_TEXT_CHARACTERS, Batcher
from .server_protocol import Refusal, operation, read_question

logger = logging.getLogger(__name__)

_CLIENT_LEFT = 499  # As nginx counts it.


@dataclass(frozen=True)
class Settings:
    token: str | None = None
    max_body_bytes: int = 1_000_000
    max_queue: int = 128
    batch_size: int = DEFAULT_BATCH_SIZE
    body_seconds: float = 30


class _Metrics:
    def __init__(self) -> None:
        self.registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=self.registry)
        self.requests = prometheus.Counter(
            "gbm_mtl_requests", "Requests to POST /, by status.", ["status"], registry=self.registry
        )
        self.seconds = prometheus.Histogram(
            "gbm_mtl_request_seconds", "The time to a successful answer.", registry=self.registry
        )
        self.batches = prometheus.Histogram(
            "gbm_mtl_batch_texts", "Texts in a batch.", buckets=[2**n for n in range(9)], registry=self.registry
        )
        self.queued = prometheus.Gauge(
            "gbm_mtl_queued_requests", "Requests that are waiting or running.", registry=self.registry
        )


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


def create_app(short: Analyser, long: Analyser, settings: Settings) -> FastAPI:
    app = FastAPI(title="gbm-mtl", redoc_url=None)
    metrics, queue = _Metrics(), _Queue(settings.max_queue)
    metrics.queued.set_function(lambda: queue.taken)
    batcher = Batcher(short, long, batch_size=settings.batch_size, on_batch=metrics.batches.observe)

    async def answer(request: Request) -> str:
        _require_token(request, settings.token)
        body = await _body(request, settings)
        is_large = len(body) > LONG_TEXT_CHARACTERS
        with queue.place(is_large=is_large):
            question = await asyncio.to_thread(read_question, body, short) if is_large else read_question(body, short)
            results: list[str] = []
            async for part in batcher.results(question.queries, question.threshold):
                results += part
                if len(results) < len(question.queries) and await request.is_disconnected():
                    raise ClientDisconnect
        return f"[{', '.join(results)}]" if question.is_list else results[0]

    described: dict[str, Any] = operation(short.tasks) | ({"security": [{"token": []}]} if settings.token else {})

    @app.post("/", openapi_extra=described)
    async def analyse(request: Request) -> Response:
        """Analyse a text, or a list of texts."""
        start = time.perf_counter()
        try:
            response = Response(await answer(request), media_type="application/json")
            metrics.seconds.observe(time.perf_counter() - start)
        except Exception as error:
            refusal = _as_refusal(error)
            response = Response(
                json.dumps({"error": str(refusal)}), refusal.status, refusal.headers, "application/json"
            )
        metrics.requests.labels(response.status_code).inc()
        return response

    @app.get("/health")
    async def health() -> dict[str, str]:
        """The server listens only once its model has loaded and run."""
        return {"status": "ready"}

    @app.get("/metrics", response_class=Response)
    async def read_metrics() -> Response:
        """In Prometheus' text format."""
        return Response(prometheus.generate_latest(metrics.registry), media_type=prometheus.CONTENT_TYPE_LATEST)

    if settings.token:
        app.openapi().setdefault("components", {})["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return app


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
        async with asyncio.timeout(settings.body_seconds):  # A stalled upload would hold up a shutdown for ever.
            async for chunk in request.stream():
                body += chunk
                require_within_limit(len(body))
    except TimeoutError:
        raise Refusal(408, f"The body did not arrive within {settings.body_seconds:g} seconds.") from None
    return bytes(body)


def _as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, UsageError):
        return Refusal(422, str(error))
    if isinstance(error, ClientDisconnect):
        return Refusal(_CLIENT_LEFT, "The client has left.")
    # Without the error's message, which may quote the text.
    logger.error(
        "A request failed with %s at:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    )
    return Refusal(500, f"The model failed on this request ({type(error).__name__}).")

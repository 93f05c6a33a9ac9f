"""What the server says of itself: which model answers, and its metrics."""

from dataclasses import asdict, dataclass
from urllib.parse import quote

import prometheus_client as prometheus
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from modeling_gbm_mtl import __version__


@dataclass(frozen=True)
class Identity:
    model: str
    fingerprint: str  # The `digest` that saved results and projects record.
    version: str = __version__


class Metrics:
    def __init__(self, identity: Identity) -> None:
        self.registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=self.registry)
        prometheus.Info("gbm_mtl_model", "The model that answers.", registry=self.registry).info(asdict(identity))
        self.requests = prometheus.Counter(
            "gbm_mtl_requests", "Requests to the model, by status.", ["status"], registry=self.registry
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


class IdentityHeaders:
    """Middleware that names the model in every answer."""

    def __init__(self, app: ASGIApp, identity: Identity) -> None:
        self._app = app
        name = quote(identity.model, safe="/:@")  # A folder's name may hold what a header may not.
        self._headers = [(b"x-model", name.encode()), (b"x-model-fingerprint", identity.fingerprint.encode())]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *self._headers]
            await send(message)

        await self._app(scope, receive, with_headers)

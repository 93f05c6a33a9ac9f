"""Who may ask: only a page that has the token and was loaded from this machine's own address."""

import secrets

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BYTES = 200_000_000

_HEADERS = [
    (b"cache-control", b"no-store"),  # Or a deleted project's text would stay in the browser's cache.
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
]


class Guard:
    """The token is in each address, and in no cookie, which every other port of this machine would be sent too."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app, self._token, self._ticket = app, secrets.token_urlsafe(24), ""
        self._hosts = [f"{host}:{port}".removesuffix(":80") for host in ("127.0.0.1", "localhost")]
        self.address = f"http://{self._hosts[0]}/?token={self._token}"

    def one_time_address(self) -> str:
        """For a browser's command line, which other users of the machine can read."""
        self._ticket = secrets.token_urlsafe(24)
        return f"http://{self._hosts[0]}/?ticket={self._ticket}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            await send({**message, "headers": [*message["headers"], *_HEADERS]} if "headers" in message else message)

        await (self._answer(Request(scope)) or self._app)(scope, receive, with_headers)

    def _answer(self, request: Request) -> Response | None:
        """None lets the request through."""
        headers, asked = request.headers, request.query_params
        if (host := headers.get("host")) not in self._hosts or headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("The app answers only its own page.", 403)
        if self._ticket and _is_same(asked.get("ticket", ""), self._ticket):
            self._ticket = ""
            return RedirectResponse(self.address)
        if not _is_same(asked.get("token", ""), self._token):
            return PlainTextResponse("Open the whole address that gbm-mtl app printed. It is new at each start.", 403)
        if "transfer-encoding" in headers:
            return PlainTextResponse("A request must state its length.", 411)
        if int(headers.get("content-length", 0)) > MOST_BYTES:
            return PlainTextResponse(f"The limit is {MOST_BYTES // 10**6} MB. Bring the export in parts.", 413)
        return None


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())

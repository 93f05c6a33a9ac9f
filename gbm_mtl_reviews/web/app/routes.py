"""The app's addresses. An error is a sentence in plain text, which the page shows as it is."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, PlainTextResponse

from data_scripts.problems import DataError
from modeling_gbm_mtl.model.errors import UsageError

from ...store import Conflict
from .library import Library, Missing
from .library_routes import library_routes
from .page import app_page
from .project_routes import project_routes

_STATUSES: dict[type[Exception], int] = {Conflict: 409, Missing: 404}


def create_app(library: Library) -> FastAPI:
    app, (page, policy) = FastAPI(openapi_url=None), app_page()
    app.get("/")(lambda: HTMLResponse(page, headers={"content-security-policy": policy}))
    for routes in (library_routes, project_routes):
        app.include_router(routes(library), prefix="/api")
    for error in (UsageError, DataError, OSError, RequestValidationError):
        app.add_exception_handler(error, _refusal)
    return app


def _refusal(_: Request, error: Exception) -> PlainTextResponse:
    message = str(error)
    if isinstance(error, RequestValidationError):
        message = " ".join(f"{each['loc'][-1]}: {each['msg']}." for each in error.errors())
    return PlainTextResponse(message.encode(errors="replace"), _STATUSES.get(type(error), 400))

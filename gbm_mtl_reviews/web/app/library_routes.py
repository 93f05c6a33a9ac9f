"""Listing, bringing and deleting projects, and starting and stopping their jobs."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.files import writing

from ...store import Project
from . import bringing, reading, teaching
from .library import TEXT_COLUMNS, Library


def library_routes(library: Library) -> APIRouter:
    routes = APIRouter()

    @routes.get("/projects")
    def projects() -> Any:
        return {"folder": str(library.folder), "projects": library.listed()}

    @routes.post("/upload")
    async def upload(name: str, request: Request) -> Any:
        key, file = library.new_upload(name)
        try:
            with writing(library.folder), file.open("wb") as copy:
                async for part in request.stream():
                    copy.write(part)
        except BaseException:
            library.drop_upload(key)
            raise
        return key

    @routes.post("/drop_upload")
    def drop_upload(upload: str) -> None:
        library.drop_upload(upload)

    @routes.post("/preview")
    def preview(upload: str, choices: bringing.Choices, project: str | None = None) -> Any:
        shown = bringing.preview(library.upload(upload), choices)
        if project and not choices.text_columns:  # A known review is known again only by the same text.
            with Project(library.path(project)) as opened:
                earlier = opened.shapes.setting(TEXT_COLUMNS) or []
            if earlier and earlier != shown["text"] and {*earlier} <= {*shown["columns"]}:
                return preview(upload, choices.model_copy(update={"text_columns": earlier}))
        return shown

    @routes.post("/bring")
    def bring(upload: str, project: str, is_new: bool, choices: bringing.Choices) -> Any:
        return library.bring(upload, choices, project, is_new=is_new)

    @routes.get("/job")
    def job(project: str) -> Any:
        job = library.jobs.get(library.path(project))
        return job and job.as_data()

    @routes.post("/read")
    def read(project: str) -> None:
        library.read(project)

    @routes.post("/group")
    def group(project: str) -> None:
        library.start(path := library.path(project), "read", partial(reading.group, path))

    @routes.post("/teach")
    def teach(project: str) -> None:
        with Project(path := library.path(project)) as opened:
            if not teaching.readiness(opened, list(filter(teaching.is_teaching, opened.checked())))["canTeach"]:
                raise UsageError("There is too little to learn from yet. Check more reviews first.")
        library.start(path, "teach", partial(teaching.teach, path, library.model))

    @routes.post("/use_model")
    def use_model(project: str, folder: Annotated[str | None, Body(embed=True)] = None) -> None:
        library.use_model(project, folder)

    @routes.post("/cancel")
    def cancel(project: str) -> None:
        library.cancel(library.path(project))

    @routes.post("/delete")
    def delete(project: str) -> None:
        library.delete(project)

    return routes

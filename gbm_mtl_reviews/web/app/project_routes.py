"""Showing, editing and downloading one project."""

from typing import Any, Literal
from urllib.parse import quote

import numpy as np
from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, NonNegativeInt

from data_scripts.headers import leaves
from modeling_gbm_mtl.runtime.files import scratch_folder

from ...intake.columns import read_columns
from ...report import write_report
from ...report.output import save_topics
from ...report.statement_table import LABELS
from ...reviews import Label
from ...shaping import column_options
from ...shaping.settings import COLUMNS, columns_as_data
from ...store import Conflict, Project
from .bringing import ColumnChoices, column_names, described
from .edits import Check, Edit
from .library import Library, Missing
from .pieces import review_in_pieces
from .workspace import Workspace


class Search(BaseModel):
    examples: list[str] = Field(min_length=1, max_length=50)
    label: Label | None = None
    within: int | None = None  # A group's key.


def project_routes(library: Library) -> APIRouter:
    """`version` is the one that the page shows. A page that is behind gets a Conflict, and changes nothing."""
    routes = APIRouter()

    @routes.get("/page")
    def page(project: str) -> Response:
        return _json(library.workspace(project).page())

    @routes.get("/state")
    def state(project: str) -> Any:
        with (workspace := library.workspace(project)).opened() as opened:
            return workspace.state(opened)

    @routes.post("/edit")
    def edit(project: str, version: str, edit: Edit, with_findings: bool = True) -> Any:
        with (workspace := library.workspace(project)).opened(version) as opened:
            if isinstance(edit, Check) and edit.is_sampled and edit.review != _drawn(opened):
                raise Conflict("That review is not the next of the random sample.")
            edit.change(workspace.board).save(opened, workspace.revision)
            return _changed(workspace, opened, with_findings)

    @routes.post("/history")
    def history(project: str, version: str, to: Literal["undo", "redo"], with_findings: bool = True) -> Any:
        with (workspace := library.workspace(project)).opened(version) as opened:
            (opened.history.undo if to == "undo" else opened.history.redo)(after=workspace.revision)
            return _changed(workspace, opened, with_findings)

    @routes.get("/review")
    def review(project: str, version: str, place: NonNegativeInt | None = None) -> Any:
        """Without a place, the next of the random sample, if any is left."""
        with (workspace := library.workspace(project)).opened(version) as opened:
            if place is not None and place >= len(workspace.board.counted):
                raise Missing("There is no such review.")
            place = workspace.board.place_of.get(_drawn(opened)) if place is None else place
            return None if place is None else review_in_pieces(workspace.board, place)

    @routes.post("/like")
    def like(project: str, search: Search) -> Any:
        """An edit may overtake it, so it says which version it answers for."""
        meaning = (workspace := library.workspace(project)).meaning(search.examples)
        with workspace.opened() as opened:
            shown, likeness = workspace.board.shown, workspace.likeness
            among = shown.label == LABELS.index(search.label) if search.label else np.ones(len(shown.label), dtype=bool)
            among &= True if search.within is None else shown.group == search.within
            statements, alike = likeness.statements(opened, meaning, among)
            groups = likeness.groups(opened, meaning)
            return {"statements": statements, "alike": alike, "groups": groups, "version": workspace.version}

    @routes.get("/halves")
    def halves(project: str, version: str, key: int) -> Any:
        with (workspace := library.workspace(project)).opened(version) as opened:
            return dict(zip(("statements", "alike"), workspace.likeness.halves(opened, key), strict=True))

    @routes.post("/columns")
    def columns(project: str, choices: ColumnChoices | None = None, saves: bool = False) -> Any:
        """How the saved choices, or these, read the project's columns."""
        with (workspace := library.workspace(project)).opened() as opened:
            reviews = [each.review for each in workspace.board.counted]
            options = choices.column_options() if choices else column_options(opened)
            read = described(read_columns(reviews, options))
            if saves:
                opened.shapes.save({COLUMNS: columns_as_data(options)})
            names = column_names([dict(leaves(review.cells)) for review in reviews])
            return read | {"columns": names, "choices": columns_as_data(options)}

    @routes.get("/download")
    def download(project: str, format: Literal["html", "xlsx", "json", "yaml"]) -> Response:
        with (workspace := library.workspace(project)).opened() as opened:
            report = workspace.report(opened)
        with scratch_folder(library.folder) as folder:
            (save_topics if format == "yaml" else write_report)(report, file := folder / f"report.{format}")
            named = {"content-disposition": f"attachment; filename*=UTF-8''{quote(project, safe='')}.{format}"}
            return Response(file.read_bytes(), headers=named, media_type="application/octet-stream")

    return routes


def _drawn(project: Project) -> int:
    return next((each.id for each in project.next_in_sample()), 0)


def _changed(workspace: Workspace, project: Project, with_findings: bool) -> Any:
    workspace.follow(project)
    return _json(workspace.page(with_reviews=False)) if with_findings else {"state": workspace.state(project)}


def _json(content: bytes) -> Response:
    return Response(content, media_type="application/json")

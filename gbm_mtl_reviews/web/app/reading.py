"""The job that finds a project's statements and groups them."""

from dataclasses import replace
from pathlib import Path

from modeling_gbm_mtl.runtime.files import locked
from modeling_gbm_mtl.runtime.topics.encoder import PhraseEncoder

from ...bulk.projects import fill
from ...intake import StatementMaker
from ...shaping import Board, is_placed, place
from ...store import Project
from .jobs import Progress, Tell
from .models import Models, finder_of

_AT_ONCE = 256


def read(path: Path, first: str, folder: str | None, tell: Tell) -> None:
    """With the taught model in `folder`, or else with `first`. It goes on from where it was stopped."""
    with locked(path), Project(path) as project:
        models = Models.of(project)
        if project.waiting_count or folder != models.in_use:
            tell(Progress("Loading the model"))
            finder = finder_of(project, first, folder)
            finder.load()
            if StatementMaker(finder.tasks).finds_statements:
                PhraseEncoder()  # It would otherwise fail only at the end.
            project.use(finder.origin)
            project.shapes.save(replace(models, in_use=folder).as_setting())
            tell(progress := Progress("Reading the reviews", 0, project.waiting_count))
            for chunk in fill(project, finder, _AT_ONCE):
                tell(progress := replace(progress, done=progress.done + len(chunk)))
        _group(project, tell)


def group(path: Path, tell: Tell) -> None:
    """Only the reviews that have been read."""
    with locked(path), Project(path) as project:
        _group(project, tell)


def _group(project: Project, tell: Tell) -> None:
    tell(Progress("Finding the problems"))
    board = Board(project)
    if board.has_unplaced or not is_placed(project):
        project.shapes.save(*place(project, board.counted))

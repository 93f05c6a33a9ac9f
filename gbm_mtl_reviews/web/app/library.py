"""The folder of projects, with the uploads that wait to go into one and the jobs that work on them."""

import re
import shutil
import threading
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.files import locked, scratch_folder, writing

from ...intake.columns import read_columns
from ...shaping.settings import COLUMNS, column_options, columns_as_data
from ...store import Project, is_project
from . import bringing, reading
from .jobs import Job, Tell
from .models import Models, models_folder
from .workspace import Workspace

TEXT_COLUMNS = "text_columns"
_UNFIT = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|\ud800-\udfff]|^[. ]+|[. ]+$')  # For a file's name, on any system.
_LONGEST_NAME = 150  # Bytes.
_MOST_OPEN = 2


class Missing(UsageError):
    pass


class Library:
    def __init__(self, folder: Path, model: str) -> None:
        self.folder, self.model = folder, model
        self.jobs: dict[Path, Job] = {}
        self._uploads: dict[str, Path] = {}
        self._open: dict[Path, Workspace] = {}
        self._lock, self._stack = threading.RLock(), ExitStack()

    def __enter__(self) -> Self:
        self._scratch = self._stack.enter_context(scratch_folder(self.folder))
        return self

    def __exit__(self, *_: object) -> None:
        for job in self.jobs.values():
            job.cancel()
        self._stack.close()

    def warm_up(self) -> None:
        """Loads the project that she will most likely open."""
        with suppress(UsageError):
            for name in list(self._paths())[:1]:
                self.workspace(name).page()

    def listed(self) -> list[dict[str, Any]]:
        def described(name: str, path: Path) -> dict[str, Any]:
            job, about = self.jobs.get(path), {"name": name, "changed": path.stat().st_mtime}
            try:
                with Project(path) as project:
                    return about | {"rows": len(project), "job": job and job.as_data()}
            except UsageError as error:
                return about | {"error": str(error)}

        return [described(name, path) for name, path in self._paths().items()]

    def path(self, name: str) -> Path:
        """A name is only ever looked up, and never joined to the folder."""
        if path := self._paths().get(name):
            return path
        raise Missing(f"There is no project named “{name}”. It may have been deleted in another window.")

    def workspace(self, name: str) -> Workspace:
        with self._lock:
            path = self.path(name)
            self._open[path] = self._open.pop(path) if path in self._open else Workspace(path)
            self._open = dict(list(self._open.items())[-_MOST_OPEN:])
            return self._open[path]

    def new_upload(self, name: str) -> tuple[str, Path]:
        key, (stem, dot, extension) = uuid.uuid4().hex, name.rpartition(".")
        file = self._scratch / key / (f"{_fit(stem)}.{_fit(extension[:20])}" if dot else _fit(name))
        with writing(self.folder):
            file.parent.mkdir()
        self._uploads[key] = file
        return key, file

    def upload(self, key: str) -> Path:
        if file := self._uploads.get(key):
            return file
        raise Missing("That file is no longer here. Bring it again.")

    def drop_upload(self, key: str) -> None:
        if file := self._uploads.pop(key, None):
            shutil.rmtree(file.parent, ignore_errors=True)

    def bring(self, key: str, choices: bringing.Choices, name: str, *, is_new: bool) -> dict[str, Any]:
        reviews, notes, text_columns, options = bringing.whole(self.upload(key), choices)
        with self._lock:
            path = self.folder / f"{_fit(name)}.sqlite" if is_new else self.path(name)
            if is_new and path.exists():
                raise UsageError(
                    f"There is a project named “{path.stem}”. Choose another name, or add this export to it."
                )
            self._require_idle(path)
            with locked(path), Project.create(path) if is_new else Project(path) as project:
                before = len(project)
                try:
                    if not is_new:  # Rows that its columns cannot be read with would spoil every page.
                        read_columns([*project.as_read(), *reviews], column_options(project))
                    project.add(reviews, notes)
                    project.shapes.save(
                        {TEXT_COLUMNS: text_columns} | ({COLUMNS: columns_as_data(options)} if is_new else {})
                    )
                except UsageError:
                    if is_new:
                        project.delete()
                    raise
                new = len(project) - before
            self.drop_upload(key)
            if new:
                self.read(path.stem)
        return {"project": path.stem, "rows": len(reviews), "new": new}

    def read(self, name: str) -> None:
        with Project(self.path(name)) as project:
            self.use_model(name, Models.of(project).in_use)

    def use_model(self, name: str, folder: str | None) -> None:
        with Project(path := self.path(name)) as project:
            if folder not in (None, *(each.folder for each in Models.of(project).lessons if each.is_better)):
                raise Missing("This project has no such model.")
        self.start(path, "read", partial(reading.read, path, self.model, folder))

    def start(self, path: Path, kind: str, work: Callable[[Tell], None]) -> None:
        with self._lock:
            self._require_idle(path)
            self.jobs[path] = Job(kind, work)

    def cancel(self, path: Path) -> None:
        if job := self.jobs.get(path):
            job.cancel()

    def delete(self, name: str) -> None:
        """With the models that learnt from it, and any upload that waits, which may hold its text too."""
        with self._lock:
            self.cancel(path := self.path(name))
            with locked(path), writing(path):
                if models_folder(path).exists():
                    shutil.rmtree(models_folder(path))
                for each in (path, path.with_name(f"{path.name}-journal")):
                    each.resolve().unlink(missing_ok=True)
            for key in list(self._uploads):
                self.drop_upload(key)
            for kept in (self._open, self.jobs):
                kept.pop(path, None)

    def _require_idle(self, path: Path) -> None:
        if (job := self.jobs.get(path)) and job.is_running:
            raise UsageError("This project is still being worked on. Wait for that to end, or cancel it.")

    def _paths(self) -> dict[str, Path]:
        """The latest first."""
        paths = [path for path in self.folder.glob("*.sqlite") if is_project(path)]
        return {path.stem: path for path in sorted(paths, key=lambda path: -path.stat().st_mtime)}


def _fit(name: str) -> str:
    return _UNFIT.sub("_", name.strip()).encode()[:_LONGEST_NAME].decode(errors="ignore") or "Reviews"

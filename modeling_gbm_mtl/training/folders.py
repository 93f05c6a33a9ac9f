"""A run's folder, which no other run may hold or have written to."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import count
from pathlib import Path

from accelerate import PartialState
from accelerate.utils import broadcast_object_list

from ..model.errors import UsageError
from ..runtime.files import locked

# The Trainer pushes nothing whose name starts with an underscore.
TEACHER_FOLDER = "_teacher"
START_FOLDER = "_start"
_LOCK_FILE = "_lock"
_RUNS = Path("runs")


@contextmanager
def claimed(folder: Path | None, name: str, *, may_hold_run: bool) -> Iterator[Path]:
    """`folder`, or else a fresh runs/<name>-<n>. The first process holds the lock for all."""
    with _claimed(folder, name, may_hold_run) if PartialState().is_main_process else nullcontext() as own:
        yield broadcast_object_list([own])[0]


@contextmanager
def _claimed(folder: Path | None, name: str, may_hold_run: bool) -> Iterator[Path]:
    new = [each for each in ([folder, *folder.parents] if folder else [_RUNS]) if not each.exists()]
    if folder is None:
        folder = _fresh_folder(name)
        new.insert(0, folder)
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"--output_dir {folder} is a file. Choose a folder.")
    try:
        with locked(folder, lock_file=folder / _LOCK_FILE):
            if not may_hold_run and any(each.name != _LOCK_FILE for each in folder.iterdir()):
                raise UsageError(
                    f"--output_dir {folder} is not empty, and nothing in it is overwritten. Choose another folder or, "
                    f"to go on with the run in it, add: --resume_from_checkpoint {folder}"
                )
            yield folder
    finally:
        with suppress(OSError):  # Only those that a refused run left empty are removed.
            for each in new:
                each.rmdir()


def _fresh_folder(name: str) -> Path:
    """Created here, so that two runs cannot both take it."""
    for number in count(1):
        with suppress(FileExistsError):
            (folder := _RUNS / f"{name}-{number}").mkdir(parents=True)
            break
    return folder

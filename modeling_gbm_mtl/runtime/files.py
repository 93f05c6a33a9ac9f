"""Writing files safely: a file takes its name only when it is whole, and one run at a time writes to an output."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..model.errors import UsageError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Words a failed write, whose own message names a draft or no file at all."""
    try:
        yield
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}: {error.strerror or error}. Check that the disk has room, that you may write to "
            "that folder, and that no other program has the file open."
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write to, which replaces `path` if the block succeeds, and is removed otherwise."""
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is a folder, a device or a pipe. Name a plain file.")
    target = path.resolve()  # A link keeps pointing at the file.
    draft = target.with_name(f".{target.name}.{os.getpid()}.partial")
    with writing(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            with draft.open("ab") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def locked(output: Path, *, lock_file: Path | None = None) -> Iterator[None]:
    """Refuses a second run on a file or a folder. The system frees the lock of a run that is killed.

    The lock's file is hidden beside `output`, unless `lock_file` names another place.
    """
    target = output.resolve()
    lock_file = lock_file or target.with_name(f".{target.name}.lock")
    lock = FileLock(lock_file, blocking=False)
    with writing(output):
        try:
            lock.acquire()
        except Timeout:
            raise UsageError(f"Another run is writing to {output}. Wait for it to end, or name another.") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows refuses to remove an open file, and there filelock removes it.
            lock_file.unlink()
        lock.release()

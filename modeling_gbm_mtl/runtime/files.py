"""Writing files safely: whole or not at all, by one run at a time, and never over a person's work."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..model.errors import UsageError

_SCRATCH = ".gbm-mtl-{}.scratch"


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


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A private folder that is removed afterwards. Those that killed runs left in `parent` are removed first."""
    for left in parent.glob(_SCRATCH.format("*")):
        with suppress(UsageError), locked(left, lock_file=left.with_suffix(".lock")):
            shutil.rmtree(left, ignore_errors=True)
    folder = parent / _SCRATCH.format(uuid.uuid4().hex)
    with locked(parent, lock_file=folder.with_suffix(".lock")):
        folder.mkdir(mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft, which replaces `path` if the block succeeds. Its folder is scratch space on the same disk."""
    _require_plain(path)
    target = path.resolve()  # A link keeps pointing at the file.
    with writing(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(target.parent) as folder:
            yield (draft := folder / target.name)
            with draft.open("ab") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def output_file(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """A draft of a file that a user named. Do the work inside the block, since a refusal then comes before it."""
    with locked(path):
        require_replaceable(path, overwrite=overwrite)
        with replacing(path) as draft:
            yield draft
            require_replaceable(path, overwrite=overwrite)  # A person may have saved it in the meantime.
        record_written(path)


def require_replaceable(path: Path, *, overwrite: bool = False) -> None:
    """Passes a file that is absent, is empty, or is just as `record_written` last saw it."""
    _require_plain(path)
    if overwrite or not path.exists() or not path.stat().st_size:
        return
    why = "exists, and is not known as a file that gbm-mtl wrote"
    with suppress(OSError):
        if _receipt(path).read_bytes() == _digest(path):
            return
        why = "was changed after gbm-mtl wrote it"
    raise UsageError(f"{path} {why}. Name another file, or give --overwrite to replace it.")


def is_own_output(path: Path) -> bool:
    with suppress(OSError):
        return _receipt(path).read_bytes() == _digest(path)
    return False


def record_written(path: Path) -> None:
    with suppress(OSError):  # Without its receipt, the file is only the better guarded.
        _receipt(path).parent.mkdir(parents=True, exist_ok=True)
        _receipt(path).write_bytes(_digest(path))


def _receipt(path: Path) -> Path:
    """In the user's cache, since CSV and JSON Lines have no room for one. It shows no name and no content."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    return Path(HF_ASSETS_CACHE, "gbm-mtl", "written", hashlib.sha256(os.fsencode(path.resolve())).hexdigest())


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _require_plain(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is a folder, a device or a pipe. Name a plain file.")

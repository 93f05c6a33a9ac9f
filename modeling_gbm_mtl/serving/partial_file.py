"""An output file that takes its name only when it is whole, and can be resumed until then."""

import json
import logging
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from ..errors import UsageError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Progress:
    rows: int = 0
    size: int = 0  # Whatever the file holds past this many bytes was cut off mid-write.
    fingerprint: str = ""  # Of the model, the options and those rows.


class PartialFile:
    def __init__(self, path: Path, *, resume: bool) -> None:
        if path.is_dir() or not path.parent.is_dir():
            raise UsageError(f"--output {path} must be a file in a folder that exists.")
        self.path = path = path.resolve()  # A link keeps pointing at the output.
        self._partial = path.with_name(path.name + ".partial")
        self._state = path.with_name(path.name + ".partial.state")
        self.progress = Progress()
        if self._state.exists() and self._partial.exists():
            if resume:
                self.progress = self._saved_progress()
            else:
                logger.warning("Starting over. With --resume, the run in %s would have gone on.", self._partial)

    def _saved_progress(self) -> Progress:
        try:
            progress = Progress(**json.loads(self._state.read_bytes()))
            if self._partial.stat().st_size >= progress.size:
                return progress
        except (TypeError, ValueError):
            pass
        raise UsageError(f"{self._partial} is damaged, and cannot be resumed. Run again without --resume.")

    def append(self, text: str, *, rows: int, fingerprint: str) -> None:
        with self._partial.open("ab") as file:
            file.truncate(self.progress.size)
            size = self.progress.size + file.write(text.encode(errors="backslashreplace"))
            file.flush()
            os.fsync(file.fileno())
        self.progress = Progress(rows, size, fingerprint)
        draft = self._state.with_suffix(".new")
        draft.write_text(json.dumps(asdict(self.progress)))
        draft.replace(self._state)

    def finish(self, closing: str) -> None:
        with self._partial.open("ab") as file:
            file.truncate(self.progress.size)
            file.write(closing.encode())
        self._partial.replace(self.path)
        self._state.unlink(missing_ok=True)

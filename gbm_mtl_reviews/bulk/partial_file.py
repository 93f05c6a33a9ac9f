"""An output file that takes its name only when it is whole, and can be resumed until then."""

import json
import logging
import os
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.files import replacing, write_atomically, writing

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Progress:
    rows: int = 0
    size: int = 0  # Whatever the file holds past this many bytes was cut off mid-write.
    fingerprint: str = ""  # Of the model, the options and those rows.


class PartialFile:
    def __init__(self, path: Path, *, resume: bool) -> None:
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

    def start(self, opening: str) -> None:
        self.progress = Progress()
        self.append(opening, rows=0, fingerprint="")

    def append(self, text: str, *, rows: int, fingerprint: str) -> None:
        self.progress = Progress(rows, self._write(text), fingerprint)
        write_atomically(self._state, json.dumps(asdict(self.progress)))

    def finish(self, closing: str, *, convert: Callable[[Path, Path], None] | None = None) -> None:
        """`convert` makes the output of what was appended, where that is not the output itself."""
        self._write(closing)
        if convert:
            with replacing(self.path) as draft:
                convert(self._partial, draft)
            self._partial.unlink()
        else:
            with writing(self.path):
                if self.path.exists():
                    shutil.copymode(self.path, self._partial)
                self._partial.replace(self.path)
        self._state.unlink(missing_ok=True)

    def _write(self, text: str) -> int:
        """Adds to what was last saved, and returns the new size."""
        try:
            with writing(self.path), self._partial.open("ab") as file:
                file.truncate(self.progress.size)
                written = file.write(text.encode(errors="backslashreplace"))
                file.flush()
                os.fsync(file.fileno())
        except UsageError as error:
            if not self.progress.rows:
                raise
            raise UsageError(f"{error} Then --resume goes on after row {self.progress.rows:,}.") from error
        return self.progress.size + written

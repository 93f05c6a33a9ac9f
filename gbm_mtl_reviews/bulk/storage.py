"""A folder on any of pyarrow's file systems."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import gettempdir

from pyarrow import ArrowException, fs

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.files import scratch_folder, writing

_BLOCK_BYTES = 2**24


@dataclass(frozen=True)
class Folder:
    """Its files are named by their paths within it, with slashes."""

    system: fs.FileSystem
    root: str

    @classmethod
    def at(cls, location: str) -> "Folder":
        """`location` is a path, or a URI such as s3://bucket/reviews."""
        if "://" not in location:
            return cls(fs.LocalFileSystem(), Path(location).resolve().as_posix())
        try:
            system, root = fs.FileSystem.from_uri(location)
        except (ArrowException, OSError, ImportError) as error:
            raise UsageError(f"{location} cannot be opened: {error}") from error
        return cls.at(root) if isinstance(system, fs.LocalFileSystem) else cls(system, root.rstrip("/"))

    def __str__(self) -> str:
        return self.root if self.is_local else f"{self.system.type_name}://{self.root}"

    def __truediv__(self, name: str) -> "Folder":
        return Folder(self.system, self.path(name))

    @property
    def is_local(self) -> bool:
        return isinstance(self.system, fs.LocalFileSystem)

    def path(self, name: str) -> str:
        return str(PurePosixPath(self.root, name))

    def info(self, name: str = "") -> fs.FileInfo:
        return self.system.get_file_info(self.path(name))

    def files(self, *, recursive: bool = False) -> dict[str, fs.FileInfo]:
        found = self.system.get_file_info(fs.FileSelector(self.root, allow_not_found=True, recursive=recursive))
        files = (each for each in found if each.type != fs.FileType.Directory)
        return dict(sorted((str(PurePosixPath(each.path).relative_to(self.root)), each) for each in files))

    def read(self, name: str) -> bytes:
        with self.system.open_input_stream(self.path(name), compression=None) as stream:
            return stream.read()

    def write(self, name: str, content: bytes, *, drafts: "Folder") -> None:
        """The file takes its name only when it is whole. Any number of processes may write it at once."""
        draft = drafts.path(f"{uuid.uuid4().hex}.draft")
        with self.system.open_output_stream(draft, compression=None) as stream:
            stream.write(content)
        if self.is_local:
            with Path(draft).open("ab") as written:
                os.fsync(written.fileno())
        self.system.move(draft, self.path(name))

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self.system.delete_file(self.path(name))

    @contextmanager
    def local_file(self, name: str) -> Iterator[Path]:
        """The file itself, or a copy of it with the same name."""
        if self.is_local:
            yield Path(self.path(name))
            return
        with scratch_folder(Path(gettempdir())) as scratch:
            copy = scratch / PurePosixPath(name).name
            with self.system.open_input_stream(self.path(name), compression=None) as source:
                while block := source.read(_BLOCK_BYTES):
                    with writing(copy), copy.open("ab") as target:  # A full disk is no failed download.
                        target.write(block)
            copy.touch()
            yield copy

"""Files pinned to a commit of their publisher's repository: read from a data folder, or downloaded and verified."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pooch
from datasets import config

from ..problems import DataError

DATA_DIR_VARIABLE = "GBM_MTL_DATA_DIR"
MIRROR_VARIABLE = "GBM_MTL_DATA_MIRROR"
_CHECKSUMS = Path(__file__).with_name("checksums.txt")


@dataclass(frozen=True)
class PinnedFile:
    path: str  # Inside the data folder.
    origin: str  # repository/commit/path

    @property
    def url(self) -> str:
        return _url(self.origin)

    @property
    def sha256(self) -> str | None:
        return dict(line.split()[::-1] for line in _CHECKSUMS.read_text().splitlines()).get(self.path)

    def fetch(self, url: str, target: str, _: object) -> None:
        pooch.HTTPDownloader()(url, target, None)

    def __str__(self) -> str:
        return self.url


@dataclass(frozen=True)
class JoinedFile(PinnedFile):
    """The lines of two published files. The checksum is that of the whole."""

    second_origin: str

    def fetch(self, url: str, target: str, _: object) -> None:
        lines = []
        for part in (url, _url(self.second_origin)):
            super().fetch(part, target, None)
            lines += Path(target).read_bytes().splitlines()
        Path(target).write_bytes(b"\n".join([*lines, b""]))

    def __str__(self) -> str:
        return f"{self.url}  followed by the lines of  {_url(self.second_origin)}"


def _url(origin: str) -> str:
    return f"{os.environ.get(MIRROR_VARIABLE, 'https://raw.githubusercontent.com').rstrip('/')}/{origin}"


def locate(files: Sequence[PinnedFile], data_dir: str | Path | None) -> dict[PinnedFile, Path]:
    """Where each file lies. Those of a data folder are taken as they are, so that users can put in their own."""
    data_dir = data_dir or os.environ.get(DATA_DIR_VARIABLE)
    if not data_dir:
        return {file: _download(file, files) for file in files}
    paths = {file: Path(data_dir, file.path) for file in files}
    if missing := [file for file, path in paths.items() if not path.is_file() or path.stat().st_size == 0]:
        raise DataError(
            f"Data files are missing or empty in {data_dir}. Leave out --data_dir (and {DATA_DIR_VARIABLE}) to have "
            f"them downloaded, or get them yourself:\n{_shopping_list(missing, data_dir)}"
        )
    return paths


def _download(file: PinnedFile, all_files: Sequence[PinnedFile]) -> Path:
    target = Path(config.HF_DATASETS_CACHE, "gbm_mtl_files", file.path)
    try:
        return Path(pooch.retrieve(file.url, file.sha256, fname=target.name, path=target.parent, downloader=file.fetch))
    except OSError as error:
        cause = f"it could not be downloaded ({type(error).__name__})"
    except ValueError:
        cause = "its download does not have the pinned checksum, and was discarded"
    raise DataError(
        f"{file.path} is needed, but {cause}. Put these files into a folder DIR, and pass --data_dir DIR:\n"
        + _shopping_list(all_files, "DIR")
    )


def _shopping_list(files: Sequence[PinnedFile], folder: str | Path) -> str:
    return "\n".join(f"  {Path(folder, file.path)}  from  {file}" for file in files)

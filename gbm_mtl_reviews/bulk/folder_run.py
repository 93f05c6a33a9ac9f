"""Prediction over a folder of files, into a folder of Parquet, with every row exactly once.

The manifest lists the parts of each input file. A part is done when its Parquet file exists, and a Parquet file that
the manifest does not list is removed. So a run only has to make the folder agree with the manifest, however the last
one ended.
"""

import json
import logging
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, Protocol, TypeVar

from pyarrow import fs
from tqdm.auto import tqdm

from data_scripts.lines import extension
from data_scripts.tables import TABLE_EXTENSIONS
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.files import locked
from modeling_gbm_mtl.runtime.topics.encoder import needs_multilingual

from ..intake import ReadOptions
from .folder_tasks import (
    PART_NAME,
    ColumnTypes,
    InputFile,
    Outcome,
    PartPredictor,
    Plan,
    cut_file,
    embeddings_name,
    merged,
    waiting_name,
    widen_part,
)
from .storage import Folder

logger = logging.getLogger(__name__)

MANIFEST, SUCCESS, _LOCK = "_manifest.json", "_SUCCESS", "_lock"
_MOST_NAMED = 5

Argument = TypeVar("Argument")
Returned = TypeVar("Returned")


class Workers(Protocol):
    """Results may come in any order."""

    def map(self, task: Callable[[Argument], Returned], arguments: Sequence[Argument]) -> Iterator[Returned]: ...

    def predict(self, make_predictor: Callable[..., PartPredictor], parts: Sequence[str]) -> Iterator[Outcome]: ...


@dataclass
class Manifest:
    settings: dict[str, Any]
    columns: ColumnTypes = field(default_factory=dict)
    is_one_table: bool = True  # False until the parts that were written before `columns` last grew are widened.
    files: dict[str, InputFile] = field(default_factory=dict)
    version: int = 2

    @property
    def parts(self) -> list[str]:
        return [part for file in self.files.values() for part in file.parts]


def split_source(location: str) -> tuple[Folder, str | None]:
    """The input's folder, and its name there if it is one file."""
    source = Folder.at(location)
    if source.info().type == fs.FileType.NotFound:
        raise UsageError(f"The input {location} does not exist.")
    path = PurePosixPath(source.root)
    return (Folder(source.system, str(path.parent)), path.name) if source.info().is_file else (source, None)


def predict_folder(plan: Plan, workers: Workers, *, only: str | None = None) -> list[str]:
    """Returns what is wrong with each file that could not be done. `only` names one file of the source."""
    inputs = _input_files(plan, only)
    if plan.output.info().is_file:
        raise UsageError(f"--output {plan.output} is a file. With --engine ray it names a folder.")
    folder = Path(plan.output.root)
    with locked(folder, lock_file=folder / _LOCK) if plan.output.is_local else nullcontext():
        manifest = _open_manifest(plan)
        plan.output.system.create_dir(plan.work.root)
        _save(plan, manifest)
        errors = _take_in(plan, manifest, inputs, workers)
        _remove_unlisted(plan, manifest)
        if not manifest.is_one_table:
            for _ in workers.map(partial(widen_part, plan, manifest.columns), _written_parts(plan)):
                pass
            manifest.is_one_table = True
            _save(plan, manifest)
        errors += _predict_waiting(plan, manifest, workers)
        _remove_unlisted(plan, manifest)
        if errors:
            plan.output.delete(SUCCESS)
        else:
            plan.output.write(SUCCESS, b"", drafts=plan.work)
        plan.output.system.delete_dir(plan.work.root)
    return errors


def _input_files(plan: Plan, only: str | None) -> list[InputFile]:
    found = {only: plan.source.info(only)} if only else _tables_in(plan)
    return [InputFile(name, str(plan.source), [info.size, info.mtime_ns]) for name, info in found.items()]


def _tables_in(plan: Plan) -> dict[str, fs.FileInfo]:
    if str(plan.source) == str(plan.output):
        raise UsageError(f"--output {plan.output} is the input. Choose another folder.")
    visible = {
        name: info
        for name, info in plan.source.files(recursive=True).items()
        if not any(each.startswith((".", "_", "~$")) for each in name.split("/"))  # ~$ marks Excel's lock files.
        and not str(plan.source / name).startswith(f"{plan.output}/")
    }
    extensions = TABLE_EXTENSIONS.keys() - {".md"}  # A data set's README is no review.
    tables = {n: info for n, info in visible.items() if plan.reading.format or extension(Path(n)) in extensions}
    if others := [name for name in visible if name not in tables]:
        logger.warning("Left out, since the extension names no table (see --format): %s.", _some(others))
    if not tables:
        raise UsageError(f"{plan.source} holds no CSV, JSON Lines or Parquet file.")
    return tables


def _settings(plan: Plan) -> dict[str, Any]:
    """By the names of their flags. One that was not given is left out."""
    usual, origin = asdict(ReadOptions()), plan.origin
    settings = {name: value for name, value in asdict(plan.reading).items() if value and value != usual[name]}
    settings["text_column"] = ",".join(settings.pop("text_columns", ()))
    settings |= {"model": origin.digest, "topics": origin.topics, "tasks": sorted(plan.model.tasks)}
    return {name: value for name, value in settings.items() if value} | {"threshold": origin.threshold}


def _open_manifest(plan: Plan) -> Manifest:
    settings = _settings(plan)
    present = plan.output.files().keys() - {_LOCK}
    if MANIFEST not in present:
        if present:
            raise UsageError(
                f"--output {plan.output} holds other files, and no run's manifest. Choose an empty folder."
            )
        return Manifest(settings)
    try:
        manifest = Manifest(**_upgraded(json.loads(plan.output.read(MANIFEST))))
        manifest.files = {name: InputFile(**file) for name, file in manifest.files.items()}  # type: ignore[arg-type]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise UsageError(f"{plan.output / MANIFEST} is damaged ({error}). Choose another --output.") from None
    differing = [name for name in manifest.settings | settings if manifest.settings.get(name) != settings.get(name)]
    if differing and not any(map(PART_NAME.fullmatch, present)):
        return Manifest(settings)
    if differing:
        what = "by another model" if "model" in differing else f"with another --{differing[0]}"
        raise UsageError(f"{plan.output} was written {what}, and results are not mixed. Choose another --output.")
    return manifest


def _upgraded(saved: dict[str, Any]) -> dict[str, Any]:
    """The first version's parts lack the columns that say what made them."""
    if "version" in saved:
        return saved
    settings = {name: value for name, value in saved["settings"].items() if value not in ({}, "utf-8")}
    return saved | {"settings": settings | {"model": settings["model"][:16]}, "is_one_table": False}


def _save(plan: Plan, manifest: Manifest) -> None:
    plan.output.write(MANIFEST, json.dumps(asdict(manifest), indent=1).encode(), drafts=plan.work)


def _take_in(plan: Plan, manifest: Manifest, inputs: list[InputFile], workers: Workers) -> list[str]:
    """Cut the new and the changed files, and those that have lost a part. A bad file keeps its earlier rows."""
    written, waiting = set(_written_parts(plan)), plan.work.files()

    def is_ready(file: InputFile) -> bool:
        known = manifest.files.get(file.name)
        if known is None or known.stamp != file.stamp:
            return False
        return all(part in written or waiting_name(part) in waiting for part in known.parts)

    to_cut = [file for file in inputs if not is_ready(file)]
    logger.info("%d of %d input file(s) to read.", len(to_cut), len(inputs))
    if to_cut:
        plan.output.delete(SUCCESS)
    errors, names = [], {file.name for file in inputs}
    gone = {name: file for name, file in manifest.files.items() if name not in names}
    sought = {row for file in gone.values() for row in file.sample}
    for cut in sorted(workers.map(partial(cut_file, plan, sought), to_cut), key=lambda cut: cut.file.name):
        known, error = manifest.files.get(cut.file.name), cut.error
        if known and known.digest != cut.file.digest and not error:
            if known.folder != cut.file.folder:
                error = (
                    f"{plan.source / known.name}: the output has the rows of {known.folder}/{known.name}. Rename it."
                )
            else:
                logger.info("%s has changed, and its rows are replaced.", known.name)
        if error:
            logger.warning("Left out: %s", error)
            errors.append(error)
            continue
        for note in cut.notes:
            logger.info("%s", note)
        manifest.files[cut.file.name] = cut.file
        for name in [name for name, file in gone.items() if cut.succeeds(file)]:
            logger.info("%s is now %s, whose rows replace its own.", name, cut.file.name)
            del manifest.files[name], gone[name]

    if kept := [name for name, file in gone.items() if not written.isdisjoint(file.parts)]:
        logger.warning("No longer in the input, though their rows stay in the output: %s.", _some(kept))
    for name in gone.keys() - kept:
        del manifest.files[name]

    columns = merged(manifest.columns, *(file.columns for file in manifest.files.values()))
    manifest.is_one_table &= not written or plan.layout(columns).schema == plan.layout(manifest.columns).schema
    manifest.columns = columns
    _save(plan, manifest)
    return errors


def _predict_waiting(plan: Plan, manifest: Manifest, workers: Workers) -> list[str]:
    written, waiting = set(_written_parts(plan)), plan.work.files()
    file_of = {part: file.name for file in manifest.files.values() for part in file.parts if part not in written}
    errors = {
        name: f"{plan.source / name}: some of its rows are not in the output, and it can no longer be read."
        for part, name in file_of.items()
        if waiting_name(part) not in waiting
    }
    parts = [part for part in file_of if waiting_name(part) in waiting]
    languages = sum((Counter(file.languages) for file in manifest.files.values()), Counter[str]())
    make_predictor = partial(PartPredictor, plan, manifest.columns, is_multilingual=needs_multilingual(languages))
    outcomes = workers.predict(make_predictor, parts)
    rows, unembedded, interval = 0, None, 0.2 if sys.stderr.isatty() else 15
    for outcome in tqdm(outcomes, "Predicting", len(parts), unit="part", mininterval=interval, disable=not parts):
        rows, unembedded = rows + outcome.rows, unembedded or outcome.unembedded
        if outcome.error:
            errors.setdefault(file_of[outcome.part], outcome.error)
    if unembedded:
        logger.warning("The findings are saved, but the statements are left for the report to embed. %s", unembedded)
    logger.info("Wrote %s row(s) in %d part(s) to %s.", f"{rows:,}", len(parts), plan.output)
    return list(errors.values())


def _written_parts(plan: Plan) -> list[str]:
    return list(filter(PART_NAME.fullmatch, plan.output.files()))


def _remove_unlisted(plan: Plan, manifest: Manifest) -> None:
    for part in set(_written_parts(plan)).difference(manifest.parts):
        plan.output.delete(part)
    for name in plan.embeddings.files().keys() - {*map(embeddings_name, manifest.parts)}:
        plan.embeddings.delete(name)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)

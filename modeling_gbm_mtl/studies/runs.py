"""One training run of a study. Its folder is named by all that makes its result, so any study finds it."""

import gc
import hashlib
import json
import shutil
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from transformers.utils import cached_file

from ..corpora.contents import Corpus
from ..corpora.schema import Recipe
from ..corpora.selection import selection_keys
from ..evaluation.metrics import Scores
from ..model.annotations import Example, Mark
from ..model.migrations import study_run_name_before_5
from ..model.task_config import Shape, labelling_task
from ..runtime.checkpoints import opening
from ..runtime.files import write_atomically
from ..training.run import train_and_score
from .designs import Variant

_RECORD_FILE = "study_run.json"
_NO_PART_IN_RESULT = ("logging_", "log_", "save_steps", "save_total_limit", "report_to", "disable_tqdm")
_PACKAGE = Path(__file__).parents[1]
_CODE_FOLDERS = ("model", "training", "corpora", "evaluation")


@dataclass(frozen=True)
class Record:
    scores: Scores  # On validation.
    peaks: Scores  # The highest of each in any evaluation during training.
    parameters: int
    seconds: float | None  # None for a run that was resumed, of which only the end was timed.


@dataclass(frozen=True)
class Run:
    row: Variant
    seed: int
    recipe: dict[str, Any]
    folder: Path

    @property
    def record(self) -> Record | None:
        path = self.folder / _RECORD_FILE
        return Record(**json.loads(path.read_bytes())) if path.exists() else None

    def finish(self, *, wait: bool, threads: int | None) -> None:
        """Train, or go on training. Without `wait`, a run that another process is making is left to it."""
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.folder.with_suffix(".lock"), timeout=-1 if wait else 0):
                if self.record is None:
                    self._train(threads)
        except Timeout:
            return
        gc.collect()  # A Trainer and its callbacks hold each other, and a model with them.

    def _train(self, threads: int | None) -> None:
        is_resumed = any(self.folder.glob("checkpoint-*"))
        trainer, results = train_and_score(
            self.recipe, threads=threads, output_dir=self.folder, resume_from_checkpoint=True
        )
        scores = {key.removeprefix("eval_"): value for key, value in trainer.scores.items()}
        # Without the final score, whose tuned thresholds only the chosen epoch has.
        history = {
            key: [log[f"eval_{key}"] for log in trainer.state.log_history if f"eval_{key}" in log] for key in scores
        }
        peaks = {key: max(history[key], default=value) for key, value in scores.items()}
        record = Record(scores, peaks, trainer.model.num_parameters(), None if is_resumed else results["train_runtime"])
        write_atomically(self.folder / _RECORD_FILE, json.dumps(asdict(record), indent=2))
        for checkpoint in self.folder.glob("checkpoint-*"):
            shutil.rmtree(checkpoint)


class _NamedMark(NamedTuple):
    """A mark as it enters a folder's name. Fields that `Mark` gains later leave the names of finished runs alone."""

    mark: Mark

    def __repr__(self) -> str:
        mark = self.mark
        of_tuple = f", {mark.category}, {mark.sentence}" if mark.category or mark.sentence else ""
        return f"Mark(label={mark.label!r}, span={mark.span}, target={mark.target}{of_tuple})"


def _named_marks(example: Example) -> dict[str, list[_NamedMark]]:
    return {task: list(map(_NamedMark, marks)) for task, marks in example.marks.items()}


def planned_runs(recipe: Recipe, corpus: Corpus, rows: list[Variant], seeds: range, runs_dir: Path) -> list[Run]:
    """Seed by seed, so that a study that is cut short has every row once before it has any twice."""
    return _runs(recipe, corpus, rows, seeds, runs_dir, partial(_name, _code_digest(), _encoder_digest(recipe)))


def earlier_releases_runs(
    recipe: Recipe, corpus: Corpus, rows: list[Variant], seeds: range, runs_dir: Path
) -> list[Run]:
    """A study that an earlier release finished still opens. Its runs are never set beside those of other code."""
    runs = _runs(recipe, corpus, rows, seeds, runs_dir, study_run_name_before_5)
    return runs if all(run.record for run in runs) else []


def _runs(
    recipe: Recipe, corpus: Corpus, rows: list[Variant], seeds: range, runs_dir: Path, name: Callable[..., str]
) -> list[Run]:
    data = hashlib.sha256()
    for split in ("train", "validation"):
        for source, examples in corpus.split(split).items():
            content = [(each.text, each.text_pair, each.words, _named_marks(each), each.annotated) for each in examples]
            data.update(ascii((split, source, content)).encode())
            data.update(b"".join(ascii(each.fields).encode() for each in examples if each.fields))
    runs = []
    for seed, row in product(seeds, rows):
        settings = _settings(recipe, corpus, row, seed)
        training = {k: v for k, v in settings["training"].items() if not k.startswith(_NO_PART_IN_RESULT)}
        runs.append(Run(row, seed, settings, runs_dir / name(data.digest(), settings | {"training": training})))
    return runs


def _name(code: str, encoder: str, data: bytes, settings: dict[str, Any]) -> str:
    identity = json.dumps([code, encoder, list(settings["tasks"]), settings | {"data_dir": None}], sort_keys=True)
    return hashlib.sha256(data + identity.encode()).hexdigest()[:16]


def _code_digest() -> str:
    files = [path for folder in _CODE_FOLDERS for path in sorted((_PACKAGE / folder).glob("*.py"))]
    return _digest(files) + " ".join(map(version, ("torch", "transformers")))


def _encoder_digest(recipe: Recipe) -> str:
    """Of a folder's files, or the commit on the Hub."""
    name, revision = recipe.pinned_encoder
    if Path(name).is_dir():
        return _digest(sorted(path for path in Path(name).iterdir() if path.is_file()))
    with opening(name, "encoder"):
        return Path(cached_file(name, "config.json", revision=revision)).parent.name


def _digest(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def main_task(recipe: Recipe, corpus: Corpus) -> str:
    return recipe.main_task or corpus.tasks[0].name


def _settings(recipe: Recipe, corpus: Corpus, row: Variant, seed: int) -> dict[str, Any]:
    recipe = recipe.but(**row.settings, resolved=True, score_test=False, training=recipe.training | {"seed": seed})
    main, tasks = next(task for task in corpus.tasks if task.name == main_task(recipe, corpus)), corpus.tasks
    if row.only_main_task:
        labelling = labelling_task(main, tasks) if main.shape is Shape.LINKS else None  # A triplet's third part.
        kept = (main.name, *main.parents, labelling and labelling.name)
        tasks = [replace(task, neighbours=None) for task in tasks if task.name in kept]
        select_by = selection_keys((), corpus.split("validation"), corpus.tasks, only_task=main.name)
        recipe = recipe.but(main_task=main.name, select_by=select_by)
    if row.only_main_task_reads:
        tasks = [task if task.name == main.name else replace(task, neighbours=()) for task in tasks]
    return recipe.with_tasks(tasks).as_saved()

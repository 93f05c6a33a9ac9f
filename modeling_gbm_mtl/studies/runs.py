"""One training run of a study. Its folder is named by its settings and data, so any study that needs it finds it."""

import gc
import hashlib
import json
import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from ..corpora.contents import Corpus
from ..corpora.schema import Recipe
from ..corpora.selection import selection_keys
from ..evaluation.metrics import Scores
from ..model.annotations import Example, Mark
from ..model.task_config import Shape, labelling_task
from ..runtime.files import write_atomically
from ..training.run import train_and_score
from .designs import Variant

_RECORD_FILE = "study_run.json"
_NO_PART_IN_RESULT = ("logging_", "log_", "save_steps", "save_total_limit", "report_to", "disable_tqdm")
# Fixed, so that a run keeps its folder across machines and releases.
_UNNAMED = {"data_dir": None, "format_version": 2}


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
        scores = {key.removeprefix("eval_"): value for key, value in results.items() if key.startswith("eval_")}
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
    data = hashlib.sha256()
    for split in ("train", "validation"):
        for source, examples in corpus.split(split).items():
            content = [(each.text, each.text_pair, each.words, _named_marks(each), each.annotated) for each in examples]
            data.update(ascii((split, source, content)).encode())
    runs = []
    for seed in seeds:
        for row in rows:
            settings = _settings(recipe, corpus, row, seed)
            training = {k: v for k, v in settings["training"].items() if not k.startswith(_NO_PART_IN_RESULT)}
            identity = json.dumps(
                [list(settings["tasks"]), settings | _UNNAMED | {"training": training}], sort_keys=True
            )
            name = hashlib.sha256(data.digest() + identity.encode()).hexdigest()[:16]
            runs.append(Run(row, seed, settings, runs_dir / name))
    return runs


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

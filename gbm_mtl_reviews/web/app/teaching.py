"""The job that fine-tunes the model on the checked reviews, and scores it on some that it is never shown."""

import shutil
import uuid
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from modeling_gbm_mtl.evaluation.scoring import analyse, judge
from modeling_gbm_mtl.evaluation.significance import Comparison, paired_bootstrap
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.files import locked, scratch_folder
from modeling_gbm_mtl.runtime.included import sibling_of
from modeling_gbm_mtl.runtime.languages import evidence, likeliest
from modeling_gbm_mtl.runtime.predictors import open_predictor
from modeling_gbm_mtl.runtime.topics.encoder import needs_multilingual

from ...bulk.finder import Finder, ModelOptions
from ...intake.statements import STATEMENTS, StatementMaker
from ...shaping.board import LEARNT
from ...shaping.placing import found_statements
from ...store import Project, StoredReview, checked_records
from .jobs import Progress, Tell
from .models import Lesson, Models, finder_of, models_folder

FEWEST_TO_TEACH = 90  # A third is held out, and fewer than 30 cannot show a gain.
_FEWEST_MISTAKES = 4  # Held out. With fewer, over 2.5% of the resamples have none, and no gain can be sure.


def is_teaching(stored: StoredReview) -> bool:
    return stored.review.is_checked and STATEMENTS in stored.corrected


def readiness(project: Project, checked: Sequence[StoredReview]) -> dict[str, int]:
    """Whether teaching could show a gain, which it cannot where the model was hardly ever wrong."""
    make = StatementMaker(project.saved_tasks)

    def is_wrong(stored: StoredReview) -> bool:
        found, true = found_statements(stored, make), stored.review.statements
        return {(each.span, each.label) for each in found} != {(each.span, each.label) for each in true}

    wrong = list(filter(is_wrong, checked))
    is_ready = len(checked) >= FEWEST_TO_TEACH and sum(map(_is_held_out, wrong)) >= _FEWEST_MISTAKES
    return {"checked": len(checked), "wrong": len(wrong), "fewestToTeach": FEWEST_TO_TEACH, "canTeach": is_ready}


def teach(path: Path, first: str, tell: Tell) -> None:
    from datasets import Dataset

    from modeling_gbm_mtl.training import train

    with locked(path), Project(path) as project:
        models, checked = Models.of(project), list(filter(is_teaching, project.checked()))
        present = finder_of(project, first, models.in_use)
        if STATEMENTS not in (task.name for task in present.tasks):
            raise UsageError("This project's model finds opinions, and not statements, so it cannot learn from these.")
        held_out = {each.id for each in checked if _is_held_out(each)}
        learnt = {each.id for each in checked} - held_out
        records, examples = Dataset.from_list(checked_records(path, learnt)), project.checked_examples(held_out)
        (folder := models_folder(path)).mkdir(exist_ok=True)
        with scratch_folder(folder) as scratch:
            tell(Progress(f"Learning from {len(learnt):,} checked reviews"))
            run = scratch / "run"
            train(init_from=_start(present, checked), train_file=records, output_dir=run, save_strategy="no")
            tell(Progress(f"Trying it on {len(held_out):,} others"))
            gain = _gain(present, str(run), examples)
            scores = gain.first, gain.second, gain.low, gain.high
            lesson = Lesson(f"taught-{uuid.uuid4().hex[:8]}", models.in_use, len(learnt), len(held_out), *scores)
            learnt_by = project.shapes.setting(LEARNT) or {}
            if lesson.is_better:
                earlier = learnt_by.get(present.origin.digest, ())
                learnt_by[Finder(ModelOptions(model=str(run))).origin.digest] = sorted({*learnt, *earlier})
                shutil.move(run, folder / lesson.folder)
        models = Models(models.first or present.origin.model, models.in_use, [*models.lessons, lesson])
        project.shapes.save(models.as_setting() | {LEARNT: learnt_by})


def _is_held_out(stored: StoredReview) -> bool:
    """By its text, so that neither a later teaching nor a copy of it gives it away."""
    return zlib.crc32(stored.review.text.casefold().encode()) % 3 == 0


def _start(present: Finder, checked: Sequence[StoredReview]) -> str:
    """A taught model reads every review itself, so it must start from one that knows their languages."""
    languages = Counter(likeliest(evidence(each.review.text), ["en"]) for each in checked)
    sibling = sibling_of(present.config.folder)
    return sibling.name if sibling and needs_multilingual(languages) else present.options.model


def _gain(present: Finder, taught: str, examples: Sequence[Example]) -> Comparison:
    """Both run as they would in the project. Training's own scores are against its start, which may be the sibling."""
    tasks = [task for task in present.tasks if task.name == STATEMENTS]
    models = (present.options.model, taught)
    before, after = (judge({"": examples}, tasks, partial(analyse, open_predictor(model))) for model in models)
    return next(iter(paired_bootstrap(before, after).values()))

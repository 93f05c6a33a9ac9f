"""The run that trains a teacher before its student."""

from pathlib import Path

from ..corpora.corpus import checked_corpus
from ..corpora.loading import is_for_teacher
from ..corpora.recipe_file import RECIPE_FILE
from ..corpora.schema import RUN_ARGUMENTS, SELF_TAUGHT, Recipe
from ..model.errors import UsageError
from ..runtime.checkpoints import load_config
from .request import Request, resolve_request

# The student's flags that also apply to a teacher with a recipe of its own.
_TEACHERS_FLAGS = {"data_dir", "seed", "data_seed", "bf16", "fp16", "use_cpu", "disable_tqdm", "save_steps"}
_TEACHERS_FLAGS |= {"max_steps", "max_train_examples", "skip_bad_rows", "score_test"}


def teachers_request(student: Request, folder: Path) -> Request:
    """It goes on with the run in `folder`, if one was begun there."""
    flags = {name: value for name, value in student.flags.items() if name in _TEACHERS_FLAGS} | {"output_dir": folder}
    if (folder / RECIPE_FILE).exists():
        return resolve_request(None, flags | {"resume_from_checkpoint": True})
    if student.recipe.teacher == SELF_TAUGHT:
        return Request(_without_teaching(student), {}, student.name, folder, earlier_recipe=None)
    return resolve_request(student.recipe.teacher, flags)


def _without_teaching(student: Request) -> Recipe:
    """All the data is read, so that a fault in the unlabelled text shows before the teacher is trained."""
    start = load_config(student.recipe.init_from) if student.recipe.init_from else None
    recipe, corpus = checked_corpus(student.recipe, adapt_tasks=student.adapts_tasks, start=start)
    unlabelled = {source.name for source in corpus.sources if is_for_teacher(source, recipe)}
    if not any(corpus.split("train").get(name) for name in unlabelled):
        raise UsageError(
            "Self-training needs text without labels, other than that of the validation and test data. "
            "Give `gbm-mtl distill self` an --unlabelled FILE."
        )
    return recipe.but(
        teacher=None,
        unlabelled=[],
        sources={name: source for name, source in recipe.sources.items() if name not in unlabelled},
        training={name: value for name, value in recipe.training.items() if name not in RUN_ARGUMENTS},
    )

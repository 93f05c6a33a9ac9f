"""A whole training run: resolve the request, read and check the data, build the model, train it, and save it."""

import gc
import logging
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from transformers import set_seed

from ..corpora.corpus import Corpus, checked_corpus
from ..corpora.data_languages import known_languages
from ..corpora.leaks import save_trained_on
from ..corpora.recipe import built_in_names
from ..corpora.recipe_file import RECIPE_FILE, save_recipe
from ..corpora.schema import MODEL_SETTINGS, SELF_TAUGHT, Recipe, SourceRecipe
from ..corpora.training_arguments import GbmMtlTrainingArguments
from ..evaluation.metrics import Scores
from ..model.annotations import Example
from ..model.modeling_gbm_mtl import GbmMtlForTokenClassification
from ..runtime.checkpoints import load_config, opening
from ..runtime.hardware import use_threads
from .arguments import trainer_arguments
from .distillation import Teacher, with_teachers_labels
from .fine_tuning import continued, with_enough_steps
from .finishing import finish
from .first_runs import starts_request, teachers_request
from .folders import START_FOLDER, TEACHER_FOLDER, claimed
from .model_card import ModelFacts
from .replay import with_replay
from .request import RecipeSource, RunRequest, resolve_request
from .resume import require_same_run, save_precision
from .tokenizer import checkpoint_tokenizer
from .trainer import GbmMtlTrainer
from .tuning import FEWEST_TEXTS

logger = logging.getLogger(__name__)


def train(task: RecipeSource = None, *, threads: int | None = None, **settings: Any) -> Scores:
    """What `gbm-mtl train` does. `task` is a built-in recipe, a file or a dict, and `settings` are the flags.

    Returns the scores of the best or averaged weights, which are left at the top of `output_dir`.
    """
    return train_and_score(task, threads=threads, **settings)[1]


def train_and_score(task: RecipeSource, *, threads: int | None = None, **flags: Any) -> tuple[GbmMtlTrainer, Scores]:
    return _run(resolve_request(task, flags), threads)


def _run(request: RunRequest, threads: int | None) -> tuple[GbmMtlTrainer, Scores]:
    arguments = trainer_arguments(request.recipe.training)
    with claimed(request.folder, request.name, may_hold_run=request.goes_on_in_folder) as folder:
        trainer, corpus, start = _prepared(request, arguments, folder, threads)
        summary = trainer.train().metrics
        return trainer, finish(trainer, corpus, summary, start)


def _prepared(
    request: RunRequest, arguments: GbmMtlTrainingArguments, folder: Path, threads: int | None
) -> tuple[GbmMtlTrainer, Corpus, str | None]:
    """With the checkpoint that the run starts from."""
    if not arguments.should_log:
        for package in ("modeling_gbm_mtl", "data_scripts"):
            logging.getLogger(package).setLevel(logging.ERROR)
    threads = use_threads(threads)
    start, teacher = _start_and_teacher(request, arguments, folder, threads)
    with arguments.main_process_first(desc="reading the data"):
        recipe = with_teachers_labels(request.recipe, load_config(teacher)) if teacher else request.recipe
        recipe, corpus = checked_corpus(recipe, adapt_tasks=request.adapts_tasks, start=start)
    old = load_config(start) if start else None
    recipe = with_enough_steps(recipe, corpus, old)

    arguments = _arguments_for(corpus, recipe, folder)
    set_seed(arguments.seed)
    model, tokenizer, fresh = _build_model(recipe.starting_from(start), corpus)
    if recipe.known_languages is None:
        model.config.known_languages = known_languages(model.config, corpus.languages, old)
    settled = {name: getattr(model.config, name) for name in (*MODEL_SETTINGS, "main_task", "format_version")}
    resolved = recipe.with_tasks(model.config.task_configs).but(resolved=True, **settled)
    if request.earlier_recipe:
        require_same_run(resolved, arguments.mixed_precision, request.earlier_recipe)
    labelled = {name: examples for name, examples in corpus.split("train").items() if any(e.marks for e in examples)}
    train: dict[str, Any] = _taught(corpus, recipe, teacher, arguments) if teacher else labelled
    if start and old and recipe.replay:
        train = with_replay(train, start, old, model.config, arguments)
    trainer = GbmMtlTrainer(
        model,
        arguments,
        processing_class=tokenizer,
        train_dataset=train,
        eval_dataset=corpus.split("validation") or None,
        select_by=recipe.select_by,
        source_weights={name: source.weight for name, source in recipe.sources.items()},
        facts=ModelFacts(resolved, corpus.sources, corpus.leaked),
        fresh_parameters=fresh,
    )
    trainer.reports_loss = False
    if len(corpus.examples("validation")) < FEWEST_TEXTS:
        arguments.metric_for_best_model = None
    if arguments.should_save:
        save_recipe(resolved, folder)
        save_precision(arguments)
        save_trained_on(corpus.trained_on, folder)
    logger.info(
        "Training %s (%.1f million parameters) on %s, in %s, with %d thread(s), into %s.",
        *(", ".join(model.tasks), model.num_parameters() / 1e6, arguments.device),
        *(trainer.accelerator.mixed_precision.replace("no", "fp32"), threads, folder),
    )
    return trainer, corpus, start


def _start_and_teacher(
    request: RunRequest, arguments: Any, folder: Path, threads: int
) -> tuple[str | None, str | None]:
    """Their checkpoints. One that is a recipe is trained first, or resumed, in the run's folder."""

    def trained(name: str, own: Path, request_for: Callable[[RunRequest, Path], RunRequest]) -> str:
        if not (own / "all_results.json").exists():
            with arguments.main_process_first(desc="reading the data"):
                first = request_for(request, own)
            logger.info("First, the recipe %s is trained into %s.", name, own)
            if arguments.should_save and not (folder / RECIPE_FILE).exists():
                save_recipe(request.recipe, folder)  # So that the run can be resumed from here on.
            _run(first, threads)
            gc.collect()  # A Trainer and its callbacks hold each other, and a model with them.
        return str(own)

    start, teacher = request.recipe.init_from, request.recipe.teacher
    if start and start in built_in_names():
        start = trained(start, folder / START_FOLDER, starts_request)
    if teacher and teacher in (SELF_TAUGHT, *built_in_names()):
        teacher = trained(teacher, folder / TEACHER_FOLDER, partial(teachers_request, start=start))
    elif teacher and Path(teacher).name == SELF_TAUGHT:
        logger.warning("The teacher is the folder %s. For self-training, rename that folder.", teacher)
    return start, teacher


def _arguments_for(corpus: Corpus, recipe: Recipe, folder: Path) -> GbmMtlTrainingArguments:
    arguments = trainer_arguments(recipe.training | {"output_dir": str(folder)})
    texts, kept = len(corpus.examples("validation")), "mean of the last" if arguments.average_epochs else "last"
    if texts < FEWEST_TEXTS:
        logger.info("%d validation texts are too few to choose among checkpoints, so the %s is kept.", texts, kept)
        arguments.load_best_model_at_end = False
        if arguments.save_strategy == "best":
            arguments.save_strategy = type(arguments.save_strategy)("no")
    elif "no" in (arguments.save_strategy, arguments.eval_strategy) and not arguments.average_epochs:
        logger.warning("Without saving and evaluating on the way, the last weights are kept, not the best.")
    if not texts:
        arguments.eval_strategy = type(arguments.eval_strategy)("no")
    return arguments


def _build_model(recipe: Recipe, corpus: Corpus) -> tuple[GbmMtlForTokenClassification, Any, set[str]]:
    settings = recipe.model_dump(include={*MODEL_SETTINGS, "main_task"}, exclude_none=True)
    settings |= {"language": corpus.language, "lowercase": corpus.lowercase, "keep_hyphens": corpus.keep_hyphens}
    if recipe.init_from:
        return continued(recipe, settings)
    encoder, revision = recipe.pinned_encoder
    with opening(encoder, "encoder"):
        model = GbmMtlForTokenClassification.from_encoder(encoder, revision=revision, tasks=corpus.tasks, **settings)
        return model, checkpoint_tokenizer(encoder, model.config, revision), set()


def _taught(corpus: Corpus, recipe: Recipe, checkpoint: str, arguments: Any) -> dict[str, Iterable[Example]]:
    teacher = Teacher(checkpoint, share=recipe.teacher_share, arguments=arguments)
    taught: dict[str, Iterable[Example]] = {}
    for name, examples in corpus.split("train").items():
        source = recipe.sources.get(name, SourceRecipe())
        taught[name] = teacher.teach(examples, source.tasks or list(recipe.tasks), source.rating)
    return taught

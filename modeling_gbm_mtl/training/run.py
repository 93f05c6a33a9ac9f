"""A whole training run: from a recipe to a checkpoint with its scores."""

import logging
import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
import yaml
from accelerate import PartialState
from accelerate.utils import broadcast_object_list
from transformers import set_seed

from data_scripts.problems import DataError

from ..checkpoints import load_config, load_model, load_tokenizer, opening
from ..corpora.corpus import Corpus, read_corpus, stop_at_errors, untrainable_tasks
from ..corpora.recipe import (
    MODEL_SETTINGS,
    RECIPE_FILE,
    RECIPE_FORMAT_VERSION,
    Recipe,
    TaskRecipe,
    load_recipe,
    read_yaml,
    saved_recipe,
)
from ..corpora.selection import selection_keys
from ..errors import UsageError
from ..evaluation.metrics import Scores, score_keys
from ..hardware import best_precision, use_threads
from ..modeling_gbm_mtl import GbmMtlForTokenClassification
from ..training_arguments import GbmMtlTrainingArguments
from .distillation import Teacher, add_unlabelled, adopt_teachers_labels
from .fine_tuning import continued_config, continued_model
from .model_card import ModelFacts
from .resume import fresh_folder, is_resuming, require_unused, run_folder
from .tokenizer import checkpoint_tokenizer
from .trainer import GbmMtlTrainer

logger = logging.getLogger(__name__)

_DEFAULT_ARGUMENTS: dict[str, Any] = {
    "eval_strategy": "epoch",
    "save_strategy": "epoch",
    "save_total_limit": 2,
    "logging_steps": 50,
    "per_device_eval_batch_size": 32,
    "hub_strategy": "end",
    "report_to": "none",
    "disable_tqdm": False,
}
# A resumed run may change these: they do not alter a step that it takes.
_FREE_ON_RESUME = (
    "logging_",
    "save_",
    "eval_",
    "report_to",
    "disable_tqdm",
    "per_device_eval",
    "log_",
    "use_cpu",
    "data_dir",
    "score_test",
    "format_version",
)


def train(task: str | Path | Mapping[str, Any] | None = None, *, threads: int | None = None, **settings: Any) -> Scores:
    """What `gbm-mtl train` does. `task` is a built-in recipe, a file or a dict, and `settings` are the flags.

    Returns the scores of the best or averaged weights, which are left at the top of `output_dir`.
    """
    return train_and_score(task, threads=threads, **settings)[1]


def train_and_score(
    task: str | Path | Mapping[str, Any] | None, *, threads: int | None = None, **settings: Any
) -> tuple[GbmMtlTrainer, Scores]:
    trainer, corpus = prepare(task, threads=threads, **settings)
    summary = trainer.train().metrics
    trainer.save_model(_internal_call=True)
    trainer.accelerator.wait_for_everyone()
    # Scored as users will load it: from the folder, and outside training's mixed precision.
    trainer.optimizer = trainer.lr_scheduler = None
    trainer.accelerator.free_memory()
    saved = load_model(trainer.args.output_dir).to(trainer.args.device)
    trainer.scores |= {f"eval_{key}": value for key, value in trainer.calibrate(saved).items()}
    trainer.model.config.calibration = saved.config.calibration
    trainer.model.config.thresholds = saved.config.thresholds
    if trainer.args.should_save:
        trainer.model.config.save_pretrained(trainer.args.output_dir)
    if trainer.facts.recipe and trainer.facts.recipe.score_test:
        trainer.scores |= {f"test_{key}": value for key, value in trainer.score(saved, corpus.split("test")).items()}
    results = trainer.scores | {
        key: summary[key] for key in ("train_loss", "train_runtime", "train_samples_per_second")
    }
    trainer.save_metrics("all", results, combined=False)
    trainer.save_state()
    trainer.create_model_card()
    if trainer.args.push_to_hub:
        trainer.push_to_hub()
    return trainer, results


def prepare(
    task: str | Path | Mapping[str, Any] | None, *, threads: int | None = None, **settings: Any
) -> tuple[GbmMtlTrainer, Corpus]:
    """Check everything, then build the model and its Trainer, and write the resolved recipe."""
    resume = settings.get("resume_from_checkpoint")
    earlier = run_folder(resume, settings.get("output_dir")) if is_resuming(resume) else None
    if earlier and task is None and "train_file" not in settings:
        task = earlier / RECIPE_FILE
    if task is None and "init_from" in settings and "train_file" in settings:
        old = load_config(str(settings["init_from"]))
        task = {"tasks": _task_recipes(old, keep_labels=False), "main_task": old.main_task}
    if task is None and "teacher" in settings:
        task = _teachers_tasks_and_data(str(settings["teacher"]))
    recipe = load_recipe(task, **settings)
    folder = recipe.training.get("output_dir") or earlier
    if folder and not (earlier and Path(folder).resolve() == earlier.resolve() and (earlier / RECIPE_FILE).exists()):
        require_unused(Path(folder))
    arguments = _arguments(recipe.training | {"output_dir": str(folder or "runs")})
    if not arguments.should_log:
        for package in ("modeling_gbm_mtl", "data_scripts"):
            logging.getLogger(package).setLevel(logging.ERROR)

    with arguments.main_process_first(desc="reading the data"):
        corpus = checked_corpus(recipe, adapt_tasks="train_file" in settings)
    if "no" in (arguments.save_strategy, arguments.eval_strategy) and not arguments.average_epochs:
        logger.warning("Without saving and evaluating on the way, the last weights are kept, not the best.")
    if not corpus.split("validation"):
        kept = "mean of the last epochs" if arguments.average_epochs else "last checkpoint"
        logger.warning("There is no validation data, so the %s is kept.", kept)
        arguments.eval_strategy = type(arguments.eval_strategy)("no")

    threads = use_threads(threads)
    set_seed(arguments.seed)
    model, tokenizer = _build_model(recipe, corpus)
    resolved = _resolved(recipe, model.config)
    if earlier and (earlier / RECIPE_FILE).exists():
        _require_same_recipe(resolved, earlier / RECIPE_FILE)
    if not folder:
        name = Path(task).stem if isinstance(task, str | Path) else "model"
        folder = broadcast_object_list([fresh_folder(name) if PartialState().is_main_process else None])[0]
        arguments.output_dir = str(folder)
    trainer = GbmMtlTrainer(
        model,
        arguments,
        processing_class=tokenizer,
        train_dataset=corpus.split("train"),
        eval_dataset=corpus.split("validation"),
        select_by=recipe.select_by,
        facts=ModelFacts(resolved, corpus.sources),
        teacher=Teacher(recipe.teacher, share=recipe.teacher_share, arguments=arguments) if recipe.teacher else None,
    )
    if arguments.should_save:
        Path(folder).mkdir(parents=True, exist_ok=True)
        resolved.save(Path(folder))
    logger.info(
        "Training %s (%.1f million parameters) on %s, in %s, with %d thread(s), into %s.",
        ", ".join(model.tasks),
        model.num_parameters() / 1e6,
        arguments.device,
        "bf16" if arguments.bf16 else "fp16" if arguments.fp16 else "fp32",
        threads,
        folder,
    )
    return trainer, corpus


def checked_corpus(recipe: Recipe, *, adapt_tasks: bool) -> Corpus:
    """The recipe's data, fit to train on. With `adapt_tasks`, the tasks that it does not label are dropped."""
    if recipe.teacher:
        adopt_teachers_labels(recipe, load_config(recipe.teacher))
    start = load_config(recipe.init_from) if recipe.init_from else None
    corpus = read_corpus(recipe, adapt_tasks=adapt_tasks, start=start)
    stop_at_errors(corpus.problems, skip_bad_rows=recipe.skip_bad_rows)
    if faults := untrainable_tasks(corpus):
        raise DataError("\n".join(faults))
    if adapt_tasks:
        _forget_dropped_tasks(recipe, corpus)
    selection_keys(recipe.select_by, corpus.split("validation"), corpus.tasks)  # Refuse a wrong key early.
    if recipe.unlabelled:
        add_unlabelled(corpus, recipe)
    return corpus


def _arguments(given: dict[str, Any]) -> GbmMtlTrainingArguments:
    values: dict[str, Any] = _DEFAULT_ARGUMENTS | {"use_cpu": not torch.accelerator.is_available()}
    values |= {f"{event}_strategy": "steps" for event in ("eval", "save") if f"{event}_steps" in given}
    if not {"fp16", "bf16"} & given.keys():
        precision = os.environ.get("ACCELERATE_MIXED_PRECISION", "no")  # The launcher's, if the user chose one there.
        precision = best_precision(use_cpu=given.get("use_cpu", False)) if precision == "no" else precision
        values |= {"fp16": precision == "fp16", "bf16": precision == "bf16"}
    values |= given
    if "metric_for_best_model" in given:
        raise UsageError(
            "The best checkpoint is chosen by select_by, not by metric_for_best_model. Give --select_by KEY."
        )
    if given.get("step_decay_epochs") and "lr_scheduler_type" in given:
        raise UsageError("Step decay replaces --lr_scheduler_type. Turn it off with --step_decay_epochs 0.")
    if values["use_cpu"] and values.get("fp16"):
        raise UsageError("--fp16 needs a GPU. Leave it out, and the precision is chosen for this machine.")
    try:
        return GbmMtlTrainingArguments(**values)
    except UsageError:
        raise
    except (ValueError, TypeError) as error:
        raise UsageError(f"The training arguments do not fit: {error}") from error


def _forget_dropped_tasks(recipe: Recipe, corpus: Corpus) -> None:
    kept = {task.name: task for task in corpus.tasks}
    keys = {key for task in corpus.tasks for key in score_keys(task, kept)}
    if len(kept) < len(recipe.tasks):
        recipe.select_by = [key for key in recipe.select_by if key in keys]
        recipe.main_task = recipe.main_task if recipe.main_task in kept else None


def _build_model(recipe: Recipe, corpus: Corpus) -> tuple[GbmMtlForTokenClassification, Any]:
    settings = recipe.model_dump(include={*MODEL_SETTINGS, "main_task"}, exclude_none=True)
    settings |= {"language": corpus.language, "lowercase": corpus.lowercase, "keep_hyphens": corpus.keep_hyphens}
    if recipe.init_from:
        if recipe.encoder:
            raise UsageError("--init_from brings its own encoder. Leave --encoder out.")
        old = load_model(recipe.init_from, dtype=torch.float32)
        if old.config.lowercase and not corpus.lowercase:
            raise UsageError("--init_from keeps the checkpoint's lower-casing. Leave lowercase out.")
        model = continued_model(old, continued_config(old.config, corpus.tasks, settings))
        return model, load_tokenizer(recipe.init_from)
    assert recipe.encoder is not None
    with opening(recipe.encoder, "encoder"):
        model = GbmMtlForTokenClassification.from_encoder(recipe.encoder, tasks=corpus.tasks, **settings)
        return model, checkpoint_tokenizer(recipe.encoder, model.config)


def _task_recipes(config: Any, *, keep_labels: bool = True) -> dict[str, dict[str, Any]]:
    recipes = {task.name: asdict(task) for task in config.task_configs}
    for task in recipes.values():
        del task["name"]
        if not keep_labels:  # A cosine's labels have an order, which the data does not tell.
            task |= {"neighbours": None, "value_range": None, "labels": task["labels"] * (task["pair"] == "cosine")}
    return recipes


def _teachers_tasks_and_data(teacher: str) -> dict[str, Any]:
    config, saved = load_config(teacher), saved_recipe(teacher)
    reading = ("sources", "select_by", "drop_leaks", "skip_bad_rows", "pos_tags", "spacy_model")
    data = {key: saved[key] for key in reading if key in saved}
    if "data_dir" in saved and Path(saved["data_dir"]).is_dir():
        data["data_dir"] = saved["data_dir"]
    sampling = ("data_seed", "schedule", "sampling_temperature")
    training = {key: value for key, value in saved.get("training", {}).items() if key in sampling}
    tasks = {name: task | {"neighbours": None} for name, task in _task_recipes(config).items()}
    return data | {"tasks": tasks, "main_task": config.main_task, "training": training}


def _resolved(recipe: Recipe, config: Any) -> Recipe:
    settled = {name: getattr(config, name) for name in (*MODEL_SETTINGS, "main_task")}
    tasks = {name: TaskRecipe(**task) for name, task in _task_recipes(config).items()}
    settled |= {"resolved": True, "tasks": tasks, "format_version": RECIPE_FORMAT_VERSION}
    return recipe.model_copy(update=settled)


def _require_same_recipe(recipe: Recipe, saved_path: Path) -> None:
    def flat(settings: dict[str, Any]) -> dict[str, Any]:
        merged = settings | settings.get("training", {})
        return {k: v for k, v in merged.items() if not k.startswith(("training", *_FREE_ON_RESUME))}

    # Through the schema, which fills in the keys that an earlier release did not write.
    saved, now = (flat(yaml.safe_load(each.as_yaml())) for each in (Recipe(**read_yaml(saved_path)), recipe))
    saved.setdefault("random_neighbours", False)
    if changed := [key for key in saved | now if saved.get(key) != now.get(key)]:
        raise UsageError(
            f"The run in {saved_path.parent} has other settings for: {', '.join(changed)}. Resume it with no flag but "
            f"--resume_from_checkpoint {saved_path.parent}, or start a new run from its weights with --init_from."
        )

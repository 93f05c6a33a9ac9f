"""A study: plan its runs, make those that are missing, and write what they show."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..corpora.corpus import Corpus, checked_corpus, read_corpus
from ..corpora.recipe import load_recipe
from ..corpora.schema import ARCHITECTURE, RUN_ARGUMENTS, Recipe
from ..corpora.selection import selection_keys
from ..model.bridges import BRIDGES, GatedBridge
from ..model.errors import UsageError, require_known
from .designs import DESIGNS, Design, Variant
from .findings import findings, probe_findings
from .pages import write_study
from .runs import earlier_releases_runs, main_task, planned_runs

logger = logging.getLogger(__name__)

_DEFAULT_SEED = 42
_NOT_FOR_STUDIES = ("init_from", "teacher", "score_test", *RUN_ARGUMENTS)


def study(
    name: str,
    task: str | None,
    *,
    output_dir: Path,
    seeds: int,
    row_names: Sequence[str] = (),
    runs_dir: Path | None = None,
    threads: int | None = None,
    **flags: Any,
) -> Path:
    """Returns the Markdown page. `flags` are those of training."""
    design = DESIGNS[name]
    flags.pop("resume_from_checkpoint", None)  # It always does.
    for flag in (flag for flag in (*design.varies, *_NOT_FOR_STUDIES) if flag in flags):
        why = "compares its values" if flag in design.varies else "trains fresh models, and scores them on validation"
        raise UsageError(f"Leave --{flag} out: the study {name} {why}.")
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise UsageError("A study takes one process. To go faster, start the same command twice: they share the runs.")
    recipe = load_recipe(task, **design.defaults | flags)
    rows = _chosen(design.rows(recipe), row_names)
    recipe, corpus = checked_corpus(recipe, adapt_tasks="train_file" in flags)
    _check(name, design, recipe, corpus, rows)

    first_seed = recipe.training.get("seed", _DEFAULT_SEED)
    plan = rows, range(first_seed, first_seed + seeds), runs_dir or output_dir / "runs"
    whole = read_corpus(recipe.but(keep_leaks=True)) if corpus.leaked["validation"] else corpus
    earlier = earlier_releases_runs(recipe, whole, *plan)
    runs = earlier or planned_runs(recipe, corpus, *plan)
    missing = [run for run in runs if run.record is None]
    logger.info(
        "The study %s has %d runs (%d rows, %d seeds): %d to make, %d finished already.",
        *(name, len(runs), len(rows), seeds, len(missing), len(runs) - len(missing)),
    )
    output_dir.mkdir(parents=True, exist_ok=True)
    for wait in (False, True):
        for number, run in enumerate(missing, start=1):
            if run.record is None:
                logger.info("Run %d of %d: %s, seed %d.", number, len(missing), run.row.title, run.seed)
                run.finish(wait=wait, threads=threads)

    validation, main = corpus.split("validation"), main_task(recipe, corpus)
    keys = selection_keys(recipe.select_by, validation, corpus.tasks)
    main_keys = selection_keys((), validation, corpus.tasks, only_task=main)
    probe = probe_findings(runs, corpus, main, threads) if design.probes else []
    source = Path(str(task or flags.get("train_file"))).name
    shared = {"preset": recipe.preset, "encoder": Path(str(recipe.encoder)).name}
    shared |= {key: getattr(recipe, key) for key in ARCHITECTURE[:3] if all(key not in row.settings for row in rows)}
    setting = f"{source}, with {', '.join(f'{key} {value}' for key, value in shared.items())}."
    if earlier:
        setting += " An earlier release of gbm-mtl made all these runs. For new ones, take another --output_dir."
    return write_study(output_dir, name, setting, findings(runs, keys, main_keys), probe)


def _chosen(rows: list[Variant], names: Sequence[str]) -> list[Variant]:
    for name in names:
        require_known(name, [row.name for row in rows], "--rows")
    return [row for row in rows if not names or row.name in names]


def _check(name: str, design: Design, recipe: Recipe, corpus: Corpus, rows: Sequence[Variant]) -> None:
    main = main_task(recipe, corpus)
    require_known(str(recipe.bridge), BRIDGES, "bridge")
    if recipe.init_from or recipe.teacher:
        raise UsageError("A study trains fresh models. Take init_from and teacher out of the recipe.")
    if not any(main in example.marks for example in corpus.examples("validation")):
        raise UsageError(f"A study scores on validation data, and none labels the main task, '{main}'.")
    if design.needs_two_blocks and (recipe.num_blocks or 0) < 2:
        raise UsageError(f"Bridges stand between blocks, so the study {name} needs --num_blocks 2 or more.")
    if design.needs_two_blocks and len(corpus.tasks) < 2:
        raise UsageError(f"Bridges join tasks, so the study {name} needs a recipe with two or more.")
    if design.probes:
        gated = [bridge for bridge, kind in BRIDGES.items() if kind and issubclass(kind, GatedBridge)]
        require_known(rows[0].settings["bridge"], gated, "The probe looks into a bridge with gates")
        if len(rows) < 2 or next(task for task in corpus.tasks if task.name == main).neighbours == ():
            raise UsageError(f"The probe needs both of its rows, and a neighbour for the main task, '{main}'.")

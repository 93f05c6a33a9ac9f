"""The data that a trained model is scored on."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from data_scripts.problems import DataError

from ..annotations import Example
from ..configuration_gbm_mtl import GbmMtlConfig
from ..errors import UsageError, require_known
from ..evaluation.scoring import labelled_tasks
from .corpus import read_split, stop_at_errors
from .recipe import RECIPE_FILE, load_recipe, saved_recipe, saved_recipe_path


def held_out_data(
    model: str,
    config: GbmMtlConfig,
    split: str,
    *,
    task: str | None = None,
    test_file: Path | None = None,
    **flags: Any,
) -> dict[str, list[Example]]:
    """By source: `test_file`, or the `split` of the recipe `task`, or that of the model's own recipe."""
    saved = saved_recipe(model)
    # What made the model's own labels and validation set has to make these too.
    flags |= {key: saved[key] for key in ("pos_tags", "spacy_model") if key in saved}
    flags |= {key: value for key, value in saved.get("training", {}).items() if key == "data_seed"}
    if test_file is not None:
        source: dict[str, Any] = {split: test_file}
        source |= {key: flags.pop(key) for key in ("format", "encoding", "columns") if key in flags}
        for name in source.get("columns", ()):
            require_known(
                name, [*(each.name for each in config.task_configs), "text", "text_pair", "words"], "--columns"
            )
        own = next(iter(saved["sources"].values())) if len(saved.get("sources", ())) == 1 else {}
        source["rename_labels"] = own.get("rename_labels", {})
        recipe = load_recipe({"sources": {"own": source}}, **flags)
        if "columns" in own and "columns" not in source:
            with suppress(DataError):  # A file without the training file's columns may have the tasks' own names.
                read_split(
                    load_recipe({"sources": {"own": source | {"columns": own["columns"]}}}, **flags), config, split
                )
                recipe.sources["own"].columns = own["columns"]
    elif task or saved:
        recipe = load_recipe(task or saved_recipe_path(model), **flags)
    else:
        raise UsageError(f"{model} has no {RECIPE_FILE}. Name the data with --task or --test_file.")
    corpus = read_split(recipe, config, split)
    stop_at_errors(corpus.problems, skip_bad_rows=recipe.skip_bad_rows)
    if not corpus.split(split):
        raise UsageError(f"The recipe has no {split} examples. Give --test_file, or another --split.")
    tasks = {each.name: each for each in config.task_configs}
    if not labelled_tasks(corpus.examples(split), tasks):
        raise UsageError(
            f"The data labels none of the model's tasks ({', '.join(tasks)}). Map them with --columns TASK=COLUMN."
        )
    for name in labelled_tasks(corpus.examples(split), tasks):
        if tasks[name].pair and not any(each.text_pair for each in corpus.examples(split) if name in each.marks):
            raise UsageError(f"'{name}' reads pairs, but the data has no second text. Give --columns text_pair=COLUMN.")
    return corpus.split(split)

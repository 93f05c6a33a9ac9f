"""The model card that every checkpoint gets."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData

from data_scripts.sources import Source

from ..corpora.recipe import built_in_names
from ..corpora.recipe_file import save_recipe
from ..corpora.schema import SELF_TAUGHT, Recipe
from ..evaluation.metrics import Scores
from ..model.queries import MAX_CHARACTERS
from ..model.task_config import TEXT_SHAPES
from ..runtime import included

_TEMPLATE = Path(__file__).with_name("model_card.md.jinja")
_SPLITS = {"eval": "validation", "test": "test"}
# The arguments of the stock `create_model_card`, with their names in the metadata.
CARD_FIELDS = {name: name for name in ("language", "license", "tags", "model_name")}
CARD_FIELDS |= {
    "finetuned_from": "base_model",
    "tasks": "pipeline_tag",
    "dataset": "datasets",
    "dataset_tags": "datasets",
}
_SHOWN_ARGUMENTS = ("learning_rate", "tower_learning_rate", "per_device_train_batch_size", "seed")


@dataclass(frozen=True)
class ModelFacts:
    """What a model does not know about itself."""

    recipe: Recipe | None = None
    sources: Sequence[Source] = ()
    leaked: Mapping[str, int] = field(default_factory=dict)  # By split, the texts that were left out of the scores.
    change: Sequence[str] = ()  # What fine-tuning did, in sentences.


def write_model_card(
    folder: Path,
    model: Any,
    arguments: Any,
    facts: ModelFacts,
    scores: Scores,
    averaged: int,
    is_chosen: bool,
    fields: Mapping[str, Any],
) -> None:
    """`averaged` counts the epochs in the weights' mean, and `is_chosen` says whether validation picked them."""
    name = arguments.hub_model_id or Path(arguments.output_dir).resolve().name
    origin = (facts.recipe.init_from or facts.recipe.encoder) if facts.recipe else None
    is_ours = origin in built_in_names() or str(origin).startswith(included.PREFIX)
    is_on_hub = origin is not None and not Path(origin).is_absolute() and not is_ours
    of_texts = all(task.shape in TEXT_SHAPES for task in model.config.task_configs)
    hub_task = "text-classification" if of_texts else "token-classification"
    data_name = (
        " + ".join(source.terms.title if source.terms else source.name for source in facts.sources) or "own data"
    )
    table: dict[str, dict[str, float]] = {}
    for key, value in scores.items():
        prefix, metric = key.split("_", 1)
        table.setdefault(metric, {})[_SPLITS[prefix]] = value
    results = [
        EvalResult(
            task_type=hub_task,
            dataset_type=_identifier(data_name.lower()) or "own-data",
            dataset_name=data_name,
            dataset_split=split,
            metric_type=_identifier(metric),
            metric_name=None if metric == _identifier(metric) else metric,
            metric_value=round(value, 4),
        )
        for metric, values in table.items()
        for split, value in values.items()
    ]
    languages = model.config.known_languages or [model.config.language.replace("xx", "multilingual")]
    metadata = ModelCardData(
        model_name=name.split("/")[-1],
        language=languages if len(languages) > 1 else languages[0],
        library_name="transformers",
        pipeline_tag=hub_task,
        base_model=str(origin).partition("@")[0] if is_on_hub else None,
        tags=["gbm-mtl", "multi-task", "custom_code"],
        eval_results=results or None,
    )
    for key, value in ((key, value) for key, value in fields.items() if value is not None):
        tags = [*(metadata.tags or ()), *([value] if isinstance(value, str) else value)] if key == "tags" else None
        metadata[CARD_FIELDS[key]] = tags or value
    length = {"max_steps": arguments.max_steps} if arguments.max_steps > 0 else {"epochs": arguments.num_train_epochs}
    card = ModelCard.from_template(
        metadata,
        template_path=str(_TEMPLATE),
        name=name,
        model_literal=json.dumps(arguments.hub_model_id or "path/to/this/model"),
        origin=origin if is_on_hub else origin and Path(origin).name,
        is_fine_tuned=facts.recipe and facts.recipe.init_from,
        is_self_taught=facts.recipe and facts.recipe.teacher == SELF_TAUGHT,
        teacher=facts.recipe and facts.recipe.teacher and Path(facts.recipe.teacher).name,
        config=model.config,
        parameters=model.num_parameters(),
        training=length | {key: getattr(arguments, key) for key in _SHOWN_ARGUMENTS},
        averaged=averaged,
        is_chosen=is_chosen,
        facts=facts,
        sources=facts.sources,
        table=table,
        has_recipe=facts.recipe is not None,
        max_characters=MAX_CHARACTERS,
    )
    card.save(folder / "README.md")
    if facts.recipe is not None:
        save_recipe(facts.recipe, folder)


def _identifier(name: str) -> str:
    """The Hub takes only ASCII letters, digits, underscores and hyphens there."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.sub(r"\W+", "-", letters, flags=re.ASCII).strip("-")

"""Triplet F1 on OATS hotels by the number of labelled sentences, from the included model and from its plain encoder."""

import argparse
import json
import random
from dataclasses import replace
from pathlib import Path

from data_scripts.sources import load_source
from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.corpora.recipe import load_recipe
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.results import to_result
from modeling_gbm_mtl.runtime.predictors import open_predictor
from modeling_gbm_mtl.training import train

from .machine import print_table
from .reviews import OPINIONS as TASK
from .reviews import scores_on

_TUPLES = TaskConfig(TASK, "tuples")
_TEST_SENTENCES = 1000
_STEPS_OF_ENCODER = 300  # The plain encoder needs more steps than fine-tuning does.


def hotel_triplets() -> list[Example]:
    """Distinct sentences in a seeded order, without categories, which the included model does not have."""
    examples = load_source("hotels", splits={}, fields=[_TUPLES], dataset="oats-hotels").splits["train"]
    triplets = {
        each.text: Example(each.text, {TASK: [replace(mark, category=None) for mark in each.marks[TASK]]})
        for each in examples
        if all(mark.label != "conflict" for mark in each.marks[TASK])
    }
    return random.Random(0).sample(list(triplets.values()), len(triplets))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the runs; those that are finished are not repeated")
    parser.add_argument("--model", default="included:reviews")
    parser.add_argument("--starts", nargs="+", choices=["model", "encoder"], default=["model", "encoder"])
    parser.add_argument("--sizes", nargs="+", type=int, default=[0, 50, 200, 1000])
    arguments = parser.parse_args()
    examples, recipe = hotel_triplets(), load_recipe("reviews-opinions")
    test, pool = examples[:_TEST_SENTENCES], examples[_TEST_SENTENCES:]
    tasks = recipe.model_dump(include={"tasks"}, exclude_defaults=True)
    starts = {
        "model": {"init_from": arguments.model},
        "encoder": {"task": tasks, "encoder": recipe.encoder, "min_steps": _STEPS_OF_ENCODER},
    }
    arguments.folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for start, size in ((start, size) for start in arguments.starts for size in arguments.sizes):
        run, file = arguments.folder / f"{start}-{size}", arguments.folder / f"{size}.jsonl"
        if size and not (run / "all_results.json").exists():
            file.write_text("".join(json.dumps(to_result(each, [_TUPLES])) + "\n" for each in pool[:size]))
            train(train_file=file, output_dir=run, **starts[start])
        if size or start == "model":
            predictor = open_predictor(str(run) if size else arguments.model)
            f1 = scores_on(predictor, predictor.tasks[TASK].config, test)[f"{TASK}_f1"]
            rows.append([start, size, f"{100 * f1:.1f}"])
            print(*rows[-1], flush=True)
    print_table(["Start", "Labelled sentences", "Triplet F1"], rows)


if __name__ == "__main__":
    main()

"""How well a model of whole opinions serves reviews of domains that it never saw.

`--split validation` uses only what may guide choices: the recipe's validation data and half of the plain sentences.
"""

import argparse
import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from modeling_gbm_mtl.corpora.held_out import held_out_data
from modeling_gbm_mtl.evaluation.metrics import Tally
from modeling_gbm_mtl.evaluation.scoring import all_scores, analyse, judge
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.prediction import Predictor
from modeling_gbm_mtl.runtime.predictors import open_predictor

from .machine import print_table

TASK = "opinion_tuples"
_PLAIN_SENTENCES = Path(__file__).with_name("plain_sentences.tsv")
_EXPECTED = {"praise": {"positive"}, "complaint": {"negative"}, "both": {"positive", "negative"}, "none": set()}

Figure = tuple[str, float]


def polarities(example: Example) -> set[str | None]:
    return {mark.label for mark in example.marks[TASK]} - {"neutral"}


def found_in(predictor: Predictor, texts: Sequence[str]) -> list[set[str | None]]:
    return [polarities(each.found) for each in analyse(predictor, [Example(text) for text in texts], [TASK])]


def labelled_figures(predictor: Predictor, name: str, examples: Sequence[Example]) -> Iterator[Figure]:
    analyses = analyse(predictor, examples, [TASK])
    tasks = [task for task in predictor.task_configs if task.name == TASK]
    scores = all_scores(judge({name: examples}, tasks, lambda *_: analyses))
    for key in ("f1", "precision", "recall", "stated_f1", "unstated_aspect_f1", "calibration_error"):
        yield f"{name}: triplet {key}", scores[f"{TASK}_{key}"]
    gold, found = (
        {index for index, example in enumerate(side) if "negative" in polarities(example)}
        for side in (examples, [each.found for each in analyses])
    )
    yield f"{name}: F1 of which reviews complain", Tally(len(gold & found), len(gold), len(found)).f1


def plain_figures(predictor: Predictor, split: str) -> Iterator[Figure]:
    """A sentence is right if praise and complaint are each found exactly where it has them."""
    with _PLAIN_SENTENCES.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    rows = sorted(rows, key=lambda row: row["kind"])[split == "test" :: 2]
    found = found_in(predictor, [row["text"] for row in rows])
    rights = [(row["kind"], each == _EXPECTED[row["expected"]]) for row, each in zip(rows, found, strict=True)]
    yield f"plain sentences ({len(rows)})", fmean(right for _, right in rights)
    for kind in sorted({kind for kind, _ in rights}):
        own = [right for each, right in rights if each == kind]
        yield f"plain sentences: {kind} ({len(own)})", fmean(own)


def star_figures(predictor: Predictor, path: Path) -> Iterator[Figure]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    for stars in (("1", "2"), ("5",)):
        found = found_in(predictor, [row["review"] for row in rows if row["rating"] in stars])
        share = fmean("negative" in each for each in found)
        yield f"{path.name}: reviews of {' or '.join(stars)} stars with a complaint ({len(found)})", share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="included:reviews")
    parser.add_argument("--split", choices=["test", "validation"], default="test")
    parser.add_argument("--stars", type=Path, help="a CSV file with the columns review and rating")
    arguments = parser.parse_args()
    predictor = open_predictor(arguments.model)
    sources = held_out_data(arguments.model, predictor.config, arguments.split, task="reviews")
    figures = [each for name, examples in sources.items() for each in labelled_figures(predictor, name, examples)]
    figures += plain_figures(predictor, arguments.split)
    figures += star_figures(predictor, arguments.stars) if arguments.stars else ()
    print_table(["Figure", "Percent"], [[name, f"{100 * value:.1f}"] for name, value in figures])


if __name__ == "__main__":
    main()

"""How well a review model finds complaints, praise and requests in real text of trades that it never saw.

`--split validation` uses only what may guide choices. The test needs a --data_dir that also has the files of `nhs`,
`minibar` and `m-absa`, whose origins the included model's card gives.
"""

import argparse
import csv
from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path
from statistics import fmean

from data_scripts.sources import load_source
from modeling_gbm_mtl.evaluation.metrics import Tally
from modeling_gbm_mtl.evaluation.scoring import all_scores, analyse, judge
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.prediction import Predictor
from modeling_gbm_mtl.model.task_config import TaskConfig
from modeling_gbm_mtl.runtime.predictors import open_predictor

from .machine import print_table

STATEMENTS, OPINIONS = "statements", "opinion_tuples"
_LANGUAGES = ("de", "es", "fr", "pt", "nl", "ru", "tr", "ja", "zh", "ko", "ar")

Figure = tuple[str, float]


def f1(gold: Sequence[bool], found: Sequence[bool]) -> float:
    return Tally(sum(map(all, zip(gold, found, strict=True))), sum(gold), sum(found)).f1


def labels_in(predictor: Predictor, texts: Sequence[str]) -> list[set[str | None]]:
    analyses = analyse(predictor, [Example(text) for text in texts], [STATEMENTS])
    return [{mark.label for mark in each.marks[STATEMENTS]} for each in analyses]


def scores_on(predictor: Predictor, task: TaskConfig, examples: Sequence[Example]) -> dict[str, float]:
    return all_scores(judge({"data": examples}, [task], lambda texts, tasks: analyse(predictor, texts, tasks)))


def labelled(dataset: str, split: str, task: TaskConfig, data_dir: Path) -> list[Example]:
    return load_source(dataset, dataset=dataset, splits={}, fields=[task], data_dir=data_dir).splits[split]


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def sentence_figures(predictor: Predictor, data_dir: Path, split: str) -> Iterator[Figure]:
    task = predictor.tasks[STATEMENTS].config
    examples = labelled("real-statements-unseen", split, task, data_dir)
    scores = scores_on(predictor, task, examples)
    yield from ((f"Four unseen trades: {label} F1", scores[f"{STATEMENTS}_{label}_f1"]) for label in task.labels)
    happy = scores_on(predictor, task, [each for each in examples if each.meta["stars"] >= 4])
    yield "There, complaint F1 in reviews of 4 or 5 stars", happy[f"{STATEMENTS}_complaint_f1"]


def opinion_figures(predictor: Predictor, data_dir: Path, split: str) -> Iterator[Figure]:
    if OPINIONS not in predictor.tasks:
        return
    task, dataset = predictor.tasks[OPINIONS].config, "dmaste-unseen" if split == "test" else "dmaste"
    examples = labelled(dataset, split, task, data_dir)
    gold = [any(mark.label == "negative" for mark in each.marks[OPINIONS]) for each in examples]
    found = labels_in(predictor, [each.text for each in examples])
    yield f"{dataset}: F1 of which reviews complain", f1(gold, ["complaint" in each for each in found])
    yield f"{dataset}: triplet F1", scores_on(predictor, task, examples)[f"{OPINIONS}_f1"]


def patient_figures(predictor: Predictor, data_dir: Path) -> Iterator[Figure]:
    rows = rows_of(data_dir / "nhs/feedback.csv")
    for name, grades in {"below 0": ("-1", "-2", "-3", "-4"), "3 or 4": ("3", "4")}.items():
        found = labels_in(predictor, [row["feedback"] for row in rows if row["criticality"] in grades])
        share = fmean(bool(each & {"complaint", "request"}) for each in found)
        yield f"nhs: a complaint or a request where criticality is {name}", share


def app_figures(predictor: Predictor, data_dir: Path) -> Iterator[Figure]:
    for language in ("en", "fr"):
        rows = rows_of(data_dir / f"minibar/{language}-huawei.csv")
        found = labels_in(predictor, [row["data"] for row in rows])
        for column, label in {"problem_report": "complaint", "feature_request": "request"}.items():
            gold = [row[column] == "1" for row in rows]
            yield f"minibar, {language}: F1 of {column}", f1(gold, [label in each for each in found])


def language_figures(predictor: Predictor, data_dir: Path) -> Iterator[Figure]:
    """Many sentences that plainly complain have no label at all, so the labelled ones are also scored alone."""
    whole, annotated = {}, {}
    for language in ("en", *_LANGUAGES):
        paths = sorted(data_dir.glob(f"m-absa/*-{language}.txt"))
        lines = [line.split("####") for path in paths for line in path.read_text(encoding="utf-8").splitlines()]
        gold = ["'negative']" in labels for _, labels in lines]  # Some lists are not valid Python.
        found = ["complaint" in each for each in labels_in(predictor, [text for text, _ in lines])]
        has_label = [labels.strip() != "[]" for _, labels in lines]
        whole[language] = f1(gold, found)
        annotated[language] = f1([*compress(gold, has_label)], [*compress(found, has_label)])
    for name, scores in {"all sentences": whole, "sentences with a label": annotated}.items():
        yield from ((f"m-absa, {name}, {language}: F1 of negative", score) for language, score in scores.items())
        yield f"m-absa, {name}: the mean without English", fmean(scores[language] for language in _LANGUAGES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="included:reviews")
    parser.add_argument("--data_dir", type=Path, required=True)
    parser.add_argument("--split", choices=["test", "validation"], default="test")
    arguments = parser.parse_args()
    predictor, data_dir = open_predictor(arguments.model), arguments.data_dir
    figures = [each for of in (sentence_figures, opinion_figures) for each in of(predictor, data_dir, arguments.split)]
    if arguments.split == "test":
        figures += [each for of in (patient_figures, app_figures, language_figures) for each in of(predictor, data_dir)]
    print_table(["Figure", "Percent"], [[name, f"{100 * value:.1f}"] for name, value in figures])


if __name__ == "__main__":
    main()

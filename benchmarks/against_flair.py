"""How long we take to reach the validation ABSA-F1 that Flair reaches in four epochs, on the restaurants."""

import argparse
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from modeling_gbm_mtl.corpora.corpus import Corpus, read_corpus
from modeling_gbm_mtl.corpora.recipe import load_recipe
from modeling_gbm_mtl.evaluation.scoring import all_scores, judge
from modeling_gbm_mtl.model.annotations import Example, Mark, Words
from modeling_gbm_mtl.model.prediction import Analysis
from modeling_gbm_mtl.training import train

from .machine import print_table


def run_flair(python: str, action: str, folder: Path, *arguments: str) -> dict[str, Any]:
    script = Path(__file__).with_name("flair_peer.py")
    subprocess.run([python, script, action, folder, *arguments], check=True, stdout=sys.stderr)
    return json.loads((folder / "result.json").read_text())


def for_flair(example: Example) -> dict[str, Any]:
    words = Words(example.words or [])
    row: dict[str, Any] = {"words": [example.text[start:end] for start, end in words.ranges]}
    for task in ("polarity", "opinion"):
        touched = ((words.touched_by(mark.span), mark.label or task) for mark in example.marks.get(task, ()))
        row[task] = [(span.start, span.stop, label) for span, label in touched]
    return row


def from_flair(example: Example, spans: Sequence[tuple[int, int, str]]) -> Analysis:
    words = Words(example.words or [])
    found = [Mark(label, words.span(start, stop - 1)) for start, stop, label in spans]
    return Analysis(example, words, [], {"aspect": [], "opinion": [], "polarity": found})


def flair_score(corpus: Corpus, spans: Sequence[Sequence[tuple[int, int, str]]]) -> float:
    analyses = list(map(from_flair, corpus.examples("validation"), spans))
    return all_scores(judge(corpus.split("validation"), corpus.tasks, lambda *_: analyses))["aspect_polarity_f1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flair_python", help="the Python of an environment with flair")
    parser.add_argument("folder", type=Path, help="a new folder, where Flair's model stays for prediction_speed")
    parser.add_argument("--epochs", type=int, nargs="+", default=[2, 3], help="our schedules to try")
    parser.add_argument("--task", default="absa", help="a recipe with the tasks of absa, on text split into words")
    options = parser.parse_args()
    recipe = load_recipe(options.task)
    corpus = read_corpus(recipe)
    options.folder.mkdir(parents=True)
    for split in ("train", "validation"):
        (options.folder / f"{split}.json").write_text(json.dumps(list(map(for_flair, corpus.examples(split)))))

    flair = run_flair(options.flair_python, "train", options.folder, str(recipe.encoder))
    runs = {"Flair, 4 epochs": (flair_score(corpus, flair["spans"]), flair["seconds"])}
    for epochs in options.epochs:
        # As Flair was run: fp32, no validation on the way, and the last weights.
        folder, quiet = options.folder / f"ours-{epochs}", {"eval_strategy": "no", "save_strategy": "no"}
        ours = train(options.task, num_train_epochs=epochs, output_dir=folder, bf16=False, training=quiet)
        runs[f"`small`, {epochs} epochs"] = ours["eval_aspect_polarity_f1"], ours["train_runtime"]
    rows = [[name, f"{score:.4f}", f"{seconds:.0f}"] for name, (score, seconds) in runs.items()]
    print_table(["Training", "Validation ABSA-F1", "Seconds"], rows)


if __name__ == "__main__":
    main()

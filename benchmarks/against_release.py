"""Whole commands of this checkout against those of another, such as `git worktree add ../release de0ac89`.

Both run in this environment. Flags that are not listed here go to `train`.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from modeling_gbm_mtl.corpora.corpus import read_corpus
from modeling_gbm_mtl.corpora.recipe import load_recipe

from .machine import print_table
from .texts import as_raw_text

HERE = Path(__file__).parents[1]
PARTS = ("predict", "export", "train")
RECIPES = ("absa-restaurant", "absa-laptop", "absa-mams")


class Seconds(NamedTuple):
    cpu: float
    wall: float


def timed(checkout: Path, *words: object) -> Seconds:
    start, before = time.perf_counter(), os.times()
    command = [sys.executable, "-m", "gbm_mtl_commands", *map(str, words)]
    subprocess.run(command, cwd=checkout, stdout=subprocess.DEVNULL, check=True)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Seconds(cpu, time.perf_counter() - start)


def distinct_sentences(recipes: Sequence[str], count: int) -> list[str]:
    """A sentence that is repeated would be run only once."""
    corpora = (read_corpus(load_recipe(name)) for name in recipes)
    examples = (example for corpus in corpora for example in corpus.examples("train", "validation", "test"))
    texts = (as_raw_text(example).text for example in examples)
    return list(islice(dict.fromkeys(" ".join(text.split()) for text in texts), count))


def compared(name: str, checkouts: dict[str, Path], *words: object, rounds: int = 1) -> list[str]:
    """The best of each checkout's `rounds`, taken in turn. `{side}` in a word becomes the checkout's name."""
    runs = [
        [timed(folder, *(str(word).replace("{side}", side) for word in words)) for side, folder in checkouts.items()]
        for _ in range(rounds)
    ]
    old, new = map(min, zip(*runs, strict=True))
    return [name, f"{old.cpu:.1f} s", f"{new.cpu:.1f} s", f"{old.cpu / new.cpu:.2f}", f"{old.wall / new.wall:.2f}"]


def rows(options: argparse.Namespace, training_flags: Sequence[str], folder: Path) -> Iterator[list[str]]:
    checkouts, model = {"release": options.release.resolve(), "now": HERE}, options.model.resolve()
    texts = distinct_sentences(options.recipes, options.sentences)
    many, one = folder / "many.txt", folder / "one.txt"
    many.write_text("\n".join(texts), encoding="utf-8")
    one.write_text(texts[0], encoding="utf-8")
    if "predict" in options.parts:
        yield compared(f"`predict`, {len(texts):,} sentences", checkouts, "predict", model, many)
        yield compared("`predict`, one sentence", checkouts, "predict", model, one, rounds=options.rounds)
    if "export" in options.parts:
        export = folder / "int8-{side}"
        yield compared("`export --int8`", checkouts, "export", model, export, "--int8")
        old, new = (sum(file.stat().st_size for file in (folder / f"int8-{side}").iterdir()) for side in checkouts)
        yield ["Size of the export", f"{old / 1e6:.1f} MB", f"{new / 1e6:.1f} MB", f"{old / new:.2f}", ""]
        yield compared(f"The export, {len(texts):,} sentences", checkouts, "predict", export, many)
        yield compared("The export, one sentence", checkouts, "predict", export, one, rounds=options.rounds)
    if "train" in options.parts:
        flags = ["--task", options.recipes[0], "--num_train_epochs", 1, "--output_dir", folder / "run-{side}"]
        yield compared("`train`, one epoch", checkouts, "train", *flags, *training_flags)
        scores = (json.loads((folder / f"run-{side}" / "all_results.json").read_text()) for side in checkouts)
        yield ["Its validation ABSA-F1", *(f"{100 * each['eval_aspect_polarity_f1']:.1f}" for each in scores), "", ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("release", type=Path, help="the other checkout")
    parser.add_argument("model", type=Path, help="a checkpoint that both can open")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--recipes", nargs="+", default=RECIPES, help="give the sentences; the first is trained")
    parser.add_argument("--sentences", type=int, default=8000)
    parser.add_argument("--rounds", type=int, default=2, help="of the commands on one sentence")
    with TemporaryDirectory() as folder:
        table = rows(*parser.parse_known_args(), Path(folder))
        print_table(["CPU time", "Release", "Now", "Ratio", "Ratio of wall time"], table)


if __name__ == "__main__":
    main()

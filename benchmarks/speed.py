"""Whole commands on long reviews, beside other tools and at ten times the size, in the CPU time of one thread."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import NamedTuple

import torch

from modeling_gbm_mtl.evaluation.scoring import all_scores, analyse, judge
from modeling_gbm_mtl.model.annotations import Mark
from modeling_gbm_mtl.runtime.predictors import open_predictor

from .long_reviews import long_reviews, write_csv
from .machine import matmul_rate, print_table
from .reviews import STATEMENTS, labelled

_HERE = Path(__file__).parents[1]
_PEERS = Path(__file__).with_name("peers")
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS"], "1")
_SENTIMENT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


class Cost(NamedTuple):
    seconds: float
    mebibytes: float
    matmul_rate: float  # Meanwhile. A core that shares its circuits with a busy one is slower, even in CPU time.

    def row(self, name: str, reviews: int) -> list[str]:
        return [name, f"{reviews:,}", f"{self.seconds:.0f}", f"{self.mebibytes:,.0f}", f"{self.matmul_rate / 1e9:.0f}"]


def cost_of(*command: object, checkout: Path = _HERE) -> Cost:
    """A child's peak memory is at least ours."""
    environment = os.environ | _ONE_THREAD | {"PYTHONPATH": str(checkout)}
    with subprocess.Popen(list(map(str, command)), cwd=checkout, env=environment, stdout=subprocess.DEVNULL) as process:
        rates = [matmul_rate(tries=1)]
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            time.sleep(3)
            rates.append(matmul_rate(tries=1))
        _, status, used = ended
        if status:
            raise SystemExit(f"This failed: {command}")
        return Cost(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, fmean(rates))


def cost_rows(options: argparse.Namespace, folder: Path) -> Iterator[list[str]]:
    count = options.reviews
    texts = long_reviews(10 * count if options.ten_times else count, options.data_dir)

    def export(size: int) -> Path:
        return write_csv(folder / "reviews.csv", texts[:size])

    def ours(command: str, size: int, *flags: str, checkout: Path = _HERE) -> Cost:
        output = folder / ("report.html" if command == "report" else "findings.jsonl")
        output.unlink(missing_ok=True)
        words = [command, export(size), "--output", output, *flags]
        return cost_of(sys.executable, "-m", "gbm_mtl_commands", *words, checkout=checkout)

    for name, checkout in {"`report`": _HERE, **{f"`report` of {each}": each for each in options.checkout}}.items():
        ours("report", 5, checkout=checkout)  # The first run unpacks the model.
        yield ours("report", count, checkout=checkout).row(name, count)
    if options.bertopic:
        cost = cost_of(options.bertopic, _PEERS / "stock_topics.py", export(count))
        yield cost.row("The stock sentiment pipeline, then BERTopic", count)
    if options.flair:
        yield ours("predict", count).row("`predict`", count)
        yield ours("predict", count, "--tasks", STATEMENTS).row("`predict --tasks statements`", count)
        yield cost_of(options.flair, _PEERS / "flair_taggers.py", export(count)).row("Flair", count)
    if options.ten_times:
        yield ours("report", 10 * count).row("`report`", 10 * count)


def score_rows(data_dir: Path) -> Iterator[list[str]]:
    """Both are judged on our sentences. The stock pipeline's negative ones are its complaints."""
    from transformers import pipeline

    predictor, sentiment = open_predictor("included:reviews"), pipeline("sentiment-analysis", _SENTIMENT_MODEL)
    task = predictor.tasks[STATEMENTS].config
    examples = labelled("real-statements-unseen", "validation", task, data_dir)
    ours = analyse(predictor, examples, [STATEMENTS])

    def complaints(text: str, sentences: Sequence[tuple[int, int]]) -> list[Mark]:
        found = (sentiment(text[start:end], truncation=True)[0]["label"] for start, end in sentences)
        return [Mark("complaint", span) for span, label in zip(sentences, found, strict=True) if label == "NEGATIVE"]

    stock = [replace(each, marks={STATEMENTS: complaints(each.source.text, each.sentences)}) for each in ours]
    for name, analyses in {"gbm-mtl": ours, "The stock sentiment pipeline": stock}.items():
        scores = all_scores(judge({"data": examples}, [task], lambda *_, found=analyses: found))
        sentences = sum(len(each.sentences) for each in analyses)
        yield [name, f"{sentences:,}", f"{100 * scores[f'{STATEMENTS}_complaint_f1']:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", type=Path, required=True)
    parser.add_argument("--reviews", type=int, default=1000)
    parser.add_argument("--bertopic", metavar="PYTHON", help="that of an environment with bertopic and spacy")
    parser.add_argument("--flair", metavar="PYTHON", help="that of an environment with flair")
    parser.add_argument("--checkout", type=Path, action="append", default=[], help="another version of gbm-mtl")
    parser.add_argument("--ten_times", action="store_true", help="also report on ten times the reviews")
    options = parser.parse_args()
    torch.set_num_threads(1)
    with TemporaryDirectory() as folder:
        header = ["Command", "Reviews", "CPU seconds", "Peak MiB", "The core's GFLOP/s meanwhile"]
        print_table(header, cost_rows(options, Path(folder)))
    if options.bertopic:
        print_table(["Model", "Sentences", "F1 of which sentences complain"], score_rows(options.data_dir))


if __name__ == "__main__":
    main()

"""How fast the default precision is with the model already open, and how far it finds what float32 finds."""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.prediction import predicted_chunks
from modeling_gbm_mtl.runtime.predictors import open_predictor

from .long_reviews import long_reviews
from .machine import print_table

Findings = dict[str, set[object]]  # By task.


def findings(model: str, dtype: str | None, texts: Sequence[str]) -> tuple[Findings, float]:
    """With the CPU seconds that they took."""
    predictor = open_predictor(model, device="cpu", dtype=dtype, threads=1)
    start = time.process_time()
    analyses = [each for chunk in predicted_chunks(predictor, map(Example, texts)) for each in chunk]
    seconds = time.process_time() - start
    return {
        task: {(row, m.span, m.target, m.label) for row, each in enumerate(analyses) for m in each.marks[task]}
        for task in predictor.tasks
    }, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="included:reviews")
    parser.add_argument("--dtype", help="the precision to try in place of the default")
    parser.add_argument("--data_dir", type=Path)
    parser.add_argument("--reviews", type=int, default=150)
    parser.add_argument("--file", type=Path, help="your own texts, one on each line, in place of the long reviews")
    options = parser.parse_args()
    if options.file:
        texts = options.file.read_text(encoding="utf-8").splitlines()
    else:
        texts = long_reviews(options.reviews, options.data_dir)
    (exact, slow), (rough, fast) = (findings(options.model, dtype, texts) for dtype in ("float32", options.dtype))
    rows = [
        [task, len(found), f"{2 * len(found & rough[task]) / (len(found) + len(rough[task])):.1%}"]
        for task, found in exact.items()
        if found
    ]
    print_table(["Task", "Findings in float32", "F1 against those"], rows)
    print(f"\n{fast:.1f} CPU seconds, against {slow:.1f} in float32.")


if __name__ == "__main__":
    main()

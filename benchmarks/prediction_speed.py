"""Raw text to results with the model already open: the speed and the agreement of each way to run it."""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from modeling_gbm_mtl.corpora.held_out import held_out_data
from modeling_gbm_mtl.evaluation.scoring import all_scores, analyse, judge
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.prediction import Predictor
from modeling_gbm_mtl.runtime.checkpoints import load_config, load_model
from modeling_gbm_mtl.runtime.exports.export import export
from modeling_gbm_mtl.runtime.hardware import cpu_has_bf16
from modeling_gbm_mtl.runtime.predictors import open_predictor

from .machine import matmul_rate, print_table
from .texts import as_raw_text


def seconds_of(run: Callable[[], object]) -> float:
    """CPU time, which other work on the machine disturbs less than wall time. Measure with OMP_NUM_THREADS=1."""
    times = []
    for _ in range(2):
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    return min(times)


def our_seconds(model: str, texts: Sequence[str], dtype: str | None = None) -> float:
    # A new predictor each time, so that no word is remembered from the last.
    predictors = [open_predictor(model, device="cpu", dtype=dtype) for _ in range(2)]

    def run() -> object:
        predictor = predictors.pop()
        return list(map(predictor.as_result, predictor([Example(text) for text in texts])))

    return seconds_of(run)


def findings(predictor: Predictor, texts: Sequence[str], batch_size: int = 32) -> set[object]:
    return {
        (row, task, mark.span, mark.target, mark.label, mark.category and mark.category.label)
        for row, analysis in enumerate(predictor([Example(text) for text in texts], batch_size=batch_size))
        for task, marks in analysis.marks.items()
        for mark in marks
    }


def agreement(first: set[object], second: set[object]) -> str:
    """The F1 of one set of findings against the other."""
    return f"{2 * len(first & second) / (len(first) + len(second)):.2%}" if first or second else ""


def operations(model: str, texts: Sequence[str]) -> int:
    """Two for each weight of a linear layer and each token."""
    encode = open_predictor(model).encode
    windows = {window for text in texts for window in encode(Example(text), ["words"]).windows["words"]}
    weights = sum(layer.weight.numel() for layer in load_model(model).modules() if isinstance(layer, torch.nn.Linear))
    return 2 * weights * sum(len(window.input_ids) for window in windows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a checkpoint of the recipe absa")
    parser.add_argument("--export", help="its int8 export, if you have made one")
    options = parser.parse_args()
    config = load_config(options.model)
    sources = held_out_data(options.model, config, "validation")
    texts = [as_raw_text(example).text for examples in sources.values() for example in examples]
    work = operations(options.model, texts)

    rows, exact = [], None
    with TemporaryDirectory() as folder:
        if not options.export:
            export(options.model, Path(folder), int8=True)
        for name, model, dtype, unit in (
            ("`--dtype float32`", options.model, "float32", torch.float32),
            ("No flags", options.model, None, torch.bfloat16 if cpu_has_bf16() else torch.float32),
            ("int8 export", options.export or folder, None, torch.int8),
        ):
            seconds, predictor = our_seconds(model, texts, dtype), open_predictor(model, device="cpu", dtype=dtype)
            found, rate = findings(predictor, texts), matmul_rate(dtype=unit)
            scores = all_scores(judge(sources, config.task_configs, partial(analyse, predictor)))
            share = f"{work * torch.get_num_threads() / seconds / rate:.0%} of {rate / 1e9:.0f} GOP/s"
            rows.append([name, round(len(texts) / seconds), share, f"{100 * scores['aspect_polarity_f1']:.1f}"])
            if exact is None:
                exact = found
                rows[-1] += ["", ""]
            else:
                rows[-1] += [agreement(found, exact), agreement(found, findings(predictor, texts, batch_size=5))]
    header = ["Prediction", "Sentences a CPU second", "Share of the matrix rate", "Validation ABSA-F1"]
    print_table([*header, "Agreement with float32", "With itself in batches of 5"], rows)


if __name__ == "__main__":
    main()

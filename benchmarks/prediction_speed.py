"""Raw text to results with the model already open: the speed and the agreement of each way to run it."""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from transformers import AutoModelForTokenClassification, pipeline

from modeling_gbm_mtl.corpora.held_out import held_out_data
from modeling_gbm_mtl.evaluation.scoring import all_scores, analyse, judge
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.prediction import Predictor
from modeling_gbm_mtl.runtime.checkpoints import load_config, load_model, load_tokenizer
from modeling_gbm_mtl.runtime.exports.export import export
from modeling_gbm_mtl.runtime.hardware import cpu_has_bf16
from modeling_gbm_mtl.runtime.predictors import open_predictor

from .against_flair import run_flair
from .machine import matmul_rate, print_table
from .texts import as_raw_text

FLAIR_MODES = {"default": "Flair, as it comes", "shared": "Flair, sharing one encoder pass"}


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


def stock_seconds(model: str, texts: Sequence[str]) -> float:
    """With heads that mark nothing, and texts sorted by length: both spare the stock pipeline work."""
    ours, total = load_model(model), 0.0
    for task in ours.tasks.values():
        config = ours.config.encoder_config
        config.id2label = dict(enumerate(["O", *task.classes[1:]]))
        network = AutoModelForTokenClassification.from_config(config).eval()
        network.classifier.bias.data[0] = 100
        options = {"tokenizer": load_tokenizer(model), "aggregation_strategy": "first", "device": "cpu"}
        stock = pipeline("token-classification", model=network, batch_size=32, **options)
        total += seconds_of(partial(stock, sorted(texts, key=len)))
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a checkpoint of the recipe absa")
    parser.add_argument("--export", help="its int8 export, if you have made one")
    parser.add_argument("--stock", action="store_true", help="also time a stock pipeline for each task")
    parser.add_argument("--flair", nargs=2, metavar=("PYTHON", "FOLDER"), help="as given to against_flair")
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
    others = {"A stock pipeline per task": stock_seconds(options.model, texts)} if options.stock else {}
    if options.flair:
        python, flair_folder = options.flair[0], Path(options.flair[1])
        (flair_folder / "texts.json").write_text(json.dumps(texts))
        for mode, name in FLAIR_MODES.items():
            others[name] = run_flair(python, "predict", flair_folder, mode)["seconds"]
    rows += [[name, round(len(texts) / seconds), *[""] * 4] for name, seconds in others.items()]
    header = ["Prediction", "Sentences a CPU second", "Share of the matrix rate", "Validation ABSA-F1"]
    print_table([*header, "Agreement with float32", "With itself in batches of 5"], rows)


if __name__ == "__main__":
    main()

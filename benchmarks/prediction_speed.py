"""Sentences a second from raw text to spans: PyTorch, the exports, a stock pipeline per task, and Flair."""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from transformers import AutoModelForTokenClassification, pipeline

from modeling_gbm_mtl.annotations import Example
from modeling_gbm_mtl.checkpoints import load_model, load_tokenizer
from modeling_gbm_mtl.corpora.held_out import held_out_data
from modeling_gbm_mtl.evaluation.scoring import all_scores, analyse, judge
from modeling_gbm_mtl.serving.export import export
from modeling_gbm_mtl.serving.runtime import open_predictor

from .against_flair import run_flair
from .machine import print_table
from .texts import as_raw_text

FLAIR_MODES = {"default": "Flair, as it comes", "shared": "Flair, sharing one encoder pass"}


def seconds_of(run: Callable[[], object]) -> float:
    times = []
    for _ in range(2):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def our_seconds(model: str, texts: Sequence[str]) -> float:
    # A new predictor each time, so that no word is remembered from the last.
    predictors = [open_predictor(model, device="cpu") for _ in range(2)]

    def run() -> object:
        predictor = predictors.pop()
        return list(map(predictor.as_result, predictor([Example(text) for text in texts])))

    return seconds_of(run)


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
    parser.add_argument("--flair", nargs=2, metavar=("PYTHON", "FOLDER"), help="as given to against_flair")
    options = parser.parse_args()
    config = open_predictor(options.model).config
    sources = held_out_data(options.model, config, "validation")
    texts = [as_raw_text(example).text for examples in sources.values() for example in examples]

    seconds, scores = {}, {}
    with TemporaryDirectory() as folder:
        models = {"PyTorch, fp32": options.model, "ONNX, fp32": f"{folder}/fp32", "ONNX, int8": f"{folder}/int8"}
        for name in ("fp32", "int8"):
            export(options.model, Path(folder, name), int8=name == "int8")
        for name, model in models.items():
            seconds[name] = our_seconds(model, texts)
            judged = judge(sources, config.task_configs, partial(analyse, open_predictor(model)))
            scores[name] = f"{all_scores(judged)['aspect_polarity_f1']:.4f}"
    seconds["A stock pipeline per task"] = stock_seconds(options.model, texts)
    if options.flair:
        python, flair_folder = options.flair[0], Path(options.flair[1])
        (flair_folder / "texts.json").write_text(json.dumps(texts))
        for mode, name in FLAIR_MODES.items():
            seconds[name] = run_flair(python, "predict", flair_folder, mode)["seconds"]
    rows = [
        [name, f"{len(texts) / each:.0f}", f"{each / seconds['ONNX, int8']:.2f}", scores.get(name, "")]
        for name, each in seconds.items()
    ]
    print_table(["Prediction", "Sentences a second", "int8's ratio", "Validation ABSA-F1"], rows)


if __name__ == "__main__":
    main()

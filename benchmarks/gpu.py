"""Training and prediction on a GPU, in each precision. Downloads nothing: the encoder is base-size and random."""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from transformers import BertConfig, BertModel, BertTokenizer

from data_scripts.public import DATA_SETS
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.runtime.predictors import open_predictor

from .machine import print_table

PRECISIONS = {"float32": ["--bf16", "false"], "float16": ["--fp16"], "bfloat16": ["--bf16"]}


def measure(device: str, dtype: str, folder: Path, encoder: BertConfig, steps: int) -> list[object]:
    lines = DATA_SETS["sample"].splits(None)["train"].read_text(encoding="utf-8").splitlines()
    texts = [json.loads(line)["text"] for line in lines]
    words = sorted({word.strip(".,!?") for text in texts for word in text.lower().split()})
    pieces = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *".,!?", *filter(None, words)])
    BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)}).save_pretrained(folder / "encoder")
    BertModel(encoder).save_pretrained(folder / "encoder")

    # In a process of its own: Accelerate's precision holds for a whole process.
    flags = ["--task", "sample", "--preset", "base", "--encoder", folder / "encoder", "--output_dir", folder / dtype]
    flags += ["--max_steps", steps, "--eval_strategy", "no", "--save_strategy", "no", *PRECISIONS[dtype]]
    trained = subprocess.check_output([sys.executable, "-m", "gbm_mtl_commands", "train", *map(str, flags)])

    predictor = open_predictor(str(folder / dtype), device=device, dtype=dtype)
    predictor([Example(text) for text in texts], batch_size=256)
    queries = [Example(f"{words[number % len(words)]} {texts[number % len(texts)]}") for number in range(20 * steps)]
    start = time.perf_counter()
    predictor(queries, batch_size=256)
    rate = len(queries) / (time.perf_counter() - start)
    return [dtype, f"{json.loads(trained)['train_samples_per_second']:.0f}", f"{rate:.0f}"]


def main() -> None:
    if not torch.cuda.is_available():
        print("Skipped: there is no CUDA GPU.")
        return
    with TemporaryDirectory() as folder:
        rows = [measure("cuda", dtype, Path(folder), BertConfig(), steps=300) for dtype in PRECISIONS]
    print_table(["Precision", "Training, sentences a second", "Prediction, sentences a second"], rows, "cuda")


if __name__ == "__main__":
    main()

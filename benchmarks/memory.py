"""The peak memory of `gbm-mtl predict` at 5,000 and at 50,000 rows."""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from data_scripts.public import DATA_SETS

from .machine import print_table


def write_reviews(path: Path, count: int) -> None:
    lines = DATA_SETS["sample"].splits(None)["train"].read_text(encoding="utf-8").splitlines()
    sentences, rng = [json.loads(line)["text"] for line in lines], random.Random(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        # A new word in each row, so that no row repeats and whatever remembers words has to grow.
        rows = ([row, f"Order x{row}: {rng.choice(sentences)}"] for row in range(count))
        csv.writer(file).writerows([["id", "text"], *rows])


def measure(model: str, folder: Path, count: int) -> list[object]:
    write_reviews(folder / "in.csv", count)
    command = [sys.executable, "-m", "gbm_mtl_commands", "predict", model, folder / "in.csv"]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        results = sum(1 for _ in process.stdout)
        _, status, usage = os.wait4(process.pid, 0)
    assert (status, results) == (0, count)
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return [f"{count:,}", f"{peak:.0f}", f"{usage.ru_utime + usage.ru_stime:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--rows", type=int, nargs="+", default=[5_000, 50_000])
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        rows = [measure(options.model, Path(folder), count) for count in options.rows]
    print_table(["Rows", "Peak MiB", "CPU seconds"], rows)


if __name__ == "__main__":
    main()

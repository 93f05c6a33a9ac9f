"""Texts a second on one and two Ray workers, beside one and two plain processes. Each has one thread."""

import argparse
import statistics
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from pyarrow.parquet import read_metadata

from .machine import print_table
from .server_load import predict_rate, write_texts, written_reviews


def plain_rate(model: str, texts: list[str], processes: int) -> float:
    """Two processes that share nothing show what the hardware allows two workers."""
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        runs = [pool.submit(predict_rate, model, texts, 1, "parquet") for _ in range(processes)]
        return sum(run.result() for run in runs)


def ray_rate(model: str, texts: list[str], workers: int) -> float:
    """The slope of the rows written over time, without the start-up and the last parts, when a worker is idle."""
    with TemporaryDirectory() as folder:
        source, output = write_texts(Path(folder, "in.jsonl"), texts), Path(folder, "out")
        flags = ["--output", output, "--engine", "ray", "--workers", workers, "--threads", 1]
        subprocess.run(
            [sys.executable, "-m", "gbm_mtl_commands", "predict", model, source, *map(str, flags)], check=True
        )
        parts = sorted((part.stat().st_mtime, read_metadata(part).num_rows) for part in output.glob("part-*"))
    times, rows = zip(*parts[workers - 1 : -workers], strict=True)
    return statistics.linear_regression(times, list(accumulate(rows))).slope


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="included:reviews")
    parser.add_argument("--texts", type=int, default=7000, help="for each process or worker")
    arguments = parser.parse_args()
    model, count = arguments.model, arguments.texts
    rates = {f"Plain `predict`, {n} process(es)": plain_rate(model, written_reviews(count), n) for n in (1, 2)}
    rates |= {f"Ray, {n} worker(s)": ray_rate(model, written_reviews(n * count), n) for n in (1, 2)}
    plain = next(iter(rates.values()))
    rows = [[name, f"{rate:.0f}", f"{rate / plain:.2f}", f"{1e8 / rate / 3600:.0f}"] for name, rate in rates.items()]
    print(f"\nThe texts have {statistics.mean(map(len, written_reviews(count))):.0f} characters on average.")
    print_table(["Run", "Texts/s", "Relative", "Hours for 100 million"], rows)


if __name__ == "__main__":
    main()

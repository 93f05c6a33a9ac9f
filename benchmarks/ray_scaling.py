"""What a second Ray worker gains. With a free core for each, a run takes about as long as its busiest process."""

import argparse
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from gbm_mtl_reviews.store.embeddings import EMBEDDINGS

from .long_reviews import long_reviews, write_csv
from .machine import print_table
from .speed import cost_of


def row(source: Path, workers: int) -> list[str]:
    flags = ["--output", source.with_name(f"results-{workers}"), "--engine", "ray", "--workers", workers]
    command = [sys.executable, "-m", "gbm_mtl_commands", "predict", source, *flags, "--threads", 1]
    start, seconds = time.perf_counter(), {}
    with psutil.Popen(list(map(str, command))) as driver:
        while driver.poll() is None:
            with suppress(psutil.Error):  # A process has just ended.
                for process in (driver, *driver.children(recursive=True)):
                    seconds[process.pid] = sum(process.cpu_times()[:2])
            time.sleep(0.5)
        if driver.wait():
            raise SystemExit(f"This failed: {command}")
    figures = max(seconds.values()), sum(seconds.values()), time.perf_counter() - start
    return [str(workers), *(f"{each:.0f}" for each in figures)]


def report_rows(results: Path, reviews: int) -> Iterator[list[str]]:
    command = sys.executable, "-m", "gbm_mtl_commands", "report", results, "--output", results.with_suffix(".html")
    yield cost_of(*command).row("With the workers' embeddings", reviews)
    shutil.rmtree(results / EMBEDDINGS)
    yield cost_of(*command).row("Without them", reviews)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", type=Path)
    parser.add_argument("--reviews", type=int, default=2000)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        source = write_csv(Path(folder, "reviews.csv"), long_reviews(options.reviews, options.data_dir))
        header = ["Workers", "CPU seconds of the busiest process", "Of all processes", "Seconds on the clock"]
        print_table(header, (row(source, workers) for workers in (1, 2)))
        header = ["`report` on the results", "Reviews", "CPU seconds", "Peak MiB", "The core's GFLOP/s meanwhile"]
        print_table(header, report_rows(source.with_name("results-2"), options.reviews))


if __name__ == "__main__":
    main()

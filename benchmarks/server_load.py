"""The server's latency, its rate beside that of predict in CPU time, and its memory over many requests."""

import argparse
import asyncio
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice, takewhile
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import psutil

import data_scripts
from gbm_mtl_commands.process import collect_garbage_seldom, keep_freed_memory, keep_more_kernels
from gbm_mtl_reviews.bulk.finder import Finder, ModelOptions
from gbm_mtl_reviews.bulk.job import Job
from gbm_mtl_reviews.intake import Reader
from modeling_gbm_mtl.model.segmentation import Segmenter
from modeling_gbm_mtl.runtime.languages import evidence

from .machine import print_table

CLIENTS = 16
WARM_UP = 200


def written_reviews(count: int) -> list[str]:
    """They repeat only after thousands, since the predictor runs a repeated sentence of a batch once."""
    files = sorted(Path(data_scripts.__file__).with_name("written").glob("train-*.jsonl"))
    texts = list(dict.fromkeys(json.loads(line)["text"] for file in files for line in file.read_bytes().splitlines()))
    Random(0).shuffle(texts)
    # One that is taken for another language would add the time of opening the second model.
    return list(islice(cycle(text for text in texts if next(iter(evidence(text)), None) == "en"), count))


def write_texts(path: Path, texts: Iterable[str]) -> Path:
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def predict_rate(model: str, texts: Sequence[str], threads: int | None) -> float:
    """Texts a CPU second from a file to a file, after the first few."""
    finder = Finder(ModelOptions(model=model, threads=threads))
    with TemporaryDirectory() as folder:
        for part in (texts[:WARM_UP], texts[WARM_UP:]):
            source = Reader(write_texts(Path(folder, "in.jsonl"), part))
            start = time.process_time()
            Job(source, finder, finder.options).write_to_file(Path(folder, "out"), "jsonl", overwrite=True)
        return len(part) / (time.process_time() - start)


@contextmanager
def server(model: str, threads: int | None) -> Iterator[tuple[psutil.Process, int]]:
    command = [sys.executable, "-m", "gbm_mtl_commands", "serve", model, "--port", "0"]
    with psutil.Popen(command + ["--threads", str(threads)] * bool(threads), stderr=subprocess.PIPE) as process:
        try:
            yield process, next(int(line.rpartition(b":")[2]) for line in process.stderr if line.startswith(b"Serving"))
        finally:
            process.terminate()


async def send(port: int, texts: Iterable[str], clients: int) -> list[float]:
    """Each request's seconds. A bare client, since an HTTP library would take the cores from the server."""
    waiting, seconds = iter(texts), []

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for text in waiting:
            body, start = json.dumps({"inputs": text}).encode(), time.perf_counter()
            writer.write(b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), head
            await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            seconds.append(time.perf_counter() - start)
        writer.close()

    await asyncio.gather(*(client() for _ in range(clients)))
    return seconds


async def beside_a_long_text(port: int, sentences: Sequence[str], long_text: str) -> list[float]:
    long_request = asyncio.create_task(send(port, [long_text], 1))
    seconds = await send(port, takewhile(lambda _: not long_request.done(), cycle(sentences)), 1)
    await long_request
    return seconds


def speed_rows(model: str, threads: int | None, count: int) -> list[list[str]]:
    texts, split = written_reviews(WARM_UP + count), Segmenter()
    sentences = [text[words[0][0] : words[-1][1]] for text in texts[:50] for words in split(text)[:1]]
    keep_freed_memory()  # As the commands do.
    keep_more_kernels()
    collect_garbage_seldom()
    bulk = predict_rate(model, texts, threads)
    with server(model, threads) as (process, port):
        asyncio.run(send(port, texts[:WARM_UP], CLIENTS))
        start = sum(process.cpu_times()[:2])
        asyncio.run(send(port, texts[WARM_UP:], CLIENTS))
        rate = count / (sum(process.cpu_times()[:2]) - start)
        alone = asyncio.run(send(port, sentences, 1))
        beside = asyncio.run(beside_a_long_text(port, sentences, long_text := " ".join(texts)[:50_000]))
    return [
        [f"`predict`, on texts of {statistics.mean(map(len, texts)):.0f} characters", f"{bulk:.0f} texts a CPU second"],
        [f"{CLIENTS} clients, one text a request", f"{rate:.0f} texts a CPU second ({rate / bulk:.0%} of `predict`)"],
        ["One client, one sentence", f"median {1000 * statistics.median(alone):.0f} ms"],
        [
            f"The same beside a text of {len(long_text):,} characters",
            f"median {1000 * statistics.median(beside):.0f} ms, longest {1000 * max(beside):.0f} ms",
        ],
    ]


def memory_rows(model: str, threads: int | None, count: int) -> Iterator[list[str]]:
    # Each has a new word, as real traffic does, so that a cache without a bound would show.
    texts = (f"{text} order{number}" for number, text in enumerate(written_reviews(count)))
    with server(model, threads) as (process, port):
        for step in range(1, 11):
            asyncio.run(send(port, islice(texts, count // 10), CLIENTS))
            yield [f"Memory after {step * (count // 10):,} requests", f"{process.memory_info().rss / 1e6:.0f} MB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["speed", "memory"])
    parser.add_argument("model", nargs="?", default="included:reviews")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--requests", type=int, help="default: 3,000 for speed, and 50,000 for memory")
    arguments = parser.parse_args()
    rows, count = (speed_rows, 3000) if arguments.measure == "speed" else (memory_rows, 50_000)
    print_table(["Measure", "Result"], list(rows(arguments.model, arguments.threads, arguments.requests or count)))


if __name__ == "__main__":
    main()

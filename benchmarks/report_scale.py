"""Time, memory, page size and the delay of a click, for a report of very many saved reviews.

The reviews are made from a file that predict saved. Each joins the sentences of random reviews, and gets a rare word in
some of its opinions, so that texts do not repeat and phrases keep a long tail.
"""

import argparse
import json
import random
import resource
import shutil
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from playwright.sync_api import sync_playwright

from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.model.annotations import Example, Mark, Range
from modeling_gbm_mtl.model.results import Result, from_result, to_result

from .machine import print_table

TASK = TaskConfig("opinion_tuples", "tuples")
ACT = """([selector, value]) => {
  const target = document.querySelector(selector);
  if (value === null) target.click();
  else Object.assign(target, {value}).dispatchEvent(new Event(target.type === "search" ? "input" : "change"));
  document.body.offsetHeight;
}"""
ACTIONS = [
    (".bar", None),
    ("[data-key=clear]", None),
    ("[name=polarity]", "complaint"),
    ("[name='by.branch']", "Branch 3"),
    ("[data-key=clear]", None),
    ("[name=q]", "staff"),
    ("aside li button", None),
]


def made_reviews(saved: Path, count: int, sentences: int) -> Iterator[Result]:
    by_sentence: dict[tuple[str, Range], list[Mark]] = {}
    for line in saved.read_text(encoding="utf-8").splitlines():
        example = from_result(json.loads(line), [TASK])
        for mark in example.marks[TASK.name]:
            by_sentence.setdefault((example.text, mark.sentence or (0, len(example.text))), []).append(mark)
    rng, pool = random.Random(0), list(by_sentence.items())
    for number in range(count):
        text, marks = f"Visit {number}.", []
        for (source, (first, last)), found in rng.sample(pool, sentences):
            shift, text = len(text) + 1 - first, f"{text} {source[first:last]}"
            for mark in found:
                span, target, sentence = (_moved(each, shift) for each in (mark.span, mark.target, mark.sentence))
                marks.append(replace(mark, span=span, target=target, sentence=sentence, topic=None))
        rare = f"too {''.join(rng.choices(string.ascii_lowercase, k=6))}"
        text += f" It was {rare}."
        marks.append(Mark("negative", None, (len(text) - len(rare) - 1, len(text) - 1)))
        day = f"2025-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        meta = {"rating": rng.randint(1, 5), "date": day, "branch": f"Branch {number % 40}"}
        yield to_result(Example(text, {TASK.name: marks}), [TASK]) | {"meta": meta}


def _moved(span: Range | None, shift: int) -> Range | None:
    return span and (span[0] + shift, span[1] + shift)


def slowest_click(page_file: Path) -> float:
    """In milliseconds of the page's own thread, until it is laid out again, which other programs do not disturb."""
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        page.goto(page_file.as_uri(), timeout=0)
        page.wait_for_selector(".bar", timeout=0)
        tools, busy = page.context.new_cdp_session(page), []
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        for action in [None, *ACTIONS]:
            if action:
                page.evaluate(ACT, list(action))
            metrics = tools.send("Performance.getMetrics")["metrics"]
            busy.append(next(1000 * each["value"] for each in metrics if each["name"] == "TaskDuration"))
    delays = [later - earlier for earlier, later in pairwise(busy)]
    print("Milliseconds for each action:", *map(round, delays))
    return max(delays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("saved", type=Path, help="JSON Lines with opinion_tuples")
    parser.add_argument("--reviews", type=int, default=200_000)
    parser.add_argument("--sentences", type=int, default=3, help="with findings, in each review")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the input and the page")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, findings = (arguments.keep or Path(scratch)).resolve(), 0
        with (folder / "saved.jsonl").open("w") as file:
            for result in made_reviews(arguments.saved, arguments.reviews, arguments.sentences):
                findings += len(result[TASK.name])
                print(json.dumps(result), file=file)
        page, start = folder / "report.html", time.perf_counter()
        flags = ["--output", str(page), "--rating", "rating", "--date", "date", "--by", "branch"]
        subprocess.run([sys.executable, "-m", "gbm_mtl_commands", "report", file.name, *flags], check=True)
        seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        row = [f"{arguments.reviews:,}", f"{findings:,}", round(seconds), round(used.ru_utime + used.ru_stime)]
        row += [f"{used.ru_maxrss / 2**20:.2f}", f"{page.stat().st_size / 1e6:.1f}", round(slowest_click(page))]
    print_table(["Reviews", "Findings", "Seconds", "CPU seconds", "GiB", "Page, MB", "Slowest click, ms"], [row])


if __name__ == "__main__":
    main()

"""Time, memory, page size and the delay of a click, for a report of very many saved reviews.

Each review joins random statements from a file that predict saved. Reviews do not repeat, but statements do, so the
sentence encoder has far less to read than it would have in a real file of this size.
"""

import argparse
import json
import random
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

ACT = """(change) => {
  history.pushState(null, "", change === "problem" ? document.querySelector("#problems h3 a").hash : change);
  dispatchEvent(new PopStateEvent("popstate"));
  document.body.offsetHeight;
}"""
VIEWS = ["problem", "#by.branch=Branch+3", "#show=complaint", "#q=refund", "#"]


def made_reviews(saved: Path, count: int, statements: int) -> Iterator[dict[str, Any]]:
    results = map(json.loads, saved.read_text(encoding="utf-8").splitlines())
    pool = [(result["text"][s["start"] : s["end"]], s["label"]) for result in results for s in result["statements"]]
    rng = random.Random(0)
    for number in range(count):
        text, spans = f"Visit {number}.", []
        for words, label in rng.sample(pool, statements):
            spans.append({"start": len(text) + 1, "end": len(text) + 1 + len(words), "label": label})
            text += f" {words}"
        day = f"2025-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        meta = {"rating": rng.randint(1, 5), "date": day, "branch": f"Branch {number % 40}"}
        yield {"text": text, "statements": spans, "meta": meta}


def page_delays(page_file: Path) -> list[float]:
    """Of opening it and of each view, in seconds of the page's own thread, which other programs do not disturb."""
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        tools, busy = page.context.new_cdp_session(page), [0.0]
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.goto(page_file.as_uri(), timeout=0)
        page.wait_for_selector(".problem", timeout=0)
        for view in [None, *VIEWS]:
            if view:
                page.evaluate(ACT, view)
            metrics = tools.send("Performance.getMetrics")["metrics"]
            busy.append(next(each["value"] for each in metrics if each["name"] == "TaskDuration"))
    return [later - earlier for earlier, later in pairwise(busy)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("saved", type=Path, help="JSON Lines with statements")
    parser.add_argument("--reviews", type=int, default=200_000)
    parser.add_argument("--statements", type=int, default=4, help="in each review")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the input and the page")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        with (folder / "saved.jsonl").open("w") as file:
            for result in made_reviews(arguments.saved, arguments.reviews, arguments.statements):
                print(json.dumps(result), file=file)
        page = folder / "report.html"
        flags = ["--output", str(page), "--rating", "rating", "--date", "date", "--by", "branch"]
        subprocess.run([sys.executable, "-m", "gbm_mtl_commands", "report", file.name, *flags], check=True)
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"{arguments.reviews:,} reviews with {arguments.reviews * arguments.statements:,} statements:")
        print(f"{used.ru_utime + used.ru_stime:.0f} s of CPU time and {used.ru_maxrss / 2**20:.2f} GiB")
        opening, *clicks = page_delays(page)
        print(f"The page has {page.stat().st_size / 1e6:.1f} MB, and opens in {opening:.1f} s.")
        print("Seconds for each view:", *(f"{view} {delay:.2f}" for view, delay in zip(VIEWS, clicks, strict=True)))


if __name__ == "__main__":
    main()

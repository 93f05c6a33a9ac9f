"""How long the app takes to open a large project, and to show an edit.

Its reviews join random statements from a file that predict saved, and are grouped by the real encoder. Beside the time
on the clock stands the CPU time of the server and of the page's thread together, which other programs do not disturb.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Page, sync_playwright

from gbm_mtl_reviews.intake import Reader
from gbm_mtl_reviews.shaping.settings import COLUMNS
from gbm_mtl_reviews.store import Origin, Project
from gbm_mtl_reviews.web.app import reading

from .report_scale import made_reviews

# Does something, and ends when the page is drawn anew, so that waiting costs the page nothing.
SHOWN = """(control) => new Promise((resolve) => {
  new MutationObserver((_, self) => (self.disconnect(), resolve(document.body.offsetHeight)))
    .observe(document.querySelector(".content"), { childList: true });
  control.click();
})"""


def make_project(saved: Path, path: Path, reviews: int, statements: int) -> None:
    made = path.with_suffix(".jsonl")
    made.write_text("".join(json.dumps(each) + "\n" for each in made_reviews(saved, reviews, statements)))
    reader = Reader(made)
    found, origin = list(reader), Origin(tuple(reader.saved_tasks))
    with Project.create(path) as project:
        project.save_findings(origin, zip(project.add(found, has_findings=True), found, strict=True))
        project.use(origin)
        project.shapes.save({COLUMNS: {"by": ["branch"]}})
    reading.group(path, lambda _: None)


def measure(page: Page, server: psutil.Process, address: str) -> dict[str, list[tuple[float, float]]]:
    tools, times = page.context.new_cdp_session(page), dict[str, list[tuple[float, float]]]()
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def clocks() -> tuple[float, float]:
        own = next(m["value"] for m in tools.send("Performance.getMetrics")["metrics"] if m["name"] == "TaskDuration")
        return time.monotonic(), own + sum(server.cpu_times()[:2])

    def timed(name: str, work: Callable[[], object]) -> None:
        before, _, after = clocks(), work(), clocks()
        times.setdefault(name, []).append((after[0] - before[0], after[1] - before[1]))

    def opened(name: str) -> None:
        page.goto("about:blank")
        timed(name, lambda: (page.goto(address), page.wait_for_selector(".problem")))
        page.wait_for_event("response")  # The page has the encoder loaded.

    def edited(name: str, control: str) -> None:
        handle = page.wait_for_selector(control)
        timed(name, lambda: page.evaluate(SHOWN, handle))
        page.wait_for_timeout(1000)

    opened("Open, first since the start")
    for _ in range(3):
        opened("Open")
    page.click(".problem h3 a")
    for number in range(3):
        page.click(".panel button:text-is('Rename')")
        page.fill("dialog input", f"Name {number}")
        edited("Rename", "dialog .primary")
        with page.expect_response(lambda response: "/like" in response.url):
            page.click(".panel button:text-is('Merge…')")
        page.check("dialog [type=checkbox]")
        edited("Merge", "dialog .primary")
        with page.expect_response(lambda response: "/like" in response.url):
            page.click(".panel button:text-is('Change')")
        edited("Move a statement", "dialog [role=option] >> nth=2")
        edited("Undo", ".toast button:text-is('Undo')")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("saved", type=Path, help="JSON Lines with statements")
    parser.add_argument("--reviews", type=int, default=20_000)
    parser.add_argument("--statements", type=int, default=3, help="in each review")
    parser.add_argument("--project", type=Path, help="where to keep the project, for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as driver:
        project, folder = arguments.project or Path(scratch, "made.sqlite"), Path(scratch, "projects")
        if not project.exists():
            make_project(arguments.saved, project, arguments.reviews, arguments.statements)
        command = [sys.executable, "-m", "gbm_mtl_commands", "app", str(folder), "--no_browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = next(iter(server.stdout or ())).strip()
                page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
                page.set_default_timeout(300_000)
                shutil.copy(project, folder / "large.sqlite")  # Only now, or the app would load it as it starts.
                times = measure(page, psutil.Process(server.pid), f"{address}&project=large")
            finally:
                server.terminate()
    print("| Median seconds | On the clock | CPU |\n|---|---|---|")
    for name, taken in times.items():
        print(f"| {name} |", *(f"{median(each):.2f} |" for each in zip(*taken, strict=True)))


if __name__ == "__main__":
    main()

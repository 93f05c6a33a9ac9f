"""The app as an analyst uses it: the real command, a tiny model, and Chromium."""

import json
import os
import pickle
import random
import re
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial

import pytest
import uvicorn
from made_projects import add_found, fix_the_draw, grouped
from made_reports import COLD, KIND, NOISE, ODD, RUDE, WIFI, hotel_reviews
from openpyxl import load_workbook
from playwright.sync_api import expect, sync_playwright

from gbm_mtl_reviews.intake import Reader
from gbm_mtl_reviews.store import Project
from gbm_mtl_reviews.web.app import library, reading
from gbm_mtl_reviews.web.app.guard import Guard
from gbm_mtl_reviews.web.app.jobs import Job, Progress
from gbm_mtl_reviews.web.app.routes import create_app
from modeling_gbm_mtl.model.annotations import Mark
from modeling_gbm_mtl.runtime.topics.encoder import ENCODER_VARIABLE, PhraseEncoder

pytestmark = [pytest.mark.slow, pytest.mark.skipif(shutil.which("chromium") is None, reason="chromium is not on PATH")]

HOTEL = hotel_reviews(200)
MARKUP = '<img src=x onerror="alert(1)">'
JOB = {"timeout": 600_000}
THINGS = ["soup", "pizza", "lunch", "garden", "pool", "wine list"]
LABELS = {"cold": "complaint", "filthy": "complaint", "great": "praise", "lovely": "praise"}
UNKNOWN = "awful"  # The model was told that it says nothing.


def said(rng):
    return f"The {rng.choice(THINGS)} was {rng.choice([*LABELS, UNKNOWN])}."


def statements_in(text, labels):
    return [
        (found.span(), labels[found[1]]) for found in re.finditer(r"The [^.]* was (\w+)\.", text) if found[1] in labels
    ]


def export(path, count):
    rng = random.Random(0)
    rows = [
        f"Day {number}. {said(rng)},{rng.randint(1, 5)},{'AB'[number % 2]},Left by form {number % 3}"
        for number in range(count)
    ]
    path.write_text("\n".join(["review,stars,shop,how", *rows]))
    return path


@pytest.fixture(scope="module")
def model(built_once, encoder, write_jsonl):
    def build(folder):
        from modeling_gbm_mtl.training import train

        rng = random.Random(1)
        texts = [f"Day {number}. {said(rng)}" for number in range(500)]
        rows = [
            {
                "text": text,
                "statements": [{"start": a, "end": b, "label": label} for (a, b), label in statements_in(text, LABELS)],
            }
            for text in texts
        ]
        rows.append({"text": "Please add a pool.", "statements": [{"start": 0, "end": 18, "label": "request"}]})
        sources = {"own": {"train": write_jsonl(folder / "train.jsonl", rows)}}
        rates = {"learning_rate": 5e-3, "tower_learning_rate": 5e-3}
        train(
            {
                "tasks": {"statements": {"kind": "statements"}},
                "sources": sources,
                "fine_tuning": rates | {"min_steps": 120},
            },
            encoder=encoder,
            output_dir=folder / "tiny",
            **rates,
            num_blocks=1,
            tower_width=32,
            tower_dropout=0.0,
            max_steps=200,
            freeze_embeddings=False,
            bf16=False,
            use_cpu=True,
            known_languages=[],
        )

    return built_once("statements", build) / "tiny"


@contextmanager
def running(folder, model, encoder):
    command = [sys.executable, "-m", "gbm_mtl_commands", "app", folder, "--no_browser", "--model", model]
    environment = os.environ | {ENCODER_VARIABLE: encoder}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("projects")


@pytest.fixture(scope="module")
def address(folder, model, encoder):
    with running(folder, model, encoder) as (process, address):
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}", address)
        yield address
    assert process.returncode == 0 and not list(folder.glob(".*"))


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])
    expect.set_options(timeout=5_000)


@pytest.fixture
def page(browser):
    """A script error, an alert or a request to elsewhere fails the test."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(60_000)
    for event in ("pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda each: each.url.startswith(("http://127.0.0.1:", "file:", "blob:")) or faults.append(each))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def hotel(page, address, folder, encoder, monkeypatch, request):
    """A project whose problems are known, opened."""
    monkeypatch.setenv(ENCODER_VARIABLE, encoder)
    path = grouped(add_found(folder / f"{request.node.name}.sqlite", HOTEL), encode=PhraseEncoder())
    fix_the_draw(path)
    page.goto(f"{address}&project={path.stem}")
    return path


def press(page, name):
    within = page.locator("dialog[open]") if page.locator("dialog[open]").count() else page
    within.get_by_role("button", name=name, exact=isinstance(name, str)).locator("visible=true").first.click()


def fill(page, label, text):
    page.locator("dialog[open]").get_by_label(label).fill(text)


def choose(page, name):
    page.locator("dialog[open]").get_by_role("combobox").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_have_count(0)


def count_of(page, problem):
    return page.locator(".problem").filter(has=page.get_by_role("link", name=problem, exact=True)).locator(".count b")


def saying(*names):
    return sum(any(name in each.text for name in names) for each in HOTEL)


def test_bring_data(page, address, folder, tmp_path):
    page.goto(address)
    page.set_input_files("input[type=file]", export(tmp_path / "shop & co.csv", 60))
    expect(page.get_by_role("table", name="The first rows")).to_contain_text("Day 0.")
    expect(page.get_by_role("group", name="What customers wrote").get_by_label("review")).to_be_checked()
    expect(page.locator("select[name=rating]")).to_have_value("stars")
    page.get_by_role("group", name="Compare by").get_by_label("how", exact=True).check()
    press(page, "Start")
    page.get_by_role("region", name="Progress").get_by_role("button", name="Cancel").click()
    press(page, "Go on")
    expect(page.get_by_role("region", name="Progress")).to_be_visible()
    page.goto(address)
    page.get_by_role("link", name="shop & co").click()
    expect(page.locator("header .headline")).to_contain_text("60 reviews", **JOB)
    texts = [line.split(",")[0] for line in (tmp_path / "shop & co.csv").read_text().splitlines()[1:]]
    share = sum(bool(re.search("cold|filthy", text)) for text in texts) / 60
    expect(page.locator("header .headline")).to_contain_text(f"{share:.0%} have a complaint")
    expect(page.locator("#groups")).to_contain_text("Left by form 2")

    page.get_by_text("Project", exact=True).click()
    press(page, re.compile("Add a later export"))
    page.set_input_files("input[type=file]", export(tmp_path / "later.csv", 75))
    expect(page.get_by_role("table", name="The first rows")).to_contain_text("Ratingstars")
    press(page, "Add its new reviews")
    expect(page.locator("header .headline")).to_contain_text("75 reviews", **JOB)
    expect(page.locator(".toast")).to_contain_text("15 of the export's 75 rows were new")

    page.goto(address)
    press(page, "Delete shop & co")
    press(page, "Delete the project")
    expect(page.get_by_role("link", name="shop & co")).to_have_count(0)
    assert not [path for path in folder.rglob("*") if path.is_file() and b"Day 0." in path.read_bytes()]


def test_shape_the_problems(page, hotel):
    panel = page.locator(".panel")
    press(page, f"Edit {WIFI}")
    press(page, "Rename")
    fill(page, "Name", MARKUP)
    page.keyboard.press("Enter")
    expect(panel.locator("h2")).to_have_text(MARKUP)
    press(page, "Merge…")
    for name in (NOISE, COLD):
        page.get_by_placeholder("Type to narrow").fill(name)
        page.get_by_label(f"{name}{saying(name)} reviews").check()
    press(page, "Merge into it")
    expect(panel.locator(".total b")).to_have_text(str(saying(WIFI, NOISE, COLD)))
    press(page, "Move to a topic…")
    choose(page, "breakfast")
    expect(panel.locator("header")).to_contain_text("in breakfast")
    press(page, "Split…")
    fill(page, "Name", "Part of it")
    ticked = int(page.locator(".tick-list .lead").inner_text().split()[0])
    press(page, "Split")
    expect(panel.locator(".headline")).to_contain_text(f"{ticked} statements")
    press(page, "Hide")
    expect(page.get_by_role("button", name="Hidden (1)")).to_be_visible()
    for _ in range(5):
        page.keyboard.press("Control+z")
    expect(page.locator(".toast")).to_contain_text("Undone: Rename")
    expect(count_of(page, WIFI)).to_have_text(str(saying(WIFI)))

    page.get_by_role("searchbox").fill("vase")
    press(page, "Make a problem of this search")
    press(page, "Make it")
    expect(panel.locator(".total b")).to_have_text(str(saying(ODD)))
    press(page, "Close")
    press(page, "New problem or topic")
    fill(page, "Name", "Cold all week")
    fill(page, "Examples", f"{COLD} all week")
    press(page, "Find the ones like them")
    press(page, "None")
    page.locator(".tick-list input").first.check()
    press(page, "Make it")
    expect(panel.locator(".statement")).to_contain_text([f"{COLD} all week"])
    press(page, "Close")

    press(page, f"Edit {RUDE}")
    press(page, "Change")
    press(page, "Praise")
    choose(page, KIND)
    press(page, re.compile("like it"))
    page.locator(".tick-list").get_by_label(RUDE).first.check()
    press(page, "Move the ticked")
    expect(panel.locator(".total b")).to_have_text(str(saying(RUDE) - 2))
    press(page, "Change")
    press(page, "Remove it")
    expect(panel.locator(".total b")).to_have_text(str(saying(RUDE) - 3))
    press(page, "Change")
    page.get_by_role("combobox", name="Where it belongs").fill("Nobody smiled")
    page.get_by_role("option", name="New problem “Nobody smiled”").dblclick()
    press(page, "None")
    page.locator(".tick-list input").first.check()
    press(page, "Make it")
    expect(panel.locator("header")).to_contain_text("Problem in staffNobody smiled")
    press(page, "Close")
    press(page, f"Edit {RUDE}")
    panel.locator(".review summary").first.click()
    press(page, "Add or correct statements")
    page.locator(".pieces .words").first.dblclick(position={"x": 8, "y": 8})
    page.keyboard.press("c")
    page.get_by_role("option", name=RUDE).click()
    press(page, "Save as checked")
    expect(page.locator("dialog")).to_have_count(0)
    page.reload()
    expect(panel.locator(".statement").filter(has_text=re.compile("^StayChange"))).to_have_count(1)


def checked(page, count):
    """By keyboard. She finds that the opening of every third review complains of the wifi."""
    page.get_by_role("link", name="Check the counts").click()
    for number in range(count):
        expect(page.locator(".tally b")).to_have_text(str(number))
        if number % 3 == 0:
            page.keyboard.press("c")
            page.keyboard.type("wifi")
            page.keyboard.press("Enter")
            expect(page.locator(".pieces li").first).to_contain_text(WIFI)
        page.keyboard.press("Enter")
    expect(page.locator(".tally b")).to_have_text(str(count))


def test_check_the_counts_and_share_them(page, hotel, tmp_path, cli):
    checked(page, 31)
    page.keyboard.press("u")
    expect(page.locator(".tally b")).to_have_text("30")
    page.get_by_role("link", name="shares are now corrected").click()
    expect(page.locator("#checks")).to_contain_text("checked 30 reviews")
    press(page, f"Edit {RUDE}")
    press(page, "Rename")
    fill(page, "Name", MARKUP)
    press(page, "Rename")
    expect(page.locator(".panel h2")).to_have_text(MARKUP)
    press(page, "Close")
    shown = [page.locator(part).inner_text() for part in ("#checks", ".problem .measures >> nth=0")]

    for name in ("report", "workbook"):
        page.get_by_text("Download", exact=True).click()
        with page.expect_download() as download:
            press(page, re.compile(f"The {name}"))
        download.value.save_as(tmp_path / download.value.suggested_filename)
    page.goto(next(tmp_path.glob("*.html")).as_uri())
    assert [page.locator(part).inner_text() for part in ("#checks", ".problem .measures >> nth=0")] == shown
    expect(count_of(page, MARKUP)).to_have_text(str(saying(RUDE)))
    rows = {row[0]: row for row in load_workbook(next(tmp_path.glob("*.xlsx")))["Corrected shares"].values}
    assert rows[WIFI][4] > rows[WIFI][3] and MARKUP in rows
    cli("report", hotel, "--output", tmp_path / "report.json")
    groups = json.loads((tmp_path / "report.json").read_text())["checks"]["groups"]
    assert next(each["share"]["estimate"] for each in groups if each["name"] == WIFI) == rows[WIFI][4]


class JobInThread(Job):
    def __init__(self, kind, work):
        self.kind, self.progress, self._began, self._is_cancelled = kind, Progress("Starting"), 0, False
        tell = partial(setattr, self, "progress")
        self._listener = threading.Thread(target=pickle.loads(pickle.dumps(work)), args=[tell])
        self._listener.start()

    def cancel(self):
        self._listener.join()


@pytest.fixture
def address_here(tmp_path, model, encoder, monkeypatch):
    """The app in this process. Only teaching gets a process of its own, since each spends its time on imports."""
    monkeypatch.setenv(ENCODER_VARIABLE, encoder)
    monkeypatch.setattr(library, "Job", lambda kind, work: (Job if kind == "teach" else JobInThread)(kind, work))
    with socket.create_server(("127.0.0.1", 0)) as listener, library.Library(tmp_path, str(model)) as projects:
        guard = Guard(create_app(projects), listener.getsockname()[1])
        server = uvicorn.Server(uvicorn.Config(guard, lifespan="off", ws="none", log_config=None))
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()
        yield guard.address
        server.should_exit = server.force_exit = True
        thread.join()


def test_teach_it(address_here, page, model, tmp_path):
    with Project.create(tmp_path / "taught.sqlite") as project:
        project.add(Reader(export(tmp_path / "taught.csv", 201)))
    reading.read(project.path, str(model), None, lambda _: None)
    page.goto(f"{address_here}&project=taught")
    complaining = page.locator("header .headline b").nth(1)
    before = complaining.inner_text()
    page.get_by_role("link", name="Teach it").click()
    expect(page.get_by_text("Check 90 more first")).to_be_visible()
    fix_the_draw(tmp_path / "taught.sqlite")
    with Project(tmp_path / "taught.sqlite") as project, project.history.step("Check") as step:
        for each in project.next_in_sample(160):
            marks = [
                Mark(label, span) for span, label in statements_in(each.review.text, LABELS | {UNKNOWN: "complaint"})
            ]
            step.check(each.id, {"statements": marks}, is_sampled=True)
        truth = (
            sum(bool(re.search(f"cold|filthy|{UNKNOWN}", each.text)) for each in project) / 201
        )  # No share is half a percent.
    page.get_by_role("link", name="Report").click()
    corrected = complaining.inner_text(**JOB)  # Statements that were added elsewhere are grouped first.
    page.get_by_role("link", name="Teach it").click()
    press(page, "Teach it")
    expect(page.locator(".score, .failed").first).to_be_visible(**JOB)
    assert "The taught model is better" in page.locator("main").inner_text()
    held_out = re.search(r"tried on (\d+)", page.locator("main").inner_text())[1]
    press(page, "Use the taught model")
    expect(complaining).to_have_text(f"{truth:.0%}", **JOB)
    expect(page.locator("#checks")).to_contain_text(f"checked {held_out} reviews")
    page.get_by_role("link", name="Teach it").click()
    press(page, "Go back to the earlier model")
    expect(complaining).to_have_text(corrected, **JOB)
    assert len({before, corrected, f"{truth:.0%}"}) == 3


def test_a_kill_loses_no_saved_correction(page, tmp_path, encoder):
    path = grouped(add_found(tmp_path / "hotel.sqlite", HOTEL))
    with running(tmp_path, "no model", encoder) as (process, address):
        page.goto(f"{address}&project=hotel")
        press(page, f"Edit {WIFI}")
        press(page, "Hide")
        expect(page.locator(".toast")).to_contain_text("Saved")
        process.kill()
    page.locator(".toast").get_by_role("button", name="Undo").click()
    expect(page.locator(".toast")).to_contain_text("does not answer")
    with Project(path) as project:
        assert project.history.names() == [f"Hide “{WIFI}”"]

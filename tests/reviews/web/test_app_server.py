"""The app's server, asked as its page asks it. No model and no encoder runs here."""

import io
import json
import sqlite3
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient
from made_projects import ORIGIN, add_found, fix_the_draw, grouped
from made_reports import COLD, GROUPS, KIND, NOISE, ODD, RUDE, WIFI, hotel_reviews, review
from openpyxl import load_workbook

from gbm_mtl_reviews.intake.columns import read_columns
from gbm_mtl_reviews.pipeline import make_report
from gbm_mtl_reviews.report import as_json
from gbm_mtl_reviews.reviews import Label
from gbm_mtl_reviews.shaping import column_options
from gbm_mtl_reviews.shaping.board import LEARNT
from gbm_mtl_reviews.store import Project, database
from gbm_mtl_reviews.web.app import guard as guard_module
from gbm_mtl_reviews.web.app import teaching
from gbm_mtl_reviews.web.app.guard import Guard
from gbm_mtl_reviews.web.app.library import Library
from gbm_mtl_reviews.web.app.routes import create_app

HOTEL = hotel_reviews(200)


class Tab:
    def __init__(self, library):
        self.library, self.guard, self.path = library, Guard(create_app(library), 8000), library.path("hotel")
        self.client = TestClient(self.guard, base_url="http://127.0.0.1:8000")
        self.token, self.state = self.guard.address.partition("=")[2], {}
        self.load()

    def call(self, path, body=None, *, method="POST", code=200, content=None, **values):
        values = {"token": self.token, "project": "hotel", "version": self.state.get("version")} | values
        answer = self.client.request(method, f"/api/{path}", params=values, json=body, content=content)
        assert answer.status_code == code, answer.text
        return answer

    def show(self, answer):
        self.state, self.findings = answer.json()["state"], answer.json()["findings"]
        self.figures = self.findings["figures"]
        self.keys = {each["name"]: each["key"] for each in self.state["entries"]}
        self.counts = {
            each["name"]: each["reviews"] for kind in ("problems", "strengths") for each in self.figures[kind]
        }
        self.topics = {each["name"]: each["complaints"] for each in self.figures["topics"]}

    def load(self):
        self.show(self.call("page", method="GET"))

    def edit(self, action, **fields):
        self.show(self.call("edit", {"action": action, **fields}))

    def undo(self):
        self.show(self.call("history", to="undo"))

    def members(self, name):
        place = [each["name"] for each in self.findings["groups"]].index(name)
        return [number for number, group in enumerate(self.findings["statements"]["group"]) if group == place]

    def check(self, count, mend=lambda piece, words: piece):
        for _ in range(count):
            drawn = self.call("review", method="GET").json()
            pieces = [mend(each, drawn["text"][each["start"] : each["end"]]) for each in drawn["pieces"]]
            edit = {"action": "check", "review": drawn["id"], "statements": [p for p in pieces if p["label"]]}
            self.state = self.call("edit", edit | {"is_sampled": True}, with_findings=False).json()["state"]
        self.load()


@pytest.fixture
def tab(tmp_path):
    fix_the_draw(grouped(add_found(tmp_path / "hotel.sqlite", HOTEL)))
    with Library(tmp_path, "no model") as library:
        yield Tab(library)


def saying(*names):
    return sum(any(name in each.text for name in names) for each in HOTEL)


def test_each_edit_moves_only_what_it_names_and_can_be_undone(tab):
    first, before, key = tab.figures, tab.counts, tab.keys
    assert (before[WIFI], tab.topics["staff"]) == (saying(WIFI), saying(RUDE))
    tab.edit("rename", key=key[WIFI], name="  No   signal ")
    assert tab.counts == {"No signal" if name == WIFI else name: count for name, count in before.items()}
    tab.edit("merge", keys=[key[NOISE]], into=key[WIFI])
    assert tab.counts["No signal"] == tab.topics["wifi"] == saying(WIFI, NOISE) and NOISE not in tab.counts
    tab.edit("move", key=key[COLD], topic=key["staff"])
    assert (tab.topics["staff"], tab.topics["breakfast"]) == (saying(RUDE, COLD), 0)
    tab.edit("make", name="Rude at the desk", label="complaint", statements=tab.members(RUDE)[:5])
    assert (tab.counts["Rude at the desk"], tab.counts[RUDE]) == (5, before[RUDE] - 5)
    tab.edit("refile", statements=tab.members(RUDE)[:2], label="praise", group=key[KIND])
    tab.edit("refile", statements=tab.members(RUDE)[:1], label=None)
    assert tab.counts[RUDE] == before[RUDE] - 8 and len(tab.members(KIND)) == before[KIND] + 2
    tab.edit("make", name="rooms", label=None, groups=[key[WIFI]])
    tab.edit("merge", keys=[key["staff"]], into=tab.keys["rooms"])
    tab.edit("hide", key=tab.keys["rooms"])
    assert tab.counts == {"Rude at the desk": 5} and "hid these" in " ".join(tab.figures["notes"])
    for _ in range(9):
        tab.undo()
    assert tab.figures == first and tab.state["undo"] is None


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda key: {"action": "rename", "key": key[WIFI], "name": RUDE.upper()}, "is there already"),
        (lambda key: {"action": "rename", "key": key["wifi"], "name": "No topic"}, "uses “No topic” itself"),
        (lambda key: {"action": "rename", "key": key[WIFI], "name": " "}, "1 to 120"),
        (lambda key: {"action": "merge", "keys": [key[RUDE], key[KIND]], "into": key[WIFI]}, "two of a kind"),
        (lambda key: {"action": "merge", "keys": [], "into": key[WIFI]}, "Tick"),
        (lambda key: {"action": "refile", "statements": [0], "label": "praise", "group": key[WIFI]}, "another kind"),
        (lambda _: {"action": "refile", "statements": [10**6], "label": None}, "no longer there"),
        (
            lambda _: {"action": "check", "review": 1, "statements": [{"start": 0, "end": 999, "label": "praise"}]},
            "lie",
        ),
    ],
)
def test_a_bad_edit_is_refused_in_words_and_saves_nothing(tab, edit, said):
    assert said in tab.call("edit", edit(tab.keys), code=400).text
    tab.load()
    assert tab.state["undo"] is None


def test_a_tab_that_is_behind_changes_nothing(tab):
    other = Tab(tab.library)
    tab.edit("refile", statements=[0], label=None)
    other.call("edit", {"action": "refile", "statements": [1], "label": None}, code=409)
    other.call("history", to="undo", code=409)
    other.load()
    assert other.figures == tab.figures


def test_a_full_disk_loses_no_saved_correction(tab, monkeypatch):
    tab.edit("rename", key=tab.keys[WIFI], name="Saved")
    opening = database.Database.__init__

    def cramped(self, path):
        opening(self, path)
        self.run("PRAGMA max_page_count = 1")

    with monkeypatch.context() as patch:
        patch.setattr(database.Database, "__init__", cramped)
        edit = {"action": "refile", "statements": list(range(250)), "label": "request"}
        assert "disk has room" in tab.call("edit", edit, code=400).text
    tab.load()
    assert (tab.counts["Saved"], tab.counts[RUDE]) == (saying(WIFI), saying(RUDE))


def test_a_later_export_joins_the_shaped_problems(tab):
    tab.edit("merge", keys=[tab.keys[NOISE]], into=tab.keys[WIFI])
    tab.edit("refile", statements=tab.members(RUDE)[:1], label="complaint")
    later = [review(900 + number, NOISE, ODD) for number in range(3)]
    grouped(add_found(tab.path, [*HOTEL[:50], *later]), GROUPS | {ODD: (Label.COMPLAINT, None)})
    tab.load()
    assert tab.state["reviews"] == 203
    assert [tab.counts[name] for name in (WIFI, RUDE, ODD)] == [
        saying(WIFI, NOISE) + 3,
        saying(RUDE) - 1,
        saying(ODD) + 3,
    ]


def missed_wifi(tab):
    """The model is wrong of every review that says "Stay 1...": each has a complaint that it missed."""
    found = {"label": "complaint", "group": tab.keys[WIFI]}
    return lambda piece, words: piece | found if words.startswith("Stay 1") else piece


def corrected(figures, name):
    return next((each for each in figures["checks"]["groups"] if each["name"] == name), None)


def test_only_the_random_sample_corrects_the_shares(tab):
    tab.check(29, missed_wifi(tab))
    assert tab.figures["checks"] is None
    tab.check(31, missed_wifi(tab))
    checks, wifi = tab.figures["checks"], corrected(tab.figures, WIFI)
    assert wifi["counted"] < wifi["share"]["low"] < saying(WIFI, "Stay 1") / 200 < wifi["share"]["high"]
    assert checks["accuracy"]["problem"]["precision"]["estimate"] == 1 > checks["accuracy"]["problem"]["recall"]["high"]

    with Project(tab.path) as project:
        unsampled = [each.id for each in project.next_in_sample(20)]
    tab.call("edit", {"action": "check", "review": unsampled[1], "statements": [], "is_sampled": True}, code=409)
    for number in unsampled:
        tab.edit("check", review=number, statements=[])
    assert corrected(tab.figures, WIFI)["counted"] < wifi["counted"]
    assert (corrected(tab.figures, WIFI)["share"], tab.figures["checks"]["accuracy"]) == (
        wifi["share"],
        checks["accuracy"],
    )


def test_checks_say_nothing_of_a_later_problem_nor_of_a_model_that_learnt_them(tab):
    tab.check(35)
    tab.edit("make", name="Later", label="complaint", statements=tab.members(RUDE))
    assert corrected(tab.figures, "Later") is None
    tab.check(30)
    assert (corrected(tab.figures, "Later")["checked"], corrected(tab.figures, WIFI)["checked"]) == (30, 65)
    add_found(tab.path, HOTEL, replace(ORIGIN, digest="taught"))
    with Project(tab.path) as project:
        project.shapes.save({LEARNT: {"taught": project.sample()[::2]}})
    tab.load()
    assert tab.figures["checks"]["reviews"] == 32


def test_a_later_export_says_how_many_checks_bring_the_earlier_ones_back(tab):
    tab.check(35)
    grouped(add_found(tab.path, [review(900 + number, NOISE) for number in range(20)]))
    with sqlite3.connect(tab.path) as connection:
        connection.execute("UPDATE reviews SET lot = iif(id > 217, -id, id + 999) WHERE id > 200")
    tab.load()
    assert (tab.state["drawn"], tab.state["gaps"], tab.figures["checks"]) == (35, 3, None)
    tab.check(3)
    assert (tab.state["gaps"], tab.figures["checks"]["reviews"]) == (0, 38)


def test_a_model_that_was_right_is_not_taught(tab, monkeypatch):
    monkeypatch.setattr(teaching, "FEWEST_TO_TEACH", 5)
    tab.check(5)
    assert "too little to learn" in tab.call("teach", code=400).text
    tab.check(25, lambda piece, _: piece | {"label": None})
    assert tab.state["canTeach"] and 0 < tab.state["wrong"] <= 25


def test_downloads_and_the_report_command_hold_her_work(tab):
    tab.call("columns", {"by": ["branch"], "date": "none"}, saves=True)
    tab.load()
    tab.edit("rename", key=tab.keys[RUDE], name="=1+1")
    tab.check(30, missed_wifi(tab))
    downloaded, reported = tab.call("download", method="GET", format="json").json(), as_json(make_report(tab.path))
    for key in ("checks", "problems", "topics", "by", "date", "summary", "title"):
        assert downloaded[key] == json.loads(json.dumps(reported[key]))
    assert (downloaded["checks"], downloaded["date"], len(downloaded["by"])) == (tab.figures["checks"], None, 1)
    book = load_workbook(io.BytesIO(tab.call("download", method="GET", format="xlsx").content))
    row = next(row for row in book["Corrected shares"].iter_rows() if row[0].value == "=1+1")
    assert (row[0].data_type, row[4].value) == ("s", corrected(downloaded, "=1+1")["share"]["estimate"])
    assert book["Model accuracy"]["E2"].value == downloaded["checks"]["accuracy"]["complaint"]["recall"]["estimate"]
    assert "=1+1" in tab.call("download", method="GET", format="yaml").text


def test_only_its_own_page_is_answered(tab, monkeypatch):
    def status(address=f"/?token={tab.token}", **headers):
        return tab.client.get(address, headers=headers, follow_redirects=False).status_code

    assert status() == status(origin="http://127.0.0.1:8000") == status(host="localhost:8000") == 200
    assert {status("/"), status("/api/projects?token=é"), status("/?ticket=")} == {403}
    assert {status(host="other.test:8000"), status(origin="http://127.0.0.1:8001"), status(origin="null")} == {403}
    ticket = tab.guard.one_time_address()
    assert (status(ticket), status(ticket)) == (307, 403)
    tab.call("page", method="GET", project="../hotel", code=404)
    monkeypatch.setattr(guard_module, "MOST_BYTES", 10)
    assert "limit" in tab.call("upload", content=b"x" * 11, name="a.csv", code=413).text
    tab.call("upload", content=iter([b"x"]), name="a.csv", code=411)


def test_a_bad_file_gets_the_readers_message_and_a_way_on(tab, tmp_path):
    upload = tab.call("upload", content="review\nThe café was cold\n".encode("cp1252"), name="../é.csv").json()
    error = tab.call("preview", {}, upload=upload).json()["error"]
    assert "é.csv" in error and "--encoding" in error and str(tmp_path) not in error
    assert tab.call("bring", {}, upload=upload, project="new", is_new=True, code=400).text == error
    assert tab.call("preview", {"encoding": "cp1252"}, upload=upload).json()["rows"] == [["The café was cold"]]
    assert "There is a project" in tab.call("bring", {"encoding": "cp1252"}, upload=upload, is_new=True, code=400).text
    assert [each["name"] for each in tab.library.listed()] == ["hotel"]


def test_a_later_export_that_the_projects_columns_do_not_fit_is_refused(tab):
    with Project(tab.path) as project:
        rating = next(name for name, cell in HOTEL[0].cells.items() if str(cell) in "12345")
        project.shapes.save({"columns": {"rating": rating}})
    rows = "".join(f"The lift {number} was out of order,{'tin' if number % 2 else 'gold'}\n" for number in range(200))
    upload = tab.call("upload", content=f"review,{rating}\n{rows}".encode(), name="later.csv").json()
    assert rating in tab.call("bring", {}, upload=upload, is_new=False, code=400).text
    tab.load()
    assert tab.state["reviews"] == 200


def test_a_later_export_does_not_change_which_column_is_the_rating(tab, monkeypatch):
    monkeypatch.setattr(tab.library, "read", lambda _: None)
    for column in ("rating", "stars"):
        rows = "".join(f"The lift {number} was out of order,{number % 5 + 1}\n" for number in range(20))
        upload = tab.call("upload", content=f"review,{column}\n{rows}".encode(), name=f"{column}.csv").json()
        tab.call("bring", {}, upload=upload, project="new", is_new=column == "rating")
    with Project(tab.library.path("new")) as project:
        assert read_columns(list(project.as_read()), column_options(project)).ratings.column == "rating"


def test_a_deleted_project_leaves_no_text(tab, tmp_path):
    tab.call("upload", content=WIFI.encode(), name="waiting.txt")
    (tmp_path / "hotel.sqlite.models").mkdir()
    (tmp_path / "hotel.sqlite.models" / "weights").write_text(WIFI)
    tab.call("delete")
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size]
    tab.call("page", method="GET", code=404)

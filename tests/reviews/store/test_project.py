import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from gbm_mtl_reviews.reviews import Note, Review
from gbm_mtl_reviews.store import Conflict, Origin, Project
from gbm_mtl_reviews.store.database import SCHEMA_VERSION
from modeling_gbm_mtl.model.annotations import Choice, Field, Mark
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.task_config import TaskConfig

ORIGIN = Origin((TaskConfig("statements", "statements", labels=("complaint", "praise", "request")),), "tiny", "abc")
LONG = "The soup was cold, and nobody came to ask us about it afterwards."
STORED = Path(__file__).parents[2] / "compatibility"


def said(label):
    return {"statements": [Mark(label, (0, 4), score=0.5)]}


def add(project, *texts, source="a.csv", origin=ORIGIN):
    project.add([Review(source, row, text) for row, text in enumerate(texts, 2)])
    project.use(origin)
    waiting = list(project.waiting())
    project.save_findings(origin, [(n, replace(r, marks=said("complaint") if r.text else {})) for n, r in waiting])
    return [review.text for _, review in waiting]


def labels(project):
    return [statement.label for review in project for statement in review.statements]


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "p.sqlite") as project:
        yield project


def test_a_review_comes_back_as_it_went_in(project):
    marks = {"statements": [Mark("praise", (0, 3), score=0.25, topic=Choice(None, 0.0))]}
    cells = {"'; DROP TABLE reviews": [1, {"a": None}], "n": 10**30}
    review = Review("é.csv", 7, "Tea\0 😀\n\n> hi", [Field("a", 0, 6), Field("b", 8, 12)], cells, [(8, 12)])
    review = replace(review, marks=marks, sentences=[(0, 6)])
    project.use(ORIGIN)
    (number,) = project.add([review], [Note("A sheet.", True)], has_findings=True)
    project.save_findings(ORIGIN, [(number, review)])
    assert [replace(each, statements=()) for each in project] == [review]
    assert (project.origin, project.origin.model, project.notes) == (ORIGIN, "tiny", [Note("A sheet.", True)])


def test_equal_short_rows_are_told_from_an_overlap(project):
    add(project, LONG, "Great", "Great")
    assert add(project, "Great", "Great", "Great", LONG, "Poor") == ["Great", "Poor"]
    assert add(project, LONG.replace("soup", "tea"), "Great", source="b.csv")[1] == "Great"
    assert [review.row for review in project][:3] == [5, 2, 3]


def test_it_knows_what_is_left_out_and_why(project):
    add(project, LONG, "", LONG)
    assert [each.left_out for each in project.stored()] == [None, "empty", "repeated"]
    assert [each.id for each in project.next_in_sample(5)] == [1]


def test_steps_are_undone_and_redone_in_order(project):
    add(project, "Cold", "Warm")
    for name, label in (("first", "praise"), ("second", "request")):
        with project.history.step(name) as step:
            step.correct(1, said(label))
            step.shape({name: []})
    assert (project.history.undo(), labels(project), project.history.shapings()) == (
        "second",
        ["praise", "complaint"],
        [{"first": []}],
    )
    assert (project.history.undo(), project.history.undo(), project.history.shapings()) == ("first", None, [])
    assert (project.history.redo(), labels(project)[0]) == ("first", "praise")
    with project.history.step("third") as step:
        step.correct(2, {"statements": []})
    assert (project.history.redo(), project.history.names(), labels(project)) == (None, ["first", "third"], ["praise"])


def test_a_step_is_saved_whole_or_not_at_all(project):
    add(project, "Cold", "No")
    with pytest.raises(UsageError, match="does not lie within"), project.history.step("both") as step:
        step.correct(1, said("praise"))
        step.correct(2, said("praise"))
    assert (labels(project)[0], project.history.revision) == ("complaint", 0)


def test_a_stale_tab_cannot_undo_or_replace_anothers_work(project):
    add(project, "Cold")
    seen = project.history.revision
    with Project(project.path) as other, other.history.step("there", after=seen) as step:
        step.correct(1, said("praise"))
    with pytest.raises(Conflict), project.history.step("here", after=seen) as step:
        step.correct(1, said("request"))
    with pytest.raises(Conflict):
        project.history.undo(after=seen)
    assert labels(project) == ["praise"]


def test_a_check_holds_what_the_person_saw_and_a_lone_correction_is_not_learnt(project):
    add(project, "Cold", "Warm", "Damp")
    with project.history.step("read") as step:
        step.check(1)
        step.correct(2, said("request"))
    project.use(other := replace(ORIGIN, digest="new"))
    project.save_findings(other, [(n, replace(review, marks=said("praise"))) for n, review in project.waiting()])
    assert labels(project) == ["complaint", "request", "praise"]
    assert [(each.text, each.marks) for each in project.checked_examples()] == [("Cold", said("complaint"))]
    project.use(ORIGIN)
    assert (labels(project)[2], project.waiting_count) == ("complaint", 0)


def test_the_sample_holds_only_what_was_drawn_in_turn(project):
    add(project, *(f"Cold {number}" for number in range(200)))
    drawn = [each.id for each in project.next_in_sample(12)]
    assert drawn != sorted(drawn)
    with project.history.step("read") as step:
        step.check(drawn[10])
        for number in (*drawn[:10], drawn[11]):
            step.check(number, said("praise"), is_sampled=True)
    assert project.sample() == drawn[:10] and project.review(drawn[0]).found == said("complaint")
    assert project.next_in_sample()[0].id == drawn[10]
    assert (len(project.checked_examples()), len(project.checked_examples(only={project.checked()[0].id}))) == (12, 1)
    add(project, *(f"Late {number}" for number in range(4000)), source="b.csv")
    assert len(project.sample()) < 10


def test_what_is_deleted_leaves_no_text(project, tmp_path):
    add(project, LONG)
    with project.history.step("name") as step:
        step.shape({"Dr Jekyll " * 900: []})
    project.history.undo()
    with project.history.step("other"):
        pass
    assert b"Jekyll" not in project.path.read_bytes()
    project.delete()
    assert not list(tmp_path.iterdir())


def test_a_kill_loses_no_committed_row(project):
    add(project, "Cold")
    code = """
import pathlib, sys
from gbm_mtl_reviews.store import Project
project = Project(pathlib.Path(sys.argv[1]))
with project.history.step("saved") as step:
    step.correct(1, {"statements": []})
with project.history.step("cut off") as step:
    step.shape({"more than the cache holds" * 400_000: []})
    print(flush=True)
    input()
"""
    with subprocess.Popen([sys.executable, "-c", code, project.path], stdin=-1, stdout=-1) as writer:
        writer.stdout.readline()
        writer.kill()
    assert project.path.with_name("p.sqlite-journal").exists()
    with Project(project.path) as again:
        assert (again.history.names(), labels(again), again.history.shapings()) == (["saved"], [], [])
    assert [path.name for path in project.path.parent.iterdir()] == ["p.sqlite"]


def test_a_full_disk_is_named_and_loses_nothing(project):
    add(project, "Cold")
    project._database.run("PRAGMA max_page_count = 1")
    with pytest.raises(UsageError, match="disk is full"):
        add(project, LONG * 1000)
    assert labels(project) == ["complaint"]


def test_a_newer_or_damaged_file_is_refused(project, tmp_path):
    add(project, *[LONG] * 500)
    (tmp_path / "cut.sqlite").write_bytes(project.path.read_bytes()[:20_000])
    with pytest.raises(UsageError, match="is damaged"), Project(tmp_path / "cut.sqlite") as cut:
        list(cut)
    with closing(sqlite3.connect(project.path)) as database:
        database.execute(f"PRAGMA user_version = {SCHEMA_VERSION + 1}")
    with pytest.raises(UsageError, match="Upgrade gbm-mtl"):
        Project(project.path)


@pytest.mark.parametrize("version", range(1, SCHEMA_VERSION + 1))
def test_a_project_of_each_schema_version_opens_whole(tmp_path, version):
    with Project(Path(shutil.copy(STORED / f"project_{version}.sqlite", tmp_path))) as project:
        assert (project.origin, project.history.shapings()[0]["entries"]) == (ORIGIN, [{"key": 7, "name": "food"}])
        assert labels(project) == ["praise", "complaint"]
        assert [(each.review.row, each.left_out) for each in project.stored()] == [(2, None), (3, None), (4, "empty")]
        assert [each.text for each in project.checked_examples()] == [LONG]
        assert add(project, LONG, "Damp", "", "Late") == ["Late"]
        assert (project.history.undo(), labels(project)[0]) == ("Correct", "complaint")

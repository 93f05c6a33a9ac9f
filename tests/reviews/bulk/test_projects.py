"""The commands on a project."""

import json
import sqlite3
from contextlib import closing

import pytest
from openpyxl import load_workbook

from data_scripts.formats import STORES
from data_scripts.problems import DataError
from data_scripts.sources import load_unlabelled
from gbm_mtl_commands.projects import accept_projects
from gbm_mtl_reviews.store import Project
from modeling_gbm_mtl.corpora.corpus import read_corpus
from modeling_gbm_mtl.corpora.recipe import load_recipe
from modeling_gbm_mtl.model import prediction


@pytest.fixture
def cli(cli):
    """Each command must accept projects itself, as in a process of its own."""

    def run(*words, **options):
        STORES.clear()
        return cli(*words, **options)

    return run


@pytest.fixture
def project(ruled, export, cli, tmp_path):
    cli("predict", ruled, export, "--output", tmp_path / "p.sqlite")
    ruled.read.clear()
    return tmp_path / "p.sqlite"


def labels(path):
    with Project(path) as project:
        return [[statement.label for statement in review.statements] for review in project]


def correct(cli, project):
    """Through a spreadsheet, the request of the first review becomes a complaint."""
    cli("predict", project, "--results", "keep", "--output", sheet := project.with_suffix(".xlsx"))
    book = load_workbook(sheet)
    assert book.active["E4"].value == "request"
    book.active["E4"] = "complaint"
    book.save(sheet)
    return cli("predict", sheet, "--results", "keep", "--output", project).err


def test_a_project_gives_back_what_predict_gives(ruled, export, project, cli):
    for flags in ([], ["--output_format", "csv"]):
        assert cli("predict", project, "--results", "keep", *flags).out == cli("predict", ruled, export, *flags).out
    assert cli("predict", ruled, project, "--results", "replace").out == cli("predict", ruled, export).out
    assert "--results keep" in cli("predict", ruled, project, code=2).err


def test_a_later_export_adds_only_its_new_reviews(ruled, export, project, cli):
    header, *rows = export.read_text(encoding="utf-8").splitlines()
    later = export.with_name("later.csv")
    later.write_text("\n".join([header, "011,Great tea.,5,2025-04-01", *rows[:3]]), encoding="utf-8")
    assert "1 of 4 row(s) are new" in cli("predict", ruled, later, "--output", project).err
    cli("predict", ruled, later, "--output", project)
    assert ruled.read == ["Great tea."]
    last = json.loads(cli("predict", project, "--results", "keep").out.splitlines()[-1])
    assert (last["source_file"], last["source_row"], len(labels(project))) == ("later.csv", 2, 5)


def test_predicting_again_never_replaces_a_correction(ruled, export, project, cli):
    assert "corrections of 1 review" in correct(cli, project)
    command = ["predict", ruled, export, "--output", project, "--threshold", 0.2]
    assert "with another --threshold" in cli(*command, code=2).err and not ruled.read
    cli(*command, "--overwrite")
    assert len(ruled.read) == 4
    assert labels(project) == [["complaint", "complaint"], [], ["praise", "complaint"], []]


def test_training_takes_only_what_a_person_checked(project, cli):
    for command in (["check"], ["train", "--train_file"]):
        assert "no person has checked any" in cli(*command, project, code=2).err
    correct(cli, project)
    accept_projects()
    corpus = read_corpus(load_recipe(None, train_file=project), adapt_tasks=True, hold_out=False)
    ((example,),) = corpus.split("train").values()
    assert [(mark.label, mark.span) for mark in example.marks["statements"]] == [
        ("complaint", (0, 23)),
        ("complaint", (24, 43)),
    ]
    assert [mark.label for mark in example.marks["polarity"]] == ["negative", "negative"]
    assert {task.name: task.kind for task in corpus.tasks}["statements"] == "statements"


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx"])
def test_unchecked_results_serve_as_unlabelled_text_and_a_project_says_how_to_get_them(project, cli, suffix):
    with pytest.raises(DataError, match=r"is a database.*--results keep"):
        load_unlabelled([project], text_column=None, encoding="utf-8")
    cli("predict", project, "--results", "keep", "--output", results := project.with_suffix(suffix))
    examples = load_unlabelled([results], text_column=None, encoding="utf-8").examples()
    with Project(project) as stored:
        assert [each.text for each in examples] == [review.text for review in stored if review.text]


def test_a_project_is_scored_on_and_is_a_recipes_source(project, tuples_checkpoint, cli, tmp_path):
    evaluate = ["evaluate", tuples_checkpoint, "--test_file", project, "--output", tmp_path / "scores.json"]
    assert "no person has checked any" in cli(*evaluate, code=2).err
    correct(cli, project)
    cli(*evaluate)
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert scores["analysis"]["aspect"]["labels"]["aspect"]["support"] == 2  # Not the pizza, which nobody checked.
    (tmp_path / "r.yaml").write_text("tasks: {statements: {kind: statements}}\nsources: {shop: {train: p.sqlite}}")
    assert "p.sqlite, read as project: 1 examples" in cli("check", tmp_path / "r.yaml").out


def test_a_stopped_run_says_so_and_is_finished_by_the_same_command(ruled, export, cli, tmp_path, monkeypatch):
    def stop():
        if ruled.read:
            ruled.before_chunk = lambda: None
            raise KeyboardInterrupt

    monkeypatch.setattr(prediction, "_CHUNK_TEXTS", 3)
    ruled.before_chunk = stop
    cli(*(command := ["predict", ruled, export, "--output", tmp_path / "p.sqlite"]), code=130)
    printed = cli("predict", tmp_path / "p.sqlite", "--results", "keep")
    assert len(printed.out.splitlines()) == 3 and "1 review(s) of p.sqlite are missing" in printed.err
    cli(*command)
    assert len(ruled.read) == len(labels(tmp_path / "p.sqlite")) == 4


def test_another_programs_database_is_left_alone(ruled, export, cli, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.sqlite")) as other:
        other.execute("CREATE TABLE orders (id)")
    before = path.read_bytes()
    assert "--overwrite" in cli("predict", ruled, export, "--output", path, code=2).err
    assert path.read_bytes() == before


def test_a_bad_row_adds_nothing(ruled, project, cli, tmp_path):
    (tmp_path / "bad.jsonl").write_text('{"text": "Cold soup."}\n' * 1100 + "{oops\n")
    cli("predict", ruled, tmp_path / "bad.jsonl", "--output", project, code=2)
    assert len(labels(project)) == 4


def test_topics_are_kept_and_reach_every_output(ruled, export, encoder, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", encoder)
    for name in ("p.sqlite", "p.sqlite", "out.parquet", "out.csv"):
        cli("predict", ruled, export, "--topics", "soup,pizza", "--output", tmp_path / name)
    assert len(ruled.read) == 12
    firsts = [
        json.loads(cli("predict", path, "--results", "keep").out.splitlines()[0]) for path in tmp_path.glob("[op]*")
    ]
    assert len(firsts) == 3 and len({str((each["statements"][0]["topic"] or {}).get("label")) for each in firsts}) == 1
    assert not any(each["checked"] for each in firsts)
    with Project(tmp_path / "p.sqlite") as project:
        assert list(project.topics) == ["soup", "pizza"]


def test_a_report_reads_a_project_with_its_corrections(project, encoder, cli, monkeypatch):
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", encoder)
    correct(cli, project)
    cli("report", project, "--output", project.with_suffix(".json"))
    figures = json.loads(project.with_suffix(".json").read_text())
    assert (figures["reviews"], figures["requests"]) == (3, [])

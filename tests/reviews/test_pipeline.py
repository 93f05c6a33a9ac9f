"""From an export to a report: the function, and the command that calls it."""

import json
from dataclasses import replace

import pytest
from made_reports import KIND, WIFI, grouping_of, hotel_reviews, review, saved_result

from gbm_mtl_reviews import pipeline
from gbm_mtl_reviews.bulk.finder import Finder, ModelOptions
from gbm_mtl_reviews.pipeline import make_report
from gbm_mtl_reviews.problems import group_statements
from gbm_mtl_reviews.report import as_json
from gbm_mtl_reviews.store import Project
from gbm_mtl_reviews.store.origin import Origin
from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.model.annotations import Mark
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.topics import read_topics

HOTEL = hotel_reviews(60)
STATEMENTS = TaskConfig("statements", "statements", labels=("complaint", "praise", "request"))


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    """Grouping has its own tests, and would load an encoder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pipeline, "group_statements", lambda reviews, *_: grouping_of(reviews))
    monkeypatch.setattr(pipeline, "PhraseEncoder", lambda: None)


@pytest.fixture
def saved(tmp_path, write_jsonl):
    return write_jsonl(tmp_path / "saved.jsonl", list(map(saved_result, HOTEL)))


@pytest.fixture
def model(monkeypatch):
    """Stands in for a model of statements and opinions, and records what it is asked."""
    asked = {"texts": []}

    class Recorder(Finder):
        def __init__(self, options):
            tasks = [STATEMENTS, TaskConfig("opinion_tuples", "tuples"), TaskConfig("aspect", "spans")]
            self.tasks = [task for task in tasks if task.name in (options.tasks or [task.name])]

        def load(self):
            asked["tasks"] = [task.name for task in self.tasks]

        def chunks(self, reviews):
            asked["texts"] += [each.text for each in reviews]
            yield [replace(each, unknown_language="am" if "በጣም" in each.text else None) for each in reviews]

    monkeypatch.setattr(pipeline, "Finder", Recorder)
    return asked


def test_the_model_is_asked_only_for_statements_and_only_of_kept_reviews(model, tmp_path):
    long = " ".join(["We waited and waited for someone to come."] * 3)
    (tmp_path / "r.csv").write_text(f"text,shop\n{long},a\nበጣም ምርጥ,a\n,b\n{long},a\nN/A,b\nFine tea.,b\n", "utf-8")
    found = as_json(make_report("r.csv"))
    assert model == {"tasks": ["statements"], "texts": [long, "በጣም ምርጥ", "Fine tea."]}
    reasons = [(each["row"], each["reason"]) for each in found["left_out_rows"]]
    assert reasons == [(3, "other_language"), (4, "empty"), (5, "repeated"), (6, "no_answer")]


@pytest.mark.parametrize("flags", [["--focus", "shop=z"], ["--rating", "stars"], ["--output", "no/such/r.txt"]])
def test_a_mistake_is_refused_before_the_model_runs(cli, model, tmp_path, flags):
    (tmp_path / "r.csv").write_text("text,shop\nCold soup.,a\nFine tea.,b\n")
    cli("report", "r.csv", "--output", "r.html", *flags, code=2)
    assert model == {"texts": []}


def test_a_report_without_its_sentence_encoder_is_an_error(cli, tmp_path, monkeypatch, saved):
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", "nobody/has-this")
    monkeypatch.setattr(pipeline, "group_statements", group_statements)
    assert "nobody/has-this" in cli("report", saved, "--output", tmp_path / "r.html", code=2).err
    assert not (tmp_path / "r.html").exists()


def test_a_project_gives_the_report_of_the_saved_results(saved, tmp_path):
    with Project.create(tmp_path / "p.sqlite") as project:
        reviews = [replace(each, marks=_marks(each)) for each in HOTEL]
        numbers = project.add(reviews, has_findings=True)
        project.use(origin := Origin((STATEMENTS,)))
        project.save_findings(origin, zip(numbers, reviews, strict=True))
    of_project, of_file = (as_json(make_report(path))["problems"] for path in ("p.sqlite", saved))
    assert [(each["name"], each["complaints"]) for each in of_project] == [
        (each["name"], each["complaints"]) for each in of_file
    ]
    assert {each["name"]: each["rows"] for each in of_project}[WIFI] == [
        each.row for each in HOTEL if WIFI in each.text
    ]
    with pytest.raises(UsageError, match="project"):
        make_report("p.sqlite", model=ModelOptions(threshold=0.9))


def _marks(review):
    return {"statements": [Mark(each.label.value, each.span) for each in review.statements]}


def test_one_language_can_be_asked_for(tmp_path, write_jsonl):
    reviews = [review(0, KIND), review(1, opening="La habitación estaba sucia y nadie quiso cambiarla.")]
    path = write_jsonl(tmp_path / "r.jsonl", list(map(saved_result, reviews)))
    assert [len(make_report(path, language=code).reviews) for code in (None, "en-GB", "xx")] == [2, 1, 2]


def test_the_command_writes_each_format_and_never_replaces_an_edited_file(cli, saved, tmp_path):
    for name in ("r.html", "r.xlsx", "r.json", "r.json"):
        cli("report", saved, "--output", name, "--save_topics", "t.yaml", "--focus", "branch=South", "--title", "T")
    found = json.loads((tmp_path / "r.json").read_bytes())
    assert (found["title"], found["reviews"], found["rating"]["column"]) == ("T", 20, "stars")
    assert "wifi" in read_topics("t.yaml")
    for edited, flags in {"t.yaml": ["--save_topics", "t.yaml"], "r.json": []}.items():
        (tmp_path / edited).write_text("mine: []")
        assert "--overwrite" in cli("report", saved, "--output", "r.json", *flags, code=2).err
        assert (tmp_path / edited).read_text() == "mine: []"
        cli("report", saved, "--output", "r.json", *flags, "--overwrite")


@pytest.mark.parametrize("content", ["", '{"text": " ", "statements": []}\n', '{"text": "tea", "statements": "tea"}\n'])
def test_an_empty_or_broken_input_leaves_the_earlier_report(cli, model, saved, tmp_path, content):
    cli("report", saved, "--output", "r.html")
    before = (tmp_path / "r.html").read_bytes()
    saved.write_text(json.dumps(saved_result(HOTEL[0])) + "\n" + content if "tea" in content else content)
    cli("report", saved, "--output", "r.html", code=2)
    assert (tmp_path / "r.html").read_bytes() == before


@pytest.mark.parametrize("name", ["r.html", "r.xlsx", "r.json"])
def test_reviews_without_findings_give_a_report(cli, tmp_path, write_jsonl, name):
    one = review(0, stars=3, day="2025-01-31", branch="North")
    path = write_jsonl(tmp_path / "r.jsonl", [saved_result(one)])
    cli("report", path, "--output", name, "--rating", "stars", "--date", "day", "--by", "branch")
    assert (tmp_path / name).stat().st_size > 500


@pytest.mark.slow
def test_a_trained_model_of_opinions_gives_the_report_of_its_saved_results(
    cli, tuples_checkpoint, encoder, tmp_path, monkeypatch
):
    monkeypatch.undo()
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", encoder)
    export, results = tmp_path / "r.csv", tmp_path / "found.jsonl"
    export.write_text('text\n"we came\nby bus."\nthe soup was cold.\nthe pool was great.\n')
    cli("predict", tuples_checkpoint, export, "--output", results)
    direct = as_json(make_report(export, model=ModelOptions(model=str(tuples_checkpoint)), topics="soup,pool"))
    assert direct["reviews_with"] == {"complaint": 1, "praise": 1, "request": 0}
    assert as_json(make_report(results, topics="soup,pool"))["topics"] == direct["topics"]

"""The command: its inputs, its three outputs, and its refusals."""

import json
import zipfile

import openpyxl
import pyarrow
import pytest
import tiny
from generated_findings import TUPLES, at, hotel_reviews, result
from pyarrow.parquet import write_table

from gbm_mtl_reviews.report import workbook
from modeling_gbm_mtl.model.results import arrow_schema, from_result, to_result
from modeling_gbm_mtl.runtime.topics import read_topics

COLUMNS = ["--rating", "stars", "--date", "day", "--by", "branch"]


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch, encoder):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", encoder)


@pytest.fixture
def saved(tmp_path, write_jsonl):
    return write_jsonl(tmp_path / "saved.jsonl", hotel_reviews(120))


@pytest.fixture
def figures(cli, tmp_path):
    def run(*words):
        cli("report", *words, "--output", "report.json", "--title", "T")
        return json.loads((tmp_path / "report.json").read_bytes())

    return run


def counts(figures):
    return {topic["name"]: (topic["complaints"], topic["praise"]) for topic in figures["topics"]}


def test_parquet_and_a_folder_of_it_give_the_report_of_the_json_lines(figures, saved, tmp_path):
    results = hotel_reviews(120)
    table = pyarrow.Table.from_pylist(
        [to_result(from_result(r, TUPLES), TUPLES) for r in results], arrow_schema(TUPLES)
    )
    write_table(table.append_column("meta", [[each["meta"] for each in results]]), "one.parquet")
    for name in ("stars", "day", "branch"):
        table = table.append_column(name, [[each["meta"][name] for each in results]])
    (tmp_path / "parts").mkdir()
    write_table(table[:50], "parts/0.parquet")
    write_table(table[50:], "parts/1.parquet")
    expected = figures(saved, *COLUMNS)
    assert (expected["reviews"], len(expected["topics"])) == (120, 4)
    assert figures("one.parquet", *COLUMNS) == figures("parts", *COLUMNS) == expected


@pytest.mark.slow
def test_texts_are_predicted_and_keep_their_spreadsheet_rows(figures, tuples_checkpoint, tmp_path):
    (tmp_path / "r.csv").write_text(
        'text,shop\n"we came\nby bus.",a\n,b\nthe soup was cold.,North\nthe pool was great.,north\n'
    )
    found = figures(tuples_checkpoint, "r.csv", "--topics", "soup,pool", "--by", "shop")
    assert counts(found) == {"soup": (1, 0), "pool": (0, 1)}
    assert found["topics"][0]["complaint_quotation"] == {"text": "the soup was cold.", "row": 4}
    assert [(group["name"], group["reviews"]) for group in found["by"][0]["groups"]] == [("North", 2), ("a", 1)]


@pytest.mark.slow
def test_saved_results_of_any_model_need_no_model_and_its_csv_is_refused(cli, figures, checkpoint, reviews_file):
    for name in ("found.jsonl", "found.csv"):
        cli("predict", checkpoint, reviews_file, "--output", name, "--results", "replace")
    with_model, without = figures(checkpoint, "found.jsonl"), figures("found.jsonl")
    assert counts(without) == counts(with_model) != {}
    assert [task["count"] for task in without["tasks"]] == [task["count"] for task in with_model["tasks"]]
    assert len(without["tasks"]) == 4
    assert "predict" in cli("report", checkpoint, "found.csv", "--output", "r.html", code=2).err


def test_saved_topics_give_the_same_report_next_time(figures, tmp_path, write_jsonl):
    path = write_jsonl(
        tmp_path / "r.jsonl",
        [result(f"The {a} was {o}.", (a, o, p)) for a in tiny.ASPECTS for o, p in tiny.OPINIONS.items()],
    )
    first = figures(path, "--save_topics", "topics.yaml")
    assert set(read_topics("topics.yaml")) == {*counts(first), "general verdicts"}
    assert counts(figures(path, "--topics", "topics.yaml")) == counts(figures(path)) == counts(first) != {}


@pytest.mark.slow
def test_without_the_encoder_aspects_stand_in_for_topics(cli, figures, tmp_path, write_jsonl, monkeypatch):
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", "nobody/has-this")
    path = write_jsonl(
        tmp_path / "r.jsonl", [result(word, (word, None, "negative")) for word in ("Bed", "beds", "tea")]
    )
    found = figures(path)
    assert counts(found) == {"bed": (2, 0), "tea": (1, 0)}
    assert "encoder" in found["notes"][0]
    assert "GBM_MTL_TOPIC_ENCODER" in cli("report", path, "--output", "r.html", "--topics", "bed", code=2).err


def test_the_workbook_has_filters_charts_every_finding_and_no_formula(cli, tmp_path, write_jsonl, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 60)
    texts = ['=HYPERLINK("x") wifi', "<r>&wifi</r>", "{=wifi}"]
    results = hotel_reviews(60) + [result(text, ("wifi", None, "negative", "=1+1"), branch="=2") for text in texts]
    cli("report", write_jsonl(tmp_path / "r.jsonl", results), "--output", "r.xlsx", *COLUMNS)
    book = openpyxl.load_workbook("r.xlsx")
    assert book.sheetnames == ["Summary", "Topics", "Topic by group", "Trend", "Findings", "Findings (2)"]
    assert all(sheet.auto_filter.ref for sheet in book)
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    findings = [row for name in book.sheetnames[-2:] for row in list(book[name].values)[1:]]
    assert len(findings) == sum(len(each["opinion_tuples"]) for each in results)
    assert [row[-1].strip() for row in findings[-3:]] == texts
    assert ("=1+1", 3, 0, 0) in [row[:4] for row in book["Topics"].values]
    assert sum("charts/chart" in name for name in zipfile.ZipFile("r.xlsx").namelist()) == 3


def test_only_an_earlier_report_is_replaced(cli, saved, tmp_path):
    openpyxl.Workbook().save("other.xlsx")
    (tmp_path / "other.csv").write_text("text\nmine\n")
    (tmp_path / "other.json").write_text('[{"review": "mine"}]')
    (tmp_path / "scores.json").write_text('{"f1": 0.5}')
    (tmp_path / "notes").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path in before:
        cli("report", saved, "--output", path, code=2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    for name in ("r.html", "r.xlsx", "r.json", "page") * 2:
        cli("report", saved, "--output", name)


@pytest.mark.parametrize(
    "row",
    [
        {"text": 7},
        {"text": "tea", "meta": "shop"},
        {"text": "tea", "opinion_tuples": "tea"},
        {"text": "tea", "opinion_tuples": [{"aspect": {"start": 0, "end": 4}}]},
        {"text": "tea", "opinion_tuples": [{"aspect": at("tea", "ea") | {"text": "te"}}]},
        {"text": "tea", "stars": {"value": float("nan")}},
        ["tea"],
    ],
)
def test_a_malformed_result_is_named_and_the_earlier_report_stays(cli, tmp_path, write_jsonl, row):
    (tmp_path / "r.html").write_text("earlier")
    path = write_jsonl(tmp_path / "r.jsonl", [result("Fine.") | {"stars": {"value": 1}}, row])
    assert "r.jsonl, line 2" in cli("report", path, "--output", "r.html", code=2).err
    assert (tmp_path / "r.html").read_text() == "earlier"


@pytest.mark.parametrize("name", ["r.html", "r.xlsx", "r.json"])
@pytest.mark.parametrize("text", ["", "Nothing was found."])
def test_an_input_without_findings_gives_a_report(cli, tmp_path, write_jsonl, name, text):
    path = write_jsonl(tmp_path / "r.jsonl", [result(text, stars=3, day="2025-01-31", branch="North")])
    cli("report", path, "--output", name, *COLUMNS)
    assert (tmp_path / name).stat().st_size > 500

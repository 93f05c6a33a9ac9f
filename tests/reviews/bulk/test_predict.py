import csv
import io
import json
import shutil
import sys

import pytest
from transformers import AutoModel

from data_scripts.formats import read_file
from modeling_gbm_mtl import GbmMtlConfig
from modeling_gbm_mtl.runtime.predictors import model_digest

TABLE = 'id,Review,score\n007,"We came by bus. Lovely garden, filthy pool.",NA\n008,,-1\n009,=HYPERLINK(1),@x\n'


@pytest.fixture
def table(tmp_path):
    (tmp_path / "in.csv").write_text(TABLE)
    return tmp_path / "in.csv"


def results(text):
    return [json.loads(line) for line in text.splitlines()]


def test_each_row_gives_one_result_with_its_other_columns(checkpoint, table, cli):
    found = results(cli("predict", checkpoint, table).out)
    assert [each["meta"] for each in found] == [
        {"id": "007", "score": "NA"},
        {"id": "008", "score": "-1"},
        {"id": "009", "score": "@x"},
    ]
    assert [span["text"] for span in found[0]["aspect"]] == ["garden", "pool"]
    assert (found[1]["text"], found[1]["aspect"]) == ("", [])


def test_csv_has_a_row_for_each_span_and_no_formula(checkpoint, table, cli, tmp_path):
    cli("predict", checkpoint, table, "--output", tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["row"], row["task"], row["span"]) for row in rows[:5]] == [
        ("1", "opinion", "Lovely"), ("1", "aspect", "garden"), ("1", "opinion", "filthy"), ("1", "aspect", "pool"),
        ("2", "", ""),
    ]  # fmt: skip
    pool = [rows[3][key] for key in ("polarity", "linked_opinions", "sentence", "id", "meta.score")]
    assert pool == ["negative", "filthy", "Lovely garden, filthy pool.", "007", "NA"]
    assert (rows[4]["meta.score"], rows[-1]["meta.score"], rows[-1]["sentence"]) == ("-1", "'@x", "'=HYPERLINK(1)")


def test_standard_input_in_colour(checkpoint, cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"great pizza\n\x1b[2J [red]\n")))
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    printed = cli("predict", checkpoint, "-", "--output_format", "text").out
    assert "\x1b[1;36mpizza\x1b[0m" in printed and "pizza (positive: great)" in printed
    assert "\x1b[2J" not in printed


def test_a_column_gives_spans_only_when_asked(checkpoint, cli, tmp_path):
    path = tmp_path / "in.csv"
    path.write_text('text,aspect\n"Lovely garden, filthy pool.",pool\n"fine lunch, cold soup",lunch; soup\n')
    assert len(results(cli("predict", checkpoint, path).out)[0]["aspect"]) == 2
    given = results(cli("predict", checkpoint, path, "--given", "aspect").out)
    assert [[span["text"] for span in each["aspect"]] for each in given] == [["pool"], ["lunch", "soup"]]
    path.write_text(path.read_text() + "great pizza,wine\n")
    assert "in.csv, line 4" in cli("predict", checkpoint, path, "--given", "aspect", code=2).err


def test_predictions_read_back_as_training_data(checkpoint, table, cli, tmp_path):
    cli("predict", checkpoint, table, "--output", tmp_path / "out.jsonl")
    cli("predict", checkpoint, table, "--output", tmp_path / "tasks.json", "--output_format", "label_studio")
    (tmp_path / "out.jsonl").write_text(
        (tmp_path / "out.jsonl").read_text().replace('"checked": false', '"checked": true')
    )
    tasks = json.loads((tmp_path / "tasks.json").read_text())
    (tmp_path / "export.json").write_text(
        json.dumps([{"data": t["data"], "annotations": t["predictions"]} for t in tasks])
    )
    fields = GbmMtlConfig.from_pretrained(checkpoint).task_configs
    native, corrected = (read_file(tmp_path / name, fields=fields).examples[0] for name in ("out.jsonl", "export.json"))
    assert [mark.label for mark in native.marks["polarity"]] == ["positive", "negative"]
    assert corrected.marks == native.marks
    assert 'name="polarity"' in (tmp_path / "tasks.config.xml").read_text()


def test_a_csv_row_quotes_only_so_much_of_an_endless_sentence(checkpoint, cli, tmp_path):
    (tmp_path / "in.txt").write_text("the soup was cold but " * 200)
    rows = list(
        csv.DictReader(cli("predict", checkpoint, tmp_path / "in.txt", "--output_format", "csv").out.splitlines())
    )
    assert 1000 < max(len(row["sentence"]) for row in rows) < 1100


def test_models_that_differ_only_in_a_weight_cannot_resume_each_other(checkpoint, tmp_path):
    model = AutoModel.from_pretrained(checkpoint)
    model.save_pretrained(tmp_path / "a")
    model.heads["task_mood"].bias.data += 1
    model.save_pretrained(tmp_path / "b")
    shutil.copytree(tmp_path / "a", tmp_path / "moved")
    assert (
        model_digest(str(tmp_path / "moved")) == model_digest(str(tmp_path / "a")) != model_digest(str(tmp_path / "b"))
    )


def test_a_run_says_once_what_it_read(checkpoint, table, cli):
    said = cli("predict", checkpoint, "--threads", 1, table).err
    assert said.count("read 3 rows, with the text in 'Review'; 1 empty text.") == 1


def test_a_lone_model_or_two_files_are_explained(checkpoint, table, cli):
    assert "is a model" in cli("predict", checkpoint, code=2).err
    assert "--output" in cli("predict", table, "out.csv", code=2).err


def test_csv_keeps_its_line_ends_where_standard_output_translates_them(checkpoint, table, cli, monkeypatch):
    written = io.BytesIO()
    with monkeypatch.context() as windows:
        windows.setattr(sys, "stdout", stream := io.TextIOWrapper(written, newline="\r\n"))
        cli("predict", checkpoint, table, "--output_format", "csv")
    stream.flush()
    assert b"\r\n" in written.getvalue() and b"\r\r" not in written.getvalue()


def test_corrected_results_are_converted_untouched_or_replaced_on_request(
    checkpoint, table, cli, tmp_path, write_jsonl
):
    printed = cli("predict", checkpoint, table).out
    found = results(printed)
    found[0]["aspect"][0]["polarity"] = "mixed"
    saved = write_jsonl(tmp_path / "saved.jsonl", found)
    assert "--results keep" in cli("predict", checkpoint, saved, code=2).err
    direct = cli("predict", checkpoint, table, "--output_format", "csv").out.splitlines()
    kept = cli("predict", checkpoint, saved, "--results", "keep", "--output_format", "csv").out.splitlines()
    assert ",mixed," in kept[2] and kept[5:] == direct[5:]
    assert cli("predict", checkpoint, saved, "--results", "replace").out == printed
    assert "holds no results" in cli("predict", checkpoint, table, "--results", "keep", code=2).err


@pytest.mark.parametrize("name", ["found.csv", "found.xlsx"])
def test_a_table_of_findings_is_not_taken_for_texts(checkpoint, table, cli, tmp_path, name):
    cli("predict", checkpoint, table, "--output", tmp_path / name)
    assert "row for each" in cli("predict", checkpoint, tmp_path / name, code=2).err


def test_a_given_key_may_be_missing_from_a_record(checkpoint, cli, tmp_path, write_jsonl):
    path = write_jsonl(tmp_path / "in.jsonl", [{"text": "great pizza"}, {"text": "cold soup", "aspect": "soup"}])
    found = results(cli("predict", checkpoint, path, "--given", "aspect").out)
    assert [len(each["aspect"]) for each in found] == [0, 1]


def test_typed_text_gives_the_findings_of_tidy_text(checkpoint, cli, tmp_path, write_jsonl):
    texts = [
        "Lovely garden. Cold soup.",
        "<p>Lovely garden.<br />Cold&nbsp;soup.</p>",
        "1. Lovely garden.Cold s&#111;up.",
    ]
    found = results(cli("predict", checkpoint, write_jsonl(tmp_path / "in.jsonl", [{"text": t} for t in texts])).out)
    tidy, *typed = ([(span["score"], span["polarity"]) for span in each["aspect"]] for each in found)
    assert len(tidy) == 2 and typed == [tidy, tidy]
    assert [span["text"] for span in found[2]["aspect"]] == ["garden", "s&#111;up"]


def test_a_given_span_in_markup_is_still_labelled(checkpoint, cli, tmp_path):
    (tmp_path / "in.csv").write_text("text,aspect\ngreat pizza<br>cold soup,br\n<br>,br\n")
    rows = cli("predict", checkpoint, tmp_path / "in.csv", "--given", "aspect", "--output_format", "csv").out
    assert [row["row"] for row in csv.DictReader(rows.splitlines()) if row["span"] == "br"] == ["1", "2"]

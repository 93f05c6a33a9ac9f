"""Statements in predict's tables, and the way from a person's corrections to training data."""

import csv
import json
import random
from datetime import datetime

import pandas
import pytest
from openpyxl import Workbook, load_workbook

from data_scripts.formats import read_file
from data_scripts.problems import DataError
from modeling_gbm_mtl.runtime.analyser import Analyser
from modeling_gbm_mtl.runtime.checkpoints import read_config

SHOWN = ("row", "statement", "statement_label", "aspect", "opinion", "polarity")


class Sheet:
    """A table as a person edits it: read into rows, and saved again by another program."""

    def __init__(self, path):
        self.path = path
        if path.suffix == ".csv":
            with path.open(encoding="utf-8-sig", newline="") as file:
                self.rows = list(csv.DictReader(file))
        else:
            header, *rows = load_workbook(path).active.values
            self.rows = [dict(zip(header, row, strict=True)) for row in rows]

    def saved(self):
        table = [list(self.rows[0]), *([row.get(name) for name in self.rows[0]] for row in self.rows)]
        if self.path.suffix == ".csv":
            with self.path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, delimiter=";").writerows(table)
        else:
            book = Workbook()
            for row in table:
                book.active.append(row)
            book.save(self.path)
        return self.path


@pytest.fixture(params=["found.csv", "found.xlsx"])
def sheet(request, ruled, export, cli, tmp_path):
    cli("predict", ruled, export, "--output", tmp_path / request.param)
    return Sheet(tmp_path / request.param)


def learnt(path, task="statements"):
    reading = read_file(path)
    assert not [problem for problem in reading.problems if problem.is_error]
    return {
        each.text[:7]: [(each.text[slice(*mark.span)], mark.label) for mark in each.marks[task]]
        for each in reading.examples
    }


def results(printed):
    return [json.loads(line) for line in printed.out.splitlines()]


def test_a_statement_stands_beside_each_of_its_opinions(sheet):
    assert [[str(row[name] or "") for name in (*SHOWN, "unknown_language", "source_row")] for row in sheet.rows] == [
        ["1", "Cold soup and cold tea.", "complaint", "soup", "Cold", "negative", "", "2"],
        ["1", "Cold soup and cold tea.", "complaint", "tea", "cold", "negative", "", "2"],
        ["1", "Please add parking.", "request", "", "", "", "", "2"],
        ["2", "", "", "", "", "", "", "3"],
        ["3", "Great pizza.", "praise", "pizza", "Great", "positive", "", "4"],
        ["3", "It never came warm.", "complaint", "", "", "", "", "4"],
        ["4", "", "", "", "", "", "fi", "5"],
    ]


def test_the_terminal_shows_opinions_under_their_statements(ruled, export, cli):
    printed = cli("predict", ruled, export, "--output_format", "text").out.splitlines()
    assert printed[1:5] == [
        "  complaint  Cold soup and cold tea.  (0.90)",
        "             negative  soup: Cold  (0.75)",
        "             negative  tea: cold  (0.75)",
        "  request    Please add parking.  (0.90)",
    ]
    assert "does not know its language (fi)" in printed[-2]


def test_a_frame_has_statements_and_marks_an_unknown_language(ruled):
    ruled.task_configs = read_config(str(ruled)).task_configs
    frame = Analyser(ruled).to_frame(pandas.Series(["Please call.", "We came.", "Hyvää", "Cold soup."], list("abcd")))
    cells = frame[["statement_label", "aspect", "unknown_language"]].fillna("")
    assert cells.T.to_dict("list") == {"a": ["request", "", ""], "c": ["", "", "fi"], "d": ["complaint", "soup", ""]}


def test_tasks_choose_the_keys_and_the_columns(ruled, export, cli):
    first = results(cli("predict", ruled, export, "--tasks", "polarity"))[0]
    assert first["aspect"][0]["polarity"]["label"] == "negative" and not {"statements", "opinion_tuples"} & {*first}
    rows = cli("predict", ruled, export, "--tasks", "statements", "--output_format", "csv").out.splitlines()
    assert rows[0].startswith("row,text,checked,statement,statement_label,statement_score,") and len(rows) == 7
    assert "Did you mean 'statements'" in cli("predict", ruled, export, "--tasks", "statement", code=2).err


def test_a_result_says_what_made_it_and_names_no_folder(ruled, export, cli):
    printed = cli("predict", ruled, export, "--threshold", 0.3)
    last = results(printed)[-1]
    assert (last["source_file"], last["source_row"], last["unknown_language"]) == ("in.csv", 5, "fi")
    assert (last["made_by"]["model"], last["made_by"]["threshold"]) == ("ruled", 0.3)
    assert "/" not in printed.out and "1 row(s) are in a language" in printed.err


def test_dates_and_ratings_keep_their_types_in_a_workbook(ruled, export, cli, tmp_path):
    book = Workbook()
    for row in (["text", "id", "stars", "day"], ["We came.", "12", 4, datetime(2025, 3, 4, 18, 30)]):
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    cells = []
    for source in (export, tmp_path / "in.xlsx"):
        cli("predict", ruled, source, "--output", tmp_path / "out.xlsx")
        cells.append([Sheet(tmp_path / "out.xlsx").rows[0][name] for name in ("id", "stars", "day")])
    assert cells == [["007", 2, datetime(2025, 3, 4)], ["12", 4, datetime(2025, 3, 4, 18, 30)]]


def test_an_unread_table_is_refused_however_it_was_saved(sheet):
    random.Random(0).shuffle(sheet.rows)
    for dropped in ([], ["aspect", "opinion", "polarity"], ["checked", "sentence", "row"]):
        sheet.rows = [{name: cell for name, cell in row.items() if name not in dropped} for row in sheet.rows]
        with pytest.raises(DataError, match=r"no person has checked any.*type x in a column 'checked'"):
            read_file(sheet.saved())


def test_only_what_was_changed_or_marked_is_learnt(sheet):
    sheet.rows[2]["statement_label"] = "Complaint"
    sheet.rows[3]["checked"] = "x"
    sheet.rows.reverse()
    assert learnt(sheet.saved()) == {
        "Cold so": [("Cold soup and cold tea.", "complaint"), ("Please add parking.", "complaint")],
        "We came": [],
    }
    assert learnt(sheet.path, "polarity")["Cold so"] == [("soup", "negative"), ("tea", "negative")]
    assert "2 of 4 reviews were neither changed nor checked" in read_file(sheet.path).problems[0].message


def test_a_deleted_row_an_added_row_and_a_new_text_are_changes(sheet):
    del sheet.rows[5]
    sheet.rows.append({"text": "We came by bus.", "statement": "by bus", "statement_label": "praise"})
    sheet.rows.append({"text": "Too loud.", "statement": "too loud", "statement_label": "complaint"})
    assert learnt(sheet.saved()) == {
        "We came": [("by bus", "praise")],
        "Great p": [("Great pizza.", "praise")],
        "Too lou": [("Too loud", "complaint")],
    }


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"statement_label": "praise"}, "overlaps"),
        ({"statement_label": "negative"}, "complaint, praise or request"),
        ({"statement": None}, "empty both cells"),
        ({"statement": "Warm soup"}, "is not in the text"),
        ({"checked": "later"}, "Write x or true"),
        ({"checked": "x", "text": "Cold soup."}, "differ in their text"),
    ],
)
def test_a_slip_is_named_and_not_learnt(sheet, cli, edit, message):
    sheet.rows[0] |= edit
    sheet.rows[4]["checked"] = "x"
    for command in (["check"], ["predict", "--results", "keep"]):
        printed = cli(*command, sheet.saved(), code=2)
        assert message in printed.out + printed.err


def test_a_corrected_table_converts_whole(sheet, cli):
    sheet.rows[4] |= {"statement_label": "complaint", "polarity": "negative"}
    sheet.rows.reverse()
    kept = results(cli("predict", sheet.saved(), "--results", "keep"))
    assert [(each["source_row"], each["checked"]) for each in kept] == [(2, False), (3, False), (4, True), (5, False)]
    assert [each["label"] for each in kept[2]["statements"]] == ["complaint", "complaint"]
    assert (kept[2]["meta"]["id"], kept[3]["unknown_language"]) == ("009", "fi")


def test_headings_reach_training(ruled, cli, tmp_path):
    (tmp_path / "in.csv").write_text("pros,cons\nGreat pizza,Cold soup\n")
    flags = ["--text_column", "pros", "--text_column", "cons", "--output", tmp_path / "out.csv"]
    cli("predict", ruled, tmp_path / "in.csv", *flags)
    sheet = Sheet(tmp_path / "out.csv")
    sheet.rows[1]["checked"] = "yes"
    assert read_file(sheet.saved()).examples[0].fields == [("pros", 0, 11), ("cons", 13, 22)]


def test_lines_of_json_are_learnt_once_changed_or_marked(ruled, export, cli, tmp_path, write_jsonl):
    for name in ("found.jsonl", "found.parquet"):
        cli("predict", ruled, export, "--output", tmp_path / name)
        with pytest.raises(DataError, match='write "checked": true'):
            read_file(tmp_path / name)
    found = results(cli("predict", ruled, export))
    found[1]["checked"] = True
    del found[2]["statements"][1]
    path = write_jsonl(tmp_path / "found.jsonl", found)
    assert learnt(path) == {"We came": [], "Great p": [("Great pizza.", "praise")]}
    assert not {"checked", "source_file", "fingerprint"} & {task.name for task in read_file(path).fields}
    cli("predict", path, "--results", "keep", "--output", tmp_path / "kept.xlsx")
    assert learnt(tmp_path / "kept.xlsx") == learnt(path)


def test_an_older_table_is_read_whole_until_it_has_a_column_checked(tmp_path):
    header = "row,text,aspect,aspect_start,aspect_end,opinion,opinion_start,opinion_end,polarity,score,sentence"
    rows = ["1,Cold tea,tea,5,8,Cold,0,4,negative,0.9,Cold tea", "2,Good pie,pie,5,8,Good,0,4,positive,0.9,Good pie"]
    (path := tmp_path / "old.csv").write_text("\n".join([header, *rows]))
    assert learnt(path, "polarity") == {"Cold te": [("tea", "negative")], "Good pi": [("pie", "positive")]}
    path.write_text(f"{header},checked\n{rows[0]},\n{rows[1]},x\n")
    assert learnt(path, "polarity") == {"Good pi": [("pie", "positive")]}


def test_the_unreached_end_of_a_persons_own_table_is_not_learnt(tmp_path):
    rows = ["Too loud,Too loud,complaint", *(f"Review {number},," for number in range(30))]
    (path := tmp_path / "own.csv").write_text("\n".join(["text,statement,statement_label", *rows]))
    with pytest.raises(DataError, match="line 3: the last 30 texts have no label"):
        read_file(path)
    rows = [f"{row},{'x' * (number == 1)}" for number, row in enumerate(rows)]
    path.write_text("\n".join(["text,statement,statement_label,checked", *rows]))
    assert learnt(path) == {"Too lou": [("Too loud", "complaint")], "Review ": []}


def test_a_long_review_grows_in_step_and_reads_back_whole(ruled, cli, tmp_path, write_jsonl):
    text = " ".join(f"Cold soup on day {day:04}." for day in range(2500))
    source = write_jsonl(tmp_path / "in.jsonl", [{"text": text, "page": "=" * 30_000}])
    cli("predict", ruled, source, "--text_column", "text", "--output", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").stat().st_size < 40 * len(text)
    direct = results(cli("predict", ruled, source, "--text_column", "text"))
    kept = results(cli("predict", tmp_path / "out.csv", "--results", "keep"))
    assert [[each[key] for key in ("text", "statements", "meta")] for each in kept] == [
        [each[key] for key in ("text", "statements", "meta")] for each in direct
    ]

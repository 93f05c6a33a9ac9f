"""The workbook, read back by another library."""

import zipfile
from dataclasses import replace

import openpyxl
from made_reports import COLUMNS, GROUPS, WIFI, hotel_reviews, report_of, review

from gbm_mtl_reviews import workbooks
from gbm_mtl_reviews.report import as_json, write_report
from gbm_mtl_reviews.reviews import Label, LeftOut, Note, Reason


def read(report, tmp_path):
    write_report(report, tmp_path / "r.xlsx")
    return openpyxl.load_workbook(tmp_path / "r.xlsx")


def records(sheet):
    header, *rows = sheet.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_it_carries_the_figures_of_the_json(tmp_path):
    reviews, notes = hotel_reviews(300), [Note("A sheet was not read.", is_omission=True)]
    left_out = [LeftOut(review(400), Reason.REPEATED, ("hotel.csv", 7))]
    report = report_of(reviews, **COLUMNS, focus=("branch", "South"), left_out=left_out, notes=notes)
    book, first = read(report, tmp_path), as_json(report)["problems"][0]
    problem = records(book["Problems"])[0]
    assert (problem["Problem"], problem["Reviews"]) == (first["name"], first["complaints"])
    assert round(problem["Cost, low"], 6) == first["rating_cost"]["low"]
    assert round(problem["Share of the rest"], 6) == first["rest"]["share"]
    assert problem["Quotation 3"] == first["quotations"][2]["text"]
    assert len(records(book["Findings"])) == sum(len(each.statements) for each in reviews)
    assert ("Not complete", "A sheet was not read.") in [row[:2] for row in book["Summary"].values]
    assert [(row["Row"], row["Repeats row"]) for row in records(book["Left out"])] == [(402, 7)]
    assert {"Requests", "Strengths", "Topics", "Changes", "Trend", "Problem by group"} < set(book.sheetnames)
    assert all(sheet.auto_filter.ref for sheet in book)
    assert sum("charts/chart" in name for name in zipfile.ZipFile(tmp_path / "r.xlsx").namelist()) == 3


def test_text_stays_text_and_rows_go_on_in_another_sheet(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MOST_ROWS", 2)
    texts = ['=HYPERLINK("x")', "<r>&wifi</r>", "{=wifi}"]
    groups = GROUPS | dict.fromkeys(texts, (Label.COMPLAINT, "=1+1"))
    reviews = [review(n, text, opening="=2", groups=groups, **{"=branch": "=3"}) for n, text in enumerate(texts)]
    book = read(report_of(reviews, groups=groups, by=["=branch"], title="=4"), tmp_path)
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    assert [row["Statement"].strip() for row in records(book["Findings"]) + records(book["Findings 2"])] == texts


def test_a_long_review_stands_once_and_its_cut_is_marked(tmp_path):
    book = read(report_of([review(0, *[f"{WIFI} 😀 on day {day}" for day in range(1500)])]), tmp_path)
    assert records(book["Reviews"])[0]["Review"].endswith(workbooks.CUT_MARK)
    assert max(len(row["Review"]) for row in records(book["Findings"])) < 1100


def test_each_finding_has_its_own_group_among_very_many(tmp_path):
    reviews = [replace(review(n, WIFI), cells={"shop": f"Shop {n}"}) for n in range(250)]
    findings = records(read(report_of(reviews, by=["shop"]), tmp_path)["Findings"])
    assert [row["shop"] for row in findings] == [f"Shop {n}" for n in range(250)]

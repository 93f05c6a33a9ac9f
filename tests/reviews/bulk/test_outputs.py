import csv
import io
import json
import re
from dataclasses import replace

import pyarrow
import pytest
import tiny
from openpyxl import load_workbook
from pyarrow.parquet import read_table
from rich.console import Console

from data_scripts.formats import read_file
from gbm_mtl_reviews import workbooks
from gbm_mtl_reviews.bulk.terminal import in_colour
from gbm_mtl_reviews.bulk.writers import csv_lines
from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.model.annotations import Choice, Example, Mark
from modeling_gbm_mtl.model.task_config import SHAPE_OF_KIND, Shape
from modeling_gbm_mtl.runtime.answers import Answer
from modeling_gbm_mtl.runtime.finding_tables import FindingTable

TASKS = [TaskConfig("aspect", "spans"), TaskConfig("polarity", "span_label", of="aspect"), tiny.TUPLES]
TEXT = "It broke. The soup was cold."
TUPLES = [
    Mark("negative", None, (3, 8), score=0.5, sentence=(0, 9), category=Choice("place"), topic=Choice(None)),
    Mark("negative", (14, 18), (23, 27), score=0.75, sentence=(10, 28), category=Choice("food"), topic=Choice("heat")),
]


def answer(text=TEXT, sentences=((0, 9), (10, 28)), tasks=TASKS, **marks):
    return Answer(1, Example(text, marks, meta={"topic": "x"}), sentences, tasks, "in.csv", 2, is_checked=True)


def table(*answers, topics=False):
    layout = FindingTable(answers[0].tasks, ["topic"], topics=topics)
    return csv_lines([layout.header, *(row for each in answers for row in layout.rows(each))])


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_csv_has_a_row_for_each_tuple_and_reads_back(tmp_path):
    written = table(
        answer(opinion_tuples=TUPLES), replace(answer("We came.", opinion_tuples=[]), number=2), topics=True
    )
    assert re.sub("fp[0-9a-f]+", "fp", written).splitlines() == [
        "row,text,aspect,aspect_start,aspect_end,opinion,opinion_start,opinion_end,polarity,category,topic,score,"
        "sentence,checked,unknown_language,source_file,source_row,fingerprint,meta.topic",
        f"1,{TEXT},,,,broke,3,8,negative,place,,0.5,It broke.,x,,in.csv,2,fp,x",
        f"1,{TEXT},soup,14,18,cold,23,27,negative,food,heat,0.75,The soup was cold.,x,,in.csv,2,fp,x",
        "2,We came.,,,,,,,,,,,,x,,in.csv,2,fp,x",
    ]
    (tmp_path / "a.csv").write_text(written)
    found, nothing = (
        each.marks["opinion_tuples"] for each in read_file(tmp_path / "a.csv", fields=[tiny.TUPLES]).examples
    )
    assert ([(mark.span, mark.target) for mark in found], nothing) == ([(None, (3, 8)), ((14, 18), (23, 27))], [])


@pytest.mark.parametrize(("score", "expected"), [(1.0, [("soup", "neutral")]), (0.9, [("", "")])])
def test_a_given_aspect_in_no_tuple_keeps_its_polarity(score, expected):
    lone = answer(
        aspect=[Mark("aspect", (14, 18), score=score)], polarity=[Mark("neutral", (14, 18))], opinion_tuples=[]
    )
    assert [(row["aspect"], row["polarity"]) for row in rows(table(lone))] == expected


@pytest.mark.parametrize("is_one_sentence", [False, True])
def test_a_long_text_is_cut_into_passages_that_lose_nothing(is_one_sentence):
    text = "".join(f"The soup was cold {number:04}. " for number in range(2000))
    starts = range(0, len(text), 24)
    tuples = [Mark("negative", (start + 4, start + 8), (start + 13, start + 17)) for start in starts[:1500]]
    sentences = [(0, len(text))] if is_one_sentence else [(start, start + 23) for start in starts]
    found = rows(table(answer(text, sentences, opinion_tuples=tuples)))
    assert "".join(dict.fromkeys(row["text"] for row in found)) == text
    assert max(len(row["text"]) for row in found) < 600
    spans = [row["text"][int(row["aspect_start"]) : int(row["opinion_end"])] for row in found if row["aspect"]]
    assert spans == ["soup was cold"] * 1500


def test_a_new_kind_is_written_by_its_shape(monkeypatch):
    monkeypatch.setitem(SHAPE_OF_KIND, "toy", Shape.SPANS)
    toy = answer(tasks=[TaskConfig("dish", "toy")], dish=[Mark("starter", (14, 18), score=0.5)])
    assert table(toy).splitlines()[2].startswith("1,dish,soup,14,18,starter,0.5,The soup was cold.,")


def test_the_terminal_colours_tuples_by_polarity(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    printed = in_colour(answer(opinion_tuples=[replace(TUPLES[0], label="positive"), TUPLES[1]]), Console())
    assert "\x1b[32mbroke\x1b[0m" in printed and "\x1b[1;31msoup\x1b[0m was \x1b[31mcold" in printed
    assert "soup: cold" in printed and "(food, heat, 0.75)" in printed


def test_excel_keeps_text_as_text_within_its_limits(ruled, cli, tmp_path, write_jsonl, monkeypatch):
    cells = ["=1+1", "#N/A", "007", "a\x07b\r\nc", 10**17, 4, "😀" * 20_000]
    path = write_jsonl(tmp_path / "in.jsonl", [{"text": "", "=note": cell} for cell in cells])
    monkeypatch.setattr(workbooks, "MOST_ROWS", 5)
    said = cli("predict", ruled, path, "--text_column", "text", "--output", tmp_path / "out.xlsx").err
    assert "fill 2" in said and "32,767" in said
    book = load_workbook(tmp_path / "out.xlsx")
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    *read, cut = [row[-1] for sheet in book for row in list(sheet.values)[1:]]
    assert read == [*cells[:3], "a b \nc", str(10**17), 4] and cut.endswith("😀" + workbooks.CUT_MARK)
    assert {each.name for each in tmp_path.iterdir()} == {"in.jsonl", "out.xlsx"}


def test_parquet_is_typed_and_converts_back(tuples_checkpoint, cli, tmp_path, write_jsonl):
    records = [{"text": "", "n": 1, "x": 1, "odd": 1}, {"text": "the soup was cold", "x": 0.5, "odd": "b", "ok": True}]
    path, output = write_jsonl(tmp_path / "in.jsonl", records), tmp_path / "out.parquet"
    cli("predict", tuples_checkpoint, path, "--output", output)
    saved = read_table(output)
    types = [saved.schema.field(name).type for name in ("n", "x", "odd", "ok")]
    assert types == [pyarrow.int64(), pyarrow.float64(), pyarrow.string(), pyarrow.bool_()]
    direct, kept = (
        [json.loads(line)["opinion_tuples"] for line in cli("predict", tuples_checkpoint, *words).out.splitlines()]
        for words in ([path], [output, "--results", "keep"])
    )
    assert saved["opinion_tuples"].to_pylist() == direct == kept and direct[1]


def test_topics_reach_the_tuples(tuples_checkpoint, checkpoint, encoder, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", encoder)
    (tmp_path / "in.txt").write_text("the soup was cold\n")
    flags = [tmp_path / "in.txt", "--topics", "soup,pool", "--output_format", "csv"]
    assert {row["topic"] for row in rows(cli("predict", tuples_checkpoint, *flags).out)} == {"soup"}
    assert "kind tuples" in cli("predict", checkpoint, *flags, code=2).err

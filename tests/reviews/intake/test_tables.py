"""Tables, however they were saved."""

import datetime
import gzip
import io
import json
import re
import sys
import time

import pytest

from data_scripts.problems import DataError
from gbm_mtl_reviews.intake import Reader, ReadOptions


def read_rows(path, *, text_column=None, say=None, **options):
    return Reader(path, ReadOptions(text_columns=[text_column] if text_column else (), **options), say=say)


def rows_of(tmp_path, name, content, **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(row.text, row.cells) for row in read_rows(path, **options)]


@pytest.mark.parametrize(
    "content",
    [
        'text,code\n"Hot, fresh",007\nNA,null\n,x\n',
        '\ufefftext,code\r\n"Hot, fresh",007\r\nNA,null\r\n,x',
        "text;code\nHot, fresh;007\nNA;null\n;x\n",
        'text, code\n"Hot, fresh", "007"\nNA, null\n, x\n',
        "sep=;\ntext;code\nHot, fresh;007\nNA;null\n;x\n",
        "text\tcode\nHot, fresh\t007\nNA\tnull\n\tx\n",
        '\n\nText , code\n\n"Hot, fresh",007\n,\nNA,null\n,x\n\n',
        'Spring survey,\n\nReview,code\n"Hot, fresh",007\nNA,null\n,x\n',
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(tmp_path, content):
    expected = [("Hot, fresh", {"code": "007"}), ("NA", {"code": "null"}), ("", {"code": "x"})]
    assert rows_of(tmp_path, "a.csv", content) == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "one\r\n\r\ntwo\u2028; three\n"),
        ("a.csv", "Feedback\none\n\ntwo\u2028; three\n\n"),
        ("a.csv", 'Survey\ntext\none\n""\ntwo\u2028; three'),
        ("a.jsonl", '{"text": "one"}\n\n{"text": null}\n{"Text": "two\u2028; three"}\n'),
    ],
)
def test_an_empty_text_keeps_its_place(tmp_path, name, content):
    assert [text for text, _ in rows_of(tmp_path, name, content)] == ["one", "", "two\u2028; three"]


def test_blank_and_repeated_headings_lose_no_column(tmp_path):
    assert rows_of(tmp_path, "a.csv", ",text,tag,tag\n1,Hi,a,b\n2,Ho\n") == [
        ("Hi", {"column 1": "1", "tag": "a", "tag (4)": "b"}),
        ("Ho", {"column 1": "2", "tag": "", "tag (4)": ""}),
    ]


def test_a_long_cell_and_a_quotation_in_a_tsv_are_kept(tmp_path):
    long = "word " * 100_000
    rows = rows_of(tmp_path, "a.tsv", f'text\tn\n"Fine," I said\t1\n"a\n""b"""\t2\n{long}\t3\n')
    assert [text for text, _ in rows] == ['"Fine," I said', 'a\n"b"', long]


def test_a_text_that_looks_like_a_header_is_not_one(tmp_path):
    for options in ({}, {"text_column": "Said"}):
        rows = rows_of(tmp_path, "a.csv", "Said;n\nGood colour, body, and taste;1\nFlat;2\n", **options)
        assert [text for text, _ in rows] == ["Good colour, body, and taste", "Flat"]


def test_half_an_emoji_is_replaced(tmp_path):
    assert rows_of(tmp_path, "a.jsonl", r'{"text": "\ud83d\ude00 \ud83d"}') == [("😀 \ufffd", {})]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'text,n\nfine,1\n"open,2\nnext,3\n', "a.csv, line 3: a quoted cell"),
        ("a.csv", 'text,n\n"open,2\n"next",3\n', "a.csv, line 2: a quoted cell"),
        ("a.csv", 'text,n\n"two\nlines",1\nhot, fresh,2\n', "a.csv, line 4: 3 cells"),
        ("a.csv", "said,kind\nHello,review\n", "--text_column.*'said', 'kind'"),
        ("a.csv", "id,text,n\n1,Fine,5\n2,It was hard\nand cold,1\n", "a.csv, line 3: 2 cells under a header of 3"),
        ("a.csv", "id,n,text\n1,5,It was hard\nand cold\n2,4,Fine\n", "a.csv, line 3: 1 cell under"),
        ("a.csv", "who,text,shop\nAnn,It was hard\nand cold,North\n", "a.csv, line 2: 2 cells under"),
        ("a.csv", "text,n\n", "no rows"),
        ("a.jsonl", "\n", "no rows"),
        ("a.txt", "", "no rows"),
        ("a.txt", b"fine\n" * 5000 + b"caf\xe9\n", "a.txt, line 5001.*--encoding"),
        ("a.csv", "text\nhi\n".encode("utf-16-le"), "line 1.*--encoding"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2.*JSON"),
        ("a.xlsx", "text\nhi\n", "Excel"),
        ("a.parquet", "text\nhi\n", "Parquet"),
        ("a.pdf", "", "--format"),
        ("a.csv", "Feedback\nGreat pizza, cold soup\nRude staff, good tea\n", "--format text"),
        ("a.csv.gz", gzip.compress(b"text\nhi\n", mtime=0)[:-9], "not a whole gzip"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named_with_its_place(tmp_path, name, content, message):
    with pytest.raises(DataError, match=message):
        rows_of(tmp_path, name, content)


def test_options_name_the_encoding_and_the_column(tmp_path):
    content = "said;kind\ncafé;review\n".encode("utf-16")
    assert rows_of(tmp_path, "a.csv", content, encoding="utf-16", text_column="SAID") == [("café", {"kind": "review"})]
    with pytest.raises(DataError, match="Did you mean 'said'"):
        rows_of(tmp_path, "a.csv", content, encoding="utf-16", text_column="sad")


def test_standard_input_is_plain_text(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a,b\n\nc\n")))
    rows = list(read_rows(None))
    assert [row.text for row in rows] == ["a,b", "", "c"]
    assert (rows[2].source, rows[2].row) == ("standard input", 3)
    assert not sys.stdin.closed


def test_excel(tmp_path):
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["Read the next sheet"])
    sheet = book.create_sheet()
    for row in [["Survey"], [], ["Text ", "Day"], ["NA", datetime.date(2024, 5, 1)], [], [None, 2, "note"], [4.0]]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    rows = list(read_rows(tmp_path / "a.xlsx"))
    assert [row.text for row in rows] == ["NA", "", "4"]
    assert (rows[0].cells["Day"], rows[1].cells) == ("2024-05-01", {"Day": 2, "column 3": "note"})
    assert rows[1].row == 6


def test_parquet(tmp_path):
    import pyarrow
    from pyarrow.parquet import write_table

    columns = {"text": ["a", None], "day": [datetime.date(2024, 5, 1), None], "n": [[1.5], [float("nan")]]}
    write_table(pyarrow.table(columns), tmp_path / "a.parquet")
    rows = list(read_rows(tmp_path / "a.parquet"))
    assert [row.text for row in rows] == ["a", ""]
    assert json.dumps(rows[1].cells, allow_nan=False) == '{"day": null, "n": [null]}'


@pytest.mark.parametrize("closing", ['Nobody came."', 'Nobody "came" at all.', "Nobody came."])
def test_a_quotation_over_several_rows_of_a_tsv_loses_none(tmp_path, closing):
    texts = ['"I went home.', "It was late.", closing, "She nodded."]
    (tmp_path / "in.tsv").write_text("id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts)))
    assert [row.text for row in read_rows(tmp_path / "in.tsv")] == texts


def test_a_quoted_tsv_cell_may_hold_line_breaks(tmp_path):
    (tmp_path / "in.tsv").write_text('id\ttext\tstars\n1\t"One.\nTwo."\t5\n')
    assert [row.text for row in read_rows(tmp_path / "in.tsv")] == ["One.\nTwo."]


def test_nan_in_json_lines_is_an_empty_cell(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": NaN, "stars": NaN}\n')
    assert [(row.text, row.cells) for row in read_rows(tmp_path / "in.jsonl")] == [("", {"stars": None})]


@pytest.mark.parametrize("content", ["Great pizza.\nCold soup.\n", "1,Great pizza.\n2,Cold soup.\n"])
def test_a_first_row_that_is_no_header_is_read(tmp_path, content):
    assert [text for text, _ in rows_of(tmp_path, "a.csv", content)] == ["Great pizza.", "Cold soup."]


def test_a_key_that_the_first_record_lacks_is_empty(tmp_path):
    content = '{"shop": "a"}\n{"reviewText": "Fine.", "shop": "b"}\n'
    for options in ({}, {"text_column": "reviewText"}):
        assert rows_of(tmp_path, "a.jsonl", content, **options) == [("", {"shop": "a"}), ("Fine.", {"shop": "b"})]


ARRAY = [{"text": "Great pizza."}, {"text": "Cold soup."}]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.json", json.dumps(ARRAY, indent=2), "read 2 rows, with the text in 'text'; 0 empty texts"),
        ("a.json", json.dumps({"count": 2, "reviews": ARRAY}), "read 2 rows"),
        ("a.JSON.gz", gzip.compress(json.dumps(ARRAY).encode()), "read 2 rows"),
        ("a.csv.gz", gzip.compress(b"text\nGreat pizza.\nCold soup.\n"), "read 2 rows"),
        ("a.csv", "Review,Review Text\n1,Great pizza.\n2,Cold soup.\n", "in 'Review Text'"),
        ("a.csv", "Review,review_body\nR_1,Great pizza.\nR_2,Cold soup.\n", "in 'review_body'"),
        ("a.csv", "Who,,,\nid,shop,Said,n\n1,a,Great pizza.,1\n2,b,Cold soup.,2\n", "starts at line 2"),
        ("a.csv", "March 4, 2024;5;Great pizza.\nMay 5, 2024;1;Cold soup.\n", "no header"),
        ("a.csv", "Review,Said\n1,Great pizza.\n2,Cold soup.\n", "in 'Said'"),
        ("a.csv", "Exported,4 March\nid,Said,n\n1,Great pizza.,1\n2,Cold soup.,2\n", "starts at line 2"),
        ("a.jsonl", "\n".join(json.dumps({"page": 1, "reviews": [each]}) for each in ARRAY), "read 2 rows"),
        ("a.csv", "Feedback\ntext,n\nGreat pizza.,1\n,\nCold soup.,2\n", "above, from 'Feedback'.*1 empty row"),
        ("a.csv", "text,n\nGreat pizza.,1\n\ufefftext,n\nCold soup.,2\n", "1 row that repeated the header"),
        ("a.csv", "id,text,n\n1,Great pizza.\n2,Cold soup.,2\n", "read 2 rows"),
        (
            "a.csv",
            'id,text\nID,Why?\n{"ImportId":1},{"ImportId":2}\n1,Great pizza.\n2,Cold soup.\n',
            "2 rows of a survey",
        ),
        ("a.csv", "id,text\n,Open-Ended Response\n1,Great pizza.\n2,Cold soup.\n", "1 row of a survey"),
        ("a.csv", "StartDate,EndDate,text\nStart Date,End Date,Why?\n1,2,Great pizza.\n1,2,Cold soup.", "of a survey"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_an_export_gives_its_reviews_and_says_what_was_left_out(tmp_path, name, content, said):
    messages = []
    assert [text for text, _ in rows_of(tmp_path, name, content, say=messages.append)] == ["Great pizza.", "Cold soup."]
    assert re.search(said, " ".join(messages))


@pytest.mark.parametrize("footer", ["Total,9", "```", "\nExported on 4 March"])
def test_a_footer_is_no_review(tmp_path, footer):
    assert len(rows_of(tmp_path, "a.csv", f"text,stars\nGreat pizza.,5\nCold soup.,4\n{footer}\n")) == 2


def test_records_may_differ_in_their_key_for_the_text(tmp_path):
    assert rows_of(tmp_path, "a.jsonl", '{"text": "Fine."}\n{"body": "Cold."}\n') == [("Fine.", {}), ("Cold.", {})]


def test_time_grows_in_step_with_the_number_of_columns(tmp_path):
    def seconds(count):
        names = [f"c{number}" for number in range(count)]
        began = time.process_time()
        rows = rows_of(tmp_path, "a.csv", "\n".join(map(",".join, [[*names, "text"], ["7"] * count + ["Fine."]])))
        assert len(rows[0][1]) == count
        return time.process_time() - began

    assert seconds(20_000) < 40 * seconds(2_000)


def test_rows_are_numbered_as_a_spreadsheet_shows_them(tmp_path):
    (tmp_path / "a.csv").write_text('Title\n\ntext,n\nWhy?,0\n"two\nlines",1\n\nlast,2\n')
    assert [(row.row, row.text) for row in read_rows(tmp_path / "a.csv", skip_rows=1)] == [
        (5, "two\nlines"),
        (7, "last"),
    ]


def test_standard_input_is_a_table_if_a_column_is_named(monkeypatch):
    said = []

    def texts(**options):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"id,Feedback\n1,Great pizza.\n")))
        return [row.text for row in read_rows(None, say=said.append, **options)]

    assert texts(text_column="Feedback") == ["Great pizza."] and "--format" not in str(said)
    assert len(texts()) == 2 and "--format csv" in str(said)


def test_sheets_merged_cells_escapes_and_unsaved_formulas(tmp_path):
    from openpyxl import Workbook

    book, path = Workbook(), tmp_path / "a.xlsx"
    sheets = {
        "Jan": [["branch", "text"], ["North", "_xD83D__xDE0D_ Great"], [None, "Cold"], [], [None, "Late"]],
        "Feb": [["text"], ["Rude"]],
        "Sums": [["id", "review"], [1, "=A2"]],
    }
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book["Jan"].merge_cells("A2:A4")
    book.save(path)
    assert [(row.text, row.cells["branch"]) for row in read_rows(path)] == [
        ("😍 Great", "North"),
        ("Cold", "North"),
        ("Late", None),
    ]
    assert [note.text for note in read_rows(path).notes if note.is_omission] == [
        "a.xlsx: only the sheet 'Jan' was read. Left out 'Feb', 'Sums'; name another with --sheet."
    ]
    assert [row.text for row in read_rows(path, sheet="feb")] == ["Rude"]
    for sheet, message in (("Febr", "Did you mean 'Feb'"), ("Sums", "formula")):
        with pytest.raises(DataError, match=message):
            list(read_rows(path, sheet=sheet))

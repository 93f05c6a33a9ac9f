"""Files as other tools really write them: each is read right, or refused with its cause."""

import gzip
from pathlib import Path

import pytest

from data_scripts.formats import cells, read_file
from data_scripts.formats.literals import parsed
from data_scripts.labels import count_labels, unify_spellings
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.task_config import Shape

FILES = Path(__file__).with_name("files")


def test_lists_as_numpy_prints_them(shown):
    assert shown(read_file(FILES / "datasets-to-csv-labels.csv"))[0] == {"category": ["food", "drinks"]}
    reading = read_file(FILES / "datasets-to-csv.csv")
    assert (reading.examples[0].text, shown(reading)[0]) == ("The soup was cold", {"ner": ["soup=ASP"]})


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("""['a' "it's"\n 'b c']""", ["a", "it's", "b c"]),
        ("[ 0 -100  2]", [0, -100, 2]),
        ("[{'start': 0, 'end': 3}\n {'start': 4, 'end': 5}]", [{"start": 0, "end": 3}, {"start": 4, "end": 5}]),
        ("[array([0, 3]) array(['a'], dtype=object)]", [[0, 3], ["a"]]),
        ("[u'[[[[[[[[[[[[', '...']", ["[[[[[[[[[[[[", "..."]),
        ("[sic] it is", "[sic] it is"),
    ],
)
def test_what_a_cell_spells(cell, value):
    assert parsed(cell) == value


def test_a_list_that_numpy_cut_short_is_an_error(read):
    reading = read("a.csv", "text,category\nA,['x' 'y' ... 'z']\nB,['x']\n")
    assert len(reading.examples) == 1 and "cut short" in reading.problems[0].message


def test_the_unit_of_a_doccano_file_is_chosen_once_and_said(shown):
    reading = read_file(FILES / "doccano-utf16.jsonl")
    assert [marks["aspect"] for marks in shown(reading)] == [["pizza"], ["tea"], ["面条"]]
    (problem,) = reading.problems
    assert not problem.is_error and "UTF-16" in problem.message and "--offset_unit" in problem.message


@pytest.mark.parametrize(
    ("text", "span", "unit", "warns"),
    [
        ("😍 Great tea", [8, 11], None, True),
        ("❤️ Great tea", [8, 11], None, True),
        ("❤️❤️❤️❤️ the tea", [9, 12], "graphemes", False),
        ("Café tea", [5, 8], None, False),
    ],
)
def test_other_units_in_doccano(read, shown, text, span, unit, warns):
    reading = read("a.jsonl", [{"text": text, "label": [[*span, "aspect"]]}], offset_unit=unit)
    assert (shown(reading), bool(reading.problems)) == ([{"aspect": ["tea"]}], warns)


@pytest.mark.parametrize("name", ["doccano-crlf.jsonl", "ls-crlf.json"])
def test_offsets_that_count_crlf_as_one(shown, name):
    (problem,) = read_file(FILES / name).problems
    assert problem.is_error and "CRLF" in problem.message and "--offset_unit crlf" in problem.message
    assert shown(read_file(FILES / name, offset_unit="crlf")) == [{"aspect": ["soup"]}, {"aspect": ["bread"]}]


@pytest.mark.parametrize(("name", "columns"), [("tokidx.jsonl", {}), ("gliner.json", {"words": "tokenized_text"})])
def test_offsets_that_count_tokens(shown, name, columns):
    with pytest.raises(DataError, match=r"2 of the file's 2 spans cut words.*--offset_unit tokens"):
        read_file(FILES / name, columns=columns)
    reading = read_file(FILES / name, columns=columns, offset_unit="tokens")
    assert shown(reading) == [{"ner": ["onion soup=aspect"]}, {"ner": ["table service=aspect"]}]


@pytest.mark.parametrize(("span", "cause"), [([4, 7], "end seems to be included"), ([5, 9], "count from 1")])
def test_other_miscounts_are_named_and_can_be_insisted_on(read, span, cause):
    records = [{"text": text, "aspect": [span]} for text in ("The soup was cold", "The cake was dry")]
    with pytest.raises(DataError, match=cause):
        read("a.jsonl", records)
    assert len(read("a.jsonl", records, offset_unit="characters").examples) == 2


def test_spans_inside_words_are_fine_if_quoted_or_in_a_script_without_spaces(read):
    quoted = [{"text": "Teapot", "aspect": [{"start": 0, "end": 3, "text": "Tea"}]}] * 2
    assert len(read("a.jsonl", [*quoted, *[{"text": "面条很好", "aspect": [[0, 2]]}] * 2]).examples) == 4


@pytest.mark.parametrize("name", ["prodigy.jsonl", "prodigy-min.jsonl"])
def test_prodigy_gives_only_accepted_tasks(shown, absa, name):
    for options in ({}, {"fields": absa}, {"fields": absa, "columns": {"aspect": "spans"}}):
        reading = read_file(FILES / name, **options)
        assert shown(reading) == [{"aspect": ["soup"]}, {"aspect": ["terrace", "staff"]}]
        assert [problem.message[:9] for problem in reading.problems] == ["2 task(s)"]


def test_label_studio_exports_that_cannot_be_read_say_why(read):
    with pytest.raises(DataError, match="Export JSON"):
        read_file(FILES / "ls-export.csv")
    for name, cause in (("ls-hyper.json", "export JSON"), ("ls-past-end.json", "past the end")):
        reading = read_file(FILES / name)
        assert len(reading.examples) == 1 and reading.problems[0].is_error and cause in reading.problems[0].message
    reading = read("a.csv", "annotation_id,annotator,lead_time,mood,text\n1,1,3.5,glad,Fine\n2,1,4.5,sad,Bad\n")
    assert [task.name for task in reading.fields] == ["mood"]


def test_a_column_that_differs_between_the_spans_of_a_text_describes_them(shown):
    reading = read_file(FILES / "topic-per-span.csv")
    assert (shown(reading)[0]["topic"], reading.problems) == (["seat=comfort", "crew=staff"], [])


def test_a_column_that_is_the_same_for_all_spans_describes_the_text(read):
    reading = read("a.csv", "text,aspect,shop\nTea and cake,tea,north\nTea and cake,cake,north\nPie,pie,south\n")
    assert [task.shape for task in reading.fields] == [Shape.SPANS, Shape.LABEL]


def test_polarities_under_another_name_are_pointed_out(absa, whole):
    for fields in (absa, whole):
        (problem,) = read_file(FILES / "sentiment-col.csv", fields=fields).problems
        assert "--columns polarity=sentiment" in problem.message


@pytest.mark.parametrize(("label", "warns"), [("food#service", True), ("FOOD#PRICE", False), ("food#positive", False)])
def test_classes_that_doccano_joined(read, label, warns):
    problems = read("a.csv", f"id,text,label\n1,Fine,{label}\n2,Dear,price\n").problems
    assert ["replace # with ;" in problem.message for problem in problems] == [True] * warns


def test_a_quotation_may_differ_in_case(shown):
    assert shown(read_file(FILES / "capital-target.xml"))[0]["aspect"] == ["Soup"]


@pytest.mark.parametrize("error", [AttributeError, TypeError, KeyError, ValueError])
def test_a_fault_of_the_reader_is_not_blamed_on_the_data(read, monkeypatch, absa, error):
    def broken(*_):
        raise error

    monkeypatch.setattr(cells, "item_spans", broken)
    with pytest.raises(error):
        read("a.jsonl", [{"text": "Good tea", "aspect": ["tea"]}], fields=absa)


def test_a_quotation_matches_whatever_its_typography(read, shown, absa):
    text = "The cafe\u0301 and the chef\u2019s half\u2013pie"
    reading = read("a.csv", f"text,aspect\n{text},caf\u00e9; chef's half-pie\n", fields=absa)
    assert shown(reading) == [{"aspect": ["cafe\u0301", "chef\u2019s half\u2013pie"]}]


def test_copies_of_a_text_merge_whatever_their_spacing(read, shown, absa, whole):
    content = "text,aspect,polarity\nTea and cake,tea,positive\n Tea\u00a0and  cake ,cake,negative\n"
    for fields in (absa, [*whole, *absa]):
        assert [marks["aspect"] for marks in shown(read("a.csv", content, fields=fields))] == [["Tea", "cake"]]


def test_a_label_with_a_full_stop_or_wide_letters_is_the_same_label(read):
    examples = read("a.csv", "text,mood\nA,glad.\nB,\uff47\uff4c\uff41\uff44\nC,glad\nD,.\n").examples
    unify_spellings(examples, "mood", ())
    assert count_labels(examples, "mood") == {"glad": 3, ".": 1}


def test_a_compressed_table_is_read_by_its_inner_extension(read, shown):
    assert shown(read("a.csv.gz", gzip.compress(b"text,aspect\nGood tea,tea\n"))) == [{"aspect": ["tea"]}]

"""The native format, tables, and tokens with tag columns."""

import json

import pytest

from data_scripts.formats import read_file, read_records
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.task_config import TaskConfig

METAPHOR = TaskConfig("metaphor", "tags", background="literal")
RESULT = {
    "text": "Sharp screen, weak fan.",
    "aspect": [
        {
            "text": "screen",
            "start": 6,
            "end": 12,
            "label": "aspect",
            "score": 0.9,
            "polarity": {"label": "positive", "score": 0.9},
            "linked_opinions": [{"text": "Sharp", "start": 0, "end": 5, "score": 0.9}],
        }
    ],
    "opinion": [{"text": "Sharp", "start": 0, "end": 5, "label": "opinion", "score": 0.9}],
    "metaphor": [{"text": "Sharp", "start": 0, "end": 5, "label": "metaphor", "score": 0.7}],
    "sentiment": {"label": "neutral", "score": 0.5},
    "category": [{"label": "display#positive", "score": 0.9}],
    "similarity": {"value": 3.9},
    "meta": {"shop": "007"},
}


def test_a_result_reads_back_as_training_data(read, shown, absa):
    reading = read("a.jsonl", [RESULT])
    assert shown(reading) == [
        {
            "aspect": ["screen"],
            "polarity": ["screen=positive"],
            "linked_opinions": ["screen=Sharp"],
            "opinion": ["Sharp"],
            "metaphor": ["Sharp=metaphor"],
            "sentiment": ["neutral"],
            "category": ["display#positive"],
            "similarity": ["3.9"],
        }
    ]
    text_tasks = {TaskConfig("sentiment", "label"), TaskConfig("category", "labels"), TaskConfig("similarity", "value")}
    assert set(reading.fields) == {*absa, METAPHOR, *text_tasks}
    assert (reading.examples[0].meta, reading.format) == ({"shop": "007"}, "jsonl")
    assert read("a.jsonl", [RESULT], fields=reading.fields).examples == reading.examples


def test_what_is_absent_is_not_annotated(read, shown, absa):
    partly = [{"text": "tea", "linked_opinions": [], "polarity": "neutral"}, [8, 12]]
    records = [
        {"text": "Tea and cake.", "aspect": partly},
        {"text": "We left.", "aspect": [], "opinion": None},
        {"text": "Time flies", "metaphor": [], "annotated": {"metaphor": [[0, 4]]}, "words": [[0, 4], [5, 10]]},
    ]
    reading = read("a.jsonl", records, fields=[*absa, METAPHOR])
    assert shown(reading) == [
        {"aspect": ["Tea", "cake"], "polarity": ["Tea=neutral"], "linked_opinions": []},
        {"aspect": [], "polarity": [], "linked_opinions": []},
        {"metaphor": []},
    ]
    limits = [example.annotated for example in reading.examples]
    assert limits == [{"linked_opinions": [(0, 3)]}, {}, {"metaphor": [(0, 4)]}]
    assert reading.examples[2].words == [(0, 4), (5, 10)]
    assert "opinion" not in [given.name for given in reading.fields]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "😀 good tea", "aspect": [{"start": 8, "end": 11, "text": "tea"}]}', "UTF-16"),
        ('{"text": "😀 good tea here", "aspect": [[8, 11]]}', "UTF-16"),
        ('{"text": "good tea", "aspect": [[5, 90]]}', "8 characters"),
        ('{"text": "a fair price", "aspect": ["rice"]}', "'rice' is not in the text"),
        ('{"text": "good tea", "aspect": [true]}', "not a span"),
        ('{"text": "tea", "size": NaN}', "finite"),
        ('{"text": "tea", "size": "3,5"}', "finite"),
        ('{"text": "", "size": 1}', "empty"),
        ('{"text": "tea", "aspect": [], "annotated": {"aspcet": []}}', "Did you mean 'aspect'"),
        ('{"text": "ok tea", "opinion": [], "aspect": [{"text": "tea", "linked_opinions": ["ok"]}]}', "under opinion"),
        ('{"text": ', "JSON"),
        ("[1]", "object"),
    ],
)
def test_a_bad_record_is_listed_and_reading_goes_on(read, absa, line, message):
    good = '{"text": "Fine.", "aspect": []}\n'
    reading = read("a.jsonl", f"{good}{line}\n{good}", fields=[*absa, TaskConfig("size", "value")])
    (problem,) = reading.problems
    assert problem.is_error and problem.place.endswith("a.jsonl, line 2") and message in problem.message
    assert len(reading.examples) == 2


def test_table_columns(read, shown):
    fields = [TaskConfig("stars", "label"), TaskConfig("topics", "labels"), TaskConfig("aspect", "spans")]
    content = "Survey\nSaid,Rating,Topics ,Aspect,Shop\nHot tea and cake,4.0,a; b,tea|cake,NA\nOh,,,,x\nNo,NA,[],[],x\n"
    reading = read("a.csv", content, fields=fields, columns={"text": "said", "stars": "Rating"})
    assert shown(reading) == [
        {"stars": ["4"], "topics": ["a", "b"], "aspect": ["tea", "cake"]},
        {},
        {"stars": ["NA"], "topics": [], "aspect": []},
    ]
    assert reading.examples[0].meta == {"Shop": "NA"}
    with pytest.raises(DataError, match="Did you mean 'Rating'"):
        read("a.csv", content, fields=fields, columns={"text": "Said", "stars": "Ratings"})


def test_a_row_for_each_aspect(read, shown, absa):
    content = (
        "id,text,aspect,polarity\n"
        "1,Good tea but dry cake,tea,positive\n2,Cold soup and rice,soup,negative\n"
        "3,Good tea but dry cake,cake,negative\n4,Cold soup and rice,rise,negative\n"
    )
    for fields in (absa, ()):
        reading = read("a.csv", content, fields=fields)
        assert shown(reading) == [{"aspect": ["tea", "cake"], "polarity": ["tea=positive", "cake=negative"]}]
        assert [problem.place[-6:] for problem in reading.problems] == ["line 5"]


def test_offset_columns_pick_the_occurrence(read, absa):
    (example,) = read("a.csv", "text,aspect,polarity,from,to\ntea or tea,tea,neutral,7,10\n", fields=absa).examples
    assert [mark.span for mark in example.marks["polarity"]] == [(7, 10)]


def test_inferred_tasks_leave_identifiers_and_reserved_names(read):
    reading = read("a.csv", "id,sentence1,sentence2,label,score\n1,A cat.,A dog.,no,1.5\n2,A hen.,A bird.,yes,4\n")
    assert reading.fields == [TaskConfig("class", "label"), TaskConfig("rating", "value")]
    assert (reading.examples[0].text_pair, reading.examples[0].meta) == ("A dog.", {"id": "1"})
    again = read("a.csv", "text,label\nA cat.,no\n", fields=reading.fields)
    assert again.fields == [TaskConfig("class", "label")]


def test_a_decimal_comma_is_not_taken_for_a_class(read):
    assert "1234.5" in read("a.csv", "text;size\nA cat.;1,5\n").problems[0].message


def test_tokens_with_class_names(shown):
    records = [
        {"tokens": ["Ada", "King", "sang"], "ner_tags": [1, 2, 0], "mood": -1},
        {"tokens": ["Bo", "ran"], "ner_tags": [1, -1], "mood": 1},
        {"tokens": ["Short"], "ner_tags": [0, 0], "mood": 0},
    ]
    reading = read_records(
        records, "people", class_names={"ner_tags": ["O", "B-PER", "I-PER"], "mood": ["sad", "glad"]}
    )
    assert shown(reading) == [{"ner": ["Ada King=PER"]}, {"ner": ["Bo=PER"], "mood": ["glad"]}]
    assert reading.examples[1].annotated == {"ner": [(0, 2)]}
    assert str(reading.problems[0]).startswith("error: people, row 3: ner: 2 tags for 1 words")


def test_parquet_keeps_the_names_that_datasets_wrote(tmp_path, shown):
    import pyarrow
    from pyarrow.parquet import write_table

    features = {"pos": {"_type": "List", "feature": {"_type": "ClassLabel", "names": ["NOUN", "VERB"]}}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    write_table(
        pyarrow.table({"tokens": [["Dogs", "bark"]], "pos": [[0, 1]]}, metadata=metadata), tmp_path / "a.parquet"
    )
    assert shown(read_file(tmp_path / "a.parquet")) == [{"pos": ["Dogs=NOUN", "bark=VERB"]}]


def test_a_whole_number_in_excel_is_a_plain_label(tmp_path, shown):
    from openpyxl import Workbook

    book = Workbook()
    for row in [["text", "stars"], ["Fine", 4.0]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert shown(read_file(tmp_path / "a.xlsx", fields=[TaskConfig("stars", "label")])) == [{"stars": ["4"]}]

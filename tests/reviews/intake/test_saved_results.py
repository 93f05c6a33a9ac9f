"""Saved results, of this release and of the last, and the statements that are made of opinions."""

import csv
import json

import pyarrow
import pytest
from pyarrow.parquet import write_table

from gbm_mtl_reviews.intake import Reader, ReadOptions, StatementMaker
from gbm_mtl_reviews.reviews import Review
from modeling_gbm_mtl.model.annotations import Example, Mark
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.task_config import TaskConfig
from modeling_gbm_mtl.runtime.own_words import skipped_ranges

TEXT = "Lovely garden, filthy pool. The staff were not very kind but the bed was soft."
TUPLES = [TaskConfig("opinion_tuples", "tuples")]


def span(words, text=TEXT):
    return words and (text.index(words), text.index(words) + len(words))


def quoted(words):
    return {"text": words, "start": span(words)[0], "end": span(words)[1]}


def said(review):
    return [(statement.label, review.quote(statement.span)) for statement in review.statements]


OLD = {
    "text": TEXT,
    "opinion_tuples": [
        {"aspect": quoted("pool"), "opinion": quoted("filthy"), "polarity": {"label": "negative", "score": 0.9}}
    ],
}


def saved(path, *results):
    path.write_text("".join(json.dumps(result) + "\n" for result in results))
    return path


def test_each_opinions_clause_is_a_statement():
    opinions = [("garden", "Lovely", "positive"), ("pool", "filthy", "NEG"), ("staff", "kind", "negative")]
    opinions += [("bed", "soft", "positive"), ("bed", None, "neutral")]
    marks = [Mark(label, span(aspect), span(words)) for aspect, words, label in opinions]
    review = StatementMaker(TUPLES)(Review("a", 2, TEXT), Example(TEXT, {"opinion_tuples": marks}))
    assert said(review) == [
        ("praise", "Lovely garden"),
        ("complaint", "filthy pool."),
        ("complaint", "The staff were not very kind"),
        ("praise", "the bed was soft."),
    ]
    assert review.quote(review.statements[2].opinions[0].words) == "not very kind"


def test_aspects_with_a_polarity_make_statements_and_other_marks_stay():
    tasks = [TaskConfig("aspect", "spans"), TaskConfig("pos", "tags")]
    tasks.append(TaskConfig("polarity", "span_label", of="aspect", labels=("negative", "positive")))
    marks = {
        "aspect": [Mark(span=span("bed"))],
        "polarity": [Mark("positive", span("bed"))],
        "pos": [Mark("X", (0, 6))],
    }
    make = StatementMaker(tasks)
    review = make(Review("a", 2, TEXT), Example(TEXT, marks))
    assert said(review) == [("praise", "the bed was soft.")]
    assert [review.marks[task.name] for task in make.other_tasks] == [marks["pos"]]


def test_saved_statements_keep_their_origin_topic_and_opinions(tmp_path):
    statements = [quoted("filthy pool") | {"label": "complaint", "score": 0.8, "topic": {"label": "pool"}}]
    result = OLD | {"statements": statements, "source_file": "a.csv", "source_row": 7, "checked": True}
    (review,) = Reader(saved(tmp_path / "a.jsonl", result | {"meta": {"source": "web"}}))
    assert (review.source, review.row, review.cells, review.is_checked) == ("a.csv", 7, {"source": "web"}, True)
    assert [(each.topic, len(each.opinions)) for each in review.statements] == [("pool", 1)]


def test_older_json_lines_get_the_spreadsheets_row(tmp_path):
    path = saved(tmp_path / "a.jsonl", OLD | {"meta": {"stars": "2"}})
    (review,) = Reader(path)
    assert (review.row, review.cells, said(review)) == (
        2,
        {"stars": "2"},
        [("complaint", "Lovely garden, filthy pool.")],
    )
    reader = Reader(path, ReadOptions(results="replace"))
    assert (reader.saved_tasks, [(each.cells, each.marks) for each in reader]) == ([], [({"stars": "2"}, {})])


def test_an_unfinished_folder_says_that_reviews_are_missing(tmp_path):
    write_table(
        pyarrow.Table.from_pylist([{"file": "a.csv", "row": 4, **OLD, "meta.text": "x"}]), tmp_path / "p.parquet"
    )
    (tmp_path / "_manifest.json").write_text("{}")
    reader = Reader(tmp_path)
    assert [(each.source, each.row, each.cells["text"], len(each.statements)) for each in reader] == [
        ("a.csv", 5, "x", 1)
    ]
    assert ["unfinished" in note.text for note in reader.notes if note.is_omission] == [True]
    (tmp_path / "_SUCCESS").touch()
    assert not any(note.is_omission for note in Reader(tmp_path).notes)


def test_a_corrected_table_gives_its_corrections(tmp_path):
    header = "row text aspect aspect_start aspect_end opinion opinion_start opinion_end polarity score sentence shop"
    rows = [
        [1, TEXT, "pool", *span("pool"), "filthy", *span("filthy"), "negative", 0.9, "", "North"],
        [2, "Fine.", *[""] * 9, "South"],
        ["", TEXT, "bed", "", "", "soft", "", "", "positive", "", "", ""],
    ]
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])
    reader = Reader(tmp_path / "a.csv")
    assert [(each.row, each.cells, [label for label, _ in said(each)]) for each in reader] == [
        (2, {"shop": "North"}, ["complaint", "praise"]),
        (3, {"shop": "South"}, []),
    ]
    assert reader.saved_tasks


def test_an_export_with_columns_like_results_is_an_export(tmp_path):
    path = saved(tmp_path / "a.jsonl", {"text": "Fine.", "rating": {"value": 4}, "images": []})
    assert Reader(path).saved_tasks == []
    with pytest.raises(UsageError, match="no results to keep"):
        Reader(path, ReadOptions(results="keep"))


def test_labelled_data_is_reported_as_it_is_and_predicted_as_any_export(tmp_path):
    labelled = {"text": TEXT, "aspect": [quoted("pool") | {"polarity": "negative"}], "meta": {"shop": "a"}}
    predicting = ReadOptions(predicts_labelled=True)
    assert Reader(saved(tmp_path / "a.jsonl", labelled)).saved_tasks
    assert not Reader(tmp_path / "a.jsonl", predicting).saved_tasks
    scored = labelled | {"aspect": [quoted("pool") | {"label": "aspect", "score": 0.9}]}
    assert Reader(saved(tmp_path / "b.jsonl", scored), predicting).saved_tasks


def test_a_clause_runs_past_markup_and_stops_at_a_list_item():
    text = "[*]The [b]art[/b] is fine[*]Next"
    found = Example(text, {"opinion_tuples": [Mark("positive", span("art", text), span("fine", text))]})
    review = StatementMaker(TUPLES)(Review("a", 2, text, skipped=skipped_ranges(text)), found)
    assert said(review) == [("praise", "The [b]art[/b] is fine")]


def test_a_malformed_result_is_named_with_its_line(tmp_path):
    with pytest.raises(UsageError, match="line 2, opinion_tuples"):
        list(Reader(saved(tmp_path / "a.jsonl", OLD, OLD | {"text": "Short."})))

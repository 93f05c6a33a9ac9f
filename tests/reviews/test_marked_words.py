"""From a folder of documents to a table of marked words, a person's corrections, a report and training data."""

import csv
import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas
import pytest
import tiny

from data_scripts.formats import read_file
from data_scripts.problems import DataError
from gbm_mtl_reviews.bulk.survey import Survey
from gbm_mtl_reviews.bulk.writers import Writer
from gbm_mtl_reviews.intake import ColumnOptions, Reader, ReadOptions
from gbm_mtl_reviews.pipeline import make_report
from gbm_mtl_reviews.report import as_json, write_report
from gbm_mtl_reviews.report.marks import rate_of
from gbm_mtl_reviews.reviews import Review
from gbm_mtl_reviews.store import Origin
from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.corpora.recipe import load_recipe
from modeling_gbm_mtl.model.annotations import Mark

METAPHOR = TaskConfig("metaphor", "tags", labels=("literal", "metaphor"), background="literal")
POS = TaskConfig("pos", "tags", labels=("WORD",))
TEXTS = {
    "news/a.txt": "😀 Prices *soared* *in* May, in a shop *in* debt.\n\nWe came by bus. -5 was the *low*\npoint.\n",
    "news/b.txt": "Rents *soared*. Rents *soared*.",
    "tales/c.txt": "A lark soared.",
}


def marked(source, written):
    spans = [(m.start() - 2 * n, m.end() - 2 * n - 2) for n, m in enumerate(re.finditer(r"\*.+?\*", written))]
    text = written.replace("*", "")
    marks = {"metaphor": [Mark("metaphor", span, score=0.8) for span in spans]}
    marks["pos"] = [Mark("WORD", word.span()) for word in re.finditer(r"\w+", text)]
    sentences = [each.span() for each in re.finditer(r"[^.\s][^.]*\.", text)]
    return Review(source, 1, text, cells={"folder": source.split("/")[0]}, marks=marks, sentences=sentences)


@pytest.fixture
def saved(tmp_path):
    def save(extension, texts=TEXTS, tasks=(METAPHOR,)):
        reviews, path = [marked(*each) for each in texts.items()], tmp_path / f"found.{extension}"
        Writer(Origin(tasks), Survey.of(reviews)).save([reviews], extension, path)
        return path

    return save


def correct(path, changes):
    """`changes` has new cells by the place of their row. The rows are then reversed, as by sorting."""
    rows = list(csv.DictReader(path.open(encoding="utf-8-sig", newline="")))
    rows = [row | changes.get(place, {}) for place, row in enumerate(rows) if changes.get(place, {}) is not None]
    pandas.DataFrame(rows[::-1]).to_csv(path, index=False)
    return path


def starred(text, spans):
    for start, end in sorted(spans, reverse=True):
        text = f"{text[:start]}*{text[start:end]}*{text[end:]}"
    return text


def texts_in(path):
    (marks,) = as_json(make_report(path))["marks"]
    return {t["source"]: starred(t["text"], [(m["start"], m["end"]) for m in t["marks"]]) for t in marks["texts"]}


def learnt(path):
    reading = read_file(path)
    assert [problem for problem in reading.problems if problem.is_error] == []
    return sorted(starred(e.text, [mark.span for mark in e.marks["metaphor"]]).strip() for e in reading.examples)


@pytest.mark.parametrize("extension", ["csv", "xlsx", "jsonl", "parquet"])
def test_saved_marks_come_back_on_whole_texts_without_the_parts_of_speech(saved, extension):
    assert texts_in(saved(extension, tasks=(METAPHOR, POS))) == TEXTS


def test_a_text_without_sentences_or_marks_is_not_cut_by_excel(saved):
    texts = {"long.txt": "word " * 9000 + "end", "other.txt": "字" * 40_000}
    assert texts_in(saved("xlsx", texts)) == texts


def test_corrections_count_in_the_report_and_only_their_sentences_are_learnt(saved):
    with pytest.raises(DataError, match="each sentence that you have read"):
        read_file(saved("csv"))
    changes = {1: None, 3: {"span": "came; BY"}, 5: {"span": ""}, 6: {"label": "Literal"}, 7: {"checked": "x"}}
    path = correct(saved("csv"), changes)
    first = "😀 Prices *soared* in May, in a shop *in* debt."
    assert learnt(path) == ["A lark soared.", "Rents soared.", "Rents soared.", "We *came* *by* bus.", first]
    assert texts_in(path)["news/a.txt"] == f"{first}\n\nWe *came* *by* bus. -5 was the *low*\npoint.\n"


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({0: {"span": "soared; in"}}, "*soared* *in* May, *in* a shop *in* debt"),
        ({1: {"span": "in; May"}}, "*soared* *in* *May*, in a shop *in* debt"),
        ({1: {"span": "[in] a"}}, "*soared* in May, *in* a shop *in* debt"),
    ],
)
def test_a_word_that_stands_several_times_is_placed_as_meant(saved, changes, expected):
    assert learnt(correct(saved("csv"), changes)) == [f"😀 Prices {expected}."]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({0: {"span": "in"}, 1: None}, "more than once"),
        ({0: {"span": "soar"}}, "not in its sentence"),
        ({0: {"span": "May", "task": "metafor"}}, "Did you mean 'metaphor'"),
    ],
)
def test_a_correction_that_cannot_be_placed_is_refused(saved, changes, message):
    path = correct(saved("csv"), changes)
    with pytest.raises(DataError, match=message):
        make_report(path)
    reading = read_file(path)
    assert not reading.examples and message in next(each for each in reading.problems if each.is_error).message


def test_rates_and_the_concordance_in_json_and_the_workbook(saved, tmp_path):
    report = make_report(saved("csv"), columns=ColumnOptions(by=["folder"]))
    (marks,) = as_json(report)["marks"]
    news, tales = marks["by"][0]["groups"]
    assert (news["texts"], news["words"], news["marked"], news["per_thousand"]) == (2, 22, 6, pytest.approx(6000 / 22))
    assert news["low"] < news["per_thousand"] < news["high"] and (tales["marked"], tales["high"]) == (0, None)
    counts = [(each["word"], each["marked"], each["unmarked"]) for each in marks["concordance"]]
    assert counts == [("soared", 3, 1), ("in", 2, 1), ("low", 1, 0)]
    assert marks["concordance"][2]["lines"][0]["after"] == "point."

    write_report(report, tmp_path / "report.xlsx")
    sheets = pandas.read_excel(tmp_path / "report.xlsx", sheet_name=None, engine="calamine")
    assert sheets["Rates"]["Marked"].tolist() == [6, 6, 0]
    assert sheets["Concordance"].iloc[3][["Before", "Word", "Label"]].tolist() == ["A lark", "soared", "(not marked)"]
    assert sheets["Marked texts"].iloc[2].tolist() == ["metaphor", "news/b.txt", "Rents ⟦soared⟧. Rents ⟦soared⟧."]
    assert "review" not in "".join(name + sheet.to_csv() for name, sheet in sheets.items()).lower()


def test_a_focus_is_set_beside_the_rest(saved):
    (marks,) = as_json(make_report(saved("csv"), focus=("folder", "tales")))["marks"]
    assert [(each["name"], each["marked"]) for each in marks["by"][0]["groups"]] == [("tales", 0), ("(the rest)", 6)]
    assert (marks["overall"]["words"], marks["concordance"]) == (3, [])


def test_phrases_of_any_span_task_have_a_concordance(tmp_path, write_jsonl):
    row = {"text": "New York, new  york, York.", "place": [{"start": 0, "end": 8, "label": "city", "score": 0.9}]}
    (marks,) = as_json(make_report(write_jsonl(tmp_path / "found.jsonl", [row])))["marks"]
    assert [(each["word"], each["unmarked"]) for each in marks["concordance"]] == [("New York", 1)]


@pytest.mark.parametrize("texts", [3, 30])
def test_the_interval_holds_the_rate_where_texts_differ(texts):
    rng, covered, widths = np.random.default_rng(0), [], []
    for _ in range(300):
        words = rng.lognormal(7, 0.8, texts).astype(int)
        low, high = rate_of("", rng.binomial(words, rng.beta(6, 44, texts)), words).interval
        covered.append(low <= 120 <= high)
        widths.append(high - low)
    assert np.mean(covered) > 0.91 and np.median(widths) < 450 / texts**0.5


def test_a_folder_of_text_files_is_documents_to_a_model_that_marks_words(tmp_path):
    for name, text in {"news/a.txt": "One\r\nline.", "b.txt": "Two.", "empty.txt": "", "notes.csv": "x\n1"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    reader = Reader(tmp_path, tasks=[METAPHOR, POS])
    assert [(each.text, each.cells["folder"]) for each in reader] == [("Two.", ""), ("One\nline.", "news")]
    assert ["notes.csv" in note.text for note in reader.notes if note.is_omission] == [True]
    (tmp_path / "notes.csv").unlink()
    assert len(list(Reader(tmp_path))) == len(list(Reader(tmp_path, ReadOptions(format="text"), tasks=[POS]))) == 3


@pytest.mark.slow
def test_the_guide_runs_as_it_stands(encoder, cli, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "metaphor.md").read_text()
    training, predicting, reporting, tuning = map(shlex.split, re.findall(r"```bash\n(.*?)```", page, re.DOTALL))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GBM_MTL_DATA_DIR", str(tmp_path))
    shutil.copytree(encoder, load_recipe("smi").encoder)
    for folder in ("vua", "texts/news", "texts/fiction"):
        Path(folder).mkdir(parents=True)
    for split, ending in {"train": ".", "val": "again .", "test": "there ."}.items():
        sentences = [[*each[:-1].split(), *ending.split()] for each in tiny.FILLER] * 4
        rows = [(" ".join(s), [int(w in tiny.METAPHORS) for w in s], ["X"] * len(s)) for s in sentences]
        table = pandas.DataFrame(rows, columns=["sentence", "label_seq", "pos_seq"])
        table.to_csv(f"vua/VUA_seq_formatted_{split}.csv")
    Path("texts/news/a.txt").write_text("Prices soared today. We came by bus.")
    Path("texts/fiction/b.txt").write_text("It rained on the second day.\n\nTime flies here.")
    quickly = ["--use_cpu", "--bf16", "false", "--max_steps"]

    assert training[:3] == ["accelerate", "launch", "run_mtl.py"]
    cli("train", *training[3:], *quickly, 60, "--tower_width", 16, "--tower_learning_rate", 0.005)
    cli(*predicting[1:])
    table = pandas.read_excel("found.xlsx", dtype=object, engine="calamine")
    assert table["span"].fillna("").tolist() == ["", "flies", "soared", ""]
    table.loc[3, "span"] = "by"
    table.to_excel("found.xlsx", index=False)
    cli(*reporting[1:])
    assert '"words":["by","flies","soared"]' in Path("metaphors.html").read_text()
    cli(*tuning[1:], *quickly, 2)
    assert "learnt_metaphor" in json.loads(Path("my-metaphors/all_results.json").read_text())
    assert (
        load_recipe("my-metaphors/recipe.yaml").training["learning_rate"] < load_recipe("smi").training["learning_rate"]
    )

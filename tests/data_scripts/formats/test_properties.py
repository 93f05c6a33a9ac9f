"""Offsets survive every format, and damage to one record neither crashes a reader nor passes for a good span."""

import csv
import io
import json
import random
from dataclasses import replace
from xml.sax.saxutils import escape, quoteattr

import pyarrow as pa
import pytest
from openpyxl import Workbook
from pyarrow import parquet

from data_scripts.formats import FORMATS
from data_scripts.formats.label_studio import pre_annotation
from data_scripts.formats.reading import STANDARD_FIELDS
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import join_words
from modeling_gbm_mtl.model.task_config import SHAPE_OF_KIND, TaskConfig

WORDS = ["tea", "teas", "😀", "İyi", "#", "a&b", "<i>", '"so"', "x,y", "茶", "e\u0301", "soft\u00adly", "NA", "1-2"]
FIELDS = [STANDARD_FIELDS[name] for name in ("aspect", "polarity")]
LABELLED = [format for format in FORMATS if format != "dmaste_unlabelled"]
JUNK = [None, True, -1, 2.5, 10**30, "", "x", [], [[]], [None], [1, "x"], {}, {"x": 1}, {"label": []}, [{"start": {}}]]


def table(*rows, **options):
    out = io.StringIO()
    csv.writer(out, **options).writerows(rows)
    return out.getvalue()


def workbook(*rows):
    book, out = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(out)
    return out.getvalue()


def parquet_file(record):
    out = io.BytesIO()
    parquet.write_table(pa.Table.from_pylist([record]), out)
    return out.getvalue()


def sample(format, generator):
    """A sentence with one marked span as a file of that format, the tasks that read it, and what they should find."""
    words = [*generator.choices(WORDS, k=generator.randint(1, 8)), "end"]
    if format == "dmaste":  # It joins # to the next word.
        words = [word for word in words if word != "#"]
    first = generator.randrange(len(words))
    last = first if format == "metaphor_tsv" else generator.randrange(first, len(words))
    if format == "asqp":  # It quotes its spans, so they have to be unique.
        words[first] = "only"
    text, ranges = join_words(words)
    start, end = ranges[first][0], ranges[last][1]
    term = text[start:end]
    tags = ["B" if index == first else "I" if first < index <= last else "O" for index in range(len(words))]
    tagged = list(zip(words, tags, strict=True))
    span = {"text": term, "start": start, "end": end, "polarity": {"label": "positive"}}
    task = pre_annotation({"text": text, "aspect": [span]}, FIELDS)
    ordinal = sum(text.startswith(term, index) for index in range(start))
    rows = ["text", "aspect"], [text, json.dumps([span])]
    writers = {
        "jsonl": lambda: json.dumps({"text": text, "aspect": [span]}),
        "csv": lambda: table(*rows),
        "tsv": lambda: table(*rows, delimiter="\t"),
        "excel": lambda: workbook(*rows),
        "parquet": lambda: parquet_file({"text": text, "aspect": [span]}),
        "tokens": lambda: table(["tokens", "aspect"], [json.dumps(words), json.dumps(tags)]),
        "setfit": lambda: table(["text", "span", "label", "ordinal"], [text, term, "positive", ordinal]),
        "opinions": lambda: table(
            ["text", "aspect", "aspect_start", "aspect_end", "polarity"], [text, term, start, end, "positive"]
        ),
        "marks": lambda: table(
            ["row", "task", "span", "start", "end", "label", "text", "text_start", "tasks"],
            [1, "aspect", term, start + 7, end + 7, "aspect", text, 7, "aspect"],
        ),
        "metaphor_tsv": lambda: table(["sentence", "label", "w_index"], [text, 1, first]),
        "conll": lambda: "".join(f"{word}\t{tag}{'-POS' * (tag != 'O')}\n" for word, tag in tagged),
        "conllu": lambda: "".join(
            "\t".join([str(number), word, *"_" * 7, f"aspect={tag}\n"]) for number, (word, tag) in enumerate(tagged, 1)
        ),
        "apc": lambda: f"{text[:start]}$T${text[end:]}\n{term}\nPositive\n",
        "atepc": lambda: "".join(
            f"{word} {'O -100' if tag == 'O' else tag + '-ASP Positive'}\n" for word, tag in tagged
        ),
        "aste": lambda: f"{text}####[({list(range(first, last + 1))}, [0], 'POS')]\n",
        "dmaste": lambda: f"{text}####[({[first, last]}, [0], 'POS')]####Home\n",
        "acos": lambda: f"{text}\t{first},{last + 1} FOOD 2 -1,-1\n",
        "asqp": lambda: f"{text}####{[[term, 'food', 'positive', 'NULL']]}\n",
        "semeval": lambda: (
            f"<sentences><sentence><text>{escape(text)}</text>"
            f'<aspectTerm term={quoteattr(term)} from="{start}" to="{end}"/></sentence></sentences>'
        ),
        "doccano": lambda: json.dumps({"text": text, "label": [[start, end, "positive"]]}),
        "prodigy": lambda: json.dumps({"text": text, "spans": [span | {"label": "ASPECT"}], "answer": "accept"}),
        "label_studio": lambda: json.dumps([task | {"annotations": task["predictions"]}]),
    }
    fields = [STANDARD_FIELDS["metaphor"]] if format == "metaphor_tsv" else FIELDS
    return writers[format](), fields, (text, [(start, end)])


def found_in(reading, task):
    return [(example.text, [mark.span for mark in example.marks[task.name]]) for example in reading.examples]


def assert_sound(reading):
    assert reading.examples or reading.problems
    for example in reading.examples:
        spans = [
            span for marks in example.marks.values() for mark in marks for span in (mark.span, mark.target) if span
        ]
        assert example.place and all(0 <= start < end <= len(example.text) for start, end in spans)


@pytest.mark.parametrize("format", LABELLED)
def test_offsets_survive_reading(read, format):
    generator = random.Random(format)
    for _ in range(20):
        content, fields, expected = sample(format, generator)
        reading = read("a.dat", content, format=format, fields=fields, offset_unit="characters")
        assert found_in(reading, fields[0]) == [expected], (content, reading.problems)


@pytest.mark.parametrize("format", LABELLED)
def test_a_new_kind_is_read_by_its_shape(read, monkeypatch, format):
    content, fields, expected = sample(format, random.Random(0))
    for task in fields:
        monkeypatch.setitem(SHAPE_OF_KIND, f"new_{task.kind}", task.shape)
    new = [replace(task, kind=f"new_{task.kind}") for task in fields]
    readings = [read("a.dat", content, format=format, fields=each, offset_unit="characters") for each in (new, fields)]
    assert found_in(readings[0], new[0]) == [expected] and readings[0].examples == readings[1].examples


@pytest.mark.parametrize("format", LABELLED)
def test_a_damaged_file_is_read_soundly_or_refused_by_name(read, format):
    generator, readings = random.Random(format), 0
    for _ in range(25):
        content, fields, _ = sample(format, generator)
        content = content if isinstance(content, bytes) else content.encode()
        cut = generator.randrange(len(content))
        junk = generator.choice([b"", b"\n", b'"', b"null", b"[]", b"-9", b"\t", b"{}", b" "])
        lost = len(junk) if format in ("excel", "parquet") else generator.randrange(8)
        damaged = content[:cut] + junk + content[cut + lost :]
        try:
            reading = read("a.dat", damaged, format=format, fields=generator.choice([fields, ()]))
        except DataError as error:
            assert "a.dat" in str(error)
        else:
            assert_sound(reading)
            readings += 1
    assert readings > 0


def with_junk(value, junk):
    """Copies of a JSON value, each with one part replaced by the junk, or left out."""
    yield junk
    if isinstance(value, list | dict):
        for key in range(len(value)) if isinstance(value, list) else value:
            for changed in with_junk(value[key], junk):
                copy = value.copy()
                copy[key] = changed
                yield copy
            if junk is None:
                copy = value.copy()
                del copy[key]
                yield copy


TEA, GOOD = {"text": "tea", "start": 5, "end": 8}, {"text": "Good", "start": 0, "end": 4}
RESULT = {
    "text": "Good tea",
    "aspect": [TEA | {"polarity": {"label": "positive"}, "linked_opinions": [GOOD]}],
    "opinion": [GOOD],
    "category": [{"label": "drinks"}],
    "size": {"value": 1.5},
}
WHOLE = {"text": "Good tea", "opinion_tuples": [{"aspect": TEA, "opinion": GOOD, "polarity": "positive"}]}
TASKS = [*(task for name, task in STANDARD_FIELDS.items() if name != "opinion_tuples"), TaskConfig("size", "value")]
TUPLES = [STANDARD_FIELDS["opinion_tuples"]]


def submitted(result, tasks):
    task = pre_annotation(result, tasks)
    return {"data": task["data"], "annotations": [{"result": task["predictions"][0]["result"]}]}


RECORDS = {
    "native": ("jsonl", RESULT | {"words": [[0, 4], [5, 8]], "annotated": {"aspect": [[0, 8]]}, "meta": {}}, TASKS),
    "native tuples": ("jsonl", WHOLE, TUPLES),
    "columns": ("jsonl", {"text": "Good tea", "aspect": {"start": [5], "end": [8]}, "polarity": ["positive"]}, TASKS),
    "tokens": ("jsonl", {"tokens": ["Good", "tea"], "aspect": ["O", "B"], "pos": ["ADJ", "NOUN"]}, TASKS),
    "opinions": ("jsonl", {"text": "Good tea", "aspect": "tea", "aspect_start": 5, "polarity": "positive"}, TUPLES),
    "setfit": ("jsonl", {"text": "Good tea", "span": "tea", "label": "positive", "ordinal": 0}, TASKS),
    "doccano": (
        "doccano",
        {
            "text": "Good tea",
            "label": [[0, 4, "opinion"]],
            "entities": [
                {"id": 1, "start_offset": 5, "end_offset": 8, "label": "aspect"},
                {"id": 2, "start_offset": 0, "end_offset": 4, "label": "opinion"},
            ],
            "relations": [{"from_id": 1, "to_id": 2, "type": "x"}],
        },
        TASKS,
    ),
    "prodigy": ("prodigy", {"text": "Good tea", "spans": [TEA | {"label": "ASPECT"}], "answer": "accept"}, TASKS),
    "label_studio": ("label_studio", submitted(RESULT, TASKS), TASKS),
    "label_studio tuples": ("label_studio", submitted(WHOLE, TUPLES), TUPLES),
}


@pytest.mark.parametrize("name", RECORDS)
def test_any_type_anywhere_in_a_record_costs_only_that_record(read, name):
    format, record, fields = RECORDS[name]
    damaged = [each for junk in JUNK for each in with_junk(record, junk)]
    (expected,) = read("a.jsonl", [record], format=format, fields=fields).examples
    last = json.loads(json.dumps(record).replace("Good", "Fine"))
    reading = read("a.jsonl", [record, *damaged, last], format=format, fields=fields)
    assert_sound(reading)
    assert reading.examples[-1].marks.keys() >= expected.marks.keys() and reading.examples[-1].text == "Fine tea"
    assert any(problem.is_error for problem in reading.problems)
    assert_sound(read("a.jsonl", [record, *damaged], format=format))

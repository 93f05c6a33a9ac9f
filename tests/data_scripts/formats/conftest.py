import json

import pytest

from data_scripts.formats import read_file
from data_scripts.formats.reading import STANDARD_FIELDS


@pytest.fixture
def read(tmp_path):
    """Write a file (bytes, text, or objects as JSON Lines) and read it."""

    def write_and_read(name, content, **options):
        if isinstance(content, list):
            content = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in content)
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_file(path, **options)

    return write_and_read


@pytest.fixture
def absa():
    return [STANDARD_FIELDS[task] for task in ("aspect", "opinion", "polarity", "linked_opinions")]


@pytest.fixture
def whole():
    return [STANDARD_FIELDS["opinion_tuples"]]


@pytest.fixture
def opinions():
    """The whole opinions of each example in words: aspect, opinion, polarity and category."""

    def words(text, mark):
        spans = (span and text[slice(*span)] for span in (mark.span, mark.target))
        return (*spans, mark.label, mark.category and mark.category.label)

    return lambda reading: [
        [words(example.text, mark) for mark in example.marks["opinion_tuples"]] for example in reading.examples
    ]


@pytest.fixture
def shown():
    """A reading's marks in words, such as {"polarity": ["soup=negative"], "linked_opinions": ["soup=cold"]}."""

    def words(text, mark):
        parts = [text[slice(*span)] for span in (mark.span, mark.target) if span]
        return "=".join(parts + ([] if mark.label is None else [mark.label]))

    return lambda reading: [
        {task: [words(example.text, mark) for mark in marks] for task, marks in example.marks.items()}
        for example in reading.examples
    ]

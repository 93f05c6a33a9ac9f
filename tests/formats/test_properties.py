"""Offsets survive every format, and no damage to a file gets past as anything but a message."""

import csv
import io
import json
import random
from contextlib import suppress
from xml.sax.saxutils import escape, quoteattr

import pytest

from data_scripts.formats import FORMATS
from data_scripts.formats.label_studio import pre_annotation
from data_scripts.problems import DataError
from modeling_gbm_mtl.annotations import join_words
from modeling_gbm_mtl.task_config import TaskConfig

WORDS = ["tea", "teas", "😀", "İyi", "#", "a&b", "<i>", '"so"', "x,y", "茶", "e\u0301", "soft\u00adly", "NA", "1-2"]
FIELDS = [TaskConfig("aspect", "spans"), TaskConfig("polarity", "span_label", of="aspect")]


def table(*rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


def files(words, first, last):
    """The same sentence, with one positive aspect from word `first` to word `last`, in each format."""
    text, ranges = join_words(words)
    start, end = ranges[first][0], ranges[last][1]
    term = text[start:end]
    tags = ["B" if index == first else "I" if first < index <= last else "O" for index in range(len(words))]
    tagged = list(zip(words, tags, strict=True))
    span = {"text": term, "start": start, "end": end, "polarity": {"label": "positive"}}
    task = pre_annotation({"text": text, "aspect": [span]}, FIELDS)
    ordinal = sum(text.startswith(term, index) for index in range(start))
    return (start, end), {
        "jsonl": json.dumps({"text": text, "aspect": [span]}),
        "csv": table(["text", "aspect"], [text, json.dumps([span])]),
        "tokens": table(["tokens", "aspect"], [json.dumps(words), json.dumps(tags)]),
        "setfit": table(["text", "span", "label", "ordinal"], [text, term, "positive", ordinal]),
        "conll": "".join(f"{word}\tO\n" if tag == "O" else f"{word}\t{tag}-POS\n" for word, tag in tagged),
        "apc": f"{text[:start]}$T${text[end:]}\n{term}\nPositive\n",
        "atepc": "".join(f"{word} O -100\n" if tag == "O" else f"{word} {tag}-ASP Positive\n" for word, tag in tagged),
        "aste": f"{text}####[({list(range(first, last + 1))}, [0], 'POS')]\n",
        "semeval": f"<sentences><sentence><text>{escape(text)}</text>"
        f'<aspectTerm term={quoteattr(term)} from="{start}" to="{end}"/></sentence></sentences>',
        "doccano": json.dumps({"text": text, "label": [[start, end, "positive"]]}),
        "label_studio": json.dumps([task | {"annotations": task["predictions"]}]),
    }


def sample(generator):
    words = [*generator.choices(WORDS, k=generator.randint(1, 8)), "end"]
    first = generator.randrange(len(words))
    return words, *files(words, first, generator.randrange(first, len(words)))


@pytest.mark.parametrize("seed", range(40))
def test_offsets_survive_reading(read, seed):
    words, span, contents = sample(random.Random(seed))
    for format, content in contents.items():
        reading = read("a.dat", content, format=format, fields=FIELDS)
        found = [(example.text, [mark.span for mark in example.marks["aspect"]]) for example in reading.examples]
        assert found == [(" ".join(words), [span])], (format, reading.problems)


@pytest.mark.parametrize("format", FORMATS)
def test_damage_is_reported_and_never_crashes(read, format):
    generator = random.Random(format)
    for _ in range(40):
        contents = sample(generator)[2]
        content = contents.get(format) or generator.choice(list(contents.values()))
        cut = generator.randrange(len(content))
        junk = generator.choice(["", "\n", '"', "null", "[]", "-9", "\t", "{}", " "])
        damaged = content[:cut] + junk + content[cut + generator.randrange(8) :]
        with suppress(DataError):
            reading = read("a.dat", damaged, format=format, fields=generator.choice([FIELDS, ()]))
            for example in reading.examples:
                spans = [mark.span for marks in example.marks.values() for mark in marks if mark.span]
                assert example.place and all(0 <= start < end <= len(example.text) for start, end in spans)

"""A row for each target word: index, label, sentence, POS, and w_index, which counts words from 0 by spaces."""

from collections.abc import Iterable

from data_scripts.formats.cells import one_label, table_rows
from data_scripts.formats.offsets import spaced_words, whole_number
from data_scripts.formats.reading import Reading, Request
from data_scripts.headers import cell_text, find_column, fold
from data_scripts.lines import Record
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Example, Mark

COLUMNS = ("sentence", "label", "w_index")
LABELS = {"1": "metaphor", "0": "literal", "metaphor": "metaphor", "literal": "literal"}


def read(records: Iterable[Record], source: str, request: Request) -> Reading:
    reading = Reading()
    for place, (sentence, label, position), meta in table_rows(reading.sound(records), COLUMNS, source):
        with reading.record(place):
            text, index = cell_text(sentence), whole_number(position, "w_index")
            words = spaced_words(text)
            if index >= len(words):
                raise DataError(f"w_index is {index}, but it counts from 0 and the sentence has {len(words)} words.")
            tags = {"metaphor": one_label(label), "pos": one_label(meta.pop(find_column(meta, "pos") or "", None))}
            if tags["metaphor"] is not None:
                if fold(tags["metaphor"]) not in LABELS:
                    raise DataError(f"the label is {label!r}. Write 1 for a metaphor and 0 for a literal word.")
                tags["metaphor"] = LABELS[fold(tags["metaphor"])]
            marks = {task: [Mark(tag, words[index])] for task, tag in tags.items() if tag is not None}
            annotated = {task: [words[index]] for task in marks}
            reading.examples.append(Example(text, marks, annotated, words, meta=meta, place=place))
    reading.merge_repeats()
    return reading.bind(request.aliased({"label": "metaphor", "sentence": "text"}), source)

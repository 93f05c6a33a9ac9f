"""SetFit's ABSA table: a row for each aspect, with its text, span, label and ordinal."""

from collections.abc import Iterable

from data_scripts.formats.cells import one_label, table_rows
from data_scripts.formats.offsets import nth_occurrence, whole_number
from data_scripts.formats.reading import Reading, Request, spell_polarity
from data_scripts.headers import cell_text, is_blank
from data_scripts.lines import Record
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Example, Mark

COLUMNS = ("text", "span", "label", "ordinal")


def read(records: Iterable[Record], source: str, request: Request) -> Reading:
    reading = Reading()
    for place, (text, phrase, label, ordinal), meta in table_rows(reading.sound(records), COLUMNS, source):
        example = Example(cell_text(text), meta=meta, place=place)
        with reading.record(place, example.text):
            if not example.text.strip():
                raise DataError("the text is empty. Add it, or remove the row.")
            if not is_blank(phrase):
                count = 0 if is_blank(ordinal) else whole_number(ordinal, "the ordinal")
                span = nth_occurrence(example.text, cell_text(phrase).strip(), count)
                example.marks["aspect"] = [Mark(None, span)]
                if (polarity := one_label(label, request.class_names.get("label"))) is not None:
                    example.marks["polarity"] = [Mark(spell_polarity(polarity), span)]
            reading.examples.append(example)
    reading.merge_repeats()
    return reading.bind(request.aliased({"span": "aspect", "label": "polarity"}), source)

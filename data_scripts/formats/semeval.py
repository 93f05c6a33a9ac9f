"""The XML of SemEval-2014 task 4 (aspectTerm, aspectCategory) and of 2015 and 2016 (Opinion)."""

import codecs
import re
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from data_scripts.formats.reading import TUPLES_TASK, Reading, Request, spell_polarity
from data_scripts.formats.units import Passage
from data_scripts.lines import open_bytes, read_lines
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Choice, Example, Mark

OPINION_TAGS = ("aspectTerm", "aspectCategory", "Opinion")
DECLARES_OTHER = re.compile(rb"<\?xml[^>]*encoding\s*=\s*.(?!utf-?8)", re.IGNORECASE)
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def read(path: Path, request: Request) -> Reading:
    root, lines = _parse(path, request.encoding)
    if next(root.iter("sentence"), None) is None:
        raise DataError(f"{path}: there is no <sentence>, so this is not SemEval XML. Convert it to JSON Lines.")
    keys = {key for element in root.iter() if element.tag in OPINION_TAGS for key in element.attrib}
    tasks = [*(["aspect"] if keys & {"term", "target"} else []), *(["category"] if "category" in keys else [])]
    has_tuples = any(element.get("polarity") for element in root.iter("Opinion"))
    # The text-level files of 2016 label each review as a whole.
    units = [review for review in root.iter("Review") if review.find("Opinions") is not None]
    reading = Reading()
    for unit in units or root.iter("sentence"):
        text = " ".join("".join(part.itertext()) for part in unit.iter("text"))
        meta = dict(unit.attrib)
        example = Example(text, meta=meta, place=f"{path}, line {lines[unit]}")
        if unit.get("OutOfScope", "").lower() != "true":
            example.marks = {task: [] for task in [*tasks, *[TUPLES_TASK] * has_tuples]}
        passage = reading.passage(example, request)
        known = len(reading.problems)
        with reading.record(example.place):
            if not text.strip():
                raise DataError("the sentence has no <text>. Add it, or remove the sentence.")
        for element in unit.iter():
            if element.tag in OPINION_TAGS and text.strip():
                with reading.record(f"{path}, line {lines[element]}"):
                    _add(passage, element)
        if len(reading.problems) == known:
            reading.examples.append(example)
    return reading.bind(request, str(path), inferred=("aspect", "polarity", "category"))


def _add(passage: Passage, element: Element) -> None:
    example, span = passage.example, None
    polarity = spell_polarity(element.get("polarity", ""))
    if category := element.get("category"):
        example.marks.setdefault("category", []).append(Mark(f"{category}#{polarity}" if polarity else category))
    target = element.get("term", element.get("target"))
    if target and target != "NULL":
        span = passage.span(element.get("from"), element.get("to"), target)
        example.marks.setdefault("aspect", []).append(Mark(None, span))
        if polarity:
            example.marks.setdefault("polarity", []).append(Mark(polarity, span))
    if element.tag == "Opinion" and polarity:
        whole = Mark(polarity, span, category=Choice(category) if category else None)
        example.marks.setdefault(TUPLES_TASK, []).append(whole)


def _parse(path: Path, encoding: str) -> tuple[Element, dict[Element, int]]:
    """The tree, and the line of each element, which ElementTree alone does not keep."""
    builder, parser, lines = TreeBuilder(), expat.ParserCreate(), {}

    def start(tag: str, attributes: dict[str, str]) -> None:
        lines[builder.start(tag, attributes)] = parser.CurrentLineNumber

    def refuse_entity(name: str, *_: object) -> None:
        raise DataError(f"{path}, line {parser.CurrentLineNumber}: it declares the entity '{name}'. Write it out.")

    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse_entity
    with open_bytes(path) as stream:
        content = stream.read()
    # XML names its own encoding, which holds unless the user names another.
    is_declared = encoding == "utf-8" and (DECLARES_OTHER.match(content) or content[:2] in UTF16_MARKS)
    try:
        parser.Parse(content if is_declared else "".join(read_lines(path, encoding)), True)
    except expat.ExpatError as error:
        raise DataError(
            f"{path}, line {error.lineno}: this is not well-formed XML ({expat.ErrorString(error.code)}). "
            "Mend that line; in text, write & as &amp; and < as &lt;."
        ) from None
    except DataError:
        raise
    except (LookupError, ValueError):
        raise DataError(f"{path}, line 1: the declared encoding needs to be named with --encoding too.") from None
    return builder.close(), lines

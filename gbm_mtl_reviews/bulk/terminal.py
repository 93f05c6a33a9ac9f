"""A text with its findings in colour, and below it what is said of them."""

import re
from collections.abc import Iterator
from itertools import cycle, groupby

from rich.console import Console
from rich.text import Text

from modeling_gbm_mtl.model.annotations import Mark
from modeling_gbm_mtl.model.task_config import TEXT_SHAPES, WORD_SHAPES, Shape
from modeling_gbm_mtl.runtime.answers import Answer, is_by_finding

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SPAN_COLOURS = ("bold cyan", "bold yellow", "bold magenta", "bold green", "bold blue")
_COLOURS = {"positive": "green", "negative": "red", "neutral": "blue", "praise": "green", "complaint": "red"}


def in_colour(answer: Answer, console: Console) -> str:
    shown = Text(_printable(answer.found.text))
    if language := answer.found.unknown_language:
        notes = [Text(_printable(f"  Not read: the model does not know its language ({language})."), "yellow")]
    else:
        notes = list(_finding_notes(answer, shown) if is_by_finding(answer.tasks) else _span_notes(answer, shown))
        for task in (task for task in answer.tasks if task.shape in TEXT_SHAPES):
            notes.append(Text(_printable(f"  {task.name}: {answer.summary(task, answer.marks(task))[0]}")))
    with console.capture() as captured:
        console.print(shown, *notes, sep="\n", end="\n\n", soft_wrap=True)
    return captured.get()


def _finding_notes(answer: Answer, shown: Text) -> Iterator[Text]:
    for statement, findings in groupby(answer.findings(), key=lambda finding: finding.statement):
        if statement and statement.span:
            shown.stylize(_colour(statement), *statement.span)
            yield _note(statement, answer.quote(statement.span) or "", indent=2, width=9)
        for mark in (finding.opinion for finding in findings if finding.opinion):
            for span, style in ((mark.target, _colour(mark)), (mark.span, f"bold {_colour(mark)}")):
                if span:
                    shown.stylize(style, *span)
            stated = ": ".join(filter(None, map(answer.quote, (mark.span, mark.target))))
            said = stated or (answer.sentence_around(mark.sentence) if mark.sentence else "the whole text")
            yield _note(mark, said, indent=13 if statement else 2, width=8)


def _note(mark: Mark, said: str, *, indent: int, width: int) -> Text:
    details = [choice.label for choice in (mark.category, mark.topic) if choice and choice.label]
    detail = _printable(f"({', '.join([*details, f'{mark.score:.2f}'])})")
    label = _printable((mark.label or "").ljust(width))
    return Text.assemble(
        " " * indent, (label, _colour(mark)), "  ", _printable(" ".join(said.split())), "  ", (detail, "dim")
    )


def _span_notes(answer: Answer, shown: Text) -> Iterator[Text]:
    tasks = [task for task in answer.tasks if task.shape in WORD_SHAPES]
    # A task that labels every word, such as parts of speech, would colour everything.
    sparse = [task for task in tasks if task.background or task.shape is Shape.SPANS]
    for task, colour in zip(sparse or tasks, cycle(_SPAN_COLOURS)):
        children = [(child, answer.marks_by_span(child)) for child in answer.tasks if child.of == task.name]
        described = []
        for mark in answer.marks(task):
            shown.stylize(colour, *mark.span or ())
            details = [answer.summary(child, marks[mark.span])[0] for child, marks in children]
            said = ": ".join(filter(None, [None if mark.label == task.name else mark.label, *details]))
            described.append(f"{answer.quote(mark.span)}{f' ({said})' if said else ''}")
        if described:
            yield Text.assemble("  ", (task.name, colour), ": ", _printable(", ".join(described)))


def _colour(mark: Mark) -> str:
    return _COLOURS.get((mark.label or "").lower(), "yellow")


def _printable(text: str) -> str:
    """With a space for each control character, which could otherwise command the terminal."""
    return _CONTROL.sub(" ", text)

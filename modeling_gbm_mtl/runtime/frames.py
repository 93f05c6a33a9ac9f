"""Findings as a pandas frame, with the columns of predict's CSV."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas

from ..model.prediction import Analysis
from ..model.task_config import TEXT_SHAPES, TaskConfig
from .answers import Answer, statements_task
from .finding_tables import FindingTable

# So that offsets stay whole numbers beside missing ones, and an empty column has its type too.
_TYPES = {f"{part}{edge}": "Int64" for part in ("", "aspect_", "opinion_", "statement_") for edge in ("start", "end")}
_TYPES |= {"score": "float64", "statement_score": "float64"}
_ONLY_IN_FILES = ["text", "checked", "source_file", "source_row", "fingerprint"]


def findings_frame(
    analyses: Iterable[Analysis], tasks: Sequence[TaskConfig], texts: Any, *, topics: bool
) -> pandas.DataFrame:
    """The index is that of `texts` if they have one, and otherwise counts them from 0."""
    table = FindingTable(tasks, [], topics=topics, whole_texts=True)
    answers = (Answer(place, each.found, each.sentences, tasks) for place, each in enumerate(analyses))
    rows = [[None if cell == "" else cell for cell in row] for answer in answers for row in table.rows(answer)]
    frame = pandas.DataFrame(rows, columns=table.header, dtype=object).drop(columns=_ONLY_IN_FILES, errors="ignore")
    telling = ["score", "statement", "unknown_language", *(task.name for task in tasks if task.shape in TEXT_SHAPES)]
    frame = frame[frame.filter(telling).notna().any(axis=1)]
    if not statements_task(tasks) and frame["unknown_language"].isna().all():
        frame = frame.drop(columns="unknown_language")
    places = pandas.Index(frame.pop("row").to_numpy(int))
    frame.index = texts.index.take(places) if isinstance(texts, pandas.Series) else places
    return frame.astype({name: kind for name, kind in _TYPES.items() if name in frame}).infer_objects()

"""An export, a folder of exports or saved results, read as reviews."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from data_scripts.tables import read_rows
from modeling_gbm_mtl.model.annotations import Field
from modeling_gbm_mtl.model.task_config import TaskConfig

from ..reviews import Note, Review
from .options import ReadOptions
from .saved import SavedResults, tasks_in
from .statements import StatementMaker


class Reader:
    def __init__(
        self,
        path: Path | None,
        options: ReadOptions | None = None,
        *,
        tasks: Sequence[TaskConfig] = (),
        say: Callable[[str], None] | None = None,
    ) -> None:
        self.path, self.options, self._say = path, options or ReadOptions(), say
        self.notes: list[Note] = []
        self.is_repeatable = path is not None and (path.is_file() or path.is_dir())
        self._saved = SavedResults.at(path) if path and self.options.results != "replace" else None
        self.saved_tasks = tasks_in(self._saved.head()) if self._saved else []
        self.text_columns = list(self.options.text_columns) or ["text"]
        self.columns = [name for each in islice(self, self.is_repeatable) for name in each.cells]

    def __iter__(self) -> Iterator[Review]:
        name, asked = self.path.name if self.path else "standard input", self.options
        if self._saved and self.saved_tasks:
            make = StatementMaker(self.saved_tasks)
            for number, found in self._saved.examples(self.saved_tasks, self.saved_tasks):
                yield make(Review(name, number, found.text, found.fields, found.meta), found)
            return
        for row in read_rows(
            self.path,
            format=asked.format,
            encoding=asked.encoding,
            text_column=next(iter(asked.text_columns), None),
            sheet=asked.sheet,
            skip_rows=asked.skip_rows,
            say=self._note,
        ):
            yield Review(name, row.number, row.text, [Field(self.text_columns[0], 0, len(row.text))], row.cells)

    def _note(self, text: str) -> None:
        if Note(text) not in self.notes:
            self.notes.append(Note(text))
            if self._say:
                self._say(text)

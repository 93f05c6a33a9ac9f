"""An export, a folder of exports or saved results, read as reviews. Every command reads through here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from data_scripts.formats.saved_tables import is_saved_table
from data_scripts.grids import GridOptions, counted
from data_scripts.lines import extension, source_name
from data_scripts.problems import DataError
from data_scripts.tables import TABLE_EXTENSIONS, Table, open_table
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.task_config import WORD_SHAPES, TaskConfig
from modeling_gbm_mtl.runtime.files import is_own_output
from modeling_gbm_mtl.runtime.own_words import reads_feedback

from ..reviews import Note, Review
from .exports import Export
from .options import ReadOptions
from .saved_results import SavedResults
from .text_columns import NoTextError

FILE_COLUMN, FOLDER_COLUMN = "file", "folder"

Layout = Export | SavedResults


class EmptyInputError(DataError):
    pass


class Reader:
    """Reads the first rows at once, so that a wrong column is refused before any work. Iterating streams them all.

    `path` is None for standard input. `tasks` are those of the model that will read the reviews, or that made the
    saved results. Each note is kept in `notes`, and told once to `say`.
    """

    def __init__(
        self,
        path: Path | None,
        options: ReadOptions | None = None,
        *,
        tasks: Sequence[TaskConfig] = (),
        say: Callable[[str], None] | None = None,
    ) -> None:
        self.path, self.options = path, options or ReadOptions()
        self.notes: list[Note] = []
        self.is_repeatable = path is not None and (path.is_file() or path.is_dir())
        self._tasks, self._say = tasks, say
        self._folder = path if path and path.is_dir() else None
        self._columns: dict[str, None] = {}
        self._piped: Table | None = None
        self._layouts = self._open_folder(self._folder) if self._folder else {path: self._open(path)}

        layouts = self._layouts.values()
        self.text_columns = list(dict.fromkeys(column for layout in layouts for column in layout.text_columns))
        self.saved_tasks = _united([task for layout in layouts for task in layout.saved_tasks])
        recorded = (layout.made_by for layout in layouts if isinstance(layout, SavedResults))
        self.made_by: dict[str, Any] | None = next(recorded, None)
        if self.options.results == "keep" and not self.saved_tasks:
            raise UsageError(
                f"{source_name(path)} holds no results to keep. Name the model that made them before the input, or "
                "leave out --results keep."
            )
        if self.saved_tasks and self.options.given:
            raise UsageError(f"{source_name(path)} is a table of results, which takes no --given.")

    @property
    def columns(self) -> list[str]:
        """Those beside the text, as far as the first rows show."""
        return list(self._columns)

    def __iter__(self) -> Iterator[Review]:
        for file, layout in self._layouts.items():
            table = self._piped or self._table(file)
            if not table.head:
                raise EmptyInputError(f"{source_name(file)} was emptied while it was read. Run again.")
            is_part = table.format == "document" or (self._folder and isinstance(layout, SavedResults))
            yield from self._reviews(file, layout, table, _unsaid if is_part else self._note)  # There may be thousands.
        if self._folder and self.options.format == "document":
            read = counted(len(self._layouts), "file")
            self._note(
                f"{self._folder.name}: read {read}, each as one text. For a text on each line, give --format text."
            )
        if self._folder and self.saved_tasks:
            self._note(f"{self._folder.name}: read the results in it. They are taken as they are.")

    def _reviews(self, file: Path | None, layout: Layout, table: Table, say: Callable[[str], None]) -> Iterator[Review]:
        name = self._name(file)
        for review in layout.reviews(table, name, say):
            if self._folder and isinstance(layout, Export):
                own = {f"meta.{key}" if key == FILE_COLUMN else key: cell for key, cell in review.cells.items()}
                if table.format == "document":
                    own[FOLDER_COLUMN] = name.rpartition("/")[0]
                review = replace(review, cells={FILE_COLUMN: name, **own})
            yield review

    def _open(self, file: Path | None) -> Layout:
        table, place = self._table(file), source_name(file)
        if not table.head:
            raise EmptyInputError(f"{place}: there are no rows in it. Check the file.")
        saved = SavedResults.found_in(table, place, self.options, self._tasks)
        layout = saved or Export(table, place, self.options, self._tasks)
        sample = table.head[:20] if table.format == "jsonl" else table.head[:1]
        for review in self._reviews(file, layout, replace(table, records=iter(sample)), _unsaid):
            self._columns |= dict.fromkeys(review.cells)
        self._piped = None if self.is_repeatable else table
        return layout

    def _open_folder(self, folder: Path) -> dict[Path | None, Layout]:
        if (folder / "_manifest.json").exists() and not (folder / "_SUCCESS").exists():
            self._omit(f"{folder.name}: the run that wrote it is unfinished or met bad files, so reviews are missing.")
        layouts: dict[Path | None, Layout] = {}
        for file in self._files(folder):
            try:
                layouts[file] = self._open(file)
            except EmptyInputError:
                self._note(f"{self._name(file)}: there are no rows in it.")
            except NoTextError:
                self._omit(f"{self._name(file)}: left out, as no column plainly holds reviews. Give --text_column.")
        saved = [each for each in layouts.values() if isinstance(each, SavedResults)]
        if saved and all(file and file.suffix == ".parquet" for file in layouts):  # A small part may show few tasks.
            tasks = _united([task for each in saved for task in each.tasks])
            return dict.fromkeys(layouts, SavedResults(tasks, self.options, saved[0].made_by))
        exports: dict[Path | None, Layout] = {file: each for file, each in layouts.items() if isinstance(each, Export)}
        for result in (each for each in layouts if exports and each not in exports):
            self._omit(f"{self._name(result)}: left out, as it holds results and the folder's other files do not.")
        if not layouts:
            raise EmptyInputError(
                f"{folder}: there is no file of texts in it. Check the folder, or give --text_column or --format."
            )
        return exports or layouts

    def _files(self, folder: Path) -> list[Path]:
        """Hidden files, and those of a run's own or of an open spreadsheet program, are none of the user's."""
        files = [
            file
            for file in sorted(folder.rglob("*"))
            if file.is_file() and not any(part.startswith((".", "_", "~$")) for part in file.relative_to(folder).parts)
        ]
        files = [file for file in files if not self._is_report(file)]
        if self.options.format not in (None, "document"):
            return files
        known = [file for file in files if extension(file) in TABLE_EXTENSIONS]
        plain = [file for file in known if TABLE_EXTENSIONS[extension(file)] == "text"]
        marks_words = self._tasks and all(task.shape in WORD_SHAPES for task in self._tasks)
        if marks_words and not reads_feedback(self._tasks) and 2 * len(plain) > len(known):
            self.options = replace(self.options, format="document")
        is_documents = self.options.format == "document"
        tables = plain if is_documents else sorted({*known} - {*plain}) or known
        if others := [self._name(file) for file in sorted({*files} - {*tables})]:
            listed = ", ".join(others[:5]) + ", ..." * (len(others) > 5)
            wanted = "plain text file" if is_documents else "table of texts"
            self._omit(f"{folder.name}: left out what is no {wanted}: {listed}.")
        return tables

    def _is_report(self, file: Path) -> bool:
        """One that an earlier run wrote beside the exports."""
        if file.suffix.lower() not in (".html", ".json", ".xlsx", ".yaml") or not is_own_output(file):
            return False
        with suppress(DataError):
            head = open_table(file, options=GridOptions(_unsaid, _unsaid)).head
            return not (head and is_saved_table(head[0].cells))
        return True

    def _table(self, file: Path | None) -> Table:
        def named(tell: Callable[[str], None]) -> Callable[[str], None]:
            # Notes go into reports, which are passed on, so they hold no path.
            return lambda text: tell(self._name(file) + text.removeprefix(source_name(file)))

        asked = self.options
        return open_table(
            file,
            format=asked.format,
            encoding=asked.encoding,
            text_column=next(iter(asked.text_columns), None),
            skip_rows=asked.skip_rows,
            options=GridOptions(named(self._note), named(self._omit), asked.sheet, needs_header=False),
        )

    def _name(self, file: Path | None) -> str:
        if file is None:
            return source_name(None)
        return file.relative_to(self._folder).as_posix() if self._folder else file.name

    def _omit(self, text: str) -> None:
        self._note(text, is_omission=True)

    def _note(self, text: str, *, is_omission: bool = False) -> None:
        """Once, though a file is read more often."""
        if (note := Note(text, is_omission)) not in self.notes:
            self.notes.append(note)
            if self._say:
                self._say(text)


def _united(tasks: Sequence[TaskConfig]) -> list[TaskConfig]:
    """Each task once, with the labels that any file shows."""
    united: dict[str, TaskConfig] = {}
    for task in tasks:
        known = united.get(task.name, task)
        united[task.name] = replace(known, labels=tuple(dict.fromkeys(chain(known.labels, task.labels))))
    return list(united.values())


def _unsaid(text: str) -> None:
    pass

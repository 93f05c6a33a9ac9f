"""A caller's data sets as examples, and as the rows that a model trains on."""

from collections.abc import Iterable, Mapping
from itertools import chain, islice
from typing import Any, TypeAlias

from torch.utils.data import Dataset
from transformers.trainer_utils import has_length

from data_scripts.formats import read_records
from data_scripts.sources import Source, class_names

from ..corpora.contents import Corpus, stop_at_errors
from ..corpora.corpus import SOURCE_LABELS_NOTHING
from ..corpora.labelling import settle_spellings
from ..model.annotations import Example
from ..model.errors import UsageError
from ..model.prediction import text_encoder
from .batches import TrainingRow
from .features import training_rows

Records: TypeAlias = Iterable[Mapping[str, Any]] | Iterable[Example]
Sources: TypeAlias = Records | Mapping[str, Records]


class GbmMtlDataset(Dataset):
    """The rows of all sources, laid end to end: one for each sentence or window that holds a label.

    `lengths` has each source's row lengths, for a sampler. Of a stream, the first `most_streamed` records are read.
    """

    def __init__(self, sources: Sources, model: Any, tokenizer: Any, *, most_streamed: int | None = None) -> None:
        encode = text_encoder(model.config, tokenizer)
        if not encode.splits_at_separator and any(task.reads_apart for task in model.tasks.values()):
            raise UsageError("This tokenizer does not lay a pair out as [CLS] A [SEP] B [SEP]. Take `pair: joint`.")
        read = as_examples(sources, model.config, "train", most_streamed)
        encoded = {name: list(training_rows(examples, model.tasks, encode)) for name, examples in read.items()}
        for name, examples in read.items():
            if not encoded[name] and has_length(examples):  # A teacher's examples come one by one, and may all go.
                raise UsageError(SOURCE_LABELS_NOTHING.format(name, ", ".join(model.tasks)))
        self.source_names = [name for name, rows in encoded.items() if rows]
        self.lengths = [[len(row.input_ids) for row in encoded[name]] for name in self.source_names]
        self.rows = [row for rows in encoded.values() for row in rows]
        self.tasks = {task for row in self.rows for task in row.targets}

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> TrainingRow:
        return self.rows[index]


def as_examples(data: Sources | None, config: Any, split: str, most_streamed: int | None = None) -> dict[str, Any]:
    """By source. A data set that is not in a dict is the source `data`."""
    sources = {} if data is None else data if isinstance(data, Mapping) else {"data": data}
    return {name: _examples(records, name, config, split, most_streamed) for name, records in sources.items()}


def _examples(records: Any, name: str, config: Any, split: str, most_streamed: int | None) -> Iterable[Example]:
    is_sized = has_length(records)
    plain = records.with_format(None) if hasattr(records, "with_format") else records
    rest = (plain[index] for index in range(len(plain))) if not hasattr(plain, "__iter__") else iter(plain)
    first = list(islice(rest, 1))
    if not first or isinstance(first[0], Example):
        return records if is_sized else chain(first, rest)
    if not is_sized and split == "train" and most_streamed is None:
        raise UsageError(f"The source '{name}' is a stream, which may have no end. Give max_steps.")
    taken = islice(chain(first, rest), None if is_sized else most_streamed)
    reading = read_records(taken, name, fields=config.task_configs, class_names=class_names(records))
    source = Source(name, {split: reading.examples})
    corpus = Corpus([source], config.task_configs, config.language, config.lowercase, config.keep_hyphens)
    settle_spellings(corpus, [])
    stop_at_errors(reading.problems + corpus.problems, skip_bad_rows=False)
    return source.splits[split]

"""Texts to predictions: encode, run the windows of all texts in batches of like length, and decode."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np

from .agreement import detail_tasks, statement_task, statements_at
from .annotations import Example, Mark, Range, Words
from .calibration import Calibration
from .deferred import torch
from .encoding import EncodedText, TextEncoder, Window
from .errors import UsageError
from .kinds import build_tasks, decoding_order
from .results import Result, to_result
from .segmentation import shared_segmenter
from .task import Decoding, Task
from .task_config import TaskConfig

# From a padded batch, longest row first, and the tasks wanted, to each task's logits, a row for each window.
RunBatch = Callable[[dict[str, np.ndarray], Sequence[str]], Mapping[str, Iterable[Any]]]

DEFAULT_BATCH_SIZE = 32
_USUAL_LENGTH = 64  # Batches of longer windows hold fewer of them, which bounds memory.
_LEAST_SHARE = 128  # Tokens that are worth a thread of their own.
_MOST_SHARE = 1024  # More are no faster on a CPU, and outgrow a thread's heap, whose pages then fault in each batch.
# Texts are taken this many at a time: enough to sort sentences by length, and a bound on memory.
_CHUNK_CHARACTERS = 100_000
_CHUNK_TEXTS = 1024

Item = TypeVar("Item")


@runtime_checkable
class RunsMany(Protocol):
    """A `RunBatch` that can run several batches at once."""

    @property
    def at_once(self) -> int: ...

    def each(
        self, batches: Iterable[dict[str, np.ndarray]], tasks: Sequence[str]
    ) -> Iterator[Mapping[str, Iterable[Any]]]: ...


@dataclass(frozen=True)
class Analysis:
    source: Example
    words: Words
    sentences: list[Range]
    marks: dict[str, list[Mark]]
    decodings: dict[str, Decoding] = field(default_factory=dict)  # What they were read from, if that was asked for.

    @property
    def found(self) -> Example:
        """The text with the predictions as its marks."""
        return replace(self.source, marks=self.marks)


def in_chunks(items: Iterable[Item], text_of: Callable[[Item], Example]) -> Iterator[list[Item]]:
    chunk: list[Item] = []
    characters = 0
    for item in items:
        chunk.append(item)
        characters += len(text_of(item).text) + len(text_of(item).text_pair or "")
        if characters >= _CHUNK_CHARACTERS or len(chunk) >= _CHUNK_TEXTS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def predicted_chunks(
    predictor: Callable[..., list[Analysis]], texts: Iterable[Example], **options: Any
) -> Iterator[list[Analysis]]:
    """Any number of texts through a predictor, in bounded memory. `options` are the predictor's."""
    return (predictor(chunk, **options) for chunk in in_chunks(texts, lambda text: text))


def check_options(threshold: float | None, batch_size: int) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise UsageError(f"The threshold is a probability, from 0 to 1, not {threshold}.")
    if batch_size < 1:
        raise UsageError(f"The batch size must be at least 1, not {batch_size}.")


def text_encoder(config: Any, tokenizer: Any) -> TextEncoder:
    split = shared_segmenter(config.language, config.keep_hyphens)
    name_emoji = getattr(config, "name_emoji", False)  # An older checkpoint's own code may have built the config.
    return TextEncoder(
        tokenizer, split=split, max_length=config.window_length, lowercase=config.lowercase, name_emoji=name_emoji
    )


def run_in_torch(model: Any, output_name: str = "task_logits") -> RunBatch:
    return partial(_run_model, model, output_name)


def _run_model(
    model: Any, output_name: str, batch: dict[str, np.ndarray], tasks: Sequence[str]
) -> Mapping[str, np.ndarray]:
    with torch.no_grad():
        output = model(
            **{name: torch.as_tensor(rows, device=model.device) for name, rows in batch.items()}, tasks=tasks
        )
    return {name: logits.float().cpu().numpy() for name, logits in output[output_name].items()}


class Predictor:
    """`config` is a `GbmMtlConfig` or a `SavedConfig`, and `tokenizer` one of transformers or a `SavedTokenizer`."""

    def __init__(self, config: Any, tokenizer: Any, run: RunBatch) -> None:
        self.config = config
        # Not `config.task_configs`: transformers may have loaded the config with another copy of this code.
        self.task_configs = [TaskConfig(**task) for task in config.tasks]
        self.tasks = build_tasks(self.task_configs)
        self._needs = decoding_order(self.task_configs)
        self._details = detail_tasks(self.task_configs)
        self.encode = text_encoder(config, tokenizer)
        self._tokenizer = tokenizer
        self._pad_id = tokenizer.pad_token_id
        self._run = run

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled without its caches and spaCy's rules, which are built again."""
        return type(self), (self.config, self._tokenizer, self._run)

    def __call__(
        self,
        texts: Sequence[Example],
        *,
        tasks: Sequence[str] | None = None,
        threshold: float | None = None,
        batch_size: int = DEFAULT_BATCH_SIZE,
        keep_logits: bool = False,
    ) -> list[Analysis]:
        """Analyse `texts` for `tasks` and those that they need. A text's marks are taken as given spans."""
        parents_first = [self.tasks[name] for name in self.with_needed(tasks)]
        views = list(dict.fromkeys(view for task in parents_first for view in task.predicted_views))
        encodings = [
            self.encode(text, views, keep_whole=[m.span for marks in text.marks.values() for m in marks if m.span])
            for text in texts
        ]
        read = {task.name: encodings for task in parents_first}
        found: list[dict[str, list[Mark]]] = [{} for _ in texts]
        decodings: list[dict[str, Decoding]] = [{} for _ in texts]
        readers = {view: [task.name for task in parents_first if view in task.predicted_views] for view in views}
        lone = self._run_lone_sentences(encodings, readers, batch_size)
        logits: dict[str, dict[Window, dict[str, Any]]] = {}
        for task in parents_first:
            for view in (view for view in task.predicted_views if view not in logits):
                is_whole = keep_logits or not self._details.issuperset(readers[view])
                windows = [w for each in (encodings if is_whole else read[task.name]) for w in each.windows[view]]
                logits[view] = lone | self.run_windows([w for w in windows if w not in lone], readers[view], batch_size)
            least = self._raw_threshold(task.name, threshold)
            for index, (text, own) in enumerate(zip(texts, found, strict=True)):
                needed, given = {name: own[name] for name in self._needs[task.name]}, text.marks.get(task.given_task)
                encoded = read[task.name][index]
                own[task.name] = task.decode(Decoding(encoded, _logits_of(task, encoded, logits), needed, given, least))
                if keep_logits:
                    whole = _logits_of(task, encodings[index], logits)
                    decodings[index][task.name] = Decoding(encodings[index], whole, needed, given, least)
            if (task.name,) == statement_task(self.task_configs) and self._details & read.keys():
                narrowed = list(map(self._with_statements, texts, encodings, (own[task.name] for own in found)))
                read |= dict.fromkeys(self._details, narrowed)
        return list(map(self._analysis, texts, encodings, found, decodings))

    def _run_lone_sentences(
        self, encodings: Sequence[EncodedText], readers: Mapping[str, list[str]], batch_size: int
    ) -> dict[Window, dict[str, Any]]:
        """A text of one sentence is its own passage, so one pass serves the tasks of both views."""
        if not readers.keys() >= {"words", "passage"}:
            return {}
        alike = (each.windows["words"] for each in encodings if each.windows["words"] == each.windows["passage"])
        return self.run_windows([*chain(*alike)], readers["passage"] + readers["words"], batch_size)

    def _with_statements(self, text: Example, encoded: EncodedText, statements: Sequence[Mark]) -> EncodedText:
        """A given span may lie in any sentence."""
        is_given = not self._details.isdisjoint(text.marks)
        return encoded if is_given else encoded.narrowed(partial(statements_at, statements=statements))

    def _analysis(
        self, text: Example, encoded: EncodedText, found: dict[str, list[Mark]], decodings: dict[str, Decoding]
    ) -> Analysis:
        # A given span is certain, and stays so.
        marks = {name: each if name in text.marks else self._calibrated(name, each) for name, each in found.items()}
        sentences = [encoded.words.span(sentence[0], sentence[-1]) for sentence in encoded.sentences]
        return Analysis(text, encoded.words, sentences, marks, decodings)

    def with_needed(self, tasks: Sequence[str] | None) -> list[str]:
        """The tasks, and those that they decode from, in the order of decoding."""
        names = {*(self.tasks if tasks is None else tasks)}
        for name in reversed(self._needs):
            names.update(self._needs[name] if name in names else ())
        return [name for name in self._needs if name in names]

    def _raw_threshold(self, task: str, threshold: float | None) -> float | None:
        if threshold is None:
            return self.config.thresholds.get(task)
        fit = self.config.calibration.get(task)
        return Calibration(*fit).raw(threshold) if fit else threshold

    def _calibrated(self, task: str, found: list[Mark]) -> list[Mark]:
        fit = self.config.calibration.get(task)
        return [replace(each, score=Calibration(*fit).calibrated(each.score)) for each in found] if fit else found

    def embed(
        self, texts: Sequence[Example], task: str, batch_size: int = DEFAULT_BATCH_SIZE
    ) -> list[np.ndarray | None]:
        """The normalised mean of what `run` gives for each text's windows, or None for an empty text."""
        windows = [self.encode(text, ["text"]).windows["text"] for text in texts]
        found = self.run_windows([window for own in windows for window in own], [task], batch_size)
        means = [np.mean([found[window][task] for window in own], 0) if own else None for own in windows]
        return [None if mean is None else mean / max(np.linalg.norm(mean), 1e-12) for mean in means]

    def as_result(self, analysis: Analysis) -> Result:
        return to_result(analysis.found, self.task_configs)

    def run_windows(self, windows: list[Window], tasks: list[str], batch_size: int) -> dict[Window, dict[str, Any]]:
        waiting, run = sorted(dict.fromkeys(windows), key=lambda window: -len(window.input_ids)), self._run
        many = run if isinstance(run, RunsMany) else None
        batches = list(_batches(waiting, batch_size, many.at_once if many else None))
        padded = map(self._padded, batches)
        logits = {}
        for batch, outputs in zip(
            batches, many.each(padded, tasks) if many else (run(each, tasks) for each in padded), strict=True
        ):
            rows = zip(*(outputs[task] for task in tasks), strict=True)
            for window, row in zip(batch, rows, strict=True):
                logits[window] = dict(zip(tasks, row, strict=True))
        return logits

    def _padded(self, batch: Sequence[Window]) -> dict[str, np.ndarray]:
        length = len(batch[0].input_ids)

        def stacked(rows: Sequence[Sequence[int]], padding: int) -> np.ndarray:
            return np.array([[*row, *[padding] * (length - len(row))] for row in rows], dtype=np.int64)

        return {
            "input_ids": stacked([window.input_ids for window in batch], self._pad_id),
            "attention_mask": stacked([[1] * len(window.input_ids) for window in batch], 0),
            "token_type_ids": stacked([window.token_type_ids for window in batch], 0),
        }


def _logits_of(task: Task, encoded: EncodedText, logits: Mapping[str, Mapping[Window, Any]]) -> list[np.ndarray]:
    return [
        np.asarray(logits[view][each][task.name]) for view in task.predicted_views for each in encoded.windows[view]
    ]


def _batches(longest_first: Sequence[Window], batch_size: int, at_once: int | None) -> Iterator[list[Window]]:
    """Where there are few windows, the batches are smaller, so that each thread gets one."""
    total = sum(len(window.input_ids) for window in longest_first)
    share = min(max(_LEAST_SHARE, total / at_once), _MOST_SHARE) if at_once else total
    batch: list[Window] = []
    tokens = 0
    for window in longest_first:
        batch.append(window)
        tokens += len(window.input_ids)
        if tokens >= share or len(batch) >= min(batch_size, batch_size * _USUAL_LENGTH // len(batch[0].input_ids)):
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch

"""How much each tower takes from each neighbour, over many texts or word by word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ..model.annotations import Example
from ..model.bridges import GatedBridge
from ..model.errors import UsageError
from ..model.prediction import Predictor, in_chunks
from ..model.towers import module_key

MOST_WORDS = 60  # More would not be legible in one plot.


@dataclass(frozen=True)
class GateTable:
    title: str
    columns: list[str]
    rows: dict[str, list[float]]


class GateReader:
    def __init__(self, model: Any, tokenizer: Any, batch_size: int = 32) -> None:
        self._model, self._tokenizer, self._batch_size = model.eval(), tokenizer, batch_size
        towers = {name: model.towers[module_key(name)] for name in model.tasks if model.towers}
        self.tasks = [name for name, tower in towers.items() if any(isinstance(b, GatedBridge) for b in tower.bridges)]
        if not self.tasks:
            raise UsageError("This model has no gates. They take two tasks, two blocks, and gbm, gbm_residual or gate.")

    def means(self, texts: Sequence[Example], task: str, measure: str = "taken") -> Tensor:
        """(neighbours, bridges): the mean over each window's tokens, then over the windows that the task reads."""
        predictor, view = self._predictor(measure), self._model.tasks[task].view
        means = []
        for chunk in in_chunks(texts, lambda text: text):
            windows = [window for text in chunk for window in predictor.encode(text, [view]).windows[view]]
            found = predictor.run_windows(windows, [task], self._batch_size)
            means += [found[window][task][..., : len(window.input_ids)].mean(-1) for window in windows]
        return torch.stack(means).mean(0) if means else torch.empty(0)

    def over_texts(self, texts: Sequence[Example]) -> GateTable:
        rows: dict[str, list[float]] = {}
        for task in self.tasks:
            by_neighbour = zip(self._neighbours(task), self.means(texts, task).tolist(), strict=False)
            rows |= {f"{task} from {neighbour}": values for neighbour, values in by_neighbour}
        if not rows:
            raise UsageError("There is no text that the model's tasks can read.")
        blocks = [f"block {block}" for block in range(1, self._model.config.num_blocks)]
        return GateTable(f"The mean over {len(texts):,} texts", blocks, rows)

    def over_words(self, sentence: str) -> GateTable:
        """Each word has the value of its first token."""
        predictor = self._predictor("taken")
        encoded = predictor.encode(Example(sentence), ["words"])
        if not 0 < len(encoded.words) <= MOST_WORDS:
            raise UsageError(f"--sentence takes from 1 to {MOST_WORDS} words, not {len(encoded.words)}.")
        windows = encoded.windows["words"]
        found = predictor.run_windows(windows, self.tasks, self._batch_size)
        rows: dict[str, list[float]] = {}
        for task in self.tasks:
            words = torch.cat([found[w][task][..., [*map(w.piece_of, w.owned)]] for w in windows], dim=-1)
            for neighbour, blocks in zip(self._neighbours(task), words.tolist(), strict=True):
                rows |= {f"{task} from {neighbour}, block {block}": row for block, row in enumerate(blocks, start=1)}
        return GateTable("Word by word", [sentence[start:end] for start, end in encoded.words.ranges], rows)

    def _neighbours(self, task: str) -> Sequence[str]:
        return self._model.tasks[task].config.neighbours

    def _predictor(self, measure: str) -> Predictor:
        return Predictor(self._model.config, self._tokenizer, partial(self._run, measure))

    @torch.no_grad()
    def _run(self, measure: str, batch: dict[str, Any], tasks: Sequence[str]) -> Mapping[str, Tensor]:
        """By task: (texts, neighbours, bridges, tokens)."""
        inputs = {name: torch.as_tensor(rows, device=self._model.device) for name, rows in batch.items()}
        gates = self._model(**inputs, tasks=tasks, output_gates=True).gates
        return {task: torch.stack([each[measure] for each in gates[task].values()], 1).float().cpu() for task in tasks}

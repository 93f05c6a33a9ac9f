"""A checkpoint as one ONNX graph, which is kept only if it finds what the checkpoint finds."""

import json
import logging
import shutil
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from modeling_gbm_mtl.model import export_notice
from modeling_gbm_mtl.model.annotations import Example, join_fields
from modeling_gbm_mtl.model.checkpoint_files import TOKENIZER_FILES
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.prediction import Predictor, RunBatch, run_in_torch
from modeling_gbm_mtl.model.saved_config import ONNX_FILE, SavedConfig, is_export
from modeling_gbm_mtl.model.towers import module_key

from ..checkpoints import load_model, opening, read_config, read_tokenizer
from ..extras import require_extra
from ..files import locked, scratch_folder, writing
from .agreement import Agreement, agreements
from .onnx_graph import OnnxGraph

_COPIED = (*TOKENIZER_FILES, "recipe.yaml")  # Not the card and the scores, which are the original's.
INPUTS = ("input_ids", "attention_mask", "token_type_ids")
MOST_FLOAT_ERROR = 1e-3
LEAST_INT8_AGREEMENT = 0.95
MOST_INT8_ERROR = 0.05  # For a task that finds too little in the texts to be judged by that.
_LONG_TEXT = "We walked to the station and " * 30


class _Graph(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.model(input_ids, attention_mask, token_type_ids).task_logits.values())


def export(checkpoint: str, folder: Path, *, int8: bool = False, texts: Sequence[Example] = ()) -> dict[str, Agreement]:
    """Writes the whole export or nothing. It is judged on `texts`, or else on sample reviews."""
    require_extra("onnx")
    config, target = read_config(checkpoint), folder.resolve()
    if is_export(config.folder):
        raise UsageError(f"{checkpoint} is an export already. Give the checkpoint that it was made from.")
    with writing(folder):
        target.parent.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UsageError(f"{folder} is not empty, and nothing in it is overwritten. Choose another folder.")
        if target == Path.cwd() or target.is_mount():
            raise UsageError(f"An export cannot take the place of {target}. Name a new folder inside it.")
        model, tokenizer = load_model(config, dtype=torch.float32).eval(), read_tokenizer(config)
        with writing(folder), scratch_folder(target.parent) as scratch:
            draft = _draft(config, model, tokenizer, scratch, int8)
            graph = OnnxGraph(draft / ONNX_FILE, torch.get_num_threads())
            texts = texts or _samples("train", model.config)
            found = agreements(model.config, tokenizer, run_in_torch(model), graph, [*texts, Example(_LONG_TEXT)])
            del graph  # Windows cannot move a file that is open.
            if faults := "; ".join(_faults(found, int8)):
                way_on = "Try without --int8." if int8 else "Use the checkpoint itself."
                raise UsageError(f"The export was discarded, since it differs from the checkpoint: {faults}. {way_on}")
            if target.exists():
                target.rmdir()
            draft.rename(target)
    return found


def _faults(found: Mapping[str, Agreement], int8: bool) -> Iterator[str]:
    most_error = MOST_INT8_ERROR if int8 else MOST_FLOAT_ERROR
    for task, each in found.items():
        if int8 and each.has_enough_findings:
            if each.f1 < LEAST_INT8_AGREEMENT:
                yield f"the findings of {task} agree at {each.f1:.1%}, below {LEAST_INT8_AGREEMENT:.0%}"
        elif not each.logit_error <= most_error:
            yield f"the logits of {task} are off by {each.logit_error:.2%}, above {most_error:.1%}"


def _draft(config: SavedConfig, model: Any, tokenizer: Any, scratch: Path, int8: bool) -> Path:
    from .graph_edits import simplify_attention
    from .quantisation import quantise

    (draft := scratch / "export").mkdir()
    with opening(config.name, "checkpoint"):
        copied = [*filter(None, map(config.file, _COPIED)), Path(export_notice.__file__)]
    for path in copied:
        shutil.copyfile(path, draft / path.name)
    exact = (scratch if int8 else draft) / ONNX_FILE
    _write_graph(model, exact)
    simplify_attention(exact)
    if int8:
        quantise(exact, draft / ONNX_FILE, partial(_run_samples, model.config, tokenizer))
    settings = json.loads(model.config.to_json_string()) | {"auto_map": {"AutoConfig": "export_notice.Export"}}
    settings.pop("custom_pipelines", None)
    (draft / "config.json").write_text(json.dumps(settings, indent=2) + "\n")
    return draft


def _write_graph(model: Any, path: Path) -> None:
    from onnxscript.optimizer import optimize_ir

    mask = torch.tensor([[1] * 7, [1] * 4 + [0] * 3, [1] * 6 + [0]])
    example = (torch.full_like(mask, 5), mask, torch.zeros_like(mask))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # They concern the exporter's insides.
        program: Any = torch.onnx.export(
            _Graph(model).eval(),
            example,
            input_names=list(INPUTS),
            output_names=[module_key(task) for task in model.tasks],
            dynamic_shapes={name: {0: "texts", 1: "tokens"} for name in INPUTS},
            optimize=False,  # It would also fuse rotary positions, into a node that takes only one text.
            opset_version=23,  # The first with attention as one operation.
            verbose=False,
        )
        optimize_ir(program.model)
        program.save(path, external_data=model.num_parameters() > 400e6)  # One file holds at most 2 GB.


def _samples(split: str, config: Any) -> list[Example]:
    """Sample reviews. Every tenth has two fields, and a model of pairs gets the next review as the second text."""
    lines = (files("data_scripts") / "sample" / f"{split}.jsonl").read_text(encoding="utf-8").splitlines()
    has_pairs = any(task.pair for task in config.task_configs)
    samples = []
    for number, (text, other) in enumerate(pairwise(json.loads(line)["text"] for line in lines)):
        text, fields = (text, []) if number % 10 else join_fields({"title": other, "review": text})
        samples.append(Example(text, text_pair=other if has_pairs else None, fields=fields))
    return samples


def _run_samples(config: Any, tokenizer: Any, run: RunBatch) -> None:
    """Reviews, a long text, and rows of random tokens, which stand in for other subjects and languages."""
    reviews, backend = _samples("validation", config), tokenizer.backend_tokenizer
    long_text = " ".join(review.text for review in reviews[1:10]).replace(".", ",")
    rows = np.random.default_rng(0).integers(backend.get_vocab_size(), size=(24, 16))
    others = [Example(text) for text in (long_text, *(backend.decode(row.tolist()) for row in rows))]
    Predictor(config, tokenizer, run)([*reviews, *others], batch_size=8)

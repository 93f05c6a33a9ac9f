"""A checkpoint as one ONNX graph, checked against the original before it is kept."""

import json
import logging
import shutil
import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from modeling_gbm_mtl.model import export_notice
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.checkpoint_files import TOKENIZER_FILES
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.prediction import Predictor, RunBatch, run_in_torch
from modeling_gbm_mtl.model.saved_config import ONNX_FILE
from modeling_gbm_mtl.model.towers import module_key

from ..checkpoints import load_model, read_config, read_tokenizer
from ..predictors import is_export
from .onnx_graph import OnnxGraph, import_optional

_COPIED = (*TOKENIZER_FILES, "recipe.yaml")  # Not the card and the scores, which are the original's.
INPUTS = ("input_ids", "attention_mask", "token_type_ids")
# The most that a task's logits may move, as a share of their size.
TOLERANCE = 1e-3
INT8_TOLERANCE = 0.25

_PROBES = (
    "Good.",
    "The noodles were tasty, but our waiter vanished for an hour.",
    "Her argument collapsed under the weight of its own assumptions.",
    "I like the keyboard and the trackpad; the fan, however, is loud, and the battery died on the second day.",
    "We walked to the station and " * 30,
)


class _Graph(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.model(input_ids, attention_mask, token_type_ids).task_logits.values())


def export(checkpoint: str, folder: Path, *, int8: bool = False) -> dict[str, float]:
    """Write the export to `folder`, and return how far each task's logits are from the original's."""
    for package in ("onnx", "onnxruntime", "onnxscript"):
        import_optional(package)
    from .graph_edits import simplify_attention
    from .quantisation import quantise

    config = read_config(checkpoint)
    if is_export(config):
        raise UsageError(f"{checkpoint} is an export already. Give the checkpoint that it was made from.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not empty, and nothing in it is overwritten. Choose another folder.")
    model, tokenizer = load_model(config, dtype=torch.float32).eval(), read_tokenizer(config)
    with TemporaryDirectory() as scratch:
        draft = Path(scratch, "export")
        draft.mkdir()
        for path in filter(None, map(config.file, _COPIED)):
            shutil.copyfile(path, draft / path.name)
        exact = (Path(scratch) if int8 else draft) / ONNX_FILE
        _write_graph(model, exact)
        simplify_attention(exact)
        if int8:
            quantise(exact, draft / ONNX_FILE, partial(_run_samples, model.config, tokenizer))

        errors = differences(model, tokenizer, OnnxGraph(draft / ONNX_FILE, torch.get_num_threads()))
        limit = INT8_TOLERANCE if int8 else TOLERANCE
        if wrong := [f"{task} by {error:.2%}" for task, error in errors.items() if not error <= limit]:
            raise UsageError(
                f"The export was discarded: its logits differ from the original's ({', '.join(wrong)}; the limit is "
                f"{limit:.1%}). " + ("Try without --int8." if int8 else "Use the checkpoint itself.")
            )
        settings = model.config
        del settings.custom_pipelines
        settings.auto_map = {"AutoConfig": "export_notice.Export"}
        shutil.copy(export_notice.__file__, draft)
        settings.to_json_file(draft / "config.json")
        shutil.copytree(draft, folder, dirs_exist_ok=True)
    return errors


def _write_graph(model: Any, path: Path) -> None:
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
        import_optional("onnxscript.optimizer").optimize_ir(program.model)
        program.save(path, external_data=model.num_parameters() > 400e6)  # One file holds at most 2 GB.


def _run_samples(config: Any, tokenizer: Any, run: RunBatch) -> None:
    """Reviews, a long text, and rows of random tokens, which stand in for other subjects and languages."""
    lines = (files("data_scripts") / "sample" / "validation.jsonl").read_text(encoding="utf-8").splitlines()
    texts = [json.loads(line)["text"] for line in lines]
    texts.append(" ".join(texts[:10]).replace(".", ","))
    predictor = Predictor(config, tokenizer, run)
    predictor([Example(text, text_pair=other) for text, other in pairwise([*texts, texts[0]])], batch_size=8)
    backend = tokenizer.backend_tokenizer
    rows = np.random.default_rng(0).integers(backend.get_vocab_size(), size=(24, 16))
    predictor([Example(backend.decode(row.tolist())) for row in rows], batch_size=8)


def differences(model: Any, tokenizer: Any, exported: RunBatch) -> dict[str, float]:
    """Each task's relative error on the probe texts, in batches of other sizes and lengths than were traced."""
    original = run_in_torch(model)
    squares = {task: np.zeros(2) for task in model.tasks}

    def both(batch: dict[str, np.ndarray], tasks: Sequence[str]) -> Mapping[str, Any]:
        expected: Any
        found: Any
        expected, found = original(batch, tasks), exported(batch, tasks)
        for task in tasks:
            squares[task] += np.square(found[task] - expected[task]).sum(), np.square(expected[task]).sum()
        return expected

    predictor = Predictor(model.config, tokenizer, both)
    for batch_size in (1, 64):
        predictor([Example(text, text_pair=_PROBES[1]) for text in _PROBES], batch_size=batch_size)
    return {task: float(np.sqrt(error / size)) for task, (error, size) in squares.items()}

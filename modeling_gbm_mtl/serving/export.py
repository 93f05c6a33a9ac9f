"""A checkpoint as one ONNX graph, checked against the original before it is kept."""

import logging
import shutil
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .. import export_notice
from ..annotations import Example
from ..checkpoint_files import carry_companions
from ..checkpoints import load_model, load_tokenizer, read_config
from ..errors import UsageError
from ..prediction import Predictor, RunBatch, run_in_torch
from ..saved_config import ONNX_FILE
from ..towers import module_key
from .onnx_graph import OnnxGraph, import_optional
from .runtime import is_export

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
    if is_export(read_config(checkpoint)):
        raise UsageError(f"{checkpoint} is an export already. Give the checkpoint that it was made from.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not empty, and nothing in it is overwritten. Choose another folder.")
    model = load_model(checkpoint, dtype=torch.float32).eval()
    with TemporaryDirectory() as scratch:
        draft = Path(scratch, "export")
        carry_companions(model.source_folder, draft)
        for stale in ("README.md", "all_results.json"):  # Their snippet and scores are the original's.
            (draft / stale).unlink(missing_ok=True)
        _write_graph(model, Path(scratch, "float.onnx") if int8 else draft / ONNX_FILE)
        if int8:
            _quantise(Path(scratch, "float.onnx"), draft / ONNX_FILE)

        errors = differences(model, load_tokenizer(checkpoint), OnnxGraph(draft / ONNX_FILE, torch.get_num_threads()))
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
        torch.onnx.export(
            _Graph(model).eval(),
            example,
            path,
            input_names=list(INPUTS),
            output_names=[module_key(task) for task in model.tasks],
            dynamic_shapes={name: {0: "texts", 1: "pieces"} for name in INPUTS},
            external_data=model.num_parameters() > 400e6,  # One file holds at most 2 GB.
            verbose=False,
        )


def _quantise(source: Path, target: Path) -> None:
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    graph = onnx.load(source)
    del graph.graph.value_info[:]  # The quantiser transposes weights, and then trips over their recorded shapes.
    quantize_dynamic(graph, target, op_types_to_quantize=["MatMul"], per_channel=True)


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

"""A checkpoint or an export, opened as a predictor."""

import hashlib
import importlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType

import torch
from torch import Tensor
from transformers.utils import cached_file

from ..checkpoints import load_config, load_model, load_tokenizer
from ..errors import UsageError
from ..hardware import use_threads
from ..prediction import Predictor, RunBatch, run_in_torch
from ..towers import module_key

ONNX_FILE = "model.onnx"


def is_export(model: str) -> bool:
    return Path(model, ONNX_FILE).is_file()


def open_predictor(
    model: str, *, device: str | None = None, dtype: str = "float32", threads: int | None = None
) -> Predictor:
    config, threads = load_config(model), use_threads(threads)
    if is_export(model):
        if device not in (None, "cpu") or dtype != "float32":
            raise UsageError(
                "An export runs on the CPU, in the precision it was made in. Leave out --device and --dtype."
            )
        return Predictor(config, load_tokenizer(model), run_in_onnx(Path(model, ONNX_FILE), threads))
    try:
        target = torch.empty(0, device=device or torch.accelerator.current_accelerator(check_available=True)).device
    except (RuntimeError, AssertionError) as error:
        raise UsageError(f"--device {device} cannot be used: {str(error).splitlines()[0]}") from error
    network = load_model(model, dtype=getattr(torch, dtype)).to(target).eval()
    return Predictor(config, load_tokenizer(model), run_in_torch(network))


def model_digest(model: str) -> str:
    """The same for a model wherever it lies, and different for any other."""
    digest = hashlib.sha256()
    for name in ("config.json", "model.safetensors", ONNX_FILE):
        if path := cached_file(model, name, _raise_exceptions_for_missing_entries=False):
            with Path(path).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def import_optional(package: str) -> ModuleType:
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise UsageError("ONNX needs more packages: pip install onnx onnxruntime onnxscript") from error


def run_in_onnx(path: Path, threads: int) -> RunBatch:
    onnxruntime = import_optional("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # It keeps a plan for every shape that it meets.
    # Without VNNI, sums of int8 products can overflow. This has such a CPU take unsigned weights, which do not.
    options.add_session_config_entry("session.x64quantprecision", "1")
    try:
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise UsageError(f"{path} cannot be loaded ({error}). Export the checkpoint again.") from error
    inputs = [each.name for each in session.get_inputs()]

    def run(batch: dict[str, Tensor], tasks: Sequence[str]) -> Mapping[str, Tensor]:
        outputs = session.run([module_key(task) for task in tasks], {name: batch[name].numpy() for name in inputs})
        return {task: torch.from_numpy(logits) for task, logits in zip(tasks, outputs, strict=True)}

    return run

"""A checkpoint or an export, opened as a predictor in the way that suits the hardware."""

import hashlib
import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from ..model.deferred import torch
from ..model.errors import UsageError, require_known
from ..model.prediction import Predictor, RunBatch, run_in_torch
from ..model.saved_config import ONNX_FILE, SavedConfig, is_export
from ..model.task_config import STATEMENTS_KIND
from .checkpoints import load_model, opening, read_config, read_tokenizer
from .exports.onnx_graph import OnnxGraph
from .hardware import cpu_has_bf16, threads_without_torch, use_threads
from .included import sibling_of
from .routing import LanguageRouter
from .workers import SharedRun, in_one_thread

logger = logging.getLogger(__name__)

DTYPES = ("float32", "bfloat16", "float16", "int8")
_LEAST_WIDTH_FOR_BF16 = 128  # A narrower encoder spends its time outside the matrix products.
# Those of the included models, on which statements in int8 were measured to agree with float32 at 98.5% or more.
_INT8_ENCODERS = ("intfloat/e5-small-v2", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")


def open_predictor(
    model: str | SavedConfig, *, device: str | None = None, dtype: str | None = None, threads: int | None = None
) -> Predictor:
    """`model` is a name, or what `read_config` made of one. With no `dtype`, a CPU takes the fastest that it has."""
    config = model if isinstance(model, SavedConfig) else read_config(model)
    open_run = partial(open_network, device=device, dtype=dtype, threads=threads)
    return predictor_on(open_run(config), config, open_run)


def predictor_on(run: RunBatch, config: SavedConfig, open_run: Callable[[str], RunBatch]) -> Predictor:
    """`open_run` opens the network of an included model's sibling, by its name, once a text needs it."""
    tokenizer = read_tokenizer(config)
    if not config.known_languages:
        return Predictor(config, tokenizer, run)
    if sibling := sibling_of(config.folder):
        return LanguageRouter(config, tokenizer, run, sibling.languages, partial(_unrouted, sibling.name, open_run))
    return LanguageRouter(config, tokenizer, run)


def _unrouted(model: str, open_run: Callable[[str], RunBatch]) -> Predictor:
    run, config = open_run(model), read_config(model)
    return Predictor(config, read_tokenizer(config), run)


def open_network(
    model: str | SavedConfig, *, device: str | None = None, dtype: str | None = None, threads: int | None = None
) -> RunBatch:
    config = model if isinstance(model, SavedConfig) else read_config(model)
    with opening(config.name, "checkpoint"):
        if not is_export(config.folder):
            return _checkpoint(config, device, dtype, use_threads(threads))
        if device not in (None, "cpu") or dtype not in (None, "float32"):
            raise UsageError(
                "An export runs on the CPU, in the precision it was made in. Leave out --device and --dtype."
            )
        threads = threads_without_torch(threads)
        if config.file(ONNX_FILE) is None:
            raise OSError(f"It has neither {ONNX_FILE} nor the weights of a checkpoint.")
        config.file(f"{ONNX_FILE}.data")  # The weights of a large graph.
        logger.info("The export runs in ONNX Runtime, with %d thread(s).", threads)
        return OnnxGraph(config.folder / ONNX_FILE, threads)


def _checkpoint(config: SavedConfig, device: str | None, dtype: str | None, threads: int) -> RunBatch:
    from .kernels import TESTED_TORCH, has_onednn
    from .packed import can_be_packed

    try:
        target = torch.empty(0, device=device or torch.accelerator.current_accelerator(check_available=True)).device
    except (RuntimeError, AssertionError) as error:
        raise UsageError(f"--device {device} cannot be used: {str(error).splitlines()[0]}") from error
    is_tuned = target.type == "cpu" and dtype in (None, "bfloat16", "int8")  # float32, if asked for, is the reference.
    is_packed = is_tuned and can_be_packed(config)
    has_int8 = is_packed and has_onednn(torch.int8)
    dtype = dtype or (_fastest_dtype(config, has_int8) if is_tuned else "float32")
    require_known(dtype, DTYPES, "dtype")
    if dtype == "int8" and not has_int8:
        raise UsageError(
            f"--dtype int8 needs an x86 CPU with AVX2, PyTorch {TESTED_TORCH[-1]}, and a model that takes the fast "
            "path. Leave out --dtype, or make an export with --int8."
        )
    logger.info("The model runs on %s in %s, with %d thread(s).", target, dtype, threads)
    if is_packed:
        return SharedRun(in_one_thread(partial(_packed, config, getattr(torch, dtype))))
    network = load_model(config, dtype=getattr(torch, dtype)).to(target).eval()
    if is_tuned:
        in_one_thread(partial(_prepare, network))
    return SharedRun(run_in_torch(network)) if target.type == "cpu" else run_in_torch(network)


def _fastest_dtype(config: SavedConfig, has_int8: bool) -> str:
    encoder = config.encoder_config
    if cpu_has_bf16() and (encoder.get("hidden_size") or encoder.get("dim", 0)) >= _LEAST_WIDTH_FOR_BF16:
        return "bfloat16"
    finds_statements = any(task.kind == STATEMENTS_KIND for task in config.task_configs)
    return "int8" if has_int8 and finds_statements and encoder.get("_name_or_path") in _INT8_ENCODERS else "float32"


def _packed(config: SavedConfig, dtype: "torch.dtype") -> RunBatch:
    from .packed import PackedModel

    tokenizer = read_tokenizer(config).backend_tokenizer
    try:
        return PackedModel(config, tokenizer, dtype)
    except (KeyError, RuntimeError) as error:
        raise ValueError(f"Its weights do not fit its config.json ({error}).") from error


def _prepare(network: Any) -> None:
    from .kernels import prepare_linear_layers

    prepare_linear_layers(network.encoder)
    prepare_linear_layers(network.towers)


def model_digest(model: str | SavedConfig) -> str:
    """The same for a model wherever it lies, and different for any other."""
    config = model if isinstance(model, SavedConfig) else read_config(model)
    digest = hashlib.sha256()
    weights = (ONNX_FILE, f"{ONNX_FILE}.data") if is_export(config.folder) else ("model.safetensors",)
    with opening(config.name, "checkpoint"):
        paths = [*filter(None, map(config.file, ("config.json", *weights)))]
    paths += sorted(config.folder.glob("model-*.safetensors"))
    if sibling := sibling_of(config.folder):
        paths += sibling.packed.glob("*.safetensors")
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()

"""A checkpoint or an export, opened as a predictor in the way that suits the hardware."""

import hashlib
import logging
from collections.abc import Callable
from functools import partial

from ..model.deferred import torch
from ..model.errors import UsageError, require_known
from ..model.prediction import Predictor, RunBatch, run_in_torch
from ..model.saved_config import ONNX_FILE, SavedConfig, is_export
from .checkpoints import load_model, opening, read_config, read_tokenizer
from .exports.onnx_graph import OnnxGraph
from .hardware import cpu_has_bf16, threads_without_torch, use_threads
from .included import sibling_of
from .routing import LanguageRouter

logger = logging.getLogger(__name__)

DTYPES = ("float32", "bfloat16", "float16")
_LEAST_WIDTH_FOR_BF16 = 128  # A narrower encoder spends its time outside the matrix products.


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
    from .kernels import prepare_linear_layers
    from .packed import PackedModel, can_be_packed

    try:
        target = torch.empty(0, device=device or torch.accelerator.current_accelerator(check_available=True)).device
    except (RuntimeError, AssertionError) as error:
        raise UsageError(f"--device {device} cannot be used: {str(error).splitlines()[0]}") from error
    is_tuned = target.type == "cpu" and dtype in (None, "bfloat16")  # float32, when asked for, is the reference.
    if dtype is None:
        width = config.encoder_config.get("hidden_size") or config.encoder_config.get("dim", 0)
        dtype = "bfloat16" if is_tuned and width >= _LEAST_WIDTH_FOR_BF16 and cpu_has_bf16() else "float32"
    require_known(dtype, DTYPES, "dtype")
    logger.info("The model runs on %s in %s, with %d thread(s).", target, dtype, threads)
    if is_tuned and can_be_packed(config):
        try:
            return PackedModel(config, getattr(torch, dtype))
        except (KeyError, RuntimeError) as error:
            raise ValueError(f"Its weights do not fit its config.json ({error}).") from error
    network = load_model(config, dtype=getattr(torch, dtype)).to(target).eval()
    if is_tuned:
        prepare_linear_layers(network.encoder)
        prepare_linear_layers(network.towers)
    return run_in_torch(network)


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

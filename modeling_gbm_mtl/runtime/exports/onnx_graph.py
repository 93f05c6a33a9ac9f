"""An export's graph, run by ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.task import module_key

from ..extras import require_extra
from ..hardware import cpu_has_vnni

_SLOWER_FUSIONS = ["SkipLayerNormFusion"]  # Its kernel is slower than the two that it replaces.


class OnnxGraph:
    """A `RunBatch`."""

    def __init__(self, graph: Path | bytes, threads: int) -> None:
        require_extra("onnx", "onnxruntime")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Other programs may need the cores.
        options.enable_mem_pattern = False  # It keeps a plan for every shape that it meets.
        if not cpu_has_vnni():  # Sums of signed int8 products could overflow. Unsigned weights are slower, and safe.
            options.add_session_config_entry("session.x64quantprecision", "1")
        try:
            self._session = onnxruntime.InferenceSession(
                graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=_SLOWER_FUSIONS
            )
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise UsageError(f"The export's graph cannot be loaded ({error}). Export the checkpoint again.") from error
        self._graph, self._threads = graph, threads
        self._inputs = [each.name for each in self._session.get_inputs()]

    def __reduce__(self) -> tuple[Any, ...]:
        """With the graph itself, unless its weights are so large that they have a file of their own."""
        graph = self._graph
        if isinstance(graph, Path) and not Path(f"{graph}.data").exists():
            graph = graph.read_bytes()
        return type(self), (graph, self._threads)

    def __call__(self, batch: dict[str, np.ndarray], tasks: Sequence[str]) -> dict[str, np.ndarray]:
        return dict(zip(tasks, self.outputs([module_key(task) for task in tasks], batch), strict=True))

    def outputs(self, names: Sequence[str], batch: dict[str, np.ndarray]) -> list[np.ndarray]:
        return self._session.run(names, {name: batch[name] for name in self._inputs})

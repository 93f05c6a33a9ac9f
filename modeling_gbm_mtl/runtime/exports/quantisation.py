"""An exported graph in int8, such that a text's result does not depend on the others in its batch.

A weight matrix gets a scale for each column, and an embedding table one for each row. The input of a matrix product is
scaled by constants, found on a few sample texts. A few of an encoder's channels are far larger than the rest, so most
of each channel's size first moves into the weights (SmoothQuant, Xiao et al. 2023). GELU's outputs have rare peaks that
no sample would show, and are scaled token by token.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper

from modeling_gbm_mtl.model.prediction import RunBatch
from modeling_gbm_mtl.model.task import module_key

from ..hardware import threads_without_torch
from .graph_edits import Graph
from .onnx_graph import OnnxGraph

_SMALLEST_SIDE = 32  # Narrower matrices, such as a head's, stay in float32.
_SMALLEST_TABLE = 100_000  # In weights.
_MOVED_TO_WEIGHTS = 0.75  # SmoothQuant's alpha.
_HEADROOM = 1.1  # Over the largest value that the samples gave.
_LEAST_GELU = -0.17
_CONTRIBUTED = "com.microsoft"

Ranges = dict[str, tuple[np.ndarray, np.ndarray]]  # Each channel's least and greatest value, by tensor.


def quantise(source: Path, target: Path, run_samples: Callable[[RunBatch], object]) -> None:
    graph = Graph(onnx.load(source))
    products = [node for node in graph.nodes if node.op_type == "MatMul" and _is_matrix(graph, node.input[1])]
    inputs = list(dict.fromkeys(node.input[0] for node in products))
    ranges = _observed_ranges(source, inputs, run_samples)
    for name in inputs:
        _quantise_products(graph, [node for node in products if node.input[0] == name], *ranges[name])
    for node in graph.nodes:
        table = node.input[0] if node.op_type == "Gather" else None
        if table and _is_matrix(graph, table) and np.prod(graph.weights[table].dims) >= _SMALLEST_TABLE:
            _quantise_lookup(graph, node)
    graph.model.opset_import.append(helper.make_opsetid(_CONTRIBUTED, 1))
    graph.save(target)


def _is_matrix(graph: Graph, name: str) -> bool:
    sides = graph.weights[name].dims if name in graph.weights else ()
    return len(sides) == 2 and min(sides) >= _SMALLEST_SIDE


def _observed_ranges(source: Path, names: Sequence[str], run_samples: Callable[[RunBatch], object]) -> Ranges:
    model = onnx.load(source, load_external_data=False)
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    onnx.save(model, source.with_name("observed.onnx"))
    observed = OnnxGraph(source.with_name("observed.onnx"), threads_without_torch())
    ranges: Ranges = {}

    def run(batch: dict[str, np.ndarray], tasks: Sequence[str]) -> dict[str, np.ndarray]:
        outputs = observed.outputs([*names, *map(module_key, tasks)], batch)
        for name, values in zip(names, outputs, strict=False):
            rows, (low, high) = values.reshape(-1, values.shape[-1]), ranges.get(name, (0, 0))
            ranges[name] = np.minimum(low, rows.min(0)), np.maximum(high, rows.max(0))
        return dict(zip(tasks, outputs[len(names) :], strict=True))

    run_samples(run)
    return ranges


def _levels(weights: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
    scales = np.maximum(np.abs(weights).max(axis, keepdims=True), 1e-12) / 127
    return np.round(weights / scales).astype(np.int8), scales.astype(np.float32)


def _quantise_products(graph: Graph, products: Sequence[NodeProto], low: np.ndarray, high: np.ndarray) -> None:
    """`products` share their input, whose channels range from `low` to `high`."""
    name, matrices = products[0].input[0], [graph.array(node.input[1]) for node in products]
    by_token = graph.producer[name].op_type == "Gelu"
    if by_token:
        divisors, least, greatest = np.ones_like(low), _LEAST_GELU, 1.0
        steps = [
            helper.make_node("ReduceMax", [name, graph.constant("last_axis", [-1])], [f"{name}.most"]),
            helper.make_node("Max", [f"{name}.most", graph.constant("unit", np.float32(1))], [f"{name}.size"]),
            helper.make_node("Div", [name, f"{name}.size"], [f"{name}.even"]),
        ]
    else:
        sizes = np.maximum(np.maximum(-low, high), 1e-2)
        sizes = np.maximum(sizes, np.median(sizes))  # A channel that was quiet on the samples may not stay so.
        gains = np.maximum(np.sqrt(np.square(np.hstack(matrices)).mean(1)), 1e-5)
        divisors = sizes**_MOVED_TO_WEIGHTS / gains ** (1 - _MOVED_TO_WEIGHTS)
        least, greatest = _HEADROOM * (low / divisors).min(), _HEADROOM * (high / divisors).max()
        steps = [helper.make_node("Mul", [name, graph.constant(f"{name}.factors", 1 / divisors)], [f"{name}.even"])]
    step = max(greatest - least, 1e-12) / 255
    scale = graph.constant(f"{name}.scale", np.float32(step))
    zero = graph.constant(f"{name}.zero", np.uint8(round(-least / step)))
    steps.append(helper.make_node("QuantizeLinear", [f"{name}.even", scale, zero], [f"{name}.uint8"]))

    for node, matrix in zip(products, matrices, strict=True):
        levels, scales = _levels(matrix * divisors[:, None], axis=0)
        output = node.output[0]
        weights = graph.constant(f"{output}.int8", levels)
        operands = [f"{name}.uint8", weights, scale, graph.constant(f"{output}.scales", scales[0]), zero]
        operands.append(graph.constant(f"{output}.zeros", np.zeros_like(levels[0])))
        add = graph.sole_reader(node, "Add")
        if by_token:
            product = helper.make_node("MatMulIntegerToFloat", operands, [f"{output}.even"], domain=_CONTRIBUTED)
            graph.replace(node, [*steps, product, helper.make_node("Mul", [*product.output, f"{name}.size"], [output])])
            continue
        if add and add.input[1] in graph.weights and graph.weights[add.input[1]].dims == [matrix.shape[1]]:
            operands, node = [*operands, add.input[1]], add
        product = helper.make_node("MatMulIntegerToFloat", operands, node.output, domain=_CONTRIBUTED)
        graph.replace(node, [*steps, product])


def _quantise_lookup(graph: Graph, node: NodeProto) -> None:
    (table, ids), (output,) = node.input, node.output
    levels, scales = _levels(graph.array(table), axis=1)
    steps = [
        helper.make_node("Gather", [graph.constant(f"{table}.int8", levels), ids], [f"{output}.int8"]),
        helper.make_node("Gather", [graph.constant(f"{table}.scales", scales), ids], [f"{output}.scales"]),
        helper.make_node("Cast", [f"{output}.int8"], [f"{output}.levels"], to=TensorProto.FLOAT),
        helper.make_node("Mul", [f"{output}.levels", f"{output}.scales"], [output]),
    ]
    graph.replace(node, steps)

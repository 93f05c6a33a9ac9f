"""Edits of an exported ONNX graph, and what they share."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import NodeProto, helper, numpy_helper


class Graph:
    """A graph whose nodes are replaced one by one. `save` drops whatever no output then needs."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.model = model
        self.nodes = list(model.graph.node)
        self.weights = {weight.name: weight for weight in model.graph.initializer}
        self.producer = {output: node for node in self.nodes for output in node.output}
        self.readers: dict[str, list[NodeProto]] = defaultdict(list)
        for node in self.nodes:
            for name in node.input:
                self.readers[name].append(node)
        self._replacements: dict[str, list[NodeProto]] = {}

    def array(self, name: str) -> np.ndarray:
        return numpy_helper.to_array(self.weights[name])

    def constant(self, name: str, values: ArrayLike) -> str:
        self.weights[name] = numpy_helper.from_array(np.asarray(values), name)
        return name

    def sole_reader(self, node: NodeProto | None, op_type: str) -> NodeProto | None:
        readers = self.readers[node.output[0]] if node else []
        return readers[0] if len(readers) == 1 and readers[0].op_type == op_type else None

    def replace(self, node: NodeProto, nodes: Iterable[NodeProto]) -> None:
        """Replacements may repeat a node that they share; its first use is kept."""
        self._replacements[node.output[0]] = list(nodes)

    def save(self, path: Path) -> None:
        graph = self.model.graph
        ordered: dict[str, NodeProto] = {}
        for old in self.nodes:
            for node in self._replacements.get(old.output[0], [old]):
                ordered.setdefault(node.output[0], node)
        needed, kept = {output.name for output in graph.output}, []
        for node in reversed(ordered.values()):
            if needed.intersection(node.output):
                needed.update(node.input)
                kept.append(node)
        weights = [weight for name, weight in self.weights.items() if name in needed]
        graph = helper.make_graph(kept[::-1], "gbm-mtl", graph.input, graph.output, weights)
        for part in (*graph.node, *graph.input, *graph.output, *graph.initializer):
            del part.metadata_props[:]  # The exporter's notes hold stack traces, with the paths of this machine.
            part.ClearField("doc_string")
        versions = {"opset_imports": self.model.opset_import, "ir_version": self.model.ir_version}
        onnx.save(helper.make_model(graph, producer_name="gbm-mtl", **versions), path)


def simplify_attention(path: Path) -> None:
    """Give each Attention node a mask row for each query, as ONNX Runtime wants, and let it split the heads itself."""
    graph = Graph(onnx.load(path, load_external_data=False))
    shapes = {each.name: each.type.tensor_type.shape.dim for each in graph.model.graph.value_info}

    def before_split(name: str) -> str | None:
        transpose = graph.producer[name]
        reshape = graph.producer.get(transpose.input[0]) if transpose.op_type == "Transpose" else None
        is_split = reshape and reshape.op_type == "Reshape" and len(shapes.get(reshape.input[0], ())) == 3
        return reshape.input[0] if reshape and is_split else None

    for node in graph.nodes:
        if node.op_type != "Attention" or len(node.input) != 4:
            continue
        *parts, mask = node.input
        steps = [
            helper.make_node("Shape", [mask], [f"{mask}.length"], start=-1),
            helper.make_node("Concat", [f"{mask}.length", graph.constant("one", [1])], [f"{mask}.column"], axis=0),
            helper.make_node("Expand", [mask, f"{mask}.column"], [f"{mask}.square"]),
        ]
        options = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        join = graph.sole_reader(graph.sole_reader(node, "Transpose"), "Reshape")
        if join and all(whole := [before_split(name) for name in parts]):
            options |= dict.fromkeys(["q_num_heads", "kv_num_heads"], shapes[parts[0]][1].dim_value)
            parts, node = whole, join
        attention = helper.make_node("Attention", [*parts, f"{mask}.square"], node.output[:1], **options)
        graph.replace(node, [*steps, attention])
    graph.save(path)

import math

import pytest
import torch
from torch import nn

from modeling_gbm_mtl.model.bridges import BRIDGES, Scale

WIDTH, PIECES = 3, 4
MASK = torch.tensor([[True, True, True, False]])


def build(name, randomise=True):
    torch.manual_seed(1)
    bridge = BRIDGES[name](width=WIDTH, neighbours=["a", "b"]).double()
    for module in bridge.modules():
        if isinstance(module, Scale):
            module.reset_parameters()
    for parameter in bridge.parameters() if randomise else ():
        nn.init.normal_(parameter)
    own, a, b = torch.randn(3, 1, PIECES, WIDTH, dtype=torch.double)
    return bridge, own, {"a": a, "b": b, "unread": a * torch.nan}


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def affine(layer, vector):
    weight, bias = layer.weight.tolist(), [0] * WIDTH if layer.bias is None else layer.bias.tolist()
    return [sum(weight[i][k] * vector[k] for k in range(len(vector))) + bias[i] for i in range(WIDTH)]


def gated_sum(bridge, own, neighbours):
    total = [0.0] * WIDTH
    for name, other in neighbours.items():
        fusion = bridge.fusions[name]
        r = [sigmoid(x) for x in affine(fusion.reset, other)]
        c = [math.tanh(x) for x in affine(fusion.candidate, [r[k] * other[k] for k in range(WIDTH)])]
        from_own, from_candidate = affine(fusion.update_from_own, own), affine(fusion.update_from_candidate, c)
        for k in range(WIDTH):
            z = sigmoid(from_own[k] + from_candidate[k])
            total[k] += z * own[k] + (1 - z) * c[k]
    return total


def gbm(bridge, own, neighbours, states):
    return [sigmoid(x) for x in affine(bridge.output, gated_sum(bridge, own, neighbours))]


def gbm_residual(bridge, own, neighbours, states):
    return [h + x for h, x in zip(own, affine(bridge.output, gated_sum(bridge, own, neighbours)), strict=True)]


def gate(bridge, own, neighbours, states):
    total = [0.0] * WIDTH
    for name, other in neighbours.items():
        for k, x in enumerate(affine(bridge.fusions[name].update, own + other)):
            total[k] += sigmoid(x) * own[k] + (1 - sigmoid(x)) * other[k]
    return [sigmoid(x) for x in affine(bridge.output, total)]


def cross_stitch(bridge, own, neighbours, states):
    weights = {name: scale.factor.item() for name, scale in bridge.neighbours.items()}
    return [
        bridge.own.factor.item() * own[k] + sum(weights[m] * neighbours[m][k] for m in weights) for k in range(WIDTH)
    ]


def attention(bridge, own, neighbours, states):
    total = affine(bridge.from_own, own)
    for name in neighbours:
        query, keys = affine(bridge.queries[name], own), states[name][0][MASK[0]].tolist()
        scores = [math.exp(sum(query[k] * key[k] for k in range(WIDTH)) / math.sqrt(WIDTH)) for key in keys]
        attended = [sum(s * key[k] for s, key in zip(scores, keys, strict=True)) / sum(scores) for k in range(WIDTH)]
        total = [a + b for a, b in zip(total, affine(bridge.from_attended[name], attended), strict=True)]
    return [sigmoid(x) for x in total]


@pytest.mark.parametrize("name", [name for name, bridge in BRIDGES.items() if bridge])
def test_a_bridge_equals_its_equations_worked_in_loops(name):
    bridge, own, states = build(name)
    found = bridge(own, states, MASK)[0].tolist()
    for piece in range(PIECES):
        neighbours = {key: states[key][0, piece].tolist() for key in "ab"}
        assert found[piece] == pytest.approx(globals()[name](bridge, own[0, piece].tolist(), neighbours, states))


def test_the_residual_bridge_starts_as_the_identity():
    bridge, own, states = build("gbm_residual", randomise=False)
    assert torch.equal(bridge(own, states, MASK), own)

"""Weights as their difference from published ones.

The change to each published matrix is stored in 4 bits a weight, and our own matrices in 8, with a scale for each group
of weights. Vectors are stored as they are, and unchanged weights not at all.
"""

from collections.abc import Mapping

import torch
from torch import Tensor

_GROUP = 32
_SCALES = ".scales"


def difference(weights: Mapping[str, Tensor], published: Mapping[str, Tensor]) -> dict[str, Tensor]:
    stored = {}
    for key, weight in weights.items():
        if key in published and torch.equal(weight, published[key]):
            continue
        if weight.dim() < 2 or weight.numel() % _GROUP:
            stored[key] = weight
        elif key in published:
            levels, stored[key + _SCALES] = _quantised(weight - published[key], bits=4)
            stored[key] = levels[:, ::2] << 4 | levels[:, 1::2]
        else:
            stored[key], stored[key + _SCALES] = _quantised(weight, bits=8)
    return stored


def restored(key: str, shape: torch.Size, stored: Mapping[str, Tensor], published: Mapping[str, Tensor]) -> Tensor:
    if key + _SCALES not in stored:
        return stored[key] if key in stored else published[key]
    if key not in published:
        return _values(stored[key], stored[key + _SCALES], bits=8).view(shape)
    levels = torch.stack([stored[key] >> 4, stored[key] & 15], dim=-1).flatten(1)
    return published[key] + _values(levels, stored[key + _SCALES], bits=4).view(shape)


def _quantised(weight: Tensor, *, bits: int) -> tuple[Tensor, Tensor]:
    groups, middle = weight.reshape(-1, _GROUP), (2**bits - 1) / 2
    scales = groups.abs().amax(1, keepdim=True).half()
    levels = ((groups / scales).nan_to_num().clamp(-1, 1) * middle + middle).round()
    return levels.to(torch.uint8), scales


def _values(levels: Tensor, scales: Tensor, *, bits: int) -> Tensor:
    middle = (2**bits - 1) / 2
    return (levels - middle) / middle * scales

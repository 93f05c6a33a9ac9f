"""Cheaper forms of the operations that take most of a bf16 step on a CPU, where matrix products are the small part."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_MOST_POOLED_NOISE = 2**23


class CheaperOperations(TorchFunctionMode):
    """While it is entered, any encoder's dropout, attention, norms and frozen linear layers take the forms below."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self._frozen: dict[int, tuple[int, Tensor]] = {}
        self._parameters = {id(parameter) for parameter in model.parameters()}
        self._forms: dict[Any, Callable[..., Tensor]] = {
            functional.dropout: dropout,
            functional.scaled_dot_product_attention: attention,
            functional.linear: self._linear,
            functional.layer_norm: layer_norm,
        }

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return self._forms.get(function, function)(*args, **kwargs or {})

    def _linear(self, states: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        """Autocast would convert a frozen weight again at every step."""
        if not weight.requires_grad and id(weight) in self._parameters:
            if self._frozen.get(id(weight), (None,))[0] != weight._version:
                self._frozen[id(weight)] = weight._version, weight.bfloat16()
            weight = self._frozen[id(weight)][1]
        return functional.linear(states, weight, bias)


def layer_norm(states: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Its statistics stay in fp32. With its output in bf16, the layers that read it have nothing to convert."""
    return functional.layer_norm(states.bfloat16(), *args, **kwargs)


def dropout(states: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """The mask is a stretch of noise that was drawn once. Only its start is drawn now, from PyTorch's generator."""
    count = states.numel()
    if not training or not 0 < p < 1 or count > _MOST_POOLED_NOISE:
        return functional.dropout(states, p, training, inplace)
    noise = _noise(2 << max(18, count.bit_length()), p, states.dtype)
    start = int(torch.randint(len(noise) - count, ()))
    return states * noise[start : start + count].view(states.shape)


@lru_cache(maxsize=16)
def _noise(size: int, p: float, dtype: torch.dtype) -> Tensor:
    # With a seed of its own, a resumed run has the same noise.
    kept = torch.rand(size, generator=torch.Generator().manual_seed(size)) >= p
    return kept.to(dtype) / (1 - p)


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    *,
    is_causal: bool = False,
    scale: float | None = None,
    **others: Any,
) -> Tensor:
    """PyTorch's fused kernel is slow backward in bf16, and its plain one works in fp32."""
    if is_causal or others:
        return functional.scaled_dot_product_attention(
            query, key, value, attn_mask, dropout_p, is_causal=is_causal, scale=scale, **others
        )
    scores = query @ key.mT
    if attn_mask is None:
        attn_mask = scores.new_zeros(())
    elif attn_mask.dtype == torch.bool:
        attn_mask = torch.where(attn_mask, 0.0, -1e30).to(scores.dtype)
    scores = attn_mask.add(scores, alpha=scale or query.shape[-1] ** -0.5)
    return dropout(scores.softmax(-1), dropout_p) @ value

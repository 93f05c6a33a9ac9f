"""PyTorch, imported when it is first used. Decoding needs only NumPy, so an export runs without it."""

import importlib
from typing import TYPE_CHECKING, Any

__all__ = ["torch"]


class _Deferred:
    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module("torch"), name)


if TYPE_CHECKING:
    import torch
else:
    torch = _Deferred()

"""PyTorch, imported when it is first used. Decoding needs only NumPy, so an export runs without it."""

from typing import TYPE_CHECKING, Any

__all__ = ["torch"]


class _Deferred:
    def __getattr__(self, name: str) -> Any:
        import torch as imported

        return getattr(imported, name)


if TYPE_CHECKING:
    import torch
else:
    torch = _Deferred()

"""The optional dependencies."""

from importlib.util import find_spec

from ..model.errors import UsageError

_MODULES = {
    "lora": ("peft",),
    "onnx": ("onnx", "onnxruntime", "onnxscript"),
    "ray": ("ray",),
    "serve": ("fastapi", "uvicorn", "prometheus_client"),
}


def require_extra(extra: str, *only: str) -> None:
    """`only` names the modules that are needed, where that is not all of the extra's."""
    if missing := [module for module in only or _MODULES[extra] if find_spec(module) is None]:
        raise UsageError(f"This needs {', '.join(missing)}. Install the extra: pip install 'gbm-mtl[{extra}]'")

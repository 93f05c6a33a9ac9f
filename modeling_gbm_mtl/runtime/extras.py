"""The optional dependencies."""

from importlib.util import find_spec

from ..model.errors import UsageError

_MODULES = {"serve": ("fastapi", "uvicorn", "prometheus_client"), "ray": ("ray",), "lora": ("peft",)}


def require_extra(extra: str) -> None:
    if missing := [module for module in _MODULES[extra] if find_spec(module) is None]:
        raise UsageError(f"This needs {', '.join(missing)}. Install the extra: pip install 'gbm-mtl[{extra}]'")

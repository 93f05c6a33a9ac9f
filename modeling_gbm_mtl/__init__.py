"""One encoder, a tower per task, and gated bridges. Importing a class of the model registers the Auto classes."""

import sys
from typing import TYPE_CHECKING, Any

from .model import kinds  # noqa: F401  A TaskConfig's shape comes from the registered kinds.
from .model.errors import UsageError
from .model.task_config import TaskConfig

if TYPE_CHECKING:
    from .runtime.analyser import Analyser, load
    from .runtime.registration import GbmMtlConfig, GbmMtlForTokenClassification, GbmMtlOutput

__version__ = "0.2.0"
__all__ = [
    "Analyser",
    "GbmMtlConfig",
    "GbmMtlForTokenClassification",
    "GbmMtlOutput",
    "TaskConfig",
    "UsageError",
    "load",
]


def __getattr__(name: str) -> Any:
    """Imports on first use, since PyTorch and transformers take seconds and an export needs neither."""
    if name in ("Analyser", "load"):
        from .runtime import analyser

        return getattr(analyser, name)
    if name in __all__:
        from .runtime import registration

        return getattr(registration, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


if sys.modules.get("transformers"):  # The program has paid for that import already.
    from .runtime import registration  # noqa: F401

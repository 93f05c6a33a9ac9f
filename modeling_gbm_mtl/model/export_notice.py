"""An export's config names this file as its code, so that transformers says why it cannot open an export."""

from typing import Any

MESSAGE = (
    "{} is an ONNX export, which transformers cannot run. Use `gbm-mtl predict` or `modeling_gbm_mtl.load` with it, "
    "or give transformers the checkpoint that it was made from."
)


class Export:
    @classmethod
    def register_for_auto_class(cls, *args: Any, **kwargs: Any) -> None:
        """transformers calls this first."""

    @classmethod
    def from_pretrained(cls, name: str, *args: Any, **kwargs: Any) -> None:
        raise ValueError(MESSAGE.format(name))

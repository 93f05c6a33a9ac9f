"""This checkpoint as a custom handler of Inference Endpoints. It needs a container that runs transformers 5."""

from typing import Any

from transformers import pipeline


class EndpointHandler:
    def __init__(self, path: str = ".") -> None:
        self.analyse = pipeline("gbm-mtl", model=str(path), trust_remote_code=True)

    def __call__(self, data: dict[str, Any]) -> Any:
        """`data` is {"inputs": a text, a dict or a list of them, "parameters": {"threshold": ...}}."""
        return self.analyse(data["inputs"], **(data.get("parameters") or {}))

"""What made a set of findings."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from modeling_gbm_mtl import __version__
from modeling_gbm_mtl.model.task_config import TaskConfig


@dataclass(frozen=True)
class Origin:
    """Two are equal if their findings may be counted together. Saved results may name no model."""

    tasks: tuple[TaskConfig, ...]
    model: str | None = field(default=None, compare=False)
    digest: str | None = None
    threshold: float | None = None
    topics: dict[str, Any] | None = None
    version: str | None = field(default=__version__, compare=False)  # Of gbm-mtl.

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Origin":
        settings = {key: value for key, value in data.items() if key != "tasks"}
        return cls(tuple(TaskConfig(**task) for task in data["tasks"]), **settings)

    @classmethod
    def from_brief(cls, made_by: Mapping[str, Any] | None) -> "Origin":
        """Without its tasks, which the reader of the results knows better."""
        return cls((), **{key: (made_by or {}).get(key) for key in ("model", "digest", "threshold", "version")})

    def as_data(self) -> dict[str, Any]:
        return asdict(self)

    def in_brief(self) -> dict[str, Any]:
        """What each saved result says of it, as `made_by`."""
        tasks = [
            {"name": task.name, "kind": task.kind}
            | {key: name for key in ("of", "to", "background") if (name := getattr(task, key))}
            for task in self.tasks
        ]
        model = {"model": self.model, "digest": self.digest, "threshold": self.threshold}
        return model | {"version": self.version, "tasks": tasks}

    def difference(self, other: "Origin") -> str:
        if self.digest != other.digest:
            return f"by another model ({self.model or 'an unknown one'})"
        name = next(name for name in ("threshold", "topics", "tasks") if getattr(self, name) != getattr(other, name))
        return f"with another --{name}"

from dataclasses import asdict, replace
from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig

from .bridges import BRIDGES
from .errors import UsageError, require_known
from .kinds import KINDS, build_tasks, check_tasks
from .migrations import FORMAT_VERSION, require_known_format, without_unused_additions
from .saved_config import MODEL_TYPE
from .task_config import Shape, TaskConfig, word_task
from .towers import BLOCK_POOLINGS


class GbmMtlConfig(PreTrainedConfig):
    """The encoder's whole config, the tasks, the towers, and how text is read. docs/recipes.md has each setting.

    `tasks` is a list of `TaskConfig`s, or of dicts with their fields. `headless_towers` maps the towers that outlived
    their tasks in fine-tuning to their neighbours. With `learnt_weights`, the loss has an uncertainty for each task.
    `calibration` has the `Calibration` that the pipeline applies to a task's scores, and `thresholds` the least raw
    score that it reports.
    """

    model_type = MODEL_TYPE
    sub_configs: ClassVar[dict[str, Any]] = {"encoder_config": AutoConfig}
    has_no_defaults_at_init = True
    _auto_class = "AutoConfig"

    def __init__(
        self,
        *,
        encoder_config: PreTrainedConfig | dict[str, Any],
        tasks: list[TaskConfig] | list[dict[str, Any]],
        main_task: str | None = None,
        headless_towers: dict[str, list[str]] | None = None,
        num_blocks: int = 4,
        bridge: str = "gbm",
        block_pooling: str = "weighted",
        tower_width: int | None = None,
        tower_heads: int | None = None,
        tower_feedforward: int | None = None,
        tower_dropout: float = 0.1,
        language: str = "en",
        known_languages: list[str] | None = None,
        lowercase: bool = False,
        keep_hyphens: bool = False,
        name_emoji: bool = False,
        window_length: int | None = None,
        random_neighbours: bool = False,
        learnt_weights: bool = False,
        calibration: dict[str, list[float]] | None = None,
        thresholds: dict[str, float] | None = None,
        format_version: int = FORMAT_VERSION,
        **kwargs: Any,
    ) -> None:
        require_known_format(format_version)
        self.format_version = FORMAT_VERSION
        # Always a copy: wrapping a live encoder's config would reset the attention that the encoder was built with.
        encoder = encoder_config if isinstance(encoder_config, dict) else encoder_config.to_dict()
        self.encoder_config = AutoConfig.for_model(**encoder)

        self.headless_towers = headless_towers or {}
        configs = [task if isinstance(task, TaskConfig) else TaskConfig(**task) for task in tasks]
        if not configs:
            raise UsageError("A model needs at least one task.")
        check_tasks(configs, other_towers=self.headless_towers)
        self.tasks = [without_unused_additions(asdict(_with_neighbours(task, configs))) for task in configs]
        self.main_task = main_task or configs[0].name
        require_known(self.main_task, [task.name for task in configs], "main_task")

        require_known(bridge, BRIDGES, "bridge")
        require_known(block_pooling, BLOCK_POOLINGS, "block_pooling")
        self.num_blocks, self.bridge, self.block_pooling = num_blocks, bridge, block_pooling
        self.tower_width = tower_width or self.encoder_config.hidden_size
        self.tower_heads = tower_heads or max(1, self.tower_width // 64)
        self.tower_feedforward = tower_feedforward or 4 * self.tower_width
        self.tower_dropout = tower_dropout
        self.random_neighbours = random_neighbours
        self.learnt_weights = learnt_weights
        self.calibration = calibration or {}
        self.thresholds = thresholds or {}
        if self.tower_width % self.tower_heads:
            raise UsageError(
                f"tower_width ({self.tower_width}) must be a multiple of tower_heads ({self.tower_heads})."
            )

        self.language, self.lowercase, self.keep_hyphens = language, lowercase, keep_hyphens
        self.name_emoji, self.known_languages = name_emoji, known_languages or []
        # RoBERTa's first two positions are not for text.
        longest = getattr(self.encoder_config, "max_position_embeddings", 514) - 2
        self.window_length = window_length or min(longest, *(KINDS[task.kind].longest_window for task in configs))
        if not 8 <= self.window_length <= longest:
            raise UsageError(f"window_length must be from 8 to {longest} for this encoder, not {self.window_length}.")

        classes = build_tasks(configs)[self.logits_task].stock_classes or [self.logits_task]
        kwargs |= {"id2label": dict(enumerate(classes)), "label2id": {name: i for i, name in enumerate(classes)}}
        main_shape = next(task.shape for task in configs if task.name == self.main_task)
        kwargs["problem_type"] = {Shape.LABELS: "multi_label_classification", Shape.NUMBER: "regression"}.get(
            main_shape
        )
        super().__init__(**kwargs)

    @property
    def logits_task(self) -> str:
        """The main task. The logits of whole opinions are no classes, so a task that labels words stands in for it."""
        tasks = self.task_configs
        main = next(task for task in tasks if task.name == self.main_task)
        return ((word_task(tasks, main.name) if main.shape is Shape.TUPLES else None) or main).name

    @property
    def task_configs(self) -> list[TaskConfig]:
        return [TaskConfig(**task) for task in self.tasks]


def _with_neighbours(task: TaskConfig, tasks: list[TaskConfig]) -> TaskConfig:
    neighbours = [other.name for other in tasks if other is not task] if task.neighbours is None else task.neighbours
    return replace(task, neighbours=tuple(dict.fromkeys(neighbours)))

"""Which validation scores pick the best checkpoint."""

from collections.abc import Mapping, Sequence

from ..evaluation.metrics import score_keys
from ..evaluation.scoring import labelled_tasks
from ..model.annotations import Example
from ..model.errors import UsageError, require_known
from ..model.task_config import TaskConfig


def selection_keys(
    select_by: Sequence[str],
    validation: Mapping[str, Sequence[Example]],
    task_configs: Sequence[TaskConfig],
    *,
    only_task: str | None = None,
) -> list[str]:
    """The keys that `select_by` stands for, by default each task's main score.

    A plain key stands for that score in every source, and `pooled_KEY` for the one over all their examples.
    """
    tasks = {task.name: task for task in task_configs}
    scored = {source: labelled_tasks(examples, tasks) for source, examples in validation.items()}
    expansions: dict[str, list[str]] = {}
    main = []
    for task in task_configs:
        sources = [source for source, names in scored.items() if task.name in names]
        keys = score_keys(task, tasks) if sources else []
        main += keys[:1] if only_task in (None, task.name) else []
        for key in keys:
            expansions[key] = [f"{source}_{key}" for source in sources] if len(sources) > 1 else [key]
            expansions |= {full: [full] for full in expansions[key]}
            expansions.setdefault(f"pooled_{key}", [key])
    if validation and not main:
        raise UsageError(f"The validation data labels none of the tasks {', '.join(tasks)}.")
    names = [name.removeprefix("eval_") for name in select_by] if validation else []
    for name in names:
        require_known(name, expansions, "select_by names a validation score")
        if name.endswith(("_mae", "_bias")):
            raise UsageError(f"select_by takes scores where higher is better, which {name} is not.")
    return [key for name in names or main for key in expansions[name]]

"""A model scored on labelled sources."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..model.annotations import Example
from ..model.calibration import Calibration
from ..model.kinds import KINDS
from ..model.prediction import DEFAULT_BATCH_SIZE, Analysis, Predictor, predicted_chunks
from ..model.task_config import TaskConfig
from .confidence import Verdict, calibration_error
from .metrics import Scores, scorer_of
from .outcomes import Outcome, Tasks


@dataclass(frozen=True)
class Judged:
    """One task's outcomes on one source, example by example."""

    source: str
    task: TaskConfig
    tasks: Tasks
    examples: Sequence[Example]
    outcomes: Sequence[Sequence[Outcome]]
    verdicts: Sequence[Verdict] = ()

    @property
    def all_outcomes(self) -> list[Outcome]:
        return [outcome for outcomes in self.outcomes for outcome in outcomes]

    @property
    def all_scores(self) -> Scores:
        scores = self.score(self.all_outcomes)
        if scorer_of(self.task).has_labels:
            scores[f"{self.task.name}_calibration_error"] = calibration_error(self.verdicts)
        return scores

    def calibrated(self, calibration: Calibration) -> "Judged":
        return replace(self, verdicts=[(calibration.calibrated(score), right) for score, right in self.verdicts])

    def score(self, outcomes: Sequence[Outcome]) -> Scores:
        return scorer_of(self.task).score(self.task, self.tasks, outcomes)


def labelled_tasks(examples: Sequence[Example], tasks: Tasks) -> list[str]:
    return [name for name in tasks if any(name in example.marks for example in examples)]


def analyse(
    predictor: Predictor, examples: Sequence[Example], tasks: Sequence[str], batch_size: int = DEFAULT_BATCH_SIZE
) -> list[Analysis]:
    """Predictions that have seen nothing of the gold but its tokenisation."""
    queries = [example.unmarked() for example in examples]
    chunks = predicted_chunks(predictor, queries, tasks=tasks, batch_size=batch_size)
    return [analysis for chunk in chunks for analysis in chunk]


def judge(
    sources: Mapping[str, Sequence[Example]],
    task_configs: Sequence[TaskConfig],
    run: Callable[[Sequence[Example], Sequence[str]], Sequence[Analysis]],
) -> list[Judged]:
    """Compare each source with what `run` predicts, for the tasks that it labels."""
    tasks = {task.name: task for task in task_configs}
    judged = []
    for source, examples in sources.items():
        names = labelled_tasks(examples, tasks)
        analyses = run(examples, names) if names else []
        for task in map(tasks.__getitem__, names):
            scorer, gold = scorer_of(task), _with_unknown(examples, task)
            outcomes = [list(scorer.compare(task, tasks, *pair)) for pair in zip(gold, analyses, strict=True)]
            scored = zip(gold, outcomes, analyses, strict=True) if scorer.has_labels else ()
            found = [verdict for each in scored for verdict in scorer.verdicts(task, *each)]
            judged.append(Judged(source, task, tasks, examples, outcomes, found))
    return judged


def _with_unknown(examples: Sequence[Example], task: TaskConfig) -> Sequence[Example]:
    """With what these examples never label, so that a model's opinions or categories are then left unscored."""
    own = [mark for example in examples for mark in example.marks.get(task.name, ())]
    unknown = KINDS[task.kind](task).unknown_to(own, own)
    return [replace(example, unknown={task.name: unknown}) for example in examples] if unknown else examples


def pooled(judged: Sequence[Judged]) -> list[Judged]:
    """Each task that several sources score, as if they were one source."""
    by_task = [[each for each in judged if each.task.name == name] for name in {each.task.name: 0 for each in judged}]
    return [
        replace(
            parts[0],
            source="",
            examples=[example for part in parts for example in part.examples],
            outcomes=[outcomes for part in parts for outcomes in part.outcomes],
            verdicts=[verdict for part in parts for verdict in part.verdicts],
        )
        for parts in by_task
        if len(parts) > 1
    ]


def key_prefixes(judged: Sequence[Judged]) -> list[str]:
    """A source's name goes in front where two sources score one task."""
    sources = Counter(each.task.name for each in judged)
    return [f"{each.source}_" if sources[each.task.name] > 1 else "" for each in judged]


def all_scores(judged: Sequence[Judged]) -> Scores:
    """Where sources share a task, the key without a source's name has the score over all their examples."""
    named = [*zip(judged, key_prefixes(judged), strict=True), *((each, "") for each in pooled(judged))]
    return {prefix + key: value for each, prefix in named for key, value in each.all_scores.items()}

"""What fine-tuning changed: scores on held-out texts, the corrections that were learnt, and what was forgotten."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..corpora.contents import Corpus
from ..evaluation.metrics import Scores, scorer_of
from ..evaluation.scoring import Judged, analyse, judge, pooled
from ..evaluation.significance import Comparison, main_scores, paired_bootstrap
from ..model.annotations import Example
from ..model.prediction import Predictor
from .replay import written_texts
from .tuning import FEWEST_TEXTS

_FEWEST_FOR_INTERVAL = 10
_MOST_TEXTS = 300  # Of the training texts, and of the others, that are read.
_RESAMPLES = 1000


@dataclass(frozen=True)
class Change:
    held_out_texts: int
    held_out: dict[str, Comparison]  # By main score.
    corrections: dict[str, tuple[int, int]]  # By task: the checkpoint's mistakes in training texts, mended and in all.
    agreement: Scores  # On other reviews, each main score with the checkpoint's answers as the gold.

    @property
    def results(self) -> Scores:
        results = {"held_out_texts": float(self.held_out_texts)}
        for key, each in self.held_out.items():
            results |= {f"before_{key}": each.first, f"after_{key}": each.second}
            if self.held_out_texts >= _FEWEST_FOR_INTERVAL:
                results |= {f"gain_{key}_low": each.low, f"gain_{key}_high": each.high}
        results |= {f"learnt_{task}": mended / count for task, (mended, count) in self.corrections.items()}
        return results | {f"kept_{key}": value for key, value in self.agreement.items()}

    @property
    def sentences(self) -> Iterator[str]:
        for key, each in self.held_out.items():
            interval = f" (95% interval of the gain: {100 * each.low:+.1f} to {100 * each.high:+.1f})"
            verdict = "better" if each.low > 0 else "worse" if each.high < 0 else "too close to tell"
            yield (
                f"On {self.held_out_texts} held-out texts, {key} went from {100 * each.first:.1f} to "
                f"{100 * each.second:.1f}{interval * (self.held_out_texts >= _FEWEST_FOR_INTERVAL)}: "
                f"{verdict if self.held_out_texts >= FEWEST_TEXTS else 'too few texts to tell'}."
            )
        for task, (mended, count) in self.corrections.items():
            yield f"Of the training texts' {count} corrections of {task}, it learnt {mended} ({mended / count:.0%})."
        if self.agreement:
            scores = ", ".join(f"{key} {100 * value:.1f}" for key, value in self.agreement.items())
            yield f"On other texts it agrees with its start by {scores}. The rest to 100 was forgotten or changed."


def change(before: Predictor, after: Predictor, corpus: Corpus, held_out_split: str) -> Change:
    """Both are judged on what the checkpoint could answer, so a new task or new categories play no part."""
    same = {(task.name, task.kind, task.parents) for task in after.task_configs}
    tasks = [task for task in before.task_configs if (task.name, task.kind, task.parents) in same]

    def judged(predictor: Predictor, examples: Sequence[Example]) -> list[Judged]:
        return judge({"": examples}, tasks, partial(analyse, predictor))

    held_out, train = corpus.split(held_out_split), corpus.examples("train")
    first, second = (_together(judge(held_out, tasks, partial(analyse, each))) for each in (before, after))
    train = train[:: len(train) // _MOST_TEXTS + 1]
    wrong, still_wrong = (_mistakes(judged(each, train)) for each in (before, after))
    names = [task.name for task in tasks if not task.pair]
    answers = analyse(before, written_texts(["validation.jsonl"], _MOST_TEXTS, seed=0), names) if names else []
    others = [replace(each.source, marks={name: each.marks[name] for name in names}) for each in answers]
    has_findings = {name for example in others for name, marks in example.marks.items() if marks}
    return Change(
        len(corpus.examples(held_out_split)),
        paired_bootstrap(first, second, _RESAMPLES),
        {task: (len(own - still_wrong[task]), len(own)) for task, own in wrong.items() if own},
        {key: value for key, value, each in main_scores(judged(after, others)) if each.task.name in has_findings},
    )


def _together(judged: list[Judged]) -> list[Judged]:
    """One for each task, over all its sources."""
    return list({each.task.name: each for each in (*judged, *pooled(judged))}.values())


def _mistakes(judged: Sequence[Judged]) -> Mapping[str, set[tuple[object, ...]]]:
    """Each gold label that is not given, and each finding that is not in the gold."""
    return {
        each.task.name: {
            (index, outcome.span, outcome.target, outcome.gold, None if outcome.gold else outcome.predicted)
            for index, outcomes in enumerate(each.outcomes)
            for outcome in outcomes
            if outcome.gold != outcome.predicted
        }
        for each in judged
        if scorer_of(each.task).has_labels
    }

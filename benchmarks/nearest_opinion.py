"""A model's links against linking each span that it finds to the nearest one.

python -m benchmarks.nearest_opinion MODEL
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from modeling_gbm_mtl.corpora.held_out import held_out_data
from modeling_gbm_mtl.evaluation.scoring import all_scores, analyse, judge
from modeling_gbm_mtl.model.annotations import Mark
from modeling_gbm_mtl.model.prediction import Analysis
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig
from modeling_gbm_mtl.runtime.predictors import open_predictor


def with_nearest_links(analysis: Analysis, task: TaskConfig) -> Analysis:
    """Distance counts the words between two spans, and the earlier span wins a tie."""
    starts, ends = (analysis.marks[parent] for parent in task.parents)

    def distance(start: Mark, end: Mark) -> int:
        a, b = analysis.words.touched_by(start.span), analysis.words.touched_by(end.span)
        return max(a.start - b.stop, b.start - a.stop)

    links = [Mark(span=start.span, target=min(ends, key=partial(distance, start)).span) for start in starts if ends]
    return replace(analysis, marks=analysis.marks | {task.name: links})


def main(model: str) -> None:
    predictor = open_predictor(model)
    tasks = predictor.config.task_configs
    (links,) = (task for task in tasks if task.shape is Shape.LINKS)
    for split in ("validation", "test"):
        sources = held_out_data(model, predictor.config, split)
        (examples,) = sources.values()
        learnt = analyse(predictor, examples, list(predictor.tasks))
        for name, found in {"learnt": learnt, "nearest": [with_nearest_links(a, links) for a in learnt]}.items():

            def run(*_: object, found: Sequence[Analysis] = found) -> Sequence[Analysis]:
                return found

            scores = all_scores(judge(sources, tasks, run))
            print(split, name, *(f"{key} {value:.4f}" for key, value in scores.items() if key.endswith("f1")))


if __name__ == "__main__":
    main(sys.argv[1])

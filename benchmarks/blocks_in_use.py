"""What the heads of restaurant models really use: validation ABSA-F1 with blocks taken out of the weighted sum."""

import argparse
from functools import partial
from statistics import fmean

from modeling_gbm_mtl.corpora.held_out import held_out_data
from modeling_gbm_mtl.evaluation.scoring import all_scores, analyse, judge
from modeling_gbm_mtl.model.prediction import Predictor, run_in_torch
from modeling_gbm_mtl.runtime.checkpoints import load_model, load_tokenizer

from .machine import print_table

POOLED_BLOCKS = {"All": slice(None), "Only the first, before any bridge": slice(1), "All but the first": slice(1, None)}


def f1_with(checkpoint: str, pooled: slice) -> float:
    model = load_model(checkpoint).eval().requires_grad_(False)
    kept = range(model.config.num_blocks)[pooled]
    for tower in model.towers.values():
        for block, alpha in enumerate(tower.pooling.alphas):
            alpha.factor *= block in kept
    predictor = Predictor(model.config, load_tokenizer(checkpoint), run_in_torch(model))
    sources = held_out_data(checkpoint, model.config, "validation")
    judged = judge(sources, model.config.task_configs, partial(analyse, predictor))
    return 100 * all_scores(judged)["aspect_polarity_f1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="checkpoints of the recipe absa with weighted pooling")
    models = parser.parse_args().models
    rows = []
    for name, pooled in POOLED_BLOCKS.items():
        scores = [f1_with(model, pooled) for model in models]
        rows.append([name, f"{fmean(scores):.1f}", ", ".join(f"{score:.1f}" for score in scores)])
    print_table(["Pooled blocks", "Mean ABSA-F1", "Of each model"], rows)


if __name__ == "__main__":
    main()

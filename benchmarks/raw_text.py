"""A model's scores on its prepared files, and on the same sentences as raw text."""

import argparse
from functools import partial

from modeling_gbm_mtl.corpora.held_out import held_out_data
from modeling_gbm_mtl.evaluation.scoring import all_scores, analyse, judge
from modeling_gbm_mtl.runtime.predictors import open_predictor

from .machine import print_table
from .texts import as_raw_text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    model = parser.parse_args().model
    predictor = open_predictor(model)
    prepared = held_out_data(model, predictor.config, "validation")
    raw = {source: list(map(as_raw_text, examples)) for source, examples in prepared.items()}
    before, after = (
        all_scores(judge(sources, predictor.config.task_configs, partial(analyse, predictor)))
        for sources in (prepared, raw)
    )
    rows = [[key, f"{before[key]:.4f}", f"{after[key]:.4f}"] for key in before if key.endswith("_f1")]
    print_table(["Validation", "Prepared", "Raw"], rows)


if __name__ == "__main__":
    main()

"""What a student keeps of its teacher's ABSA-F1, and how much faster its int8 export is."""

import argparse
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from modeling_gbm_mtl.corpora.held_out import held_out_data
from modeling_gbm_mtl.evaluation.scoring import all_scores, analyse, judge
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.runtime.checkpoints import load_config
from modeling_gbm_mtl.runtime.exports.export import export
from modeling_gbm_mtl.runtime.predictors import open_predictor

from .machine import print_table
from .texts import as_raw_text


def cpu_seconds(model: str, texts: Sequence[str]) -> float:
    """From raw text to results, with the model already open."""
    predictor, start = open_predictor(model, device="cpu", threads=1), time.process_time()
    list(map(predictor.as_result, predictor(list(map(Example, texts)))))
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teacher", help="a checkpoint of the recipe absa")
    parser.add_argument("student")
    options = parser.parse_args()
    config = load_config(options.teacher)
    splits = {split: held_out_data(options.teacher, config, split) for split in ("validation", "test")}
    texts = [as_raw_text(example).text for examples in splits["validation"].values() for example in examples]

    def f1(model: str, split: str) -> float:
        judged = judge(splits[split], config.task_configs, partial(analyse, open_predictor(model)))
        return 100 * all_scores(judged)["aspect_polarity_f1"]

    with TemporaryDirectory() as folder:
        export(options.student, Path(folder, "int8"), int8=True)
        models = {"Teacher": options.teacher, "Student": options.student, "Student, int8": f"{folder}/int8"}
        measured = {
            name: (f1(model, "validation"), f1(model, "test"), len(texts) / cpu_seconds(model, texts))
            for name, model in models.items()
        }
    _, teacher_test, teacher_rate = measured["Teacher"]
    rows = [
        [
            name,
            f"{validation:.1f}",
            f"{test:.1f}",
            f"{test / teacher_test:.1%}",
            round(rate),
            f"{rate / teacher_rate:.1f}",
        ]
        for name, (validation, test, rate) in measured.items()
    ]
    print_table(["Model", "Validation ABSA-F1", "Test ABSA-F1", "Kept", "Sentences a CPU second", "Speed-up"], rows)


if __name__ == "__main__":
    main()

"""The sentence tasks' readings, losses and balancers, each on the same encoder, subset and steps.

python -m benchmarks.sentence_methods FOLDER [ROW ...]. Finished runs in FOLDER are reused.
"""

import json
import sys
from pathlib import Path
from statistics import fmean
from typing import Any

from modeling_gbm_mtl.training import train

KEYS = ("eval_sentiment_accuracy", "eval_paraphrase_accuracy", "eval_similarity_pearson")
BUDGET: dict[str, Any] = {
    "max_train_examples": 960,
    "max_steps": 120,
    "learning_rate": 1e-4,
    "eval_strategy": "no",
    "save_strategy": "no",
    "score_test": False,
}


def _tasks(paraphrase: dict[str, Any], similarity: dict[str, Any]) -> dict[str, Any]:
    return {"tasks": {"paraphrase": paraphrase, "similarity": similarity}}


_JOINT = _tasks({"pair": "joint"}, {"pair": "joint"})
_TOWERS = _JOINT | {"num_blocks": 2, "tower_dropout": 0.1}
ROWS: dict[str, tuple[str, dict[str, Any]]] = {
    "frozen": ("sentence-frozen", {}),
    "multitask": ("sentence-multitask", {}),
    "cosine": ("sentence-cosine", {}),
    "cosine_embedding": ("sentence-cosine", _tasks({}, {"losses": ["mse", "cosine_embedding"]})),
    "cosine_paraphrase": ("sentence-cosine", _tasks({"pair": "cosine"}, {})),
    "ranking": ("sentence-cosine", _tasks({"pair": "cosine", "losses": ["cross_entropy", "ranking"]}, {})),
    "joint": ("sentence-cosine", _JOINT),
    "pcgrad": ("sentence-cosine", {"balancer": "pcgrad", "log_gradient_cosines": True}),
    "uncertainty": ("sentence-cosine", {"balancer": "uncertainty"}),
    "towers": ("sentence-cosine", _TOWERS | {"bridge": "none"}),
    "bridges": ("sentence-cosine", _TOWERS | {"bridge": "gbm"}),
}


def main(folder: Path, names: list[str]) -> None:
    for name in names or ROWS:
        recipe, settings = ROWS[name]
        results = folder / name / "all_results.json"
        if not results.exists():
            train(recipe, output_dir=results.parent, resume_from_checkpoint=True, **BUDGET, **settings)
        found = json.loads(results.read_text())
        scores = [found[key] for key in KEYS]
        cells = [name, *(f"{score:.3f}" for score in (*scores, fmean(scores))), f"{found['train_runtime']:.0f} s"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])

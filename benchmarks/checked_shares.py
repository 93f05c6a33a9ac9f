"""How often the corrected shares' 95% intervals hold the true share, and how wide they are, by simulation.

The input is what predict saved of the patients' answers in `nhs`, whose labels stand in for an analyst's checks. An
answer truly complains if its criticality is below 0, and praises if it is above. The model's topic for an answer is
that of its nearest labelled neighbours among the other answers, so that its mistakes are real ones.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from statsmodels.stats.proportion import proportion_confint

from gbm_mtl_reviews.report.checks import corrected_shares
from modeling_gbm_mtl.runtime.topics.encoder import PhraseEncoder

CRITICALITIES = {str(number) for number in range(-4, 5)}


def flags(saved: Path) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The subjects, and the model's flags and the true ones, as (answers, subjects)."""
    results = [json.loads(line) for line in saved.read_text(encoding="utf-8").splitlines()]
    results = [each for each in results if str(each["meta"]["criticality"]) in CRITICALITIES]
    criticality = np.array([int(each["meta"]["criticality"]) for each in results])
    complains, praises = (
        np.array([any(said["label"] == label for said in each["statements"]) for each in results])
        for label in ("complaint", "praise")
    )
    topic_of = np.array([each["meta"]["label"] for each in results])
    guessed = cross_val_predict(KNeighborsClassifier(15), PhraseEncoder()([each["text"] for each in results]), topic_of)
    subjects = {"A complaint": (complains, criticality < 0), "Praise": (praises, criticality > 0)}
    for topic in np.unique(topic_of[criticality < 0]):
        subjects[f"Complains of {topic}"] = (complains & (guessed == topic), (criticality < 0) & (topic_of == topic))
    found, true = np.transpose(list(subjects.values()), (1, 2, 0))
    return list(subjects), found, true


def simulated(found: np.ndarray, true: np.ndarray, checked: int, draws: int) -> np.ndarray:
    """For each subject: the coverage and the mean width when corrected, and then of the sample's Wilson interval."""
    rng, truth, outcomes = np.random.default_rng(0), true.mean(0), []
    for _ in range(draws):
        rows = rng.choice(len(true), checked, replace=False)
        shares = corrected_shares(found.sum(0), len(true), found[rows], true[rows], np.ones_like(true[rows]))
        intervals = (shares.T[1:], proportion_confint(true[rows].sum(0), checked, method="wilson"))
        outcomes.append([each for low, high in intervals for each in ((low <= truth) & (truth <= high), high - low)])
    return np.mean(outcomes, axis=0).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("saved", type=Path, help="JSON Lines with statements, and the columns criticality and label")
    parser.add_argument("--checked", type=int, default=150)
    parser.add_argument("--draws", type=int, default=2000)
    arguments = parser.parse_args()
    names, found, true = flags(arguments.saved)
    print(f"{len(true):,} answers; {arguments.draws:,} samples of {arguments.checked}. All figures are in percent.")
    print("| Share | True | As counted | Covered | Width | Sample alone: covered | Width |", "|---" * 7 + "|", sep="\n")
    figures = np.column_stack([true.mean(0), found.mean(0), simulated(found, true, arguments.checked, arguments.draws)])
    for name, row in zip([*names, "Mean"], [*figures, figures.mean(0)], strict=True):
        print(f"| {name} | {' | '.join(f'{100 * each:.1f}' for each in row)} |")


if __name__ == "__main__":
    main()

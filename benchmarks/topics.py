"""How well findings are given a user's topics: against OATS's hotel entities, and against lounge reviewers' ratings."""

import argparse
import ast
import json
from pathlib import Path

import numpy as np

from gbm_mtl_reviews.report import Request, analyse
from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.model.annotations import Mark, Range
from modeling_gbm_mtl.model.results import from_result
from modeling_gbm_mtl.runtime.topics import TopicAssigner, read_topics
from modeling_gbm_mtl.runtime.topics.encoder import PhraseEncoder
from modeling_gbm_mtl.runtime.topics.wording import wording_of

from .machine import print_table

TUNED_ON = 0.4  # The assigner's settings were chosen on this first part of the file.
ENTITIES = {
    "hotel": ["great hotel", "would stay here again", "good value for money"],
    "rooms": ["spacious room", "comfortable bed", "dirty bathroom"],
    "service": ["friendly staff", "rude receptionist", "slow check-in"],
    "location": ["close to the metro", "central location", "unsafe neighbourhood"],
    "food_drinks": ["tasty breakfast", "the bar", "cold coffee"],
    "facilities": ["swimming pool", "gym", "parking"],
    "room_amenities": ["air conditioning", "tv", "toiletries"],
    "polarity": [],  # A stray label in the published file.
}
LOUNGE_TOPICS = [
    "comfort",
    "cleanliness",
    "bar_beverages",
    "catering",
    "washrooms",
    "wifi_connectivity",
    "staff_service",
]


def hotel_accuracy(path: Path) -> list[list[object]]:
    lines, wordings, gold = path.read_text(encoding="utf-8").splitlines(), [], []
    for line in lines[int(TUNED_ON * len(lines)) :]:
        text, quadruples = line.split("####")
        for aspect, category, _, opinion in ast.literal_eval(quadruples):
            wordings.append(wording_of(text, Mark(None, _found(text, aspect), _found(text, opinion))))
            gold.append(category.split()[0])
    rows: list[list[object]] = []
    encode = PhraseEncoder()
    for name, topics in (("names", read_topics(list(ENTITIES))), ("three phrases", ENTITIES)):
        chosen = TopicAssigner(topics, encode=encode).choose(wordings)
        right = np.mean([choice.label == entity for choice, entity in zip(chosen, gold, strict=True)])
        rows.append([f"OATS hotels, accuracy from {name}", len(gold), f"{right:.3f}"])
    return rows


def _found(text: str, phrase: str) -> Range | None:
    return (text.index(phrase), text.index(phrase) + len(phrase)) if phrase != "NULL" and phrase in text else None


def lounge_correlations(saved: Path) -> list[list[object]]:
    """A review's polarity on a topic is the mean of its findings' (-1, 0, 1), where it has any."""
    tasks = [TaskConfig("opinion_tuples", "tuples")]
    examples = [from_result(json.loads(line), tasks) for line in saved.read_text(encoding="utf-8").splitlines()]
    report = analyse(enumerate(examples), tasks, Request(topics=read_topics(LOUNGE_TOPICS)))
    assert report.findings
    section, rows = report.findings.section, []
    for bar, topic in enumerate(LOUNGE_TOPICS):
        mentions = section.mentions[section.bar_of == bar]
        pairs = [
            (mentions["label"][mentions["review"] == review].mean() - 1, float(rating))
            for review in np.unique(mentions["review"])
            if (rating := examples[report.reviews.rows[review]].meta[f"{topic}_rating"]) and float(rating)
        ]
        rows.append([f"Lounges, Pearson's r for {topic}", len(pairs), f"{np.corrcoef(np.transpose(pairs))[0, 1]:.3f}"])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--oats", type=Path, help="OATS's hotels/train.txt")
    parser.add_argument("--lounges", type=Path, help="predict's JSON Lines for Skytrax's lounge.csv")
    arguments = parser.parse_args()
    rows = hotel_accuracy(arguments.oats) if arguments.oats else []
    print_table(
        ["Measure", "Cases", "Result"], rows + (lounge_correlations(arguments.lounges) if arguments.lounges else [])
    )


if __name__ == "__main__":
    main()

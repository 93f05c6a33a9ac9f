"""Made-up results with known costs, trends and differences, in the shape that predict saves."""

from datetime import date, timedelta

import numpy as np

from gbm_mtl_reviews.report import Request, analyse
from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.model.results import from_result

TUPLES = [TaskConfig("opinion_tuples", "tuples", labels=("negative", "neutral", "positive"))]
COSTS = {"wifi": 0.8, "staff": 0.5, "noise": 0.0, "breakfast": 0.3}
WORDS = {"negative": "awful", "neutral": "ordinary", "positive": "great"}


def at(text, phrase, **fields):
    return phrase and {"start": text.index(phrase), "end": text.index(phrase) + len(phrase), **fields}


def result(text, *findings, **meta):
    """Each finding is (aspect, opinion, polarity), and may end with its topic."""
    tuples = [
        {"aspect": at(text, aspect), "opinion": at(text, opinion), "polarity": polarity}
        | ({"topic": topic[0]} if topic else {})
        for aspect, opinion, polarity, *topic in findings
    ]
    return {"text": text, "opinion_tuples": tuples, "meta": meta}


def review(number, polarities, **meta):
    text, tuples = f"Stay {number}.", []
    for topic, polarity in polarities.items():
        start, word = len(text) + len(" The "), WORDS[polarity]
        text += f" The {topic} was {word}."
        opinion = {"start": len(text) - len(word) - 1, "end": len(text) - 1}
        aspect = {"start": start, "end": start + len(topic)}
        tuples.append({"aspect": aspect, "opinion": opinion, "polarity": polarity, "topic": topic})
    return {"text": text, "opinion_tuples": tuples, "meta": meta}


def hotel_reviews(count, seed=0):
    """Wifi gets worse and breakfast better; South has worse staff; noise goes with wifi, and costs nothing."""
    rng, reviews = np.random.default_rng(seed), []
    for number in range(count):
        time, branch = number / count, ["North", "South", "East"][number % 3]
        chances = {"wifi": 0.1 + 0.3 * time, "staff": 0.4 if branch == "South" else 0.15, "breakfast": 0.3 - 0.2 * time}
        complaints = {topic for topic, chance in chances.items() if rng.random() < chance}
        if rng.random() < (0.7 if "wifi" in complaints else 0.05):
            complaints.add("noise")
        others = {topic: rng.choice(["positive", "neutral"], p=[0.8, 0.2]) for topic in COSTS if rng.random() < 0.3}
        rating = 4.2 - sum(COSTS[topic] for topic in complaints) + rng.uniform(-0.8, 0.8)
        polarities = {
            t: "negative" if t in complaints else str(others[t]) for t in COSTS if t in complaints | set(others)
        }
        day = str(date(2025, 1, 1) + timedelta(int(365 * time)))
        reviews.append(review(number, polarities, stars=round(rating), day=day, branch=branch, room=number % 2))
    return reviews


def report_of(results, tasks=TUPLES, **request):
    """Rows are numbered as under a spreadsheet's header."""
    return analyse(((row, from_result(each, tasks)) for row, each in enumerate(results, 2)), tasks, Request(**request))

"""How well the report finds problems: against people's labels, beside k-means and BERTopic, and on real exports.

For the exports it also writes the top ten problems with ten random members each, for a reader to judge.
"""

import argparse
import ast
import os
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
import pandas
from sklearn.cluster import KMeans

from gbm_mtl_commands.main import main as run_command
from gbm_mtl_reviews.pipeline import make_report
from gbm_mtl_reviews.problems import NONE, Grouping, group_statements
from gbm_mtl_reviews.report import Report
from gbm_mtl_reviews.reviews import Label
from modeling_gbm_mtl.model.annotations import Example, Mark, Range
from modeling_gbm_mtl.model.task_config import TaskConfig
from modeling_gbm_mtl.runtime.topics import TopicAssigner
from modeling_gbm_mtl.runtime.topics.encoder import ENCODER_VARIABLE, PUBLISHED, PhraseEncoder
from modeling_gbm_mtl.runtime.topics.gist import unit

from .machine import print_table

COUNTED_GROUPS = 30
TROUBLES = [
    "Refund_not_showing_up",
    "balance_not_updated_after_bank_transfer",
    "card_arrival",
    "card_not_working",
    "card_payment_fee_charged",
    "card_payment_not_recognised",
    "card_payment_wrong_exchange_rate",
    "card_swallowed",
    "cash_withdrawal_charge",
    "contactless_not_working",
    "declined_card_payment",
    "declined_cash_withdrawal",
    "failed_transfer",
    "pending_top_up",
    "pin_blocked",
    "top_up_failed",
    "transaction_charged_twice",
    "unable_to_verify_identity",
    "wrong_amount_of_cash_received",
]
EXPORTS = [
    "exports/lounges.csv",
    "exports/bank-apps.csv",
    "starred/accounting.csv",
    "starred/cars.csv",
    "starred/es-hotels.xlsx",
]
EXPORT_ROWS = 1500
TUNED_ON = 0.4  # Settings were chosen on this first part of OATS's hotels.
ENTITIES = {
    "hotel": ["great hotel", "would stay here again", "good value for money"],
    "rooms": ["spacious room", "comfortable bed", "dirty bathroom"],
    "service": ["friendly staff", "rude receptionist", "slow check-in"],
    "location": ["close to the metro", "central location", "unsafe neighbourhood"],
    "food_drinks": ["tasty breakfast", "the bar", "cold coffee"],
    "facilities": ["swimming pool", "gym", "parking"],
    "room_amenities": ["air conditioning", "tv", "toiletries"],
}


def f1(groups: Iterable[set[int]], labels: Sequence[str]) -> float:
    """Each of the largest groups claims its commonest label for its texts. A text in none counts against recall."""
    claims = set()
    for texts in sorted(filter(None, groups), key=len, reverse=True)[:COUNTED_GROUPS]:
        commonest = Counter(labels[text] for text in sorted(texts)).most_common(1)[0][0]
        claims |= {(text, commonest) for text in texts}
    return 200 * sum(labels[text] == label for text, label in claims) / (len(claims) + len(labels))


def labelled_sets(data: Path) -> Iterator[tuple[str, pandas.Series, pandas.Series]]:
    bank = pandas.read_csv(data / "banking77/test.csv")
    bank = bank[bank["category"].isin(TROUBLES)]
    yield "banking77", bank["text"], bank["category"]
    nhs = pandas.read_csv(data / "nhs/feedback.csv")
    nhs = nhs[pandas.to_numeric(nhs["criticality"], errors="coerce") < 0][:800]
    yield "nhs", nhs["feedback"], nhs["subcategory"]
    for name in ("problems-huawei", "requests-huawei"):
        apps = pandas.read_csv(data / f"minibar/{name}.csv")
        yield name, apps["data"], apps["ground_truth"]


def report_on(table: pandas.DataFrame, name: str, model: str, work: Path) -> Report:
    """The model's results are kept in `work`, and used again."""
    export, results = work / f"{name}.csv", work / f"{name}.jsonl"
    if not results.exists():
        table.to_csv(export, index=False)
        run_command(["predict", model, str(export), "--tasks", "statements", "--output", str(results)])
    return make_report(results, keep_repeats=True)


def against_labels(data: Path, model: str, work: Path) -> Iterator[list[object]]:
    for name, column, gold in labelled_sets(data):
        texts, labels = column.fillna("").tolist(), gold.astype(str).tolist()
        report = report_on(pandas.DataFrame({"text": texts, "id": range(len(texts))}), name, model, work)
        grouping, ids = _grouping(report), np.array([int(review.cells["id"]) for review in report.reviews])
        places = [place for place, group in enumerate(grouping.groups) if group.label is not Label.PRAISE]
        ours = f1((set(ids[grouping.review_of[grouping.group_of == place]]) for place in places), labels)
        which = "multilingual" if "huawei" in name else "english"
        with patch.dict(os.environ, {ENCODER_VARIABLE: PUBLISHED[which][0]}):
            vectors = PhraseEncoder()(texts)
        tuned = PhraseEncoder(multilingual=which != "english")(texts)
        all_runs = _k_means(vectors), _bertopic(texts, vectors), _k_means(tuned)
        peers = [[f1(_sets(run), labels) for run in runs] for runs in all_runs]
        yield [name, len(texts), f"{ours:.1f}", *(f"{median(each):.1f}" if each else "not installed" for each in peers)]


def on_exports(data: Path, model: str, work: Path) -> Iterator[list[object]]:
    for file in EXPORTS:
        path = data / file
        table = pandas.read_excel(path) if path.suffix == ".xlsx" else pandas.read_csv(path, dtype=str)
        report = report_on(table.sample(min(EXPORT_ROWS, len(table)), random_state=0), path.stem, model, work)
        grouping = _grouping(report)
        said = [(review.quote(each.span), each.label) for review in report.reviews for each in review.statements]
        counted = np.array([label is Label.COMPLAINT for _, label in said]) & ~grouping.is_verdict
        with (work / f"{path.stem}.txt").open("w", encoding="utf-8") as sheet:
            for place in _top_ten(grouping):
                members = np.flatnonzero(grouping.group_of == place).tolist()
                print(f"{grouping.groups[place].name} ({len(members)})", file=sheet)
                for member in random.Random(0).sample(members, min(10, len(members))):
                    print("   ", *said[member][0].split(), file=sheet)
        named = np.mean(grouping.group_of[counted] != NONE)
        yield [path.stem, len(report.reviews), counted.sum(), f"{named:.0%}", _shared_by_halves(report)]


def named_topics(data: Path) -> Iterator[list[object]]:
    lines = (data / "oats/hotels/train.txt").read_text(encoding="utf-8").splitlines()
    examples, gold = [], []
    for text, quadruples in (line.split("####") for line in lines[int(TUNED_ON * len(lines)) :]):
        listed = ast.literal_eval(quadruples)
        marks = [Mark(None, _span(text, aspect), _span(text, opinion)) for aspect, _, _, opinion in listed]
        examples.append(Example(text, {"opinions": marks}))
        gold += [category.split()[0] for _, category, _, _ in listed]
    for name, topics in (("names", list(ENTITIES)), ("names and three phrases", ENTITIES)):
        found = TopicAssigner(topics)(examples, [TaskConfig("opinions", "tuples", labels=("negative", "positive"))])
        chosen = [mark.topic and mark.topic.label for example in found for mark in example.marks["opinions"]]
        yield [name, len(gold), f"{np.mean(np.array(chosen) == np.array(gold)):.1%}"]


def _shared_by_halves(report: Report) -> int:
    """Each half's problems are applied to the whole. Two are the same if they share half of the smaller one."""
    shuffled = random.Random(0).sample(list(report.reviews), len(report.reviews))
    tops = []
    for half in (group_statements(shuffled[::2]), group_statements(shuffled[1::2])):
        names = [half.groups[place].name for place in _top_ten(half)]
        whole = group_statements(report.reviews, half.saved)
        places = [p for p, group in enumerate(whole.groups) if group.label is Label.COMPLAINT and group.name in names]
        tops.append([set(np.flatnonzero(whole.group_of == place)) for place in places])
    same = np.array([[2 * len(a & b) >= max(1, min(len(a), len(b))) for b in tops[1]] for a in tops[0]])
    return int(min(same.any(0).sum(), same.any(1).sum()))


def _top_ten(grouping: Grouping) -> list[int]:
    return [place for place, group in enumerate(grouping.groups) if group.label is Label.COMPLAINT][:10]


def _grouping(report: Report) -> Grouping:
    assert report.grouping, "The model finds no statements."
    return report.grouping


def _k_means(vectors: np.ndarray) -> list[np.ndarray]:
    centred = unit(vectors - vectors.mean(0))
    return [KMeans(COUNTED_GROUPS, random_state=seed).fit_predict(centred) for seed in range(3)]


def _bertopic(texts: list[str], vectors: np.ndarray) -> list[np.ndarray]:
    """Three runs with its defaults, if it is installed."""
    with suppress(ImportError):
        from bertopic import BERTopic

        return [np.array(BERTopic(language=None).fit_transform(texts, vectors)[0]) for _ in range(3)]
    return []


def _sets(group_of: np.ndarray) -> list[set[int]]:
    return [set(np.flatnonzero(group_of == group)) for group in range(group_of.max() + 1)]


def _span(text: str, phrase: str) -> Range | None:
    start = text.find(phrase)
    return None if phrase == "NULL" or start < 0 else (start, start + len(phrase))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["labels", "exports", "topics"])
    parser.add_argument("--data", type=Path, required=True, help="holds banking77, nhs, minibar, oats and the exports")
    parser.add_argument("--work", type=Path, required=True, help="a folder for results and for the readers' sheets")
    parser.add_argument("--model", default="included:reviews")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    inputs = arguments.data, arguments.model, arguments.work
    if "labels" in arguments.parts:
        header = ["Set", "Texts", "F1 of the report", "k-means", "BERTopic", "k-means on our encoder"]
        print_table(header, against_labels(*inputs))
    if "exports" in arguments.parts:
        header = ["Export", "Reviews", "Complaints", "With a problem", "Top ten shared by halves"]
        print_table(header, on_exports(*inputs))
    if "topics" in arguments.parts:
        print_table(["Topics", "Opinions", "Accuracy"], named_topics(arguments.data))


if __name__ == "__main__":
    main()

"""The report's benchmarks run, at a tiny size."""

import shutil

import pytest
from generated_findings import hotel_reviews

from benchmarks import topics

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def tiny_encoder(encoder, monkeypatch):
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", encoder)


def test_the_topic_benchmark_scores_both_sets(tmp_path, write_jsonl):
    line = "The rooms are great .####[['rooms', 'rooms general', 'positive', 'great']]\n"
    (tmp_path / "train.txt").write_text(line * 5)
    assert [row[1:] for row in topics.hotel_accuracy(tmp_path / "train.txt")] == [[3, "1.000"]] * 2
    said = [{"polarity": label, "topic": topic} for label in ("negative", "positive") for topic in topics.LOUNGE_TOPICS]
    results = [
        {"text": "Seen.", "opinion_tuples": [each], "meta": {f"{each['topic']}_rating": 1 + place}}
        for place, each in enumerate(said)
    ]
    assert {row[2] for row in topics.lounge_correlations(write_jsonl(tmp_path / "r.jsonl", results))} == {"1.000"}


@pytest.mark.skipif(shutil.which("chromium") is None, reason="chromium is not on PATH")
def test_the_scale_benchmark_makes_reviews_and_times_clicks(cli, tmp_path, write_jsonl):
    scale = pytest.importorskip("benchmarks.report_scale")
    made = scale.made_reviews(write_jsonl(tmp_path / "few.jsonl", hotel_reviews(20)), 50, 2)
    saved, page = write_jsonl(tmp_path / "made.jsonl", made), tmp_path / "report.html"
    cli("report", saved, "--output", page, "--rating", "rating", "--date", "date", "--by", "branch")
    assert scale.slowest_click(page) > 0

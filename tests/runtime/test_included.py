import json
import logging
import re
from pathlib import Path

import pytest
import torch
from transformers import pipeline

from data_scripts.public import DATA_SETS
from modeling_gbm_mtl import GbmMtlForTokenClassification, load
from modeling_gbm_mtl.corpora.recipe import load_recipe
from modeling_gbm_mtl.runtime import included, kernels, predictors


@pytest.fixture(scope="module")
def analyse(included_model):
    return load(dtype="float32")


@pytest.mark.parametrize("name", ["reviews", "reviews-multilingual"])
def test_the_package_holds_at_most_20_megabytes_of_each(name):
    assert sum(path.stat().st_size for path in Path(included.__file__).with_name(name).iterdir()) <= 20_000_000


@pytest.mark.parametrize("stage", ["", "-mixed", "-statements", "-opinions", "-teacher", "-languages", "-multilingual"])
def test_it_learns_from_nothing_that_is_for_research_or_non_commercial_use(stage):
    for source in load_recipe(f"reviews{stage}").sources.values():
        assert not re.search("research|commercial", DATA_SETS[source.dataset].terms.conditions)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They took the money twice.", ["complaint"]),
        ("The box was damaged", ["complaint"]),
        ("I hate being misled.", ["complaint"]),
        ("Lovely garden, filthy pool.", ["praise", "complaint"]),
        ("Please add tracking.", ["request"]),
        ("We arrived on Tuesday.", []),
        ("Delivery 👍", ["praise"]),
        ("Delivery 👎", ["complaint"]),
        ("I had back pain for years. This chair fixed it.", ["praise"]),
        ({"fields": {"What did you like?": "Parking"}}, ["praise"]),
        ({"fields": {"What should we improve?": "Parking"}}, ["complaint"]),
        ({"fields": {"pros": "Free lunch", "cons": "Long hours"}}, ["praise", "complaint"]),
    ],
)
def test_it_finds_statements(analyse, text, expected):
    assert [each["label"] for each in analyse(text)["statements"]] == expected


def test_it_reads_a_mix_of_languages_and_marks_one_that_it_lacks(analyse):
    texts = [
        "La habitación estaba sucia.",
        "The staff were kind.",
        "Pokój był bardzo brudny.",
        "房间很干净。前台态度很差。",
    ]
    results = analyse(texts)
    labels = [[each["label"] for each in result["statements"]] for result in results]
    assert labels == [["complaint"], ["praise"], [], ["praise", "complaint"]]
    assert [result.get("unknown_language") for result in results] == [None, None, "pl", None]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It broke on day one, but support was kind.", [(None, "negative"), ("support", "positive")]),
        ("The screen is sharp but dim.", [("screen", "positive"), ("screen", "negative")]),
        ("Lovely garden, filthy pool.", [("garden", "positive"), ("pool", "negative")]),
        ("We arrived on Tuesday.", []),
    ],
)
def test_it_finds_whole_opinions(analyse, text, expected):
    found = analyse(text)["opinion_tuples"]
    assert [((each["aspect"] or {}).get("text"), each["polarity"]["label"]) for each in found] == expected


def test_each_given_aspect_keeps_its_own_polarity(analyse):
    result = analyse({"text": "The staff were rude but the breakfast was superb.", "aspect": ["staff", "breakfast"]})
    assert [each["polarity"]["label"] for each in result["aspect"]] == ["negative", "positive"]


def test_a_sentence_without_a_statement_is_not_read_again(analyse, monkeypatch):
    run_windows, read = analyse.predictor.run_windows, []

    def counted(windows, *others):
        read.extend([len(windows)] * bool(windows))
        return run_windows(windows, *others)

    monkeypatch.setattr(analyse.predictor, "run_windows", counted)
    text = "We arrived on Tuesday. The soup was cold. My sister ordered the fish."
    assert [each["text"] for each in analyse(text)["aspect"]] == ["soup"]
    assert [each["text"] for each in analyse({"text": text, "aspect": ["fish"]})["aspect"]] == ["fish"]
    assert read == [1, 1, 1, 3]


@pytest.mark.skipif(not kernels.has_onednn(torch.int8), reason="This CPU has no oneDNN.")
def test_without_bf16_it_runs_in_int8_and_finds_the_same(analyse, monkeypatch, caplog):
    monkeypatch.setattr(predictors, "cpu_has_bf16", lambda: False)
    with caplog.at_level(logging.INFO, "modeling_gbm_mtl"):
        fast = load(device="cpu")
    assert "in int8" in caplog.text
    texts = ["Lovely garden, filthy pool.", "They took the money twice. Please add tracking.", "We came on Monday."]
    for text, rough, exact in zip(texts, fast(texts), analyse(texts), strict=True):
        assert rough["statements"] == [pytest.approx(each, abs=0.02) for each in exact["statements"]]
        assert fast(text)["statements"] == [pytest.approx(each, abs=1e-6) for each in rough["statements"]]


def test_it_is_the_default_of_predict(included_model, cli, tmp_path):
    (tmp_path / "reviews.csv").write_text("text\nThe app keeps crashing\n")
    (found,) = json.loads(cli("predict", tmp_path / "reviews.csv").out)["opinion_tuples"]
    assert found["polarity"]["label"] == "negative"


def test_a_saved_copy_works_in_the_stock_pipeline(included_model, tmp_path):
    model = GbmMtlForTokenClassification.from_pretrained(included_model)
    model.save_pretrained(tmp_path)
    stock = pipeline("token-classification", model=str(tmp_path), aggregation_strategy="first")
    (found,) = stock("The soup was cold")
    expected = {"statements": ("complaint", "the soup was cold"), "opinion_tuples": ("aspect", "soup")}
    assert (found["entity_group"], found["word"]) == expected[model.config.main_task]

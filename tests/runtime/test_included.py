import json
from pathlib import Path

import pytest
from transformers import pipeline

from modeling_gbm_mtl import GbmMtlForTokenClassification, load
from modeling_gbm_mtl.corpora.recipe import load_recipe
from modeling_gbm_mtl.runtime import included


@pytest.fixture(scope="module")
def analyse(included_model):
    return load(dtype="float32")


def test_the_package_holds_at_most_15_megabytes_of_it():
    assert sum(path.stat().st_size for path in Path(included.__file__).with_name("reviews").iterdir()) <= 15_000_000


@pytest.mark.parametrize("recipe", ["reviews", "reviews-teacher"])
def test_it_learns_only_from_data_under_a_permissive_licence(recipe):
    trained = {each.dataset for each in load_recipe(recipe).sources.values() if list(each.splits or ()) != ["test"]}
    assert trained <= {"dmaste", "dmaste-unlabelled", "mams-terms", "written-reviews"}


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

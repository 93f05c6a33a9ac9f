import json
import re
from itertools import count, islice
from pathlib import Path

import pandas
import pytest
from transformers import pipeline

import gbm_mtl_spacy  # noqa: F401  As spaCy does through the entry point of an installed package.
from modeling_gbm_mtl import UsageError, load
from modeling_gbm_mtl.runtime import analyser

TEXTS = ["great pizza but the soup was cold.", "we came by bus.", "it was awful."]


def rounded(results):
    return json.loads(json.dumps(results), parse_float=lambda number: pytest.approx(float(number), abs=1e-4))


@pytest.fixture(scope="module")
def analyse(tuples_checkpoint):
    return load(tuples_checkpoint)


def test_load_is_called_like_the_pipeline(checkpoint):
    ours, stock = load(checkpoint), pipeline("gbm-mtl", model=str(checkpoint), trust_remote_code=True)
    given = {"text": "Lovely garden, filthy pool.", "aspect": ["pool"]}
    for inputs in ("Great pizza.", given, [], ["Great pizza.", None, given]):
        assert ours(inputs) == rounded(stock(inputs))
    assert ours("Great pizza.", threshold=0) == rounded(stock("Great pizza.", threshold=0)) != ours("Great pizza.")
    endless = ours("Great pizza." for _ in count())
    assert [each["aspect"][0]["text"] for each in islice(endless, 2)] == ["pizza", "pizza"]


def test_mistakes_are_named(analyse, checkpoint):
    with pytest.raises(UsageError, match=r"Input 2 .* found int"):
        analyse(["fine", 7])
    with pytest.raises(UsageError, match="Pass its column"):
        analyse.to_frame(pandas.DataFrame({"text": TEXTS}))
    with pytest.raises(UsageError, match="kind tuples"):
        load(checkpoint, topics=["food"])


@pytest.mark.parametrize("missing", [None, float("nan"), pandas.NA])
def test_a_frame_has_a_row_for_each_opinion_under_the_inputs_index(analyse, missing):
    frame = analyse.to_frame(pandas.Series([missing, *TEXTS], pandas.Index(list("dcbc"), name="id"), dtype=object))
    assert (frame.index.name, list(frame.index)) == ("id", ["c", "c", "c"])
    assert frame[["aspect", "opinion", "polarity"]].fillna("-").to_numpy().tolist() == [
        ["pizza", "great", "positive"],
        ["soup", "cold", "negative"],
        ["-", "awful", "negative"],
    ]
    assert frame["aspect_start"].tolist() == [6, 20, pandas.NA]


def test_a_frames_offsets_count_from_the_start_of_a_long_text(analyse):
    text = "we came by bus. " * 2100 + "the soup was cold."
    assert analyse.to_frame(["", text])["aspect_start"].to_dict() == {1: text.index("soup")}


def test_a_frame_without_findings_keeps_its_columns(analyse):
    index = pandas.MultiIndex.from_tuples([("a", 1)], names=["shop", "number"])
    for texts in ([], pandas.Series([""], index)):
        frame = analyse.to_frame(texts)
        assert frame.empty and list(frame) == list(analyse.to_frame(TEXTS))
    assert frame.index.names == ["shop", "number"]


def test_a_frame_of_a_model_without_tuples_has_a_row_for_each_span(checkpoint):
    frame = load(checkpoint).to_frame(pandas.Series(["Great pizza.", None], [10, 20]))
    assert list(frame.index) == [10, 10]
    assert frame[["task", "span", "polarity", "mood"]].fillna("-").to_numpy().tolist() == [
        ["opinion", "Great", "-", "good"],
        ["aspect", "pizza", "positive", "good"],
    ]


def test_topics_are_those_that_predict_gives(tuples_checkpoint, encoder, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", encoder)
    (tmp_path / "in.txt").write_text(TEXTS[0])
    expected = json.loads(cli("predict", tuples_checkpoint, tmp_path / "in.txt", "--topics", "pizza,soup").out)
    analyse = load(tuples_checkpoint, topics=["pizza", "soup"])
    assert analyse(TEXTS[0])["opinion_tuples"] == rounded(expected["opinion_tuples"])
    assert all("topic" in each for each in expected["opinion_tuples"]) and "topic" in analyse.to_frame(TEXTS)


def test_the_pages_snippets_run_as_they_stand(tuples_checkpoint, encoder, tmp_path, monkeypatch, capsys):
    read_config = analyser.read_config
    monkeypatch.setattr(
        analyser, "read_config", lambda name: read_config({"included:reviews": tuples_checkpoint}[name])
    )
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", encoder)
    monkeypatch.chdir(tmp_path)
    Path("restaurants").symlink_to(tuples_checkpoint)
    pandas.DataFrame({"text": TEXTS}).to_csv("reviews.csv", index=False)
    page, names = (Path(__file__).parents[2] / "docs/serving.md").read_text(), {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert "topic" in names["findings"] and "soup cold negative" in capsys.readouterr().out

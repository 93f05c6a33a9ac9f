"""Reading topics, and giving them to statements and opinions. Accuracy is measured by benchmarks/problems.py."""

import json

import numpy as np
import pytest

from modeling_gbm_mtl.model.annotations import Example, Mark
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.task_config import TaskConfig
from modeling_gbm_mtl.runtime.topics import (
    SavedGroup,
    Topic,
    TopicAssigner,
    read_topics,
    topics_as_data,
    topics_as_yaml,
)
from modeling_gbm_mtl.runtime.topics.encoder import PhraseEncoder
from modeling_gbm_mtl.runtime.topics.wording import any_of, clause_of, plain

TASKS = [
    TaskConfig("statements", kind="statements", labels=("complaint", "praise", "request")),
    TaskConfig("opinion_tuples", kind="tuples", labels=("negative", "positive")),
]


def topics_of(topics, *texts):
    examples = [Example(text, {"statements": [Mark("complaint", (0, len(text)))]}) for text in texts]
    return [each.marks["statements"][0].topic.label for each in TopicAssigner(topics)(examples, TASKS)]


def test_topics_are_read_from_names_a_list_or_the_yaml_of_an_earlier_release(tmp_path):
    named = {"wifi": Topic(), "room service": Topic()}
    assert read_topics(" wifi, room  service,") == read_topics(["wifi", "room service"]) == named
    path = tmp_path / "topics.yaml"
    path.write_text("no: [007, null, café]\nwifi:\nbar: wine list\n", encoding="utf-8-sig")
    assert topics_as_data(read_topics(path)) == {"no": ["007", "null", "café"], "wifi": [], "bar": ["wine list"]}


def test_groups_survive_yaml_and_json(tmp_path):
    groups = (SavedGroup("Fee: 30", "complaint", ("- a fee", "#1 'fee'", "null")), SavedGroup("Add X", "request"))
    topics = {"fees": Topic(("charge",), groups), "wifi": Topic()}
    path = tmp_path / "topics.yaml"
    path.write_text(topics_as_yaml(topics), encoding="utf-8")
    assert read_topics(str(path)) == read_topics(json.loads(json.dumps(topics_as_data(topics)))) == topics


@pytest.mark.parametrize(
    "content",
    ["", "wifi", "a: [b", "a: [b]\na: [c]", "a: [b]\nA: [c]", "a: {b: c}", "a: [[b]]", "a: {problems: b}", None],
)
def test_a_bad_topics_file_is_named(tmp_path, content):
    path = tmp_path / "topics.yaml"
    if content is not None:
        path.write_text(content)
    with pytest.raises(UsageError, match=r"topics\.yaml"):
        read_topics(str(path))


def test_an_encoder_that_cannot_load_is_an_error(monkeypatch):
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", "nobody/has-this")
    with pytest.raises(UsageError, match="GBM_MTL_TOPIC_ENCODER"):
        TopicAssigner("wifi")


def test_the_encoder_is_shown_no_numbers_and_no_ignored_words():
    assert plain("But  Acme’s app took £30.50 for 2FA!", any_of(["acme"])) == "app took for 2fa"
    assert plain("John’s e-mail didn't come", any_of([])) == "john's e-mail didn't come"
    assert clause_of("Nice pool. The Soup was cold! Bye.", Mark(span=(15, 19))) == " The Soup was cold"


def test_a_vector_does_not_depend_on_its_batch(sentence_encoders):
    phrases = ["soup", "", "wine list " * 99, "broken \ud83d", *(f"{'very ' * n}late" for n in range(30))]
    together = PhraseEncoder()(phrases)
    assert np.linalg.norm(together[:3], axis=1) == pytest.approx([1, 0, 1], abs=1e-5)
    assert (together[:6] == np.vstack([PhraseEncoder()([phrase]) for phrase in phrases[:6]])).all()


def test_names_work_in_any_trade_and_language(sentence_encoders):
    texts = "My salary is far too low", "My boss never listens", "Terrible!", "The parcel's tape was blue"
    assert topics_of("pay,management,overall", *texts) == ["pay", "management", "overall", None]
    assert topics_of("pay,management", "Das Gehalt ist leider viel zu niedrig für diese Arbeit") == ["pay"]


def test_a_saved_problem_gives_its_topic_whatever_that_is_named(sentence_encoders):
    topics = {"team A": {"problems": {"Slow": ["pages take ages to load"]}}, "team B": {"problems": ["Charged twice"]}}
    assert topics_of(topics, "I was billed two times", "Loading a page takes forever") == ["team B", "team A"]


def test_opinions_get_topics_by_their_aspects(sentence_encoders):
    marks = [Mark("negative", (5, 9), (0, 4)), Mark("positive", (19, 23), (14, 18))]
    example = Example("Cold soup but fine pool.", {"opinion_tuples": marks})
    found, empty = TopicAssigner("swimming,food")([example, Example("")], TASKS)
    assert [mark.topic.label for mark in found.marks["opinion_tuples"]] == ["food", "swimming"]
    assert (empty.marks, marks[0].topic) == ({}, None)

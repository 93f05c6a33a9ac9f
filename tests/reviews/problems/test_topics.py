"""Reading, assigning and discovering topics. Accuracy with the real encoder is measured by benchmarks/topics.py."""

import zlib
from functools import cache

import numpy as np
import pytest
from generated_findings import TUPLES, result

from gbm_mtl_reviews.problems import abridgement
from gbm_mtl_reviews.problems.discovery import discover_topics
from modeling_gbm_mtl.model.annotations import Mark
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.results import from_result, to_result
from modeling_gbm_mtl.runtime.topics import TopicAssigner, read_topics
from modeling_gbm_mtl.runtime.topics.encoder import PhraseEncoder
from modeling_gbm_mtl.runtime.topics.lists import topics_as_yaml
from modeling_gbm_mtl.runtime.topics.wording import Wording, wording_of


@cache
def word_vector(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=384)


def by_shared_words(phrases):
    """An encoder that knows no meanings, so that what follows is the work of the topics' rules."""
    vectors = np.array([sum(map(word_vector, phrase.split()), np.zeros(384)) for phrase in phrases]).reshape(-1, 384)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def said(aspect, opinion):
    return Wording(aspect, opinion, f"{aspect} {opinion}".strip())


def assigned(topics, *pairs):
    return [each.label for each in TopicAssigner(topics, encode=by_shared_words).choose([said(*p) for p in pairs])]


def test_topics_are_read_from_names_a_list_a_dict_or_yaml(tmp_path):
    assert (
        read_topics(" wifi, room  service,")
        == read_topics(["wifi", "room service"])
        == {"wifi": [], "room service": []}
    )
    path = tmp_path / "topics.yaml"
    path.write_text("no: [007, null, café]\nwifi:\nbar: wine list\n", encoding="utf-8-sig")
    expected = {"no": ["007", "null", "café"], "wifi": [], "bar": ["wine list"]}
    assert read_topics(path) == read_topics(str(path)) == read_topics(expected) == expected
    path.write_text(topics_as_yaml(expected), encoding="utf-8")
    assert read_topics(path) == expected


@pytest.mark.parametrize(
    "content", ["", "wifi", "a: [b", "a: [b]\na: [c]", "a: [b]\nA: [c]", "a: {b: c}", "a: [[b]]", None]
)
def test_a_bad_topics_file_is_named(tmp_path, content):
    path = tmp_path / "topics.yaml"
    if content is not None:
        path.write_text(content)
    with pytest.raises(UsageError, match=r"topics\.yaml"):
        read_topics(str(path))


def test_the_aspect_decides_and_the_opinion_does_where_the_aspect_is_general():
    pairs = [("", "rude"), ("app", "sluggish"), ("waiter", "slow"), ("parking", "awful"), ("", "terrible")]
    assert assigned("staff and service,speed", *pairs) == [
        "staff and service",
        "speed",
        "staff and service",
        None,
        None,
    ]
    assert assigned("speed,overall", *pairs[3:]) == [None, "overall"]


def test_a_users_own_phrase_beats_a_borrowed_one():
    assert assigned({"drinks": [], "mornings": ["coffee"]}, ("coffee", "good"), ("wine", "good")) == [
        "mornings",
        "drinks",
    ]


def test_a_vague_aspect_is_read_with_the_words_around_it():
    choose = TopicAssigner("food,drinks", encode=by_shared_words).choose
    wordings = [Wording("selection", "poor", "the selection of wines was poor"), said("food quality", "poor")]
    assert [choice.label for choice in choose(wordings)] == ["drinks", "food"]


def test_discovery_keeps_verdicts_apart_and_clusters_what_no_theme_knows():
    pairs = [("", "rude"), ("waiter", "great"), ("", "slow"), ("zipper", "bad"), ("front zipper", "bad")]
    pairs += [("tent", "noisy"), ("tent", "terrible"), ("", "terrible"), ("zipper", "good")]
    topics = discover_topics([said(*pair) for pair in pairs * 3], ["This tent and the zipper."] * 3, by_shared_words)
    assert topics["general verdicts"] == ["tent"]
    staff, general = "staff and service", "general verdicts"
    assert assigned(topics, *pairs) == [
        staff,
        staff,
        "speed",
        "zipper",
        "zipper",
        "noise level",
        general,
        general,
        "zipper",
    ]


def test_every_tuple_gets_a_topic_or_none_whatever_else_is_in_its_batch(encoder, monkeypatch):
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", encoder)
    results = [
        result("Cold soup, fine pool \ud83d.", ("soup", "Cold", "negative"), ("pool", "fine", "positive")),
        result(""),
    ]
    examples, assign = [from_result(each, TUPLES) for each in results], TopicAssigner("pool,soup")
    together = assign(examples, TUPLES)
    assert [each["topic"]["label"] for each in to_result(together[0], TUPLES)["opinion_tuples"]] == ["soup", "pool"]
    assert [assign([example], TUPLES)[0] for example in examples] == together
    assert examples[0].marks["opinion_tuples"][0].topic is None
    assert np.linalg.norm(PhraseEncoder()(["soup", "", "wine list " * 99]), axis=1) == pytest.approx(
        [1, 0, 1], abs=1e-5
    )


def test_the_context_stays_within_the_sentence():
    assert wording_of("Nice pool. The Soup was cold! Bye.", Mark(span=(15, 19))) == ("soup", "", "the soup was cold")


def test_a_rare_phrase_is_abridged_to_a_common_part(monkeypatch):
    monkeypatch.setattr(abridgement, "_MOST_PHRASES", 2)
    wordings = [said("room", "too noisy"), said("bar", "small")] * 2 + [said("attic room", "far too noisy for us")]
    assert abridgement.abridged(wordings)[-1] == ("room", "too noisy", "")

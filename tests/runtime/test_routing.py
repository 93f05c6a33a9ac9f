import pickle
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from transformers import AutoTokenizer

from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.prediction import Predictor
from modeling_gbm_mtl.runtime.languages import languages_in
from modeling_gbm_mtl.runtime.routing import LanguageRouter

ENGLISH, GERMAN, POLISH = "The soup was cold.", "Das Zimmer war leider sehr schmutzig.", "Pokój był bardzo brudny."
LABELS = ["complaint", "praise"]


def always(label, batch, tasks):
    logits = np.zeros((*batch["input_ids"].shape, 5), np.float32)
    logits[..., 2 + 2 * LABELS.index(label)] = 9
    return dict.fromkeys(tasks, logits)


def config(*names, known=()):
    tasks = [{"name": name, "kind": "statements", "labels": LABELS} for name in names]
    reading = {"language": "xx", "keep_hyphens": False, "window_length": 64, "lowercase": False}
    return SimpleNamespace(tasks=tasks, known_languages=known, thresholds={}, calibration={}, **reading)


@pytest.fixture
def tokenizer(encoder):
    return AutoTokenizer.from_pretrained(encoder)


def labels(analyses, task="statements"):
    return [[mark.label for mark in each.marks[task]] for each in analyses]


def test_each_text_goes_to_the_model_that_knows_its_language(tokenizer):
    other = partial(Predictor, config("statements"), tokenizer, partial(always, "praise"))
    own = config("statements", "more", known=["en"])
    router = LanguageRouter(own, tokenizer, partial(always, "complaint"), ["en", "de"], other)
    for predictor in (router, pickle.loads(pickle.dumps(router))):
        found = predictor([Example(text) for text in (GERMAN, POLISH, ENGLISH, "", GERMAN)])
        assert labels(found) == [["praise"], [], ["complaint"], [], ["praise"]]
        assert labels(found, "more") == [[], [], ["complaint"], [], []]
        assert [predictor.as_result(each).get("unknown_language") for each in found] == [None, "pl", None, None, None]


def test_english_alone_does_not_open_the_other_model(tokenizer):
    own = config("statements", known=["en"])
    router = LanguageRouter(own, tokenizer, partial(always, "complaint"), ["de", "es", "fr", "nl"], pytest.fail)
    assert (
        labels(router([Example(text) for text in (ENGLISH, "ok", "Long shifts", "👎", "10/10")])) == [["complaint"]] * 5
    )


def test_what_is_skipped_does_not_decide_the_language(tokenizer):
    router = LanguageRouter(config("statements", known=["en"]), tokenizer, partial(always, "complaint"))
    text = f"{POLISH} {POLISH}\n{ENGLISH}"
    (found,) = router([Example(text, skipped=[(0, text.index("\n"))])])
    assert [text[slice(*mark.span)] for mark in found.marks["statements"]] == [ENGLISH]


def test_doubtful_texts_count_as_english():
    assert languages_in([ENGLISH, "ok", "", GERMAN]) == {"en": 3, "de": 1}

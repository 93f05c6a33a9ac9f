import random
from types import SimpleNamespace

import numpy as np
import pytest
from transformers import AutoTokenizer

from modeling_gbm_mtl.evaluation.scoring import all_scores, judge
from modeling_gbm_mtl.model.annotations import Example, Mark, Words, join_fields
from modeling_gbm_mtl.model.encoding import TextEncoder
from modeling_gbm_mtl.model.prediction import Analysis, Predictor
from modeling_gbm_mtl.model.queries import read_query
from modeling_gbm_mtl.model.segmentation import Segmenter, shared_segmenter
from modeling_gbm_mtl.model.statement_tasks import Statements
from modeling_gbm_mtl.model.task import Decoding
from modeling_gbm_mtl.model.task_config import TaskConfig
from modeling_gbm_mtl.model.word_tasks import SpanLabel

CONFIG = TaskConfig("statements", "statements", labels=("complaint", "praise"))
# The chances of O, B-complaint, I-complaint, B-praise and I-praise.
CHANCES = {
    "-": [0.9, 0.01, 0.04, 0.01, 0.04],
    "C": [0.05, 0.85, 0.08, 0.01, 0.01],
    "c": [0.05, 0.03, 0.9, 0.01, 0.01],
    "P": [0.05, 0.01, 0.01, 0.85, 0.08],
    "p": [0.05, 0.01, 0.01, 0.03, 0.9],
}


@pytest.fixture(scope="module")
def tokenizer(encoder):
    return AutoTokenizer.from_pretrained(encoder)


@pytest.fixture(scope="module")
def encode(tokenizer):
    return TextEncoder(tokenizer, split=Segmenter("en"), max_length=64, lowercase=False)


def logits_of(encoded, view, rows):
    found = []
    for window in encoded.windows[view]:
        found.append(np.zeros((len(window.input_ids), len(rows[0]))))
        for word in window.owned:
            found[-1][window.piece_of(word)] = np.log(rows[word])
    return found


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        ("Good soup but cold tea.", "PpCccc", [("Good soup", "praise"), ("but cold tea.", "complaint")]),
        ("Cold soup, rude staff", "CccCc", [("Cold soup,", "complaint"), ("rude staff", "complaint")]),
        ("When I pay, it fails.", "Ccccccc", [("When I pay, it fails.", "complaint")]),
        ("We came at noon, it was shut.", "-----Cccc", [("it was shut.", "complaint")]),
        ("The box came back dented", "ccc-c", [("The box came back dented", "complaint")]),  # No sure edge.
        ("It broke. It leaks.", "Cccccc", [("It broke.", "complaint"), ("It leaks.", "complaint")]),
        ("We came at noon.", "-----", []),
    ],
)
def test_statements_are_decoded_by_clause(encode, text, words, expected):
    encoded = encode(Example(text), ["passage"])
    logits = logits_of(encoded, "passage", [CHANCES[word] for word in words])
    found = Statements(CONFIG).decode(Decoding(encoded, logits, {}))
    assert [(text[slice(*mark.span)], mark.label) for mark in found] == expected


def test_an_aspects_polarity_agrees_with_its_statement(encode):
    polarity = SpanLabel(TaskConfig("polarity", "span_label", of="aspect", labels=("negative", "neutral", "positive")))
    assert polarity.needs([CONFIG]) == ("aspect", "statements")
    encoded = encode(Example("soup tea"), ["words"])
    found = {"aspect": [Mark(span=(0, 4)), Mark(span=(5, 8))], "statements": [Mark("complaint", (0, 4))]}
    marks = polarity.decode(Decoding(encoded, logits_of(encoded, "words", [[0.3, 0.1, 0.6]] * 2), found))
    assert [mark.label for mark in marks] == ["negative", "positive"]


def test_a_text_of_one_sentence_passes_through_the_encoder_once(tokenizer):
    def run(batch, tasks):
        passes.extend(sorted(tasks) for _ in batch["input_ids"])
        chances = {"statements": CHANCES["c"], "aspect": [0.1, 0.8, 0.1]}
        return {task: np.tile(np.log(chances[task]), (*batch["input_ids"].shape, 1)) for task in tasks}

    tasks = [vars(CONFIG), {"name": "aspect", "kind": "spans", "labels": ["aspect"]}]
    reading = {"language": "en", "keep_hyphens": False, "window_length": 64, "lowercase": False}
    config, passes = SimpleNamespace(tasks=tasks, thresholds={}, calibration={}, **reading), []
    one, two = Predictor(config, tokenizer, run)([Example("cold soup"), Example("the pizza. the tea")])
    assert passes == [["aspect", "statements"], ["statements"], ["aspect"], ["aspect"]]
    assert [len(each.marks["aspect"]) for each in (one, two)] == [2, 5]


def test_a_heading_is_read_unless_it_says_nothing(encode):
    def ids(item):
        return encode(read_query(item, span_tasks=[], place=""), ["passage"]).windows["passage"][0].input_ids

    assert ids({"fields": {"Review Text": "The soup"}}) == ids("The soup")
    assert len({ids("The soup"), ids({"fields": {"good": "The soup"}}), ids({"fields": {"cold": "The soup"}})}) == 3


def test_a_long_passage_is_cut_evenly_between_sentences_and_read_once(encode):
    encoded = encode(Example("The soup was cold. " * 32), ["passage"])
    windows = encoded.windows["passage"]
    assert len(windows) > 1
    assert all(window.words == window.owned for window in windows)
    assert {window.words.start for window in windows} < {sentence.start for sentence in encoded.sentences}
    assert len({len(window.words) for window in windows}) == 1


@pytest.mark.parametrize("seed", range(5))
def test_every_word_is_owned_once_and_read_under_its_heading(encode, tokenizer, seed):
    rng = random.Random(seed)
    written = {name: " ".join(rng.choices(["soup", "was", "."], k=rng.randint(1, 150))) for name in ("good", "cold")}
    text, fields = join_fields(written)
    encoded = encode(Example(text, fields=fields), ["passage"])
    windows = encoded.windows["passage"]
    assert [word for window in windows for word in window.owned] == list(range(len(encoded.words)))
    headings = {name: tokenizer(name, add_special_tokens=False).input_ids[0] for name in written}
    for window in windows:
        assert len(window.input_ids) <= 64
        for word in window.owned:
            name = next(field.name for field in fields if encoded.words.ranges[word][0] < field.end)
            before = [id_ for id_ in window.input_ids[: window.piece_of(word)] if id_ in headings.values()]
            assert before[-1] == headings[name]


@pytest.mark.parametrize(
    "sentences",
    [
        ["部屋は広いが、うるさい。", "朝食は最高！", "また来ます"],
        ["房间很脏，没有热水。", "服务好吗？", "不好。"],
        ["الغرفة قذرة. ", "لماذا؟ ", "الخدمة سيئة"],
        ["Wir warteten ca. zwei Stunden auf Dr. Weber. ", "Nie wieder!"],
        ["방이 더러웠어요. ", "다시는 안 가요!"],
    ],
)
def test_other_languages_are_split_into_sentences(sentences):
    text = "".join(sentences)
    assert [text[words[0][0] : words[-1][1]] for words in Segmenter("xx")(text)] == [each.strip() for each in sentences]


def test_statements_are_scored_by_sentence():
    gold = Example("It broke. Nice box.", {"statements": [Mark("complaint", (0, 9)), Mark("praise", (10, 19))]})
    marks = {"statements": [Mark("complaint", (3, 8)), Mark("complaint", (10, 19))]}
    found = Analysis(gold, Words([]), [(0, 9), (10, 19)], marks)
    scores = all_scores(judge({"data": [gold]}, [CONFIG], lambda *_: [found]))
    assert (scores["statements_complaint_f1"], scores["statements_praise_f1"]) == (pytest.approx(2 / 3), 0)


def test_a_colour_code_is_no_word():
    text = "\x1b[32mCold soup.\x1b[0m"
    (words,) = shared_segmenter("en", False)(text)
    assert [text[start:end] for start, end in words] == ["Cold", "soup", "."]

import random

import pytest
import torch
from tiny import FAMILIES, TASKS, make_model
from transformers import AutoTokenizer

from data_scripts.formats import read_records
from modeling_gbm_mtl.model.annotations import Example, Mark, join_words
from modeling_gbm_mtl.model.kinds import build_tasks
from modeling_gbm_mtl.model.prediction import text_encoder
from modeling_gbm_mtl.model.results import to_result
from modeling_gbm_mtl.model.segmentation import Segmenter
from modeling_gbm_mtl.model.task import Decoding
from modeling_gbm_mtl.model.word_tasks import bio_spans
from modeling_gbm_mtl.training.tokenizer import checkpoint_tokenizer

WORDS = ["soup", "İstanbul", "😀", "café", "WINE", "co\u00adld", "x" * 90, "日本", "007", "\ufffd"]
GAPS = [" ", "  ", "\t", "\r\n", "\u00a0", " \u200b", ", ", ". ", " \u00ad"]
TASK = build_tasks(TASKS)


@pytest.fixture(scope="module", params=[(family, lower) for family in FAMILIES for lower in (False, True)], ids=str)
def tools(request, encoders):
    family, lowercase = request.param
    config = make_model(encoders[family], TASKS[:1], num_blocks=0, lowercase=lowercase, window_length=24).config
    tokenizer = checkpoint_tokenizer(encoders[family], config)
    return text_encoder(config, tokenizer), tokenizer


def perfect_logits(task, example, encoded):
    targets = task.targets(example, encoded)
    return [20.0 * torch.nn.functional.one_hot(each.clamp(min=0), len(task.classes)).numpy() for each in targets]


def test_offsets_survive_reading_encoding_and_decoding(tools):
    encode, rng = tools[0], random.Random(7)
    for _ in range(25):
        text, aspects = rng.choice(["", " "]), []
        for _ in range(rng.randint(1, 30)):
            phrase = rng.choice(GAPS[:3]).join(rng.choices(WORDS, k=rng.choice([1, 1, 3])))
            if rng.random() < 0.3:
                span = {"text": phrase, "start": len(text), "end": len(text) + len(phrase)}
                aspects.append(span | {"polarity": rng.choice(["negative", "positive"])})
            text += phrase + rng.choice([gap for gap in GAPS if phrase[-1].islower() or gap != ". "])
        (example,) = read_records([{"text": text, "aspect": aspects}], "rows", fields=TASKS).examples
        example.marks.setdefault("polarity", [])
        encoded = encode(example, ["words"], keep_whole=[(span["start"], span["end"]) for span in aspects])
        found = {}
        for task in (TASK["aspect"], TASK["polarity"]):
            found[task.name] = task.decode(Decoding(encoded, perfect_logits(task, example, encoded), found))
        result = to_result(Example(text, found), [TASK["aspect"].config, TASK["polarity"].config])
        simplified = [
            {k: v["label"] if k == "polarity" else v for k, v in span.items() if k not in ("label", "score")}
            for span in result["aspect"]
        ]
        assert simplified == aspects


def test_windows_fit_and_own_each_word_once(tools):
    encode, tokenizer = tools
    text, words = join_words(random.Random(0).choices([*WORDS, "\u200b", ""], k=300))
    windows = encode(Example(text, words=words), ["words"]).windows["words"]
    assert [word for window in windows for word in window.owned] == list(range(300))
    for window in windows:
        assert len(window.input_ids) <= 24
        assert len(set(window.first_pieces)) == len(window.words)
        assert (window.input_ids[0], window.input_ids[-1]) == (tokenizer.cls_token_id, tokenizer.sep_token_id)


def test_special_tokens_in_the_text_are_text(tools):
    encode, tokenizer = tools
    text, words = join_words(["a", "[SEP]", "</s>", "<s>", "[PAD]", "<pad>", "<mask>"])
    specials = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
    for windows in encode(Example(text, words=words), ["words", "text"]).windows.values():
        assert windows
        assert all(specials.isdisjoint(window.input_ids[1:-1]) for window in windows)


def test_the_saved_tokenizer_gives_the_pieces_of_training(tools, tmp_path):
    encode, tokenizer = tools
    tokenizer.save_pretrained(tmp_path)
    reloaded = AutoTokenizer.from_pretrained(tmp_path)
    windows = encode(Example("Soup was COLD", text_pair="the pool"), ["words", "text", "pair"]).windows
    assert (
        list(windows["words"][0].input_ids) == list(windows["text"][0].input_ids) == reloaded("Soup was COLD").input_ids
    )
    pair = reloaded("Soup was COLD", text_pair="the pool", return_token_type_ids=True)
    assert (list(windows["pair"][0].input_ids), list(windows["pair"][0].token_type_ids)) == (
        pair.input_ids,
        pair.token_type_ids,
    )


def test_a_long_text_is_covered_whole(tools):
    encode, tokenizer = tools
    text = "the soup was cold " * 40 + "pool"
    windows = encode(Example(text, text_pair="lunch"), ["text", "pair"]).windows
    assert [piece for each in windows["text"] for piece in each.input_ids[1:-1]] == tokenizer(text).input_ids[1:-1]
    assert max(len(window.input_ids) for window in windows["pair"]) <= 24
    assert tokenizer("pool").input_ids[1] in windows["pair"][-1].input_ids


def labels_of(encode, task, example):
    encoded = encode(example, ["words"])
    (window,), (target,) = encoded.windows["words"], TASK[task].targets(example, encoded)
    assert set(target[[i for i in range(len(target)) if i not in window.first_pieces]].tolist()) == {-100}
    return target[list(window.first_pieces)].tolist()


def test_training_takes_the_longest_span_in_whole_words(tools):
    example = Example("the wine list was fine", {"aspect": [Mark(span=(4, 8)), Mark(span=(5, 12))]})
    assert labels_of(tools[0], "aspect", example) == [0, 1, 2, 0, 0]


def test_what_is_not_annotated_is_not_learnt(tools):
    marks = {"metaphor": [Mark("metaphor", (5, 10))], "polarity": [Mark("conflict", (0, 4)), Mark("positive", (5, 10))]}
    example = Example("time flies here", marks, annotated={"metaphor": [(5, 15)]})
    assert labels_of(tools[0], "metaphor", example) == [-100, 1, 0]
    assert labels_of(tools[0], "polarity", example) == [-100, 1, -100]


def test_an_i_that_follows_no_b_of_its_type_is_ignored():
    assert list(bio_spans([2, 0, 1, 2, 2, 1, 0, 2, 3, 2, 3, 4])) == [(2, 4), (5, 5), (8, 8), (10, 11)]


def split(text, keep_whole=(), **settings):
    return [[text[start:end] for start, end in words] for words in Segmenter(**settings)(text, keep_whole=keep_whole)]


def test_text_is_split_into_sentences_and_words():
    assert split(" Don't go.\u200bWhy\r\nnot?\n\nA title\n\nEnd") == [
        ["Do", "n't", "go", "."],
        ["Why", "not", "?"],
        ["A", "title"],
        ["End"],
    ]
    assert split("Wow! Burger is good. Yes", keep_whole=[(0, 11)]) == [
        ["Wow", "!", "Burger", "is", "good", "."],
        ["Yes"],
    ]


def test_hyphenated_words_stay_whole_on_request():
    assert split("a well-known 3-4 fact--sure") == [["a", "well", "-", "known", "3", "-", "4", "fact", "--", "sure"]]
    assert split("a well-known 3-4 fact--sure", keep_hyphens=True) == [["a", "well-known", "3-4", "fact", "--", "sure"]]


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_an_emoji_is_read_as_its_name_where_the_model_asks(encoders, family):
    def tokens(text, **settings):
        config = make_model(encoders[family], num_blocks=0, **settings).config
        encode = text_encoder(config, AutoTokenizer.from_pretrained(encoders[family]))
        return encode(Example(text, words=[(0, len(text))]), ["words"]).windows["words"][0].input_ids

    assert tokens("🍕", name_emoji=True) == tokens("slice of pizza") != tokens("🍕")
    assert tokens("👎🏽\ufe0f", name_emoji=True) == tokens("thumbs down sign")

from dataclasses import replace

import pytest
import tiny
import torch
from transformers import AutoTokenizer

from modeling_gbm_mtl.model.annotations import Example, Mark, join_words
from modeling_gbm_mtl.model.link_tasks import Links
from modeling_gbm_mtl.model.prediction import Predictor, text_encoder

TEXT, WORDS = join_words(["great", "pizza", "but", "cold", "soup"])
GREAT, PIZZA, _, COLD, SOUP = WORDS
MARKS = {
    "aspect": [Mark(span=PIZZA), Mark(span=SOUP)],
    "opinion": [Mark(span=GREAT), Mark(span=COLD)],
    "linked_opinions": [Mark(None, PIZZA, GREAT), Mark(None, SOUP, COLD)],
}


@pytest.mark.parametrize(
    ("all_words", "annotated", "expected"),
    [
        (False, {}, [".....", "1..0.", ".....", ".....", "0..1."]),
        (True, {}, ["0..0.", "10000", "0..0.", "0..0.", "00010"]),
        (True, {"linked_opinions": [PIZZA]}, [".....", "10000", ".....", ".....", "....."]),
        (True, {"opinion": [GREAT, COLD]}, ["0..0.", "1..0.", "0..0.", "0..0.", "0..1."]),
    ],
)
def test_which_pairs_of_words_are_taught(encoder, all_words, annotated, expected):
    """Rows are the words that a link starts from, and a dot is a pair that adds no loss."""
    config = tiny.make_model(encoder, num_blocks=0).config
    example = Example(TEXT, MARKS, annotated, WORDS)
    encoded = text_encoder(config, AutoTokenizer.from_pretrained(encoder))(example, ["words"])
    (task,) = (task for task in tiny.TASKS if task.kind == "links")
    (target,) = Links(replace(task, all_words=all_words)).targets(example, encoded)
    assert ["".join("." if cell.isnan() else str(int(cell)) for cell in row) for row in target[1:-1, 1:-1]] == expected
    assert torch.cat([target[[0, -1]], target[:, [0, -1]].T]).isnan().all()


def test_a_teacher_leaves_the_gold_of_pairs_that_it_does_not_judge():
    gold, taught = torch.tensor([1, 0, torch.nan]), torch.tensor([0.6, torch.nan, 0.3])
    softened = Links(replace(tiny.TASKS[3], all_words=True)).softened(gold, taught, 0.5)
    torch.testing.assert_close(softened, torch.tensor([0.8, 0, torch.nan]), equal_nan=True)


@pytest.mark.parametrize(
    ("chances", "kept"),
    [
        ([[0.9, 0.6], [0.7, 0.8]], {(PIZZA, GREAT), (SOUP, COLD)}),
        ([[0.9, 0.1], [0.7, 0.2]], {(PIZZA, GREAT), (SOUP, GREAT)}),
        ([[0.9, 0.6], [0.2, 0.1]], {(PIZZA, GREAT), (PIZZA, COLD)}),
    ],
    ids=["crossing links go", "a shared opinion stays", "two opinions stay"],
)
def test_strongest_only_keeps_each_spans_best_link(encoder, chances, kept):
    aspect, opinion, _, links = tiny.TASKS[:4]
    config = tiny.make_model(encoder, [aspect, opinion, replace(links, strongest_only=True)], num_blocks=0).config
    logits = dict.fromkeys(["aspect", "opinion"], torch.zeros(1, 7, 3)) | {"linked_opinions": torch.zeros(1, 7, 7)}
    logits["linked_opinions"][0, [[2], [5]], [1, 4]] = torch.tensor(chances).logit()
    predictor = Predictor(config, AutoTokenizer.from_pretrained(encoder), lambda *_: logits)
    (analysis,) = predictor([Example(TEXT, {name: MARKS[name] for name in ("aspect", "opinion")}, words=WORDS)])
    assert {(link.span, link.target) for link in analysis.marks["linked_opinions"]} == kept


@pytest.mark.parametrize(("joint_threshold", "scores"), [(None, [0.9]), (0.4, [0.9 * 0.8 * 0.8 * 0.75]), (0.5, [])])
def test_a_joint_threshold_counts_the_spans_and_their_label(encoder, joint_threshold, scores):
    aspect, opinion, polarity, links = tiny.TASKS[:4]
    tasks = [replace(links, joint_threshold=joint_threshold), aspect, opinion, polarity]
    outside, begin = [0.8, 0.1, 0.1], [0.1, 0.8, 0.1]
    logits = {
        "aspect": torch.tensor([[outside, outside, begin, outside]]).log(),
        "opinion": torch.tensor([[outside, begin, outside, outside]]).log(),
        "polarity": torch.tensor([[[0.25, 0.75]] * 4]).log(),
        "linked_opinions": torch.full((1, 4, 4), 0.9).logit(),
    }
    config = tiny.make_model(encoder, tasks, num_blocks=0).config
    predictor = Predictor(config, AutoTokenizer.from_pretrained(encoder), lambda *_: logits)
    (analysis,) = predictor([Example("great pizza", words=WORDS[:2])], tasks=["linked_opinions"])
    assert [link.score for link in analysis.marks["linked_opinions"]] == pytest.approx(scores)

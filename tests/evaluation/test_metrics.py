"""Every expected value is worked out by hand from the scoring protocol."""

import pytest

from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.evaluation import error_analysis
from modeling_gbm_mtl.evaluation.evaluate_metrics import SpanF1, SpanLabelF1, TagF1
from modeling_gbm_mtl.evaluation.metrics import SCORERS
from modeling_gbm_mtl.evaluation.scoring import all_scores, judge
from modeling_gbm_mtl.model.annotations import Choice, Example, Mark, Words, join_words
from modeling_gbm_mtl.model.kinds import KINDS
from modeling_gbm_mtl.model.prediction import Analysis

TEXT, WORDS = join_words(list("abcdefgh"))
TASKS = [
    TaskConfig(name="aspect", kind="spans"),
    TaskConfig(name="opinion", kind="spans"),
    TaskConfig(name="polarity", kind="span_label", of="aspect", ignore=("conflict",)),
    TaskConfig(name="links", kind="links", of="aspect", to="opinion"),
    TaskConfig(name="metaphor", kind="tags", background="literal"),
    TaskConfig(name="pos", kind="tags"),
    TaskConfig(name="mood", kind="label"),
    TaskConfig(name="topics", kind="labels"),
    TaskConfig(name="stars", kind="value"),
    TaskConfig(name="whole", kind="tuples", categories=("x", "y")),
]


def aspects(**polarities):
    """By the letters of their words: ab="pos" is a positive aspect over the first two."""
    spans = {name: (TEXT.index(name[0]), TEXT.index(name[-1]) + 1) for name in polarities}
    return {
        "aspect": [Mark(span=span) for span in spans.values()],
        "polarity": [Mark(label, spans[name]) for name, label in polarities.items() if label],
    }


def tagged(task, **labels):
    return {task: [Mark(label, WORDS["abcdefgh".index(word)]) for word, label in labels.items()]}


def judged(*pairs, sources=("only",), **fields):
    examples = [Example(TEXT, gold, words=WORDS, **fields) for gold, _ in pairs]
    nothing = {task.name: [] for task in TASKS}
    found = [marks for _, marks in pairs]
    analyses = [Analysis(e, Words(WORDS), [], nothing | marks) for e, marks in zip(examples, found, strict=True)]
    return judge(dict.fromkeys(sources, examples), TASKS, lambda *_: analyses)


def assert_scores(found, **expected):
    scores = all_scores(found)
    assert {key: scores[key] for key in expected} == pytest.approx(expected)


def test_every_kind_has_a_scorer():
    assert SCORERS.keys() >= {kind.shape for kind in KINDS.values()}


def test_sc_f1_is_not_the_usual_macro_f1():
    pair = aspects(a="pos", b="pos", c="neg", d="neu"), aspects(a="pos", b="neg", c="neg", d="neu")
    assert_scores(judged(pair), polarity_f1=5 / 6, polarity_macro_f1=7 / 9, aspect_f1=1, aspect_polarity_f1=3 / 4)


def test_only_exact_spans_count_and_polarity_is_scored_on_those():
    pair = aspects(ab="pos", d="neg"), aspects(a="pos", d="neg", g="neg")
    assert_scores(judged(pair), aspect_precision=1 / 3, aspect_recall=1 / 2, aspect_polarity_f1=2 / 5, polarity_f1=1)


def test_conflict_aspects_count_for_extraction_alone():
    pair = aspects(a="conflict", c="pos", e="conflict"), aspects(a="pos", c="pos")
    assert_scores(judged(pair), aspect_f1=4 / 5, aspect_polarity_precision=1, aspect_polarity_recall=1, polarity_f1=1)


def test_a_sentence_without_aspects_counts():
    pairs = (aspects(a="pos"), aspects(a="pos")), ({"aspect": []}, aspects(b="neg"))
    assert_scores(judged(*pairs), aspect_precision=1 / 2, aspect_polarity_precision=1 / 2)


def test_what_is_not_annotated_is_not_scored():
    pairs = (aspects(a="pos", c=None), aspects(a="pos", c="neg", h="neg")), ({}, aspects(b="neg"))
    assert_scores(judged(*pairs, annotated={"aspect": [(0, 9)]}), aspect_f1=1, aspect_polarity_f1=1)


def test_metaphors_are_scored_over_every_word():
    pair = tagged("metaphor", a="m", b="m", c="m"), tagged("metaphor", a="m", h="m")
    assert_scores(judged(pair), metaphor_f1=2 / 5, metaphor_precision=1 / 2, metaphor_accuracy=5 / 8)
    assert_scores(judged(pair, annotated={"metaphor": WORDS[:2]}), metaphor_f1=2 / 3, metaphor_accuracy=1 / 2)


def test_a_triplet_needs_both_spans_and_the_label():
    def links(*pairs):
        return {"links": [Mark(None, WORDS[start], WORDS[end]) for start, end in pairs]}

    gold = aspects(a="pos", c="neg") | links((0, 1), (0, 4), (2, 3))
    found = aspects(a="pos", c="pos") | links((0, 1), (2, 3), (2, 5), (2, 6))
    assert_scores(judged((gold, found)), links_f1=4 / 7, links_triplet_precision=1 / 4, links_triplet_recall=1 / 3)


def test_text_tasks():
    def marks(mood, topics, stars):
        return {"mood": [Mark(mood)], "topics": [Mark(topic) for topic in topics], "stars": [Mark(value=stars)]}

    pairs = [
        (marks("a", "xy", 1), marks("a", "x", 1)),
        (marks("a", "", 2), marks("b", "z", 3)),
        (marks("b", "y", 3), marks("b", "y", 2)),
    ]
    assert_scores(judged(*pairs), mood_accuracy=2 / 3, topics_f1=2 / 3, stars_pearson=0.5, stars_mae=2 / 3)


def test_only_reported_predictions_have_a_verdict_and_a_label_needs_its_span():
    gold = aspects(a="pos", c="neg", e="pos") | tagged("metaphor", a="metaphor", b="metaphor")
    found = aspects(a="pos", c="pos", g="neg") | tagged("metaphor", a="metaphor", h="metaphor")
    rights = {each.task.name: [right for _, right in each.verdicts] for each in judged((gold, found))}
    assert rights == {"aspect": [True, True, False], "polarity": [True, False], "metaphor": [True, False]}


def test_a_values_bias_has_a_sign():
    pairs = [({"stars": [Mark(value=gold)]}, {"stars": [Mark(value=found)]}) for gold, found in ((4, 1), (2, 3))]
    assert_scores(judged(*pairs), stars_bias=-1, stars_mae=2)


def test_a_source_is_named_only_where_two_score_a_task():
    scores = all_scores(judged((aspects(a="pos"), aspects(a="pos")), sources=("x", "y")))
    assert scores["x_aspect_f1"] == scores["y_aspect_polarity_f1"] == 1
    assert scores["aspect_f1"] == 1  # Pooled.


def test_error_analysis():
    gold = tagged("metaphor", a="m", b="m") | tagged("pos", a="VERB", b="NOUN", c="NOUN")
    metaphor, _ = judged((gold, tagged("metaphor", a="m", c="m")), meta={"Genre": "news"})
    assert error_analysis.confusion(metaphor) == {"literal": {"literal": 5, "m": 1}, "m": {"literal": 1, "m": 1}}
    assert error_analysis.label_scores(metaphor)["m"] == {"f1": 0.5, "precision": 0.5, "recall": 0.5, "support": 2}
    by_pos = error_analysis.scores_by(metaphor, "pos")
    assert {group: scores["metaphor_f1"] for group, scores in by_pos.items()} == {"VERB": 1, "NOUN": 0, "(none)": 0}
    assert error_analysis.scores_by(metaphor, "genre")["news"]["metaphor_f1"] == 0.5
    assert [(m.span, m.gold, m.predicted) for m in error_analysis.mistakes(metaphor)] == [
        ("b", "m", "literal"),
        ("c", "literal", "m"),
    ]


def compute(metric, predictions, references, **options):
    return metric().compute(predictions=[predictions.split()], references=[references.split()], **options)


def test_the_evaluate_metrics():
    assert compute(SpanF1, "I O B I B O", "B O B I B I") == pytest.approx(
        {"f1": 0.4, "precision": 0.5, "recall": 1 / 3}
    )
    assert compute(SpanF1, "B-x B-y", "B-x B-x")["f1"] == 0.5
    assert compute(TagF1, "m l m l", "m m l l", background="l") == {
        "f1": 0.5,
        "precision": 0.5,
        "recall": 0.5,
        "accuracy": 0.5,
    }
    scores = compute(SpanLabelF1, "B-pos I-neg B-neg B-neg B-neu B-pos", "B-pos I-pos B-pos B-neg B-neu B-conflict")
    assert scores == pytest.approx(
        {"f1": 0.75, "precision": 0.75, "recall": 0.75, "span_f1": 1, "label_f1": 5 / 6, "label_macro_f1": 7 / 9}
    )
    with pytest.raises(ValueError, match="expected 2 predicted tags"):
        compute(SpanF1, "O", "O O")


def whole(*tuples):
    """Each is four characters: the aspect's word, the opinion's, the polarity and the category; _ is none."""
    spans = dict(zip("abcdefgh", WORDS, strict=True))
    marks = [Mark(p, spans.get(a), spans.get(o), category=None if c == "_" else Choice(c)) for a, o, p, c in tuples]
    return {"whole": marks}


def test_every_part_of_a_tuple_must_match_and_a_null_matches_only_a_null():
    gold, found = whole("ab+x", "ac-x", "_d-y", "e_+y", "__-x"), whole("ab+x", "ac-y", "_d-y", "ef+y", "__+x")
    expected = {"stated_f1": 2 / 5, "unstated_aspect_f1": 1 / 2, "unstated_opinion_f1": 0, "f1": 2 / 5}
    assert_scores(judged((gold, found)), **{f"whole_{key}": value for key, value in expected.items()})


def test_parts_that_a_source_never_labels_are_not_scored():
    assert_scores(judged((whole("ab+_"), whole("ab+x", "ab+y"))), whole_f1=1)
    assert_scores(judged((whole("a_+x"), whole("ab+x", "ac+x"))), whole_f1=1)
    assert_scores(judged((whole("ab+_"), whole("ab+x", "_c+x"))), whole_precision=1 / 2)


def test_sources_are_also_scored_together():
    right, wrong = judged((whole("ab+x"), whole("ab+x"))), judged((whole("ab+x", "cd+x", "ef+x"), whole()), sources="b")
    assert_scores([*right, *wrong], only_whole_recall=1, b_whole_recall=0, whole_recall=1 / 4)


@pytest.mark.parametrize("step", [1, -1])
def test_the_order_of_two_span_labels_does_not_change_the_triplets(step):
    tasks = [*TASKS[:4], TaskConfig("amount", "span_label", of="aspect")][::step]
    shared = aspects(a="pos") | {"opinion": [Mark(span=WORDS[1])], "links": [Mark(None, WORDS[0], WORDS[1])]}
    example = Example(TEXT, shared | tagged("amount", a="much"), words=WORDS)
    found = Analysis(example, Words(WORDS), [], shared | tagged("amount", a="little"))
    assert_scores(judge({"only": [example]}, tasks, lambda *_: [found]), links_triplet_f1=1)

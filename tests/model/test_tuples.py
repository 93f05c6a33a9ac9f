import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import tiny
import torch
from transformers import AutoTokenizer, pipeline

from data_scripts.formats import read_file
from modeling_gbm_mtl.model.annotations import Choice, Example, Mark
from modeling_gbm_mtl.model.prediction import Predictor, run_in_torch
from modeling_gbm_mtl.model.tuple_decoding import Candidates, tuples
from modeling_gbm_mtl.model.tuple_head import TupleHead
from modeling_gbm_mtl.model.tuple_layout import Channel, Column, split_logits
from modeling_gbm_mtl.runtime.checkpoints import load_model, read_config
from modeling_gbm_mtl.runtime.exports import export
from modeling_gbm_mtl.runtime.predictors import open_predictor

NAME = tiny.TUPLES.name
SOUP, COLD = (4, 8), (13, 17)


def said(result):
    return {
        (*((each[part] or {}).get("text") for part in ("aspect", "opinion")), each["polarity"]["label"])
        for each in result[NAME]
    }


@pytest.fixture(scope="module")
def analyse(tuples_checkpoint):
    return pipeline("gbm-mtl", model=str(tuples_checkpoint), trust_remote_code=True, device="cpu")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The soup was fine but cold.", {("soup", "fine", "positive"), ("soup", "cold", "negative")}),
        ("Lovely garden, pool.", {("garden", "Lovely", "positive"), ("pool", "Lovely", "positive")}),
        ("Great pizza but the pool was filthy.", {("pizza", "Great", "positive"), ("pool", "filthy", "negative")}),
        ("The second lunch was awful.", {("lunch", "awful", "negative"), ("second lunch", "awful", "negative")}),
        ("It was awful.", {(None, "awful", "negative")}),
        ("It rained on the garden.", {("garden", None, "negative")}),
        ("Prices soared today.", {(None, None, "negative")}),
        ("We came by bus.", set()),
        ("", set()),
    ],
)
def test_a_trained_model_finds_each_form_of_opinion(analyse, text, expected):
    assert said(analyse(text)) == expected


@pytest.mark.slow
def test_a_tuple_has_its_sentence_category_and_scores(analyse):
    (found,) = analyse("We came by bus. The soup was cold.")[NAME]
    assert found == {
        "aspect": {"text": "soup", "start": 20, "end": 24},
        "opinion": {"text": "cold", "start": 29, "end": 33},
        "sentence": {"start": 16, "end": 34},
        "polarity": {"label": "negative", "score": pytest.approx(0.9, abs=0.1)},
        "category": {"label": "food", "score": pytest.approx(0.9, abs=0.1)},
        "score": pytest.approx(0.8, abs=0.2),
    }


@pytest.mark.slow
def test_given_aspects_are_the_only_ones(analyse):
    result = analyse({"text": "Great pizza but the pool was filthy. It was awful.", "aspect": ["pool"]})
    assert said(result) == {("pool", "filthy", "negative")}
    assert result["aspect"][0]["polarity"]["label"] == "negative"


@pytest.mark.slow
def test_no_tuple_is_doubled_at_the_edge_of_a_window(analyse):
    text = "great pizza but the pool was filthy " * 80
    found = analyse(text, threshold=0)[NAME]
    assert len({json.dumps([each["aspect"], each["opinion"], each["category"]["label"]]) for each in found}) == len(
        found
    )
    assert max(each["opinion"]["start"] for each in found if each["opinion"]) > 0.9 * len(text)


@pytest.mark.slow
def test_an_export_gives_the_same_tuples(tuples_checkpoint, cli, tmp_path, monkeypatch):
    traced = tmp_path / "traced.onnx"  # Tracing is the slow part, and is the same for both precisions.
    export._write_graph(load_model(str(tuples_checkpoint)).eval(), traced)
    monkeypatch.setattr(export, "_write_graph", lambda _, path: shutil.copy(traced, path))
    (tmp_path / "in.txt").write_text("The soup was fine but cold.\nPrices soared today.\n")
    for name, flags in {"float32": [], "int8": ["--int8"]}.items():
        cli("export", tuples_checkpoint, tmp_path / name, *flags)
        results = cli("predict", tmp_path / name, tmp_path / "in.txt").out.splitlines()
        assert [said(json.loads(line)) for line in results] == [
            {("soup", "fine", "positive"), ("soup", "cold", "negative")},
            {(None, None, "negative")},
        ]


@pytest.mark.slow
def test_a_student_learns_tuples_from_its_teacher_alone(tuples_checkpoint, encoders, cli, tmp_path):
    flags = "--teacher_share 1 --num_blocks 1 --tower_width 32 --tower_dropout 0 --num_train_epochs 3 --bf16 false"
    flags += " --learning_rate 5e-3 --tower_learning_rate 5e-3 --freeze_embeddings false --use_cpu"
    flags += " --max_train_examples 800"
    cli("distill", tuples_checkpoint, "--encoder", encoders["roberta"], *flags.split(), "--output_dir", tmp_path / "s")
    assert json.loads((tmp_path / "s" / "all_results.json").read_text())[f"test_{NAME}_f1"] > 0.85


@pytest.fixture(scope="module")
def untrained(encoder):
    model = tiny.make_model(encoder, [tiny.TUPLES], num_blocks=1)
    return model, Predictor(model.config, AutoTokenizer.from_pretrained(encoder), run_in_torch(model))


def taught_channels(untrained, marks, others=()):
    """The channels that a source with these marks moves, beside a source with the `others`."""
    model, predictor = untrained
    task = model.tasks[NAME]
    example = Example("the soup was cold", {NAME: marks}, unknown={NAME: task.unknown_to(marks, [*marks, *others])})
    encoded = predictor.encode(example, ["words"])
    ids = torch.tensor([encoded.windows["words"][0].input_ids])
    logits = model(ids).task_logits[NAME].detach().requires_grad_()
    task.summed_loss(logits, torch.as_tensor(task.targets(example, encoded)[0])[None]).backward()
    of_aspect, _, cells = split_logits(logits.grad.abs(), 2)
    moved = {channel for channel in range(Channel.POLARITY + 1) if cells[..., channel].sum()}
    return moved | ({"category"} if of_aspect.sum() else set())


def test_a_source_teaches_nothing_about_what_it_never_labels(untrained):
    triplet, quad = Mark("negative", SOUP, COLD), Mark("negative", None, COLD, category=Choice("food"))
    stated = {Channel.ASPECT_SPAN, Channel.OPINION_SPAN, Channel.LINK, Channel.POLARITY}
    assert taught_channels(untrained, [triplet], [quad]) == stated
    assert taught_channels(untrained, [triplet, quad]) == stated | {Channel.LINK_WITHOUT_ASPECT, "category"}
    without_opinion = replace(triplet, target=None)
    assert taught_channels(untrained, [without_opinion], [triplet]) == {Channel.ASPECT_SPAN, Channel.POLARITY}
    assert taught_channels(untrained, [without_opinion]) == {
        Channel.ASPECT_SPAN,
        Channel.LINK_WITHOUT_OPINION,
        Channel.POLARITY,
    }


def test_what_was_never_taught_is_never_found(untrained):
    (analysis,) = untrained[1]([Example("the soup was cold")], threshold=0)
    assert analysis.marks[NAME] == []


def test_an_aspect_in_an_earlier_sentence_is_learnt_as_unstated(untrained):
    model, predictor = untrained
    example = Example("the soup came. it was cold", {NAME: [Mark("negative", SOUP, (22, 26))]})
    first, second = map(torch.as_tensor, model.tasks[NAME].targets(example, predictor.encode(example, ["words"])))
    assert not first[:, Column.IS_LINK].any()
    (linked,) = second[second[:, Column.IS_LINK] == 1]
    assert linked[[Column.ASPECT_FIRST, Column.OPINION_FIRST]].tolist() == [0, 3]


def test_a_fine_tuned_head_keeps_its_rows_by_name():
    config = replace(tiny.TUPLES, labels=("positive", "neutral", "negative"), categories=("place", "price"))
    old, new = TupleHead(8, polarities=2, categories=2), TupleHead(8, polarities=3, categories=2)
    torch.nn.init.normal_(old.cells.weight)
    new.take_rows(old, tiny.TUPLES, config)
    states, mask = torch.randn(1, 5, 8), torch.ones(1, 5, dtype=torch.bool)
    (_, old_categories, old_cells), (_, categories, cells) = (split_logits(h(states, mask), 2) for h in (old, new))
    torch.testing.assert_close(
        cells[..., [*range(Channel.POLARITY), Channel.POLARITY + 2, Channel.POLARITY]], old_cells
    )
    torch.testing.assert_close(categories[..., 0], old_categories[..., 1])


@pytest.mark.slow
def test_a_teacher_without_categories_teaches_a_student_that_has_them(encoder, tiny_flags, cli, tmp_path, write_jsonl):
    tiny.make_model(encoder, [replace(tiny.TUPLES, categories=())], num_blocks=1).save_pretrained(tmp_path / "teacher")
    AutoTokenizer.from_pretrained(encoder).save_pretrained(tmp_path / "teacher")
    file, student = write_jsonl(tmp_path / "a.jsonl", tiny.tuple_reviews(40)), tmp_path / "student"
    cli("distill", tmp_path / "teacher", "--train_file", file, *tiny_flags, "--max_steps", 2, "--output_dir", student)
    assert json.loads((student / "config.json").read_text())["tasks"][0]["categories"] == ["food", "place"]


def test_a_tuple_without_spans_is_learnt_in_its_own_sentence(untrained, tmp_path, write_jsonl):
    unstated = {"aspect": None, "opinion": None, "polarity": "negative", "sentence": {"start": 16, "end": 36}}
    file = write_jsonl(tmp_path / "a.jsonl", [{"text": "We came by bus. Prices soared today.", NAME: [unstated]}])
    (example,), (model, predictor) = read_file(file, fields=[tiny.TUPLES]).examples, untrained
    targets = model.tasks[NAME].targets(example, predictor.encode(example, ["words"]))
    assert [target[0, Column.IS_LINK].item() for target in targets] == [0, 1]


@pytest.mark.slow
def test_a_column_of_the_input_is_not_taken_for_a_part_of_the_tuples(tuples_checkpoint, cli, tmp_path):
    (tmp_path / "in.csv").write_text("text,Category\nThe soup was cold.,shoes\nWe came by bus.,hats\n")
    cli("predict", tuples_checkpoint, tmp_path / "in.csv", "--output", tmp_path / "out.csv")
    assert "meta.Category" in (tmp_path / "out.csv").read_text()
    again = cli("predict", tuples_checkpoint, tmp_path / "out.csv", "--results", "replace").out.splitlines()
    assert [json.loads(line)["meta"]["Category"] for line in again] == ["shoes", "hats"]


def test_a_tuple_whose_polarity_is_in_doubt_can_be_withheld(tuples_checkpoint):
    config, texts = read_config(str(tuples_checkpoint)), [Example(row["text"]) for row in tiny.tuple_reviews(20)]

    def polarity_scores():
        return sorted(mark.label_score for each in open_predictor(config)(texts) for mark in each.marks[NAME])

    scores = polarity_scores()
    config.tasks[0]["polarity_threshold"] = least = scores[len(scores) // 2]
    assert polarity_scores() == [score for score in scores if score >= least] != scores


@pytest.mark.parametrize(("second", "expected"), [(0.6, [(0, 14)]), (0.85, [(0, 14), (5, 14)])])
def test_an_opinion_whose_edges_are_in_doubt_is_given_once(second, expected):
    found = Candidates(
        aspects=[None],
        opinions=[None, (0, 14), (5, 14)],  # "Just fantastic" and "fantastic".
        is_aspect=np.ones(1),
        is_opinion=np.array([1, 0.9, second]),
        is_link=np.array([[0.0, 1, 1]]),
        polarities=np.tile([0.0, 1.0], (1, 3, 1)),
        category_logits=(np.zeros((1, 0)), np.zeros((3, 0))),
    )
    config = replace(tiny.TUPLES, labels=("negative", "positive"), categories=())
    assert [mark.target for mark in tuples(found, config)] == expected

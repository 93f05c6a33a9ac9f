import math

import pytest
import tiny
import torch
from transformers import AutoTokenizer

from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.studies.gates import GateReader

TASKS = [TaskConfig(name=name, kind="tags", labels=("x", "y")) for name in ("a", "b", "$c$")]
IDS = torch.tensor([[2, 9, 17, 3]])


def test_the_model_returns_its_gates_and_pooling_weights_on_request(encoder):
    model = tiny.make_model(encoder, TASKS)
    fusion = model.towers["task_a"].bridges[1].fusions["task_b"]
    for parameter in fusion.parameters():
        parameter.data.zero_()
    fusion.update_from_own.bias.data.fill_(math.log(3))  # Z is 3/4 and C is 0, so F points where Hj does.
    output = model(IDS, output_gates=True)
    gate = {measure: values[0, 1].tolist() for measure, values in output["gates"]["a"]["b"].items()}
    assert gate == {name: pytest.approx([v] * 4) for name, v in {"taken": 0.25, "reset": 0.5, "similarity": 1}.items()}
    assert output.gates["a"]["$c$"]["taken"].shape == (1, 2, 4)
    assert output.pooling_weights["a"].tolist() == pytest.approx([1 / 3] * 3)
    assert model(IDS).gates is None
    torch.testing.assert_close(output.task_logits, model(IDS).task_logits)
    plain = tiny.make_model(encoder, TASKS, bridge="cross_stitch", block_pooling="last")(IDS, output_gates=True)
    assert (plain.gates["a"], plain.pooling_weights["a"].tolist()) == ({}, [0, 0, 1])


def test_random_states_stand_in_for_the_neighbours(encoder):
    model = tiny.make_model(encoder, TASKS, random_neighbours=True)
    model(IDS, tasks=["a"]).logits.sum().backward()
    assert [name for name, each in model.towers["task_b"].named_parameters() if each.grad is not None] == []
    assert not model(IDS).logits.equal(model(IDS).logits)


def test_means_leave_padding_out_and_words_take_their_first_piece(encoder):
    model, tokenizer = tiny.make_model(encoder, TASKS), AutoTokenizer.from_pretrained(encoder)
    texts = ["the xyz soup was cold", "fine"]
    alone = [
        model(**tokenizer(text, return_tensors="pt"), output_gates=True).gates["b"]["a"]["taken"][0] for text in texts
    ]
    reader = GateReader(model, tokenizer)
    expected = (alone[0].mean(1) + alone[1].mean(1)) / 2
    assert reader.over_texts([Example(text) for text in texts]).rows["b from a"] == pytest.approx(
        expected.tolist(), abs=1e-6
    )
    words = reader.over_words(texts[0])
    assert words.columns == texts[0].split()
    assert words.rows["b from a, block 2"] == pytest.approx(alone[0][1, [1, 2, 5, 6, 7]].tolist(), abs=1e-6)


def test_the_command_plots_both_and_keeps_text_as_text(encoder, checkpoint, cli, write_jsonl, tmp_path):
    tiny.make_model(encoder, TASKS).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(encoder).save_pretrained(tmp_path)
    gold = write_jsonl(tmp_path / "gold.jsonl", [{"text": "fine", "a": [{"start": 0, "end": 4, "label": "x"}]}])
    printed = cli("gates", tmp_path, "--test_file", gold, "--sentence", "cold soup", "--output", tmp_path / "g.svg")
    assert "a from $c$" in printed.out and "pooling weight" in printed.out
    assert all(text in (tmp_path / "g.svg").read_text() for text in ("a from $c$, block 2", "soup", "over 1 texts"))
    assert "has no gates" in cli("gates", checkpoint, "--output", tmp_path / "g.png", code=2).err

import json
from dataclasses import replace

import pytest
import torch
from tiny import FAMILIES, TASKS, TUPLES, make_model
from transformers import AutoModel, AutoTokenizer

from modeling_gbm_mtl import GbmMtlConfig, TaskConfig, UsageError
from modeling_gbm_mtl.model.bridges import BRIDGES
from modeling_gbm_mtl.model.kinds import KINDS
from modeling_gbm_mtl.model.towers import BLOCK_POOLINGS

TEXTS = ["the soup was cold but the second lunch was great", "fine"]
EVERY_KIND = [*TASKS, TUPLES, TaskConfig("statements", "statements", labels=("complaint", "praise"))]
SETTINGS = [{"bridge": name} for name in BRIDGES] + [{"block_pooling": name} for name in BLOCK_POOLINGS]
SETTINGS += [{"num_blocks": 0}, {"num_blocks": 1}, {"tower_width": 32}]
CASES = [(family, {}) for family in FAMILIES] + [("bert", settings) for settings in SETTINGS]


def batch_of(encoder, texts=TEXTS):
    return AutoTokenizer.from_pretrained(encoder)(texts, padding=True, return_tensors="pt")


def tags(name, **settings):
    return TaskConfig(name=name, kind="tags", labels=("x", "y"), **settings)


def test_the_tiny_tasks_cover_every_kind():
    assert {task.kind for task in EVERY_KIND} == set(KINDS)


@pytest.mark.parametrize(("family", "settings"), CASES, ids=str)
def test_padding_changes_nothing_and_neither_does_a_reload(encoders, family, settings, tmp_path):
    model = make_model(encoders[family], EVERY_KIND, **settings)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.01)  # No longer what a fresh start would give.
    batched = model(**batch_of(encoders[family])).task_logits
    for task, alone in model(**batch_of(encoders[family], TEXTS[1:])).task_logits.items():
        torch.testing.assert_close(batched[task][1][tuple(map(slice, alone.shape[1:]))], alone[0], atol=1e-5, rtol=1e-4)

    model.save_pretrained(tmp_path)
    reloaded, info = AutoModel.from_pretrained(tmp_path, output_loading_info=True)
    assert not any(info.values())
    batch = batch_of(encoders[family])
    torch.testing.assert_close(reloaded(**batch).task_logits, model(**batch).task_logits)


@pytest.mark.parametrize(("family", "settings"), CASES, ids=str)
def test_every_parameter_gets_a_gradient(encoders, family, settings):
    model = make_model(encoders[family], EVERY_KIND, **settings)
    sum(logits.square().sum() for logits in model(**batch_of(encoders[family])).task_logits.values()).backward()
    assert [
        name for name, each in model.named_parameters() if each.grad is None or not each.grad.isfinite().all()
    ] == []


@pytest.mark.parametrize("family", FAMILIES)
def test_the_encoder_keeps_its_pretrained_weights(encoders, family):
    batch = batch_of(encoders[family])
    expected = AutoModel.from_pretrained(encoders[family])(**batch)[0]
    torch.testing.assert_close(make_model(encoders[family]).encoder(**batch)[0], expected)


def test_logits_have_the_shapes_of_their_kinds(encoder):
    batch = batch_of(encoder)
    output = make_model(encoder, main_task="metaphor")(**batch)
    t = batch["input_ids"].shape[1]
    shapes = {name: tuple(logits.shape[1:]) for name, logits in output.task_logits.items()}
    assert shapes == {
        "aspect": (t, 3), "opinion": (t, 3), "polarity": (t, 2), "linked_opinions": (t, t),
        "metaphor": (t, 2), "mood": (2,), "category": (2,), "stars": (1,),
    }  # fmt: skip
    assert output.logits is output.task_logits["metaphor"]


@pytest.mark.parametrize("pooling", BLOCK_POOLINGS)
def test_towers_read_the_previous_block_and_pool_their_own(encoder, pooling):
    model = make_model(encoder, [tags("a"), tags("b")], block_pooling=pooling)
    batch = batch_of(encoder)
    encoded, mask = model.encoder(**batch)[0], batch["attention_mask"].bool()
    blocks = [{key: tower.layers[0](tower.entry(encoded), mask) for key, tower in model.towers.items()}]
    for i in (1, 2):
        last = blocks[-1]
        blocks.append({k: t.layers[i](t.bridges[i - 1](last[k], last, mask), mask) for k, t in model.towers.items()})
    alphas = {"weighted": [0.5, -2.0, 3.0], "mean": [1 / 3] * 3, "last": [0, 0, 1]}[pooling]
    for parameter, alpha in zip(model.towers["task_b"].pooling.parameters(), alphas, strict=False):
        parameter.data.fill_(alpha)
    pooled = sum(alpha * block["task_b"] for alpha, block in zip(alphas, blocks, strict=True))
    torch.testing.assert_close(model(**batch).task_logits["b"], model.heads["task_b"](pooled, mask))


def test_only_the_needed_layers_run_and_the_logits_are_the_same(encoder):
    model = make_model(encoder, [tags("a", neighbours=["b"]), tags("b", neighbours=[]), tags("c")])
    assert [task.neighbours for task in model.config.task_configs] == [("b",), (), ("a", "b")]
    everything, ran = model(**batch_of(encoder)).task_logits, []
    for key, tower in model.towers.items():
        for depth, layer in enumerate(tower.layers):
            layer.register_forward_hook(lambda *_, name=f"{key[-1]}{depth}": ran.append(name))
    only = model(**batch_of(encoder), tasks=["a"]).task_logits
    assert sorted(ran) == ["a0", "a1", "a2", "b0", "b1"]
    torch.testing.assert_close(only, {"a": everything["a"]})


def test_a_tower_without_neighbours_is_not_bridged(encoder):
    alone, unbridged = (make_model(encoder, [tags("a")], bridge=bridge) for bridge in ("gbm", "none"))
    torch.testing.assert_close(alone(**batch_of(encoder)).logits, unbridged(**batch_of(encoder)).logits)


def test_the_loss_is_the_weighted_sum_and_an_unlabelled_task_adds_zero(encoder):
    model = make_model(encoder, [tags("a", weight=0.5), tags("b", weight=2), tags("c")])
    batch = batch_of(encoder)
    gold = torch.where(batch["attention_mask"].bool(), batch["input_ids"] % 2, -100)
    output = model(**batch, labels={"a": gold, "b": gold, "c": torch.full_like(gold, -100)})
    a, b = (torch.nn.functional.cross_entropy(output.task_logits[name].mT, gold) for name in "ab")
    assert output.task_losses["c"] == 0
    torch.testing.assert_close(output.loss, 0.5 * a + 2 * b)
    torch.testing.assert_close(model(**batch, labels=gold).loss, 0.5 * a)


def test_awkward_task_names_work(encoder, tmp_path):
    names = ["type", "items", "a.b", "größe / size", "training"]
    make_model(encoder, [tags(name) for name in names]).save_pretrained(tmp_path)
    assert list(AutoModel.from_pretrained(tmp_path)(**batch_of(encoder)).task_logits) == names


def test_a_model_loads_whole_in_another_dtype(encoder, tmp_path):
    make_model(encoder).save_pretrained(tmp_path)
    model = AutoModel.from_pretrained(tmp_path, dtype=torch.bfloat16)
    assert {parameter.dtype for parameter in model.parameters()} == {torch.bfloat16}
    assert model(**batch_of(encoder)).logits.isfinite().all()


@pytest.mark.parametrize(
    ("tasks", "settings", "message"),
    [
        ([tags("text")], {}, "reserved"),
        ([replace(tags("a"), kind="tag")], {}, "Did you mean 'tags'"),
        ([tags("a", neighbours=["a"])], {}, "neighbours"),
        ([tags("a"), TaskConfig(name="b", kind="span_label", of="a")], {}, "kind spans"),
        ([TaskConfig(name="b", kind="span_label")], {}, "needs `of"),
        ([tags("a", pair=True)], {}, "no `pair`"),
        ([tags("a")], {"bridge": "gmb"}, "Choose from: gbm"),
        ([tags("a")], {"tower_heads": 3}, "multiple"),
        ([tags("a")], {"window_length": 500}, "from 8 to 64"),
    ],
)
def test_impossible_settings_are_refused(encoder, tasks, settings, message):
    with pytest.raises(UsageError, match=message):
        make_model(encoder, tasks, **settings)


def test_a_checkpoint_from_a_later_release_is_refused(encoder, tmp_path):
    make_model(encoder).save_pretrained(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    with pytest.raises(UsageError, match="Upgrade"):
        GbmMtlConfig.from_dict(config | {"format_version": config["format_version"] + 1})

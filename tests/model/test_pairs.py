import math
import pickle
import random
from dataclasses import replace

import pytest
import tiny
import torch
from transformers import AutoModel, AutoTokenizer, pipeline

from modeling_gbm_mtl import TaskConfig, UsageError
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.pairs import PAIR_READINGS, cosine_embedding_loss, ranking_loss, split_pair
from modeling_gbm_mtl.model.prediction import Predictor, run_in_torch
from modeling_gbm_mtl.training import train

FIRST, SECOND = ["the soup was cold but the lunch was great", "fine"], ["awful", "the wine list was lovely"]
SAME = TaskConfig(name="same", kind="label", pair="cosine", labels=("no", "yes"))
CLOSE = TaskConfig(name="close", kind="value", pair="cosine", value_range=(1, 5))


def pairs_of(encoder, first=FIRST, second=SECOND):
    return AutoTokenizer.from_pretrained(encoder)(first, second, padding=True, return_tensors="pt")


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_a_pair_splits_into_what_the_tokenizer_gives_for_each_text(encoders, family):
    batch, tokenizer = pairs_of(encoders[family]), AutoTokenizer.from_pretrained(encoders[family])
    sides = split_pair(batch["input_ids"], batch["attention_mask"].bool())
    for (ids, mask), texts in zip(sides, (FIRST, SECOND), strict=True):
        assert [row[kept].tolist() for row, kept in zip(ids, mask, strict=True)] == tokenizer(texts)["input_ids"]


@pytest.mark.parametrize("reading", PAIR_READINGS)
@pytest.mark.parametrize("family", ["bert", "roberta", "modernbert"])
def test_padding_changes_no_reading_and_every_parameter_learns(encoders, family, reading):
    model = tiny.make_model(encoders[family], [replace(SAME, pair=reading), replace(CLOSE, pair=reading)])
    batch, alone = pairs_of(encoders[family]), pairs_of(encoders[family], FIRST[1:], SECOND[1:])
    batched = {task: logits[1:] for task, logits in model(**batch).task_logits.items()}
    torch.testing.assert_close(batched, model(**alone).task_logits, atol=1e-4, rtol=1e-4)
    model.train()(**batch, labels={"same": torch.tensor([0, 1]), "close": torch.tensor([[2.0], [4.0]])}).loss.backward()
    assert [name for name, each in model.named_parameters() if each.grad is None] == []


def test_a_cosine_is_mapped_onto_the_range(encoder):
    head = tiny.make_model(encoder, [CLOSE]).heads["task_close"]
    first, second = torch.tensor([[2.0, 0]] * 4), torch.tensor([[3.0, 0], [1, math.sqrt(3)], [0, 1], [-1, 0]])
    torch.testing.assert_close(head(first, second)[:, 0], torch.tensor([5.0, 3, 1, 1]))


def test_the_losses_on_embeddings():
    first, second = torch.eye(3), torch.tensor([[0.6, 0.8, 0], [0, 1, 0], [0, 0, -1]])
    alike = torch.tensor([True, False, False])
    assert cosine_embedding_loss(first, second, alike).item() == pytest.approx((1 - 0.6) + 1 + 0)
    assert ranking_loss(first, 0.1 * second.flip(0), alike).item() == pytest.approx(math.log(2 + math.exp(12)))
    assert ranking_loss(first, second, torch.zeros(3, dtype=torch.bool)).item() == 0


@pytest.mark.parametrize(("losses", "learns"), [(("ranking",), False), (("ranking", "cross_entropy"), True)])
def test_the_kinds_own_loss_reaches_the_embeddings_only_if_it_is_listed(encoder, losses, learns):
    model = tiny.make_model(encoder, [replace(SAME, losses=losses)])
    model(**pairs_of(encoder), labels=torch.tensor([0, -100])).loss.backward()  # No pair to rank.
    assert model.heads["task_same"].cosine.shift.grad.item() > 0
    assert model.heads["task_same"].projection.weight.grad.any() == learns


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (replace(SAME, pair="cosin"), "Did you mean 'cosine'"),
        (replace(SAME, labels=()), "needs two `labels`"),
        (replace(SAME, kind="labels"), "pair: combined"),
        (replace(SAME, pair=True, losses=("ranking",)), "needs `pair: cosine`"),
        (replace(SAME, pair=False, both_orders=True), "no use for `both_orders`"),
        (replace(CLOSE, losses=("cross_entropy",)), "Choose from: mse, cosine_embedding, ranking"),
    ],
)
def test_impossible_pair_settings_are_refused(encoder, task, message):
    with pytest.raises(UsageError, match=message):
        tiny.make_model(encoder, [task])


@pytest.mark.parametrize("reading", ["joint", "combined"])
def test_both_orders_give_the_mean_of_the_two_readings(encoder, reading):
    task = replace(CLOSE, pair=reading)
    model = tiny.make_model(encoder, [task, replace(task, name="either", both_orders=True)], num_blocks=0)
    model.heads["task_either"].load_state_dict(model.heads["task_close"].state_dict())
    predictor = Predictor(model.config, AutoTokenizer.from_pretrained(encoder), run_in_torch(model))
    queries = [
        Example("great pizza", text_pair="the soup was cold"),
        Example("the soup was cold", text_pair="great pizza"),
        Example("alone"),
    ]
    there, back, alone = map(predictor.as_result, predictor(queries))
    one_way = [each["close"]["value"] for each in (there, back)]
    assert abs(one_way[0] - one_way[1]) > 1e-4
    assert [each["either"]["value"] for each in (there, back)] == pytest.approx([sum(one_way) / 2] * 2, abs=1e-5)
    assert alone["either"] is None


@pytest.fixture(scope="module")
def paired(tmp_path_factory, encoder, write_jsonl):
    """A word task beside a task for each reading. Two texts are the same if they are about the same thing."""
    folder, rng = tmp_path_factory.mktemp("paired"), random.Random(0)
    rows = []
    for same in [True, False] * 200:
        a, b = rng.sample(list(tiny.ASPECTS), 2)
        texts = {"text": f"the {a} was {rng.choice(list(tiny.OPINIONS))}", "text_pair": f"fine {a if same else b}"}
        rows.append(texts | dict.fromkeys(["same", "joined"], "yes" if same else "no") | {"close": 5 if same else 1})
    tasks = {
        "aspect": {"kind": "spans"},
        "joined": {"kind": "label", "pair": "joint"},
        "same": {"kind": "label", "pair": "combined"},
        "close": {"kind": "value", "pair": "cosine", "losses": ["mse", "ranking"]},
    }
    sources = {
        "reviews": {"train": write_jsonl(folder / "reviews.jsonl", tiny.reviews(20))},
        "pairs": {"train": write_jsonl(folder / "pairs.jsonl", rows), "test": folder / "pairs.jsonl"},
    }
    settings = {"learning_rate": 5e-3, "tower_learning_rate": 5e-3, "freeze_embeddings": False, "schedule": "sampled"}
    settings |= {"encoder": encoder, "num_blocks": 0, "num_train_epochs": 4, "bf16": False, "use_cpu": True}
    settings |= {"keep_leaks": True, "known_languages": []}
    scores = train({"tasks": tasks, "sources": sources}, output_dir=folder / "model", eval_strategy="no", **settings)
    return folder, scores


@pytest.fixture(scope="module")
def analyse(paired):
    return pipeline("gbm-mtl", model=str(paired[0] / "model"), trust_remote_code=True)


def test_pairs_that_are_read_apart_are_learnt(paired, analyse):
    assert min(paired[1]["test_same_accuracy"], paired[1]["test_close_pearson"]) > 0.9
    same, other = analyse([{"text": "the soup was cold", "text_pair": f"fine {name}"} for name in ("soup", "pool")])
    assert (same["same"]["label"], other["same"]["label"]) == ("yes", "no")
    assert 5 >= same["close"]["value"] > 4 > 2 > other["close"]["value"] >= 1
    assert analyse("the soup was cold")["close"] is None


def test_embeddings_find_a_text_and_give_the_tasks_value(analyse):
    corpus = [f"fine {name}" for name in tiny.ASPECTS]
    cosines = analyse.embed(corpus) @ analyse.embed("the pool was cold")
    assert corpus[cosines.argmax()] == "fine pool"
    scale = analyse.model.heads["task_close"].cosine
    values = [
        each["close"]["value"] for each in analyse([{"text": "the pool was cold", "text_pair": t} for t in corpus])
    ]
    assert values == pytest.approx((1 + 4 * (scale.gain * cosines + scale.shift).clamp(0, 1)).tolist(), abs=1e-4)


def test_embeddings_of_awkward_inputs(analyse, encoder):
    long = "we came by bus " * 40
    vectors = analyse.embed(["", long + "soup", long + "pool"])
    assert vectors.norm(dim=1).tolist() == pytest.approx([0, 1, 1])
    assert not vectors[1].allclose(vectors[2])
    assert analyse.embed([]).shape == (0, 32)
    with pytest.raises(ValueError, match="Choose from: close"):
        analyse.embed("soup", task="same")
    with pytest.raises(ValueError, match="has none"):
        type(analyse)(tiny.make_model(encoder), analyse.tokenizer).embed("soup")


def test_the_end_of_a_long_pair_is_read(analyse):
    long = "we came by bus " * 40
    first, second = (analyse({"text": "the soup", "text_pair": long + name})["same"] for name in ("soup", "pool"))
    assert first != second


@pytest.mark.slow
def test_an_export_reads_pairs_as_its_checkpoint_does(paired, cli, tmp_path):
    folder = paired[0]
    cli("export", folder / "model", tmp_path / "export")
    printed = [cli("evaluate", model).out for model in (folder / "model", tmp_path / "export")]
    assert printed[0] == printed[1]
    cli("report", tmp_path / "export", folder / "pairs.jsonl", "--output", tmp_path / "report.html")
    assert "fine soup" in (tmp_path / "report.html").read_text()


def test_a_head_that_reads_in_another_way_starts_fresh(paired, short_fine_tuning, tmp_path, caplog):
    tasks = {"same": {"kind": "label", "pair": "cosine", "labels": ["no", "yes"]}}
    tasks["close"] = {"kind": "value", "pair": "cosine", "value_range": [0, 100]}
    recipe = {"tasks": tasks, "sources": {"pairs": {"train": paired[0] / "pairs.jsonl"}}}
    train(recipe, init_from=paired[0] / "model", max_steps=1, output_dir=tmp_path, use_cpu=True)
    assert "reads its pairs in another way" in caplog.text
    assert AutoModel.from_pretrained(tmp_path).heads["task_close"].high == 100


def test_data_without_second_texts_is_not_scored(paired, cli, tmp_path):
    (tmp_path / "gold.csv").write_text("text,second,close\nsoup,pool,1\n")
    assert "text_pair=COLUMN" in cli("evaluate", paired[0] / "model", "--test_file", tmp_path / "gold.csv", code=2).err


def test_a_model_can_be_sent_to_another_process(encoder):
    model, batch = tiny.make_model(encoder, [replace(SAME, pair="combined"), CLOSE]), pairs_of(encoder)
    torch.testing.assert_close(pickle.loads(pickle.dumps(model))(**batch).task_logits, model(**batch).task_logits)

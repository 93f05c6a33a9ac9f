"""The model and its Trainer in code that was written for transformers, PEFT and Accelerate."""

import itertools

import datasets
import numpy as np
import pytest
import tiny
import torch
from accelerate import Accelerator
from peft import LoraConfig, get_peft_model
from torch.utils.data import DataLoader
from transformers import AutoModel, AutoTokenizer, DataCollatorWithPadding, pipeline

from data_scripts.problems import DataError
from modeling_gbm_mtl import GbmMtlConfig, GbmMtlForTokenClassification, TaskConfig, UsageError
from modeling_gbm_mtl.training import (
    GbmMtlCollator,
    GbmMtlDataset,
    GbmMtlTrainer,
    GbmMtlTrainingArguments,
    RoundRobinSampler,
    train,
)

TASKS = [TaskConfig("mood", "label", labels=("bad", "good")), TaskConfig("dish", "spans", labels=("dish",))]
MOODS = [
    {"text": f"{word} {name}", "mood": "good" if word == "great" else "bad"}
    for word in ("great", "cold")
    for name in tiny.ASPECTS
]
DISHES = [
    {"text": f"{word} {name}", "dish": [[len(word) + 1, len(word) + 1 + len(name)]]}
    for word in ("great", "cold")
    for name in tiny.ASPECTS
]
DATA = {"moods": datasets.Dataset.from_list(MOODS), "dishes": datasets.Dataset.from_list(DISHES)}
LORA = {"r": 2, "target_modules": ["query", "value"]}


@pytest.fixture(scope="module")
def tokenizer(encoder):
    return AutoTokenizer.from_pretrained(encoder)


@pytest.fixture
def new_model(encoder):
    return lambda tasks=TASKS: tiny.make_model(encoder, tasks, num_blocks=1)


@pytest.fixture
def trainer_of(tokenizer, tmp_path):
    def build(model, arguments=None, **stock):
        settings = {"max_steps": 4, "use_cpu": True, "report_to": "none", "save_strategy": "no", "learning_rate": 0.01}
        arguments = GbmMtlTrainingArguments(tmp_path, **settings | (arguments or {}))
        return GbmMtlTrainer(model, arguments, processing_class=tokenizer, **{"train_dataset": DATA} | stock)

    return build


def logits(model, tokenizer):
    return model.eval()(**tokenizer("great wine list", return_tensors="pt")).task_logits


@pytest.mark.slow
def test_a_stock_script_trains_two_tasks_with_lora_and_its_own_metric(encoder, tokenizer, tmp_path):
    def right(prediction):
        known = prediction.label_ids["mood"] != -100
        return {
            "right": np.mean(prediction.predictions["mood"][known].argmax(-1) == prediction.label_ids["mood"][known])
        }

    model = GbmMtlForTokenClassification.from_encoder(encoder, tasks=TASKS, num_blocks=1, tower_width=16, tower_heads=2)
    trainer = GbmMtlTrainer(
        model=get_peft_model(model, LoraConfig(task_type="TOKEN_CLS", **LORA)),
        args=GbmMtlTrainingArguments(
            tmp_path,
            max_steps=120,
            learning_rate=0.01,
            eval_strategy="steps",
            eval_steps=60,
            save_steps=60,
            load_best_model_at_end=True,
            metric_for_best_model="right",
            use_cpu=True,
            report_to="none",
        ),
        data_collator=DataCollatorWithPadding(tokenizer, pad_to_multiple_of=8),
        train_dataset=DATA,
        eval_dataset=DATA,
        processing_class=tokenizer,
        compute_metrics=right,
    )
    trainer.train()
    trainer.save_model()
    scores = trainer.evaluate()
    assert scores["eval_right"] == scores["eval_mood_accuracy"] == trainer.state.best_metric == 1
    assert scores["eval_dish_f1"] > 0.8

    loaded, info = AutoModel.from_pretrained(tmp_path, output_loading_info=True)
    assert not any(info.values())
    torch.testing.assert_close(logits(loaded, tokenizer), logits(trainer.model, tokenizer), atol=1e-4, rtol=1e-4)
    assert pipeline("text-classification", model=str(tmp_path), device="cpu")("cold soup")[0]["label"] == "bad"


def wrap_encoder(model):
    model.encoder = get_peft_model(model.encoder, LoraConfig(**LORA))
    return model


def add_adapter(model):
    model.add_adapter(LoraConfig(**LORA))
    return model


@pytest.mark.parametrize(
    ("adapt", "arguments"),
    [
        (lambda model: get_peft_model(model, LoraConfig(**LORA)), {}),
        (lambda model: get_peft_model(model, LoraConfig(modules_to_save=["task_mood", "task_dish"], **LORA)), {}),
        (wrap_encoder, {}),
        (add_adapter, {}),
        (lambda model: model, {"lora_rank": 2}),
    ],
    ids=["get_peft_model", "modules_to_save", "the encoder alone", "add_adapter", "lora_rank"],
)
def test_adapters_learn_at_the_encoders_rate_and_are_saved_and_resumed(
    new_model, trainer_of, tokenizer, tmp_path, adapt, arguments
):
    arguments = arguments | {"tower_learning_rate": 0.02, "save_strategy": "steps", "save_steps": 2}
    trainer = trainer_of(adapt(new_model()), arguments)
    names = {id(each): name for name, each in trainer.model.named_parameters()}
    rates = {
        (g["lr"], "lora_" in names[id(each)]) for g in trainer.create_optimizer().param_groups for each in g["params"]
    }
    assert rates == {(0.01, True), (0.02, False)}
    trainer.train()
    trainer.save_model()
    loaded, plain = AutoModel.from_pretrained(tmp_path), new_model().state_dict()
    torch.testing.assert_close(logits(loaded, tokenizer), logits(trainer.model, tokenizer), atol=1e-5, rtol=1e-4)
    changed = {name for name, each in loaded.state_dict().items() if not each.equal(plain[name])}
    assert {"encoder.encoder.layer.0.attention.self.query.weight", "heads.task_dish.weight"} <= changed
    assert not any("embeddings" in name for name in changed)

    resumed = trainer_of(adapt(new_model()), arguments)
    resumed.train(str(tmp_path / "checkpoint-2"))
    torch.testing.assert_close(logits(resumed.model, tokenizer), logits(trainer.model, tokenizer))


@pytest.mark.slow
def test_a_recipe_with_lora_makes_a_plain_checkpoint(encoder, reviews_file, tmp_path):
    recipe = {"tasks": {"mood": {"kind": "label"}}, "sources": {"own": {"train": reviews_file}}, "num_blocks": 0}
    train(recipe | {"training": {"lora_rank": 2}}, encoder=encoder, max_steps=3, use_cpu=True, output_dir=tmp_path)
    tuned, plain = AutoModel.from_pretrained(tmp_path).encoder, AutoModel.from_pretrained(encoder)
    difference = tuned.encoder.layer[0].output.dense.weight - plain.encoder.layer[0].output.dense.weight
    assert torch.linalg.matrix_rank(difference, rtol=1e-2) in (1, 2)


def test_predict_gives_a_row_for_each_example(new_model, trainer_of, tokenizer):
    trainer = trainer_of(new_model())
    rows = [{"text": "great wine list", "mood": "good"}, {"text": "Soup. Cold soup.", "dish": [[11, 15]]}]
    output = trainer.predict(datasets.Dataset.from_list([dict.fromkeys(["mood", "dish"]) | row for row in rows]))
    for task, expected in logits(trainer.model, tokenizer).items():
        found = output.predictions[task][0][: expected.shape[1]]
        np.testing.assert_allclose(found, expected[0].detach(), atol=1e-5)
    assert output.label_ids["mood"].tolist() == [1, -100]
    assert [[label for label in row if label >= 0] for row in output.label_ids["dish"]] == [[], [0, 0, 0, 1, 0]]
    assert {"test_loss", "test_mood_accuracy", "test_runtime"} <= output.metrics.keys()
    unlabelled = trainer_of(new_model(TASKS[:1]), train_dataset=None).predict([{"text": "fine"}] * 3)
    assert (unlabelled.predictions.shape, unlabelled.label_ids) == ((3, 2), None)


def test_the_callers_loss_is_trained_on_and_picks_the_checkpoint(new_model, trainer_of):
    def only_mood(outputs, labels, num_items_in_batch=None):
        return outputs.task_losses["mood"] if "mood" in labels else 0 * outputs.loss

    arguments = {"eval_strategy": "steps", "eval_steps": 2, "save_strategy": "steps", "save_steps": 2}
    arguments |= {"metric_for_best_model": "eval_loss"}
    trainer = trainer_of(new_model(), arguments, eval_dataset=DATA["moods"], compute_loss_func=only_mood)
    trainer.train()
    assert trainer.model.heads["task_dish"].weight.equal(new_model().heads["task_dish"].weight)
    losses = [entry["eval_loss"] for entry in trainer.state.log_history if "eval_loss" in entry]
    output = trainer.predict(DATA["moods"])
    own = torch.nn.functional.cross_entropy(*(torch.tensor(each["mood"]) for each in output[:2]))
    assert len(losses) == 2 and trainer.state.best_metric == min(losses) == pytest.approx(own.item(), abs=1e-5)


def test_model_init_starts_each_training_afresh_from_an_endless_stream(new_model, trainer_of, tokenizer):
    stream = datasets.IterableDataset.from_generator(lambda: itertools.cycle(MOODS))
    arguments = {"average_epochs": 1, "freeze_encoder": True}
    trainer = trainer_of(None, arguments, model_init=lambda: new_model(TASKS[:1]), train_dataset=stream)
    found = [(trainer.train().global_step, logits(trainer.model, tokenizer)) for _ in range(2)]
    torch.testing.assert_close(*found)
    assert found[0][0] == 4 and not found[0][1]["mood"].equal(logits(new_model(TASKS[:1]), tokenizer)["mood"])
    assert not any(each.requires_grad for each in trainer.model.encoder.parameters())


def test_the_sampler_and_the_collator_work_in_an_accelerate_loop(new_model, tokenizer):
    model, accelerator = new_model(), Accelerator(cpu=True)
    rows = GbmMtlDataset(DATA, model, tokenizer)
    sampler = RoundRobinSampler(rows.lengths, rows_per_batch=6)
    loader = DataLoader(rows, batch_sampler=sampler, collate_fn=GbmMtlCollator(tokenizer.pad_token_id))
    model, optimizer, loader = accelerator.prepare(model, torch.optim.AdamW(model.parameters(), 0.01), loader)
    tasks, losses = [], []
    for batch in (batch for _ in range(10) for batch in loader):
        accelerator.backward(loss := model(**batch).loss)
        optimizer.step()
        optimizer.zero_grad()
        tasks, losses = [*tasks, *batch["labels"]], [*losses, loss.item()]
    assert tasks == ["mood", "dish"] * 20 and sum(losses[-4:]) < sum(losses[:4]) / 2 and sampler.epoch == 9


@pytest.mark.parametrize(
    ("arguments", "stock", "message"),
    [
        ({}, {"train_dataset": DATA | {"dishes": DATA["dishes"].rename_column("dish", "meal")}}, "dish"),
        ({}, {"train_dataset": DATA["moods"]}, "No training source labels 'dish'"),
        ({}, {"train_dataset": DATA | {"moods": [{"text": "fine", "mood": "god"}]}}, "Did you mean 'good'"),
        ({"max_steps": -1}, {"train_dataset": DATA | {"moods": iter(MOODS)}}, "Give max_steps"),
        ({"balancer": "pcgrad"}, {"compute_loss_func": print}, "compute_loss_func replaces"),
        ({"batch_eval_metrics": True}, {}, "not supported"),
        ({"label_names": ["mood"]}, {}, "not supported"),
    ],
)
def test_what_would_be_ignored_is_refused(new_model, trainer_of, arguments, stock, message):
    with pytest.raises((UsageError, DataError), match=message):
        trainer_of(new_model(), arguments, **stock)


def test_an_encoder_is_not_taken_for_a_checkpoint(encoder):
    config = GbmMtlConfig(encoder_config=AutoModel.from_pretrained(encoder).config, tasks=TASKS)
    with pytest.raises(UsageError, match="from_encoder"):
        GbmMtlForTokenClassification.from_pretrained(encoder, config=config)


def test_forward_takes_embeddings_and_gives_the_encoders_states(new_model, tokenizer):
    model, batch = new_model(), tokenizer(["great wine list", "fine"], padding=True, return_tensors="pt")
    plain = model(**batch)
    embeddings = model.get_input_embeddings()(batch.pop("input_ids"))
    output = model(**batch, inputs_embeds=embeddings, output_hidden_states=True, output_attentions=True)
    torch.testing.assert_close(output.task_logits, plain.task_logits, atol=1e-5, rtol=1e-4)
    assert [each.shape for each in output.hidden_states] == [(2, 5, 32)] * 2 and plain.hidden_states is None
    assert output.attentions[0].shape == (2, 2, 5, 5) and output.attentions[0][1, :, :, 3:].sum() == 0


@pytest.mark.parametrize("main", ["mood", "category", "stars", "aspect"])
def test_the_text_classification_pipeline_reads_a_main_task_on_texts(encoder, tokenizer, tmp_path, main):
    model = tiny.make_model(encoder, main_task=main, num_blocks=0)
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path)
    if main == "aspect":
        with pytest.raises(ValueError, match="does not label a whole text"):
            pipeline("text-classification", model=str(tmp_path), device="cpu")
        return
    raw = logits(model, tokenizer)[main][0]
    expected = {"mood": raw.softmax(-1), "category": raw.sigmoid(), "stars": raw}[main]
    (found,) = pipeline("text-classification", model=str(tmp_path), device="cpu")("great wine list")
    assert found == {"label": model.tasks[main].classes[raw.argmax()], "score": pytest.approx(expected.max().item())}

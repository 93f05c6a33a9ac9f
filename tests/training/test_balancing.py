import math

import datasets
import pytest
import tiny
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from modeling_gbm_mtl import TaskConfig, UsageError
from modeling_gbm_mtl.corpora.training_arguments import BALANCERS
from modeling_gbm_mtl.training import GbmMtlTrainer, GbmMtlTrainingArguments
from modeling_gbm_mtl.training.freezing import freeze
from modeling_gbm_mtl.training.task_gradients import TaskGradients

TASKS = [TaskConfig(name=name, kind="value", value_range=(-5, 5)) for name in ("up", "down")]


def gradients_of(first, second):
    """Two tasks with these gradients on a shared parameter, and a parameter that only the first one has."""
    shared, own = torch.nn.Parameter(torch.zeros(2)), torch.nn.Parameter(torch.zeros(1))
    gradients = TaskGradients([shared, own])
    gradients.add({"a": shared @ torch.tensor(first) + 7 * own.sum(), "b": shared @ torch.tensor(second)})
    return gradients, shared, own


@pytest.mark.parametrize(
    ("second", "cosine", "expected"),
    [([-1.0, 1.0], -math.sqrt(0.5), [0.5, 1.5]), ([1.0, 1.0], math.sqrt(0.5), [2.0, 1.0])],
)
def test_surgery_removes_only_what_conflicts_and_only_from_shared_parameters(second, cosine, expected):
    gradients, shared, own = gradients_of([1.0, 0.0], second)
    assert gradients.cosines() == {("a", "b"): pytest.approx(cosine)}
    gradients.apply_pcgrad(seed=0)
    assert (shared.grad.tolist(), own.grad.item()) == (pytest.approx(expected), 7)


def test_a_task_without_a_gradient_has_no_cosine_and_changes_nothing():
    gradients, shared, _ = gradients_of([1.0, 2.0], [0.0, 0.0])
    gradients.apply_pcgrad(seed=0)
    assert (gradients.cosines(), shared.grad.tolist()) == ({}, [1, 2])


def trainer_of(encoder, folder, *, tasks=TASKS, dropout=False, scaler=None, **arguments):
    """By default, two sources whose tasks start with the same head and want opposite things of it."""
    model = tiny.make_model(encoder, tasks, num_blocks=0)
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout) and not dropout:
            module.p = 0.0
    texts = [row["text"] for row in tiny.reviews(16)]
    data = {
        "up": datasets.Dataset.from_dict({"text": texts[:8], "up": [4.0] * 8}),
        "down": datasets.Dataset.from_dict({"text": texts[8:], "down": [-2.0] * 8}),
    }
    if tasks is TASKS:
        model.heads["task_down"].load_state_dict(model.heads["task_up"].state_dict())
    else:
        data = datasets.Dataset.from_list(
            [*tiny.reviews(7, seed=3), {"text": "We came by bus.", "aspect": [], "opinion": []}]
        )
    settings = {"max_steps": 2, "optim": "sgd", "learning_rate": 0.05, "schedule": "summed", "logging_steps": 1}
    settings |= {"use_cpu": True, "save_strategy": "no", "report_to": "none", "lr_scheduler_type": "constant"}
    trainer = GbmMtlTrainer(
        model,
        GbmMtlTrainingArguments(folder, **settings | arguments),
        processing_class=AutoTokenizer.from_pretrained(encoder),
        train_dataset=data,
    )
    trainer.accelerator.scaler = scaler
    return trainer


def trained(*args, **kwargs):
    trainer = trainer_of(*args, **kwargs)
    trainer.train()
    return trainer.model.state_dict()


def test_a_summed_step_follows_the_sum_of_the_sources_losses(encoder, tmp_path):
    trainer = trainer_of(encoder, tmp_path)
    model = trainer.model
    sum(model(**part).loss for part in next(iter(trainer.get_train_dataloader()))["parts"]).backward()
    expected = {name: (each - 0.05 * each.grad).detach() for name, each in model.named_parameters()}
    torch.testing.assert_close(dict(trained(encoder, tmp_path, max_steps=1, max_grad_norm=0)), expected)


@pytest.mark.parametrize("balancer", BALANCERS)
@pytest.mark.parametrize("tasks", [TASKS, tiny.TASKS], ids=["two sources", "uneven labels"])
def test_accumulation_takes_the_step_of_the_whole_batch(encoder, tmp_path, balancer, tasks):
    settings = {"balancer": balancer, "tasks": tasks}
    parts = trained(encoder, tmp_path, per_device_train_batch_size=1, gradient_accumulation_steps=8, **settings)
    torch.testing.assert_close(parts, trained(encoder, tmp_path, **settings))


@pytest.mark.parametrize("settings", [{"balancer": "pcgrad"}, {"balancer": "uncertainty", "schedule": "sampled"}])
def test_a_balanced_run_resumes_exactly(encoder, tmp_path, settings):
    settings = settings | {"dropout": True, "max_steps": 6, "per_device_train_batch_size": 4, "optim": "adamw_torch"}
    whole = trained(encoder, tmp_path, save_strategy="steps", save_steps=3, **settings)
    resumed = trained(encoder, tmp_path, resume_from_checkpoint=str(tmp_path / "checkpoint-3"), **settings)
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)


@pytest.mark.parametrize("balancer", BALANCERS)
def test_mixed_precision_takes_nearly_the_same_step(encoder, tmp_path, balancer):
    start = trainer_of(encoder, tmp_path, balancer=balancer).model.state_dict()
    runs = [trained(encoder, tmp_path, balancer=balancer, bf16=bf16, max_steps=1) for bf16 in (True, False)]
    half, full = (torch.cat([(run[name] - start[name]).flatten() for name in start]) for run in runs)
    assert 0 < (half - full).norm() < 0.1 * full.norm()


def test_surgery_scales_its_gradients_as_fp16_expects(encoder, tmp_path):
    def gradients(scaler):
        trainer = trainer_of(encoder, tmp_path, balancer="pcgrad", scaler=scaler)
        trainer.current_gradient_accumulation_steps = 1
        trainer.training_step(trainer.model, next(iter(trainer.get_train_dataloader())))
        return torch.cat([each.grad.flatten() for each in trainer.model.parameters()])

    torch.testing.assert_close(gradients(torch.amp.GradScaler("cpu", init_scale=1024)) / 1024, gradients(None))


def test_surgery_changes_the_encoders_step_and_not_the_heads(encoder, tmp_path):
    fixed, cut = (trained(encoder, tmp_path, balancer=b, max_steps=1, max_grad_norm=0) for b in ("fixed", "pcgrad"))
    assert {name.split(".")[0] for name in fixed if not fixed[name].allclose(cut[name], atol=1e-6)} == {"encoder"}


def test_uncertainty_weights_approach_the_inverse_losses_and_are_saved(encoder, tmp_path):
    trainer = trainer_of(
        encoder, tmp_path, balancer="uncertainty", max_steps=15, uncertainty_learning_rate=0.5, max_grad_norm=0
    )
    trainer.model.heads.requires_grad_(False)
    trainer.model.encoder.requires_grad_(False)
    trainer.train()
    last = trainer.state.log_history[-2]
    assert [last[f"{task}_weight"] * last[f"{task}_loss"] for task in ("up", "down")] == pytest.approx([1, 1], abs=0.01)
    trainer.save_model()
    assert AutoModel.from_pretrained(tmp_path).learnt_task_weights() == {
        task: last[f"{task}_weight"] for task in ("up", "down")
    }


def test_gradient_cosines_show_a_conflict_and_leave_the_run_as_it_was(encoder, tmp_path):
    settings = {"dropout": True, "schedule": "round_robin", "max_steps": 3, "learning_rate": 1e-3}
    trainer = trainer_of(encoder, tmp_path, log_gradient_cosines=True, **settings)
    trainer.train()
    assert [entry["up_down_gradient_cosine"] < -0.5 for entry in trainer.state.log_history[:-1]] == [True] * 3
    torch.testing.assert_close(trainer.model.state_dict(), trained(encoder, tmp_path, **settings), rtol=0, atol=0)


def test_frozen_layers_and_all_below_them_stay(encoder, tmp_path):
    deep = AutoModel.from_pretrained(encoder, num_hidden_layers=3)
    freeze(deep, GbmMtlTrainingArguments(tmp_path, freeze_layers=2, use_cpu=True))
    learning = [name for name, each in deep.named_parameters() if each.requires_grad]
    assert learning == [name for name, _ in deep.named_parameters() if name.startswith(("encoder.layer.2", "pooler"))]


@pytest.mark.parametrize(("frozen", "is_warned"), [(2, False), (3, True)])
def test_freezing_every_layer_is_pointed_out(encoder, tmp_path, caplog, frozen, is_warned):
    deep = AutoModel.from_pretrained(encoder, num_hidden_layers=3)
    freeze(deep, GbmMtlTrainingArguments(tmp_path, freeze_layers=frozen, use_cpu=True))
    assert ("every layer of this encoder" in caplog.text) == is_warned


def test_relative_positions_are_frozen_with_the_lowest_layers(tmp_path):
    sizes = {"vocab_size": 9, "hidden_size": 4, "intermediate_size": 4, "num_attention_heads": 1}
    mpnet = AutoModel.from_config(AutoConfig.for_model("mpnet", num_hidden_layers=2, **sizes), add_pooling_layer=False)
    freeze(mpnet, GbmMtlTrainingArguments(tmp_path, freeze_layers=1, use_cpu=True))
    assert all(each.requires_grad == name.startswith("encoder.layer.1") for name, each in mpnet.named_parameters())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"balancer": "pcgard"}, "Did you mean 'pcgrad'"),
        ({"balancer": "pcgrad", "schedule": "sampled"}, "pcgrad needs every task.*schedule sampled"),
        ({"balancer": "pcgrad", "fsdp": True}, "FSDP prevents"),
        ({"log_gradient_cosines": True, "deepspeed": "zero.json"}, "DeepSpeed prevents"),
        ({"balancer": "pcgrad", "activation_checkpointing_kwargs": '{"use_reentrant": true}'}, "use_reentrant"),
        ({"sampling_temperature": 2}, "--schedule sampled"),
        ({"freeze_layers": 2}, "the encoder has 1"),
    ],
)
def test_what_cannot_work_is_refused_by_name(encoder, tmp_path, arguments, message):
    with pytest.raises(UsageError, match=message):
        trainer_of(encoder, tmp_path, **arguments)

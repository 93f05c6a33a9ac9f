import pytest
import tiny
import torch

from modeling_gbm_mtl.training import GbmMtlTrainer, GbmMtlTrainingArguments
from modeling_gbm_mtl.training.cpu_bf16 import CheaperOperations, dropout


def gradient(model, ids, mask):
    model.zero_grad()
    model(ids, mask, labels={"aspect": (ids % 3).masked_fill(mask == 0, -100)}).loss.backward()
    return torch.cat([parameter.grad.flatten() for parameter in model.parameters() if parameter.grad is not None])


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_the_cheaper_operations_give_the_gradient_of_fp32(encoders, family):
    model = tiny.make_model(encoders[family], num_blocks=2, bridge="gbm_residual")
    ids = torch.randint(5, 40, (2, 9))
    mask = torch.tensor([[1] * 9, [1] * 2 + [0] * 7])
    exact = gradient(model, ids, mask)
    model.forward = torch.autocast("cpu")(model.forward)
    with CheaperOperations(model):
        cheap = gradient(model, ids, mask)
    assert 0 < (cheap - exact).norm() / exact.norm() < 0.06


def test_dropout_drops_its_share_anew_each_time_and_follows_the_seed():
    def drawn(seed):
        torch.manual_seed(seed)
        return [dropout(torch.ones(200, 100), 0.25) for _ in range(2)]

    first, second = drawn(0)
    assert first.mean().item() == pytest.approx(1, abs=0.02)
    assert (first == 0).float().mean().item() == pytest.approx(0.25, abs=0.02)
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(0.25**2, abs=0.01)
    assert drawn(0)[1].equal(second)
    assert dropout(first, 0.25, training=False).equal(first)


def test_a_frozen_weight_that_is_loaded_anew_is_converted_anew():
    layer = torch.nn.Linear(2, 1, bias=False).requires_grad_(False)
    with torch.autocast("cpu"), CheaperOperations(layer):
        for weight in (1.0, 3.0):
            layer.load_state_dict({"weight": torch.full((1, 2), weight)})
            assert layer(torch.ones(2)).item() == 2 * weight


@pytest.mark.parametrize("most", [0.01, 1e4])
def test_a_bf16_step_clips_the_gradient_to_max_grad_norm(encoder, tmp_path, most):
    from datasets import Dataset
    from transformers import AutoTokenizer

    settings = {"max_steps": 1, "logging_steps": 1, "save_strategy": "no", "bf16": True, "use_cpu": True}
    trainer = GbmMtlTrainer(
        tiny.make_model(encoder, tiny.TASKS[:1], num_blocks=1),
        GbmMtlTrainingArguments(str(tmp_path), max_grad_norm=most, **settings),
        processing_class=AutoTokenizer.from_pretrained(encoder),
        train_dataset=Dataset.from_list([{"text": "Good soup", "aspect": [{"start": 5, "end": 9}]}]),
    )
    trainer.train()
    # After one step, Adam's first moment is a tenth of the gradient that it was given.
    given = 10 * torch.cat([state["exp_avg"].flatten() for state in trainer.optimizer.state.values()]).norm()
    assert given.item() == pytest.approx(min(most, trainer.state.log_history[0]["grad_norm"]), rel=1e-3)

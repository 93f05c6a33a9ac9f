import json

import pytest
import tiny
import torch
from transformers import pipeline

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("balancer", ["fixed", "uncertainty", "pcgrad"])
@pytest.mark.parametrize("precision", ["fp16", "bf16"])
def test_training_learns_in_mixed_precision(encoder, write_jsonl, python, tmp_path, precision, balancer):
    recipe = {
        "tasks": tiny.RECIPE_TASKS,
        "keep_leaks": True,
        "sources": {"own": {"train": str(write_jsonl(tmp_path / "r.jsonl", tiny.reviews(1200)))}},
    }
    # In a process of its own: Accelerate's choice of device holds for the whole process.
    printed = python(
        f"""
import json, torch
from modeling_gbm_mtl.training import train
settings = dict({precision}=True, balancer={balancer!r}, learning_rate=5e-3, freeze_embeddings=False)
results = train({recipe!r}, encoder={encoder!r}, log_gradient_cosines=True, **settings)
print(json.dumps(results | {{"gpu_bytes": torch.cuda.max_memory_allocated()}}))
"""
    )
    results = json.loads(printed)
    assert results["gpu_bytes"] > 0
    assert results["eval_aspect_f1"] > 0.9


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_prediction_finds_what_the_cpu_finds(checkpoint, dtype):
    analyse = pipeline("gbm-mtl", model=str(checkpoint), trust_remote_code=True, device="cuda", dtype=dtype)
    found = analyse(["Lovely garden, filthy pool.", "great pizza"])[0]["aspect"]
    assert analyse.model.device.type == "cuda"
    assert [(span["text"], span["polarity"]["label"]) for span in found] == [
        ("garden", "positive"),
        ("pool", "negative"),
    ]

"""Made the files beside it. Run from a checkout of de0ac89: PYTHONPATH=.:tests python PATH/TO/make.py

Two things are changed afterwards: this folder's path becomes /STORED, and the ONNX nodes lose their stack traces.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

HERE, WORK = Path(__file__).resolve().parent, Path(tempfile.mkdtemp())
os.environ.update(HF_HOME=str(WORK), HF_HUB_OFFLINE="1")

import onnx
import tiny

from gbm_mtl_commands.main import main
from modeling_gbm_mtl.training import train


def run(*words):
    assert main([str(word) for word in words]) == 0


def reviews(path, count, seed):
    path.write_text("".join(json.dumps(row) + "\n" for row in tiny.reviews(count, seed)))
    return str(path)


def keep(folder, name, *patterns):
    (HERE / name).mkdir(parents=True)
    for path in (path for pattern in patterns for path in folder.glob(pattern)):
        shutil.copyfile(path, HERE / name / path.name)
        if path.name in ("recipe.yaml", "config.json"):
            text = path.read_text().replace(str(HERE), "/STORED").replace(str(WORK), "/STORED")
            (HERE / name / path.name).write_text(text)


encoder = tiny.make_encoder("bert", HERE / "encoder")
names = list(tiny.RECIPE_TASKS)
tasks = {name: task | {"neighbours": [names[names.index(name) - 1]]} for name, task in tiny.RECIPE_TASKS.items()}
common = {"encoder": encoder, "tower_heads": 2, "bf16": False, "use_cpu": True, "disable_tqdm": True}
few = reviews(HERE / "reviews.jsonl", 48, seed=1)

sources = {"reviews": {"train": reviews(WORK / "many.jsonl", 1600, seed=0), "validation": few}}
rates = {"learning_rate": 5e-3, "tower_learning_rate": 5e-3, "freeze_embeddings": False, "num_train_epochs": 2}
train({"tasks": tasks, "sources": sources}, output_dir=WORK / "model", tower_width=16, **common, **rates)
keep(WORK / "model", "checkpoint", "*.py", "*.safetensors", "config.json", "tokenizer*", "recipe.yaml")
run("export", HERE / "checkpoint", WORK / "export")
keep(WORK / "export", "export", "*")
graph = onnx.load(HERE / "export" / "model.onnx")
for node in graph.graph.node:
    del node.metadata_props[:]
onnx.save(graph, HERE / "export" / "model.onnx")
texts = ["Lovely garden, filthy pool.", "the wine list was great but the soup was cold!!!", "Time flies here.", ""]
(HERE / "texts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
for suffix in ("jsonl", "csv"):
    run("predict", HERE / "checkpoint", HERE / "texts.jsonl", "--output", HERE / f"predictions.{suffix}")
run("evaluate", HERE / "checkpoint", "--test_file", few, "--output", WORK / "scores.json")
scores = json.loads((WORK / "scores.json").read_text())
(HERE / "scores.json").write_text(json.dumps({k: v for k, v in scores.items() if k != "analysis"}, indent=1) + "\n")

# Plain SGD, since Adam would magnify the rounding differences between processors.
steps = {"optim": "sgd", "learning_rate": 0.1, "tower_learning_rate": 0.3, "max_steps": 6, "max_train_examples": 40}
sources = {"a": {"train": few}, "b": {"train": few, "hold_out": 0.5}}
train({"tasks": tasks, "sources": sources}, output_dir=WORK / "seeded", tower_width=8, schedule="sampled", **common, **steps)
keep(WORK / "seeded", "seeded_run", "*.safetensors", "recipe.yaml")

# A run's folder name holds the encoder's name, which a Hub id keeps the same on every machine.
cache = WORK / "hub" / "models--tiny--encoder"
shutil.copytree(encoder, cache / "snapshots" / ("0" * 40))
(cache / "refs").mkdir()
(cache / "refs" / "main").write_text("0" * 40)
flags = ["--task", "sample", "--encoder", "tiny/encoder", "--tower_width", 8, "--tower_heads", 2, "--max_steps", 2]
run("study", "ablation", "--rows", "hard_sharing", "full", "alone", "--seeds", 1, *flags, "--output_dir", WORK / "study")
keep(WORK / "study", "study", "ablation.json")
for folder in (WORK / "study" / "runs").glob("*/"):
    keep(folder, f"study/runs/{folder.name}", "study_run.json")

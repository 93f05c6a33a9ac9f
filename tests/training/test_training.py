import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import datasets
import psutil
import pytest
import tiny
import torch
import yaml
from safetensors.torch import load_file
from transformers import AutoTokenizer

from modeling_gbm_mtl import UsageError
from modeling_gbm_mtl.corpora.training_arguments import BALANCERS
from modeling_gbm_mtl.runtime import hardware
from modeling_gbm_mtl.training import GbmMtlTrainer, GbmMtlTrainingArguments, run

ROOT = Path(__file__).parents[2]


def weights(folder):
    return load_file(folder / "model.safetensors")


def history(folder):
    return json.loads((folder / "trainer_state.json").read_text())["log_history"]


def scores(folder):
    results = json.loads((folder / "all_results.json").read_text())
    return {key: value for key, value in results.items() if not key.startswith("train_")}


@pytest.fixture(scope="module")
def recipe(tmp_path_factory, write_jsonl):
    """Two sources that label different tasks. With batches of 8, an epoch has 10 steps."""
    folder = tmp_path_factory.mktemp("recipe")
    for name, count, keys in (("spans", 33, ("text", "aspect", "opinion")), ("tags", 11, ("text", "metaphor"))):
        write_jsonl(folder / f"{name}.jsonl", [{key: row[key] for key in keys} for row in tiny.reviews(count, seed=1)])
    tasks = {name: tiny.RECIPE_TASKS[name] for name in ("aspect", "polarity", "metaphor")}
    sources = {name: dict.fromkeys(["train", "validation", "test"], f"{name}.jsonl") for name in ("spans", "tags")}
    training = {
        "num_train_epochs": 3,
        "per_device_train_batch_size": 8,
        "learning_rate": 0.01,
        "tower_learning_rate": 0.02,
    }
    (folder / "recipe.yaml").write_text(
        yaml.safe_dump({"tasks": tasks, "sources": sources, "training": training, "keep_leaks": True})
    )
    return folder / "recipe.yaml"


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, recipe, tiny_flags):
    from gbm_mtl_commands.main import main

    folder = tmp_path_factory.mktemp("unbroken")
    flags = ["--save_steps", "4", "--save-total-limit", "99", "--logging_steps", "2", "--output_dir", str(folder)]
    assert main(["train", "--task", str(recipe), *tiny_flags, *flags]) == 0
    return folder


@pytest.mark.slow
def test_the_best_checkpoint_is_left_at_the_top(unbroken):
    evaluations = [entry for entry in history(unbroken) if "eval_score" in entry]
    assert [entry["step"] for entry in evaluations] == [10, 20, 30]
    best = max(evaluations, key=lambda entry: entry["eval_score"])
    assert best["eval_score"] == pytest.approx(
        (best["eval_aspect_f1"] + best["eval_aspect_polarity_f1"] + best["eval_metaphor_f1"]) / 3
    )
    torch.testing.assert_close(weights(unbroken), weights(unbroken / f"checkpoint-{best['step']}"), rtol=0, atol=0)
    assert scores(unbroken)["eval_aspect_f1"] == best["eval_aspect_f1"] > 0
    assert not any(key.startswith("test_") for entry in history(unbroken) for key in entry)


@pytest.mark.slow
def test_an_earlier_checkpoint_wins_if_it_scored_better(recipe, tiny_flags, cli, tmp_path, monkeypatch):
    falling = iter([0.2, 0.9, 0.1])
    monkeypatch.setattr("modeling_gbm_mtl.training.evaluating.fmean", lambda _: next(falling))
    cli("train", "--task", recipe, *tiny_flags, "--output_dir", tmp_path)
    torch.testing.assert_close(weights(tmp_path), weights(tmp_path / "checkpoint-20"), rtol=0, atol=0)


@pytest.mark.slow
def test_each_tasks_loss_is_logged(unbroken):
    first = history(unbroken)[0]
    assert 2 * first["loss"] == pytest.approx(first["aspect_loss"] + first["polarity_loss"] + first["metaphor_loss"])


@pytest.mark.parametrize(("last_whole", "cut_off"), [(12, None), (10, 12), (20, 24), (0, 4)])
@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_weights(unbroken, cli, tmp_path, last_whole, cut_off):
    shutil.copy(unbroken / "recipe.yaml", tmp_path)
    for checkpoint in unbroken.glob("checkpoint-*"):
        step = int(checkpoint.name.split("-")[1])
        if step <= last_whole or step == cut_off:
            shutil.copytree(checkpoint, tmp_path / checkpoint.name)
    if cut_off:
        os.truncate(tmp_path / f"checkpoint-{cut_off}" / "trainer_state.json", 10)
        os.truncate(tmp_path / f"checkpoint-{cut_off}" / "model.safetensors", 10)
    cli("train", "--resume_from_checkpoint", tmp_path)
    torch.testing.assert_close(weights(tmp_path / "checkpoint-30"), weights(unbroken / "checkpoint-30"), rtol=0, atol=0)
    assert scores(tmp_path) == scores(unbroken)


@pytest.mark.slow
def test_the_last_epochs_are_averaged_also_across_a_kill(recipe, tiny_flags, cli, tmp_path):
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    flags = ["--average_epochs", 2, "--save_steps", 5, "--save_total_limit", 9, "--eval_strategy", "no"]
    cli("train", "--task", recipe, *tiny_flags, *flags, "--output_dir", whole)
    second, third = weights(whole / "checkpoint-20"), weights(whole / "checkpoint-30")
    torch.testing.assert_close(weights(whole), {name: (second[name] + third[name]) / 2 for name in second})
    assert "mean of the last 2 epochs" in (whole / "README.md").read_text()

    shutil.copytree(whole / "checkpoint-20", killed / "checkpoint-20")
    shutil.copy(whole / "recipe.yaml", killed)
    cli("train", "--resume_from_checkpoint", killed)
    torch.testing.assert_close(weights(killed), weights(whole), rtol=0, atol=0)


@pytest.mark.slow
def test_a_run_can_end_part_of_the_way_back_to_its_start(unbroken, recipe, cli, tmp_path):
    flags = ["--init_from", unbroken, "--pull_back", 0.25, "--max_steps", 3, "--bf16", "false", "--use_cpu"]
    cli("train", "--task", recipe, *flags, "--output_dir", tmp_path)
    start, end = weights(unbroken), weights(tmp_path / "checkpoint-3")
    assert any(not torch.equal(start[name], end[name]) for name in end)
    torch.testing.assert_close(weights(tmp_path), {name: end[name].lerp(start[name], 0.25) for name in end})


@pytest.mark.slow
def test_a_run_shorter_than_its_average_leaves_its_first_epoch_out(recipe, tiny_flags, cli, tmp_path):
    flags = ["--average_epochs", 6, "--max_steps", 12, "--eval_strategy", "no"]
    cli("train", "--task", recipe, *tiny_flags, *flags, "--output_dir", tmp_path)
    torch.testing.assert_close(weights(tmp_path), weights(tmp_path / "checkpoint-12"))


@pytest.mark.slow
def test_the_saved_recipe_repeats_the_run_in_a_fresh_folder(unbroken, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs" / "recipe-1").mkdir(parents=True)
    printed = cli("train", "--task", unbroken / "recipe.yaml")
    torch.testing.assert_close(weights(tmp_path / "runs" / "recipe-2"), weights(unbroken), rtol=0, atol=0)
    assert json.loads(printed.out)["test_aspect_f1"] == round(scores(unbroken)["test_aspect_f1"], 4)


@pytest.mark.slow
def test_another_run_is_never_overwritten(unbroken, recipe, tiny_flags, cli):
    before = {path: path.stat().st_mtime_ns for path in unbroken.rglob("*")}
    flags = ["train", "--task", recipe, *tiny_flags, "--output_dir", unbroken]
    assert "is not empty" in cli(*flags, code=2).err
    assert "other settings for: seed" in cli(*flags, "--seed", 7, "--resume_from_checkpoint", code=2).err
    assert {path: path.stat().st_mtime_ns for path in unbroken.rglob("*")} == before


@pytest.mark.slow
def test_a_run_goes_on_only_in_the_precision_that_it_began_in(recipe, encoder, tmp_path, monkeypatch):
    def prepared(capability, **flags):
        monkeypatch.setattr(hardware.torch.cpu, "get_capabilities", lambda: {capability: True})
        return tiny.prepared_trainer(recipe, encoder=encoder, use_cpu=True, output_dir=tmp_path, **flags)

    assert prepared("avx2").accelerator.mixed_precision == "no"
    with pytest.raises(UsageError, match="begun in fp32, and would go on in bf16"):
        prepared("avx512_bf16", resume_from_checkpoint=str(tmp_path))
    prepared("avx512_bf16", resume_from_checkpoint=str(tmp_path), bf16=False, fp16=False)


@pytest.mark.slow
def test_a_second_run_on_a_folder_is_refused_and_a_killed_runs_lock_is_not(
    recipe, tiny_flags, cli, tmp_path, monkeypatch
):
    flags, save, refusals = (
        ["train", "--task", recipe, *tiny_flags, "--max_steps", 1, "--output_dir", tmp_path],
        run.finish,
        [],
    )

    def save_beside_a_second_run(*args):
        refusals.append(cli(*flags, "--resume_from_checkpoint", code=2).err)
        return save(*args)

    monkeypatch.setattr(run, "finish", save_beside_a_second_run)
    (tmp_path / "_lock").touch()
    cli(*flags)
    assert "Another run is writing" in refusals[0]
    assert not (tmp_path / "_lock").exists()


@pytest.mark.parametrize(
    ("launchers", "words", "flags", "precision"),
    [
        ("bf16", ["--mixed_precision", "bf16"], {"bf16": False}, "no"),
        ("bf16", ["--mixed_precision", "bf16"], {}, "bf16"),
        ("no", ["--mixed-precision=no"], {}, "no"),
        ("no", ["--mixed_precision", "no"], {"bf16": True}, "bf16"),
        ("no", [], {}, "bf16"),
    ],
)
def test_a_flag_beats_the_launchers_precision(
    recipe, encoder, tmp_path, monkeypatch, caplog, launchers, words, flags, precision
):
    caplog.set_level("INFO")
    monkeypatch.setattr(hardware.torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    monkeypatch.setattr(psutil.Process, "cmdline", lambda _: ["accelerate", "launch", *words])
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", launchers)
    trainer = tiny.prepared_trainer(recipe, encoder=encoder, use_cpu=True, output_dir=tmp_path, threads=1, **flags)
    assert trainer.accelerator.mixed_precision == precision
    assert f"in {'fp32' if precision == 'no' else precision}," in caplog.text


def test_of_two_gpus_one_is_used(encoder, tmp_path, caplog):
    arguments = GbmMtlTrainingArguments(tmp_path, use_cpu=True, per_device_train_batch_size=8)
    arguments._n_gpu = 2
    GbmMtlTrainer(tiny.make_model(encoder), arguments, processing_class=AutoTokenizer.from_pretrained(encoder))
    assert (arguments.n_gpu, arguments.train_batch_size) == (1, 8)
    assert "accelerate launch --multi_gpu" in caplog.text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--max_step", "3"], "Did you mean '--max_steps'"),
        (["--max_steps", "many"], "invalid int"),
        (["--bridge", "gated"], "Did you mean 'gate'"),
        (["--encoder", "no/such-encoder"], "encoder 'no/such-encoder' cannot be loaded"),
        (["--language", "zz"], "language 'zz'"),
        (["--seed", "-1"], "seed must be at least 0"),
        (["--label_smoothing_factor", "0.1"], "not supported"),
        (["--report_to", "no_such_tracker"], "installed tracker"),
        (["--select_by", "aspect_f2"], "Did you mean 'aspect_f1'"),
        (["--fp16"], "needs a GPU"),
        (["--metric_for_best_model", "f1"], "select_by"),
        (["--resume_from_checkpoint", "nowhere"], "no such folder"),
    ],
)
def test_a_mistake_exits_with_2_and_leaves_no_folder(recipe, tiny_flags, cli, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    assert message in cli("train", "--task", recipe, *tiny_flags, *flags, code=2).err
    assert not list(tmp_path.iterdir())


def own_trainer(encoder, folder, **arguments):
    model = tiny.make_model(encoder, tower_dropout=0.0)
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
    data = datasets.Dataset.from_list([next(row for row in tiny.reviews(9) if row["aspect"])] * 8)
    arguments = GbmMtlTrainingArguments(folder, use_cpu=True, save_strategy="no", report_to="none", **arguments)
    return GbmMtlTrainer(
        model, arguments, processing_class=AutoTokenizer.from_pretrained(encoder), train_dataset=data, eval_dataset=data
    )


@pytest.mark.slow
def test_the_trainer_works_on_its_own_with_two_learning_rates(encoder, tmp_path):
    trainer = own_trainer(encoder, tmp_path, learning_rate=0.0, tower_learning_rate=0.02, num_train_epochs=25)
    before = {name: each.clone() for name, each in trainer.model.state_dict().items()}
    trainer.train()
    changed = {name.split(".")[0] for name, each in trainer.model.state_dict().items() if not each.equal(before[name])}
    assert changed == {"towers", "heads"}
    assert trainer.evaluate()["eval_aspect_polarity_f1"] == 1


@pytest.mark.slow
def test_accumulation_does_not_multiply_the_loss(encoder, tmp_path):
    whole, parts = (
        own_trainer(
            encoder, tmp_path, max_steps=1, per_device_train_batch_size=8 // n, gradient_accumulation_steps=n
        ).train()
        for n in (1, 4)
    )
    assert parts.training_loss == pytest.approx(whole.training_loss, rel=1e-4)


@pytest.mark.slow
def test_step_decay(encoder, tmp_path):
    schedule = {"learning_rate": 1e-3, "step_decay_epochs": 2, "step_decay_factor": 0.1, "num_train_epochs": 3}
    trainer = own_trainer(encoder, tmp_path, per_device_train_batch_size=4, logging_steps=1, **schedule)
    trainer.train()
    assert [entry["learning_rate"] for entry in trainer.state.log_history[:-1]] == pytest.approx(
        [1e-3] * 4 + [1e-4] * 2
    )


@pytest.mark.slow
def test_accelerate_launch_uses_every_core(recipe, tiny_flags, tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--num_processes", "1", ROOT / "run_mtl.py"]
    flags = ["--task", recipe, *tiny_flags, "--max_steps", "1", "--output_dir", tmp_path]
    done = subprocess.run([*launch, *flags], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert f"with {hardware.usable_cores()} thread(s)" in done.stderr


def in_two_processes(*runs):
    """One launch for all the runs, since starting it takes most of the time."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc_per_node=2", "--master_addr=127.0.0.1"]
    commands = [["train", *map(str, flags)] for flags in runs]
    code = f"from gbm_mtl_commands.main import main\nassert not any(map(main, {commands}))"
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
    done = subprocess.run(
        [*launch, f"--master_port={port}", "--no-python", sys.executable, "-c", code],
        cwd=ROOT,
        env=environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr


BALANCINGS = {
    "fixed": [],
    "uncertainty": ["--schedule", "summed", "--gradient_accumulation_steps", 2],
    "pcgrad": ["--gradient_accumulation_steps", 2, "--log_gradient_cosines", "--logging_steps", 2],
}


@pytest.fixture(scope="module")
def two_processes(recipe, tiny_flags, encoder, tmp_path_factory):
    """A run without dropout for each balancer, and one with dropout that is then resumed."""
    folder = tmp_path_factory.mktemp("two")
    steady = Path(shutil.copytree(encoder, folder / "encoder"))
    config = json.loads((steady / "config.json").read_text())
    (steady / "config.json").write_text(
        json.dumps(config | {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0})
    )
    # Adam would blow rounding noise up where a gradient is zero.
    common = ["--task", recipe, *tiny_flags, "--encoder", steady, "--tower_dropout", 0, "--optim", "sgd"]
    common += ["--learning_rate", 0.1, "--tower_learning_rate", 0.3, "--num_train_epochs", 2]
    flags = {name: [*common, "--balancer", name, *own] for name, own in BALANCINGS.items()}
    half = ["--per_device_train_batch_size", 4]
    saving = ["--task", recipe, *tiny_flags, *half, "--save_steps", 13, "--save_total_limit", 9]
    in_two_processes(
        *([*own, *half, "--output_dir", folder / name] for name, own in flags.items()),
        [*saving, "--output_dir", folder / "whole"],
        [*saving, "--output_dir", folder / "rest", "--resume_from_checkpoint", folder / "whole" / "checkpoint-13"],
    )
    return folder, flags


@pytest.mark.parametrize("balancer", BALANCERS)
@pytest.mark.slow
def test_two_processes_match_one_at_the_same_total_batch(two_processes, cli, tmp_path, balancer):
    folder, flags = two_processes
    cli("train", *flags[balancer], "--output_dir", tmp_path)
    torch.testing.assert_close(weights(folder / balancer), weights(tmp_path), atol=1e-4, rtol=1e-3)
    assert 0 < scores(tmp_path)["eval_metaphor_accuracy"] < 1
    # 33 and 11 examples, which do not halve.
    assert scores(folder / balancer) == pytest.approx(scores(tmp_path), abs=1e-3)


@pytest.mark.slow
def test_two_processes_resume_exactly(two_processes):
    folder, _ = two_processes
    assert not (folder / "rest" / "checkpoint-10").exists()
    torch.testing.assert_close(*(weights(folder / run / "checkpoint-30") for run in ("rest", "whole")), rtol=0, atol=0)

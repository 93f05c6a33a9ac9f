import copy
import json
import re
from concurrent.futures import Future
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import ModelCard
from loopback_hub import loopback_hub

from modeling_gbm_mtl.training import GbmMtlTrainingArguments, train

TOKEN = "hf_made_up_for_this_test"


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["end", "every_save", "checkpoint", "all_checkpoints"])
def test_the_token_is_in_no_file_and_a_new_branch_is_made(strategy, encoder, reviews_file, tmp_path, monkeypatch):
    branches, uploads = [], []

    def holding_the_token():
        return [path.name for path in tmp_path.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]

    def upload_folder(*, folder_path, token, revision, **_):
        assert Path(folder_path).is_relative_to(tmp_path) and revision in branches
        uploads.append((token, holding_the_token()))
        (done := Future()).set_result(None)
        return done

    hub = SimpleNamespace(create_repo=lambda name, **_: SimpleNamespace(repo_id=name), upload_folder=upload_folder)
    monkeypatch.setattr("transformers.trainer.hf_api", lambda: hub)
    monkeypatch.setattr(
        "modeling_gbm_mtl.training.trainer.create_branch", lambda *_, branch, **__: branches.append(branch)
    )
    pushing = {"push_to_hub": True, "hub_model_id": "me/it", "hub_token": TOKEN, "hub_strategy": strategy}
    recipe = {"tasks": {"mood": {"kind": "label"}}, "sources": {"own": {"train": reviews_file}}, "num_blocks": 0}
    train(recipe, encoder=encoder, max_steps=1, use_cpu=True, output_dir=tmp_path, hub_revision="v2", **pushing)
    assert uploads == [(TOKEN, [])] * {"end": 1, "every_save": 2}.get(strategy, 3)
    assert not holding_the_token()


def test_a_copy_of_the_arguments_keeps_the_token(tmp_path):
    arguments = GbmMtlTrainingArguments(tmp_path, hub_token=TOKEN, use_cpu=True)
    assert copy.copy(arguments).hub_token == copy.deepcopy(arguments).hub_token == TOKEN


@pytest.mark.slow
def test_the_cards_metadata_is_ascii_and_fits_the_tasks(encoder, reviews_file, tmp_path):
    sources = {name: {"train": reviews_file} for name in ("reseñas", "评论")}
    recipe = {"tasks": {"mood": {"kind": "label"}}, "sources": sources, "num_blocks": 0}
    train(recipe, encoder=encoder, max_steps=1, use_cpu=True, output_dir=tmp_path)
    data = ModelCard.load(tmp_path / "README.md").data
    assert {data.pipeline_tag} == {each.task_type for each in data.eval_results} == {"text-classification"}
    assert {(each.dataset_type, each.dataset_name) for each in data.eval_results} == {("resenas", "reseñas + 评论")}
    assert all(each.metric_type.isascii() for each in data.eval_results)


def test_the_card_holds_the_results_as_hub_metadata(checkpoint):
    card = ModelCard.load(checkpoint / "README.md")
    results = json.loads((checkpoint / "all_results.json").read_text())
    listed = {(each.dataset_split, each.metric_type): each.metric_value for each in card.data.eval_results}
    assert listed["test", "stars_mae"] == round(results["test_stars_mae"], 4)
    assert listed["validation", "aspect_f1"] == round(results["eval_aspect_f1"], 4)
    assert all(f"## {section}" in card.text for section in ("Use", "Scores", "Data", "Settings", "Limits"))
    assert str(checkpoint.parents[1]) not in card.content


@pytest.mark.slow
def test_a_pushed_model_runs_its_cards_snippet_without_the_package(checkpoint, tiny_flags, python, tmp_path):
    with loopback_hub() as hub:
        environment = {
            "HF_ENDPOINT": hub.url,
            "HF_TOKEN": "hf_dummy",
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        flags = [
            "train",
            "--task",
            "sample",
            *tiny_flags,
            "--max_steps",
            "2",
            "--push_to_hub",
            "--hub_model_id",
            "me/trained",
        ]
        python(
            f"""
from gbm_mtl_commands.main import main
assert main({flags!r}) == 0
import modeling_gbm_mtl, transformers
transformers.AutoModel.from_pretrained({str(checkpoint)!r}).push_to_hub("me/loaded")
""",
            HF_HOME=str(tmp_path / "pusher"),
            **environment,
        )
        wanted = {path.name for path in checkpoint.iterdir() if path.is_file()} - {"trainer_state.json"}
        for files in (hub.repos["me/trained"], hub.repos["me/loaded"]):
            assert files.keys() - {"trainer_state.json"} == wanted
            assert b"model-index" in files["README.md"]
        cards = [hub.repos[name]["README.md"].decode() for name in ("me/trained", "me/loaded")]
        assert "model-labelled" in cards[0]
        snippets = "".join(re.search(r"```python\n(.*?)```", card, re.DOTALL)[1] for card in cards)
        second = 'print(analyse("great pizza")["aspect"][0]["text"])'
        printed = python(snippets + second, package=False, HF_HOME=str(tmp_path / "puller"), **environment)
    assert printed.startswith("{'text': 'Sharp screen, weak speakers.', 'aspect': [")
    assert printed.endswith("\npizza\n")

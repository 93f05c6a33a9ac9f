import copy
import json
import re
from concurrent.futures import Future
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import ModelCard
from loopback_hub import loopback_hub

from modeling_gbm_mtl.corpora.recipe_file import read_yaml
from modeling_gbm_mtl.model.local_paths import remove_local_paths
from modeling_gbm_mtl.training import GbmMtlTrainingArguments, publishing, train

TOKEN = "hf_made_up_for_this_test"


@pytest.mark.slow
@pytest.mark.parametrize(("strategy", "pushes"), [("end", 1), ("every_save", 2), ("all_checkpoints", 3)])
def test_no_token_and_no_local_path_is_uploaded(strategy, pushes, encoder, reviews_file, tmp_path, monkeypatch):
    branches, uploads = [], []

    def holding(folder, secret):
        return [
            path.name for path in Path(folder).rglob("*") if path.is_file() and secret.encode() in path.read_bytes()
        ]

    def upload_folder(*, folder_path, token, revision, **_):
        assert revision in branches and not list(Path(folder_path).rglob("_*"))
        assert list(Path(folder_path).rglob("model.safetensors"))
        uploads.append((token, holding(folder_path, TOKEN) + holding(folder_path, str(Path(encoder).parent))))
        (done := Future()).set_result(None)
        return done

    hub = SimpleNamespace(create_repo=lambda name, **_: SimpleNamespace(repo_id=name))
    monkeypatch.setattr("transformers.trainer.hf_api", lambda: hub)
    monkeypatch.setattr(publishing, "upload_folder", upload_folder)
    monkeypatch.setattr(publishing, "create_branch", lambda *_, branch, **__: branches.append(branch))
    pushing = {"push_to_hub": True, "hub_model_id": "me/it", "hub_token": TOKEN, "hub_strategy": strategy}
    source = {"train": reviews_file, "validation": reviews_file}
    recipe = {"tasks": {"mood": {"kind": "label"}}, "sources": {"own": source}, "num_blocks": 0, "keep_leaks": True}
    train(recipe, encoder=encoder, max_steps=1, use_cpu=True, output_dir=tmp_path, hub_revision="v2", **pushing)
    assert uploads == [(TOKEN, [])] * pushes
    assert not holding(tmp_path, TOKEN) and not list(tmp_path.glob("_upload*"))
    assert str(reviews_file) in (tmp_path / "recipe.yaml").read_text()


def test_a_published_recipe_keeps_names_and_labels(tmp_path):
    tasks = {"forum": {"kind": "label", "labels": ["/r/food", "1e5", "no"]}}
    private = {"data_dir": "/home/ann/data", "init_from": "/home/ann/first", "unlabelled": [r"C:\Users\ann\more.csv"]}
    (tmp_path / "recipe.yaml").write_text(json.dumps({"tasks": tasks, "encoder": "org/name"} | private))
    remove_local_paths(tmp_path)
    published = {"tasks": tasks, "encoder": "org/name", "init_from": "first", "unlabelled": ["more.csv"]}
    assert read_yaml(tmp_path / "recipe.yaml") == published


def test_a_copy_of_the_arguments_keeps_the_token(tmp_path):
    arguments = GbmMtlTrainingArguments(tmp_path, hub_token=TOKEN, use_cpu=True)
    assert copy.copy(arguments).hub_token == copy.deepcopy(arguments).hub_token == TOKEN


@pytest.mark.slow
def test_the_cards_metadata_is_ascii_and_fits_the_tasks(encoder, reviews_file, tmp_path):
    sources = {name: {"train": reviews_file} for name in ("reseñas", "评论")}
    recipe = {"tasks": {"mood": {"kind": "label"}}, "sources": sources, "num_blocks": 0, "keep_leaks": True}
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
        wanted = {path.name for path in checkpoint.glob("[!_]*") if path.is_file()} - {"trainer_state.json"}
        for files in (hub.repos["me/trained"], hub.repos["me/loaded"]):
            assert files.keys() - {"trainer_state.json"} == wanted
            assert b"model-index" in files["README.md"]
            assert [name for name, data in files.items() if bytes(checkpoint.parents[1]) in data] == []
        cards = [hub.repos[name]["README.md"].decode() for name in ("me/trained", "me/loaded")]
        assert "model-labelled" in cards[0]
        snippets = "".join(re.search(r"```python\n(.*?)```", card, re.DOTALL)[1] for card in cards)
        second = 'print(analyse("great pizza")["aspect"][0]["text"])'
        printed = python(snippets + second, package=False, HF_HOME=str(tmp_path / "puller"), **environment)
    assert printed.startswith("{'text': 'Sharp screen, weak speakers.', 'aspect': [")
    assert printed.endswith("\npizza\n")

import json
import re

from huggingface_hub import ModelCard
from loopback_hub import loopback_hub


def test_the_card_holds_the_results_as_hub_metadata(checkpoint):
    card = ModelCard.load(checkpoint / "README.md")
    results = json.loads((checkpoint / "all_results.json").read_text())
    listed = {(each.dataset_split, each.metric_type): each.metric_value for each in card.data.eval_results}
    assert listed["test", "stars_mae"] == round(results["test_stars_mae"], 4)
    assert listed["validation", "aspect_f1"] == round(results["eval_aspect_f1"], 4)
    assert all(f"## {section}" in card.text for section in ("Use", "Scores", "Data", "Settings", "Limits"))
    assert str(checkpoint.parents[1]) not in card.content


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

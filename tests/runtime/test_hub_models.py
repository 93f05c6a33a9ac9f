"""Models that are named by their id on the Hub, against a Hub on loopback."""

from pathlib import Path

import loopback_hub
import pytest
from huggingface_hub import ModelCard, constants, hf_api
from transformers import AutoModel, pipeline

from modeling_gbm_mtl import GbmMtlForTokenClassification, UsageError, load
from modeling_gbm_mtl.corpora.recipe_file import saved_recipe
from modeling_gbm_mtl.runtime.checkpoints import load_tokenizer

RELEASE = Path(__file__).parents[1] / "compatibility/release_de0ac89"


@pytest.fixture
def hub(checkpoint, tmp_path, monkeypatch):
    """It holds me/model. Its `rule` may answer a request in place of the Hub, by returning True."""
    serve = loopback_hub._Handler.do_GET
    for method in ("do_GET", "do_HEAD"):
        monkeypatch.setattr(loopback_hub._Handler, method, lambda asked: asked.server.rule(asked) or serve(asked))
    monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda _: None)
    with loopback_hub.loopback_hub() as server:
        server.rule, server.repos["me/model"] = lambda _: False, files_in(checkpoint)
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        settings = {"ENDPOINT": server.url, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_OFFLINE": False}
        for name, value in (settings | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": True}).items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(hf_api.api, "endpoint", server.url)
        yield server


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_a_revision_follows_an_at_sign(hub):
    def lacks_main(asked):
        return "/main" in asked.path and not asked.reply({}, 404, X_Error_Code="RevisionNotFound")

    hub.rule = lacks_main
    assert load("me/model@v2")("great pizza")["aspect"][0]["text"] == "pizza"
    assert load_tokenizer("me/model@v2").cls_token == "[CLS]" and "aspect" in saved_recipe("me/model@v2")["tasks"]
    with pytest.raises(UsageError, match="'me/model' cannot be loaded"):
        load("me/model")


def test_a_dropped_connection_is_not_taken_for_a_missing_file(hub, tmp_path):
    hub.rule = lambda asked: asked.path.endswith("/tokenizer.json")  # It is closed with no answer.
    with pytest.raises(OSError, match=r"could not be reached for tokenizer\.json"):
        GbmMtlForTokenClassification.from_pretrained("me/model")
    with pytest.raises(UsageError, match=r"could not be reached for tokenizer\.json"):
        load("me/model")

    hub.rule = lambda _: False
    del hub.repos["me/model"]["all_results.json"]
    GbmMtlForTokenClassification.from_pretrained("me/model")
    hub.rule = lambda _: True  # The cache now has each file, or knows that there is none.
    GbmMtlForTokenClassification.from_pretrained("me/model").save_pretrained(tmp_path / "saved")
    assert (tmp_path / "saved/tokenizer.json").read_bytes() == hub.repos["me/model"]["tokenizer.json"]


def test_an_export_is_told_from_a_checkpoint(hub):
    hub.repos["me/export"] = files_in(RELEASE / "export")
    assert load("me/export")("great pizza") == load(RELEASE / "export")("great pizza")
    with pytest.raises(ValueError, match="is an ONNX export"):
        AutoModel.from_pretrained("me/export")


def test_a_private_checkpoint_is_pushed_on_with_its_tokenizer_and_card(hub, checkpoint, tmp_path):
    def wants_a_token(asked):
        is_refused = "me/model" in asked.path and asked.headers["Authorization"] != "Bearer hf_own"
        return is_refused and not asked.reply({}, 401, X_Error_Code="RepoNotFound")

    hub.rule = wants_a_token
    model = AutoModel.from_pretrained("me/model", token="hf_own")
    assert pipeline("gbm-mtl", model=model)("cold soup")["aspect"][0]["text"] == "soup"
    model.push_to_hub("me/tagged", tags=["tea"], commit_message="Tea", private=True, token="hf_own")
    model.save_pretrained(tmp_path / "saved", push_to_hub=True, repo_id="me/saved", token="hf_own")
    for name in ("me/tagged", "me/saved"):
        assert hub.repos[name]["tokenizer.json"] == (checkpoint / "tokenizer.json").read_bytes()
        assert b"## Scores" in hub.repos[name]["README.md"]
    card = ModelCard(hub.repos["me/tagged"]["README.md"].decode())
    assert card.data.tags == [*ModelCard.load(checkpoint / "README.md").data.tags, "tea"]

import json
import shutil

import pytest
import tiny
import torch
from transformers import AutoModel, AutoTokenizer, pipeline

from modeling_gbm_mtl.training.tokenizer import checkpoint_tokenizer


@pytest.mark.slow
def test_save_load_save_load_without_the_package_spacy_or_the_network(checkpoint, python, tmp_path):
    shutil.copytree(checkpoint, tmp_path / "first", ignore=shutil.ignore_patterns("checkpoint-*"))
    printed = python(
        """
sys.modules["spacy"] = None
import json, shutil
from transformers import AutoModel, AutoModelForTokenClassification, AutoTokenizer
for auto, source, target in ((AutoModel, "first", "second"), (AutoModelForTokenClassification, "second", "third")):
    model, info = auto.from_pretrained(source, trust_remote_code=True, output_loading_info=True)
    assert not any(info.values()), info
    batch = AutoTokenizer.from_pretrained(source, trust_remote_code=True)("the soup was cold", return_tensors="pt")
    print(json.dumps({task: logits.tolist() for task, logits in model(**batch).task_logits.items()}))
    model.save_pretrained(target)
    shutil.rmtree(source)
""",
        package=False,
    )
    batch = AutoTokenizer.from_pretrained(checkpoint)("the soup was cold", return_tensors="pt")
    expected = AutoModel.from_pretrained(checkpoint)(**batch).task_logits
    first, second = ({k: torch.tensor(v) for k, v in json.loads(line).items()} for line in printed.splitlines())
    torch.testing.assert_close(first, expected)
    torch.testing.assert_close(second, expected)
    code = {path.name for path in checkpoint.glob("*.py")}
    assert (
        {path.name for path in (tmp_path / "third").glob("*.py")} == code >= {"pipeline_gbm_mtl.py", "segmentation.py"}
    )


def test_a_checkpoint_holds_no_pickle(checkpoint):
    endings = {path.suffix for path in checkpoint.iterdir() if path.is_file()}
    assert endings == {".json", ".safetensors", ".py", ".md", ".yaml", ".txt"}


def test_the_stock_pipeline_gives_the_models_own_labels(checkpoint):
    model = AutoModel.from_pretrained(checkpoint, config=_with_main_task(checkpoint, "metaphor"))
    assert model.config.id2label == {0: "O", 1: "metaphor"}
    stock = pipeline("token-classification", model=model, tokenizer=str(checkpoint), aggregation_strategy="first")
    (found,) = stock("Time flies here.")
    (own,) = pipeline("gbm-mtl", model=str(checkpoint), trust_remote_code=True)("Time flies here.")["metaphor"]
    assert (found["entity_group"], found["start"], found["end"]) == (own["label"], own["start"], own["end"])
    assert found["score"] == pytest.approx(own["score"], abs=1e-5)


def _with_main_task(checkpoint, task):
    from modeling_gbm_mtl import GbmMtlConfig

    return GbmMtlConfig.from_dict(json.loads((checkpoint / "config.json").read_text()) | {"main_task": task})


@pytest.mark.slow
def test_help_loads_no_library_and_the_package_loads_no_trainer(python):
    printed = python(
        """
import contextlib, io, sys
from gbm_mtl_commands.main import main
for words in (["--help"], ["train", "--help"]):
    with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
        main(words)
print([name for name in ("torch", "transformers") if name in sys.modules])
import modeling_gbm_mtl
print([name for name in ("datasets", "transformers.trainer", "spacy") if name in sys.modules])
import gbm_mtl_commands.jobs
print([name for name in ("datasets", "transformers.trainer", "onnxruntime", "evaluate") if name in sys.modules])
"""
    )
    assert printed.split() == ["[]"] * 3


def test_a_model_of_whole_opinions_gives_the_stock_pipeline_its_aspects(tuples_checkpoint, tmp_path):
    """An earlier release's config names the polarities as the classes of `logits`."""
    folder = shutil.copytree(tuples_checkpoint, tmp_path / "old", ignore=shutil.ignore_patterns("checkpoint-*"))
    old = {"main_task": "opinion_tuples", "id2label": {0: "negative", 1: "positive"}, "format_version": 4}
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | old))
    stock = pipeline("token-classification", model=str(folder), aggregation_strategy="first")
    found = stock("great pizza but the soup was cold.")
    assert [(each["entity_group"], each["word"]) for each in found] == [("aspect", "pizza"), ("aspect", "soup")]


@pytest.mark.slow
def test_the_endpoint_handler_needs_only_the_checkpoint(tuples_checkpoint, python, tmp_path):
    printed = python(
        f"""
sys.path.insert(0, {str(tuples_checkpoint)!r})
from handler import EndpointHandler
handler = EndpointHandler({str(tuples_checkpoint)!r})
print(handler({{"inputs": ["the soup was cold."]}})[0]["opinion_tuples"][0]["polarity"]["label"])
print(handler({{"inputs": "the soup was cold.", "parameters": {{"threshold": 1}}}})["opinion_tuples"])
print(handler({{"inputs": "It was cold."}})["opinion_tuples"][0]["aspect"])
handler.analyse.model.save_pretrained("again")
""",
        package=False,
        PYTHONDONTWRITEBYTECODE="1",
    )
    assert printed.split() == ["negative", "[]", "None"]
    assert (tmp_path / "again/handler.py").is_file() and "spacy" in (tmp_path / "again/requirements.txt").read_text()


def test_a_revision_is_saved_and_served_with_its_own_tokenizer_and_card(encoders, tmp_path):
    repository = tmp_path / "cache" / "models--me--model"
    (repository / "refs").mkdir(parents=True)
    for revision, commit, family in (("main", "1" * 40, "bert"), ("v1", "2" * 40, "roberta")):
        model, snapshot = tiny.make_model(encoders[family], tiny.TASKS[:1]), repository / "snapshots" / commit
        model.save_pretrained(snapshot)
        checkpoint_tokenizer(encoders[family], model.config).save_pretrained(snapshot)
        (snapshot / "README.md").write_text(revision)
        (repository / "refs" / revision).write_text(commit)
    model = AutoModel.from_pretrained("me/model", revision="v1", cache_dir=tmp_path / "cache")
    model.save_pretrained(tmp_path / "saved")
    assert (tmp_path / "saved" / "README.md").read_text() == "v1"
    assert (tmp_path / "saved" / "tokenizer.json").read_bytes() == (snapshot / "tokenizer.json").read_bytes()
    assert pipeline("gbm-mtl", model=model).tokenizer.cls_token == "<s>"

import gc
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

ROOT = Path(__file__).parents[1]

# Before the Hugging Face libraries read them: tests use no network, and leave no cache behind.
# pytest-xdist's workers inherit these changes, so the user's own settings are handed down to them.
_OWN = {name: os.environ[name] for name in ("HF_HOME", "HF_HUB_OFFLINE") if name in os.environ}
_USERS_SETTINGS = json.loads(os.environ.setdefault("GBM_MTL_TESTS_USERS_SETTINGS", json.dumps(_OWN)))
_HOME = tempfile.TemporaryDirectory()
os.environ.update(HF_HOME=_HOME.name, HF_HUB_OFFLINE="1", HF_HUB_DISABLE_XET="1", OMP_NUM_THREADS="1")
os.environ.pop("GBM_MTL_DATA_DIR", None)
if "PYTEST_XDIST_WORKER" not in os.environ:  # The workers share it, so each included model is unpacked once.
    os.environ["HF_ASSETS_CACHE"] = str(Path(_HOME.name, "assets"))
os.environ["PYTHONPATH"] = os.pathsep.join([str(ROOT), str(ROOT / "tests" / "children")])
gc.set_threshold(100_000)  # As the commands do.
re._MAXCACHE = 4096  # Each from_pretrained compiles more patterns than the usual cache holds.

import jinja2  # noqa: E402
import pytest  # noqa: E402
from filelock import FileLock  # noqa: E402

jinja2.Environment.compile = cache(jinja2.Environment.compile)  # Each saved checkpoint compiles its card's template.

# These files have a few long tests, which would else leave one worker idle at the end.
_FIRST = ("test_ray.py", "test_app.py", "test_docs.py", "test_training.py", "test_pages.py")
# Makes importing this project fail, as it does where only transformers is installed.
WITHOUT_PACKAGE = "import sys; sys.modules.update(dict.fromkeys(['modeling_gbm_mtl', 'data_scripts']))\n"
_DOWNLOAD = """
import json, sys, huggingface_hub
for name, commit in json.loads(sys.argv[1]):
    for file in ("config.json", "model.safetensors", "tokenizer.json"):
        print(huggingface_hub.hf_hub_download(name, file, revision=commit))
"""


def pytest_collection_modifyitems(items):
    for item in items:
        if {"checkpoint", "tuples_checkpoint", "included_model", "public_data", "python"} & {*item.fixturenames}:
            item.add_marker(pytest.mark.slow)
    items.sort(key=lambda item: item.path.name not in _FIRST)


@pytest.fixture(scope="module", autouse=True)
def lasting_objects_set_aside():
    """Each training run ends with a full collection, which would go through every library's objects again."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def public_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """Gives a named folder, which `build` fills once for all of pytest-xdist's workers."""
    own = tmp_path_factory.getbasetemp()
    root = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def folder_of(name, build):
        folder, mark = root / name, root / f"{name}.built"
        with FileLock(root / f"{name}.lock"):
            if not mark.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                build(folder)
                mark.touch()
        return folder

    return folder_of


def _fetch(pins):
    """Puts encoders, each a name and a commit, into the tests' cache. If they cannot be had, the tests fail."""
    others = {name: value for name, value in os.environ.items() if name not in ("HF_HOME", "HF_HUB_OFFLINE")}
    command = [sys.executable, "-c", _DOWNLOAD, json.dumps(pins)]
    done = subprocess.run(command, env=others | _USERS_SETTINGS, capture_output=True, text=True)
    assert pins and not done.returncode, f"An encoder cannot be loaded from the Hub:\n{done.stderr}"
    Path(_HOME.name, "hub").mkdir(exist_ok=True)
    for repository in {Path(line).parents[2] for line in done.stdout.splitlines()}:
        if not (link := Path(_HOME.name, "hub", repository.name)).exists():
            link.symlink_to(repository)


@pytest.fixture(scope="session")
def sentence_encoders():
    from modeling_gbm_mtl.runtime.topics.encoder import PUBLISHED

    _fetch([*PUBLISHED.values()])


@pytest.fixture(scope="session")
def included_model(sentence_encoders):
    pins = [json.loads(path.read_bytes()) for path in ROOT.glob("modeling_gbm_mtl/runtime/included/*/encoder.json")]
    _fetch([(pin["name"], pin["commit"]) for pin in pins])
    return "included:reviews"


@pytest.fixture(scope="session")
def encoders(built_once):
    """By family. Each is built when a test first asks for it."""
    import tiny

    class Encoders(dict):
        def __missing__(self, family):
            return str(built_once(family, partial(tiny.make_encoder, family)))

    return Encoders()


@pytest.fixture(scope="session")
def encoder(encoders):
    return encoders["bert"]


@pytest.fixture(scope="session")
def write_jsonl():
    def write(path, rows):
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return write


@pytest.fixture(scope="session")
def reviews_file(tmp_path_factory, write_jsonl):
    import tiny

    return write_jsonl(tmp_path_factory.mktemp("data") / "reviews.jsonl", tiny.reviews(80, seed=5))


@pytest.fixture(scope="session")
def tiny_flags(encoder):
    return ["--encoder", encoder, "--tower_width", "16", "--tower_heads", "2", "--bf16", "false", "--use_cpu"]


def _train(encoder, write_jsonl, tasks, reviews, folder):
    from modeling_gbm_mtl.training import train

    files = {
        split: write_jsonl(folder / f"{split}.jsonl", reviews(count, seed))
        for seed, (split, count) in enumerate({"train": 1600, "validation": 40, "test": 40}.items())
    }
    train(
        {"tasks": tasks, "sources": {"reviews": files}},
        encoder=encoder,
        output_dir=folder / "model",
        num_blocks=1,
        tower_width=32,
        tower_dropout=0.0,
        lowercase=True,
        num_train_epochs=3,
        learning_rate=5e-3,
        tower_learning_rate=5e-3,
        freeze_embeddings=False,
        bf16=False,
        use_cpu=True,
        keep_leaks=True,  # The made-up reviews repeat themselves.
        known_languages=[],  # Tests give it text in any script.
    )


@pytest.fixture(scope="session")
def checkpoint(built_once, encoder, write_jsonl):
    """A model with a task of every kind but tuples, which has learnt the made-up reviews."""
    import tiny

    return built_once("trained", partial(_train, encoder, write_jsonl, tiny.RECIPE_TASKS, tiny.reviews)) / "model"


@pytest.fixture(scope="session")
def tuples_checkpoint(built_once, encoder, write_jsonl):
    """A model that has learnt the made-up whole opinions."""
    import tiny

    return built_once("tuples", partial(_train, encoder, write_jsonl, tiny.TUPLE_TASKS, tiny.tuple_reviews)) / "model"


@pytest.fixture
def short_fine_tuning(monkeypatch):
    """Fewer of the package's reviews are replayed and compared, and the gain is resampled less often."""
    monkeypatch.setattr("modeling_gbm_mtl.training.replay._MOST_TEXTS", 16)
    monkeypatch.setattr("modeling_gbm_mtl.training.before_after._MOST_TEXTS", 30)
    monkeypatch.setattr("modeling_gbm_mtl.training.before_after._RESAMPLES", 100)


@pytest.fixture
def short_sample(tmp_path_factory, monkeypatch):
    """The start of each split of the sample reviews, which a tiny tokenizer spells out letter by letter."""
    from data_scripts.public import Sample

    folder, splits = tmp_path_factory.mktemp("sample"), Sample().splits(None)
    for path in splits.values():
        (folder / path.name).write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:16]))
    monkeypatch.setattr(Sample, "splits", lambda *_: {split: folder / path.name for split, path in splits.items()})


@pytest.fixture
def cli(capsys):
    """Run a command in this process, check its exit code, and return what it printed."""
    from gbm_mtl_commands.main import main

    def run(*words, code=0):
        capsys.readouterr()
        status = main([str(word) for word in words])
        printed = capsys.readouterr()
        assert status == code, printed.err
        return printed

    return run


@pytest.fixture
def python(tmp_path):
    """Run code in a new process, outside the checkout, and return what it printed."""

    def run(code, *, package=True, **environment):
        script = code if package else WITHOUT_PACKAGE + code
        done = subprocess.run(
            [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run

"""A recipe that is its own teacher."""

import json

import pytest
import tiny
import yaml

from modeling_gbm_mtl.training import run

pytestmark = pytest.mark.slow


@pytest.fixture
def reviews_file(tmp_path, write_jsonl):
    """With few tasks, since the time of a short run goes into saving and loading their towers."""
    rows = [
        {"text": row["text"], "aspect": [[a["start"], a["end"]] for a in row["aspect"]]} for row in tiny.reviews(20)
    ]
    return write_jsonl(tmp_path / "reviews.jsonl", rows)


@pytest.fixture
def texts(tmp_path):
    (tmp_path / "more.txt").write_text("".join(row["text"] + "\n" for row in tiny.reviews(20, seed=9)))
    return tmp_path / "more.txt"


def stop_in_teacher(cli, monkeypatch, *command):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as stopping:
        stopping.setattr(run, "finish", interrupt)
        cli(*command, "--max_steps", 2, code=130)


def recipe_in(folder):
    return yaml.safe_load((folder / "recipe.yaml").read_text())


def test_the_teacher_is_the_plain_run(cli, tiny_flags, reviews_file, texts, tmp_path):
    flags = ["--train_file", reviews_file, *tiny_flags, "--max_steps", 2, "--learning_rate", 0.003]
    cli("train", *flags, "--output_dir", tmp_path / "plain")
    cli("distill", "self", "--unlabelled", texts, *flags, "--output_dir", tmp_path / "run")
    plain, teacher, student = (
        (tmp_path / folder / "model.safetensors").read_bytes() for folder in ("plain", "run/_teacher", "run")
    )
    assert plain == teacher != student
    assert "a first run of the same recipe" in (tmp_path / "run" / "README.md").read_text()

    cli("train", "--task", tmp_path / "run" / "recipe.yaml", "--output_dir", tmp_path / "again")
    assert (tmp_path / "again" / "model.safetensors").read_bytes() == student


def test_a_recipes_unlabelled_source_is_kept_from_a_teacher_that_is_stopped_and_resumed(
    cli, tiny_flags, reviews_file, tmp_path, monkeypatch
):
    (tmp_path / "texts.csv").write_text("text\n" + "".join(f"soup {n}\n" for n in range(20)))
    sources = {"own": {"train": str(reviews_file)}, "texts": {"train": "texts.csv"}}
    recipe = {"teacher": "self", "tasks": {"aspect": tiny.RECIPE_TASKS["aspect"]}, "sources": sources}
    (tmp_path / "r.yaml").write_text(yaml.safe_dump(recipe))
    folder = tmp_path / "run"
    stop_in_teacher(cli, monkeypatch, "train", "--task", tmp_path / "r.yaml", *tiny_flags, "--output_dir", folder)
    assert f"Resuming from {folder / '_teacher'}" in cli("train", "--resume_from_checkpoint", folder).err
    assert list(recipe_in(folder / "_teacher")["sources"]) == ["own"]
    assert list(recipe_in(folder)["sources"]) == ["own", "texts"]
    assert json.loads((folder / "trainer_state.json").read_text())["global_step"] == 2


def test_a_resumed_run_drops_the_tasks_that_its_file_does_not_label(
    cli, tiny_flags, write_jsonl, texts, tmp_path, monkeypatch
):
    rows = [{"text": row["text"], "aspect": row["aspect"]} for row in tiny.reviews(40)]
    flags = ["--task", "absa", "--train_file", write_jsonl(tmp_path / "own.jsonl", rows), "--unlabelled", texts]
    stop_in_teacher(cli, monkeypatch, "distill", "self", *flags, *tiny_flags, "--output_dir", tmp_path / "run")
    cli("train", "--resume_from_checkpoint", tmp_path / "run")
    tasks = recipe_in(tmp_path / "run")["tasks"]
    assert "aspect" in tasks and "opinion" not in tasks


def test_a_checkpoint_named_self_is_an_ordinary_teacher(cli, tiny_flags, reviews_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = ["--train_file", reviews_file, *tiny_flags, "--max_steps", 1]
    cli("train", *flags, "--output_dir", "self")
    assert "For self-training, rename that folder" in cli("distill", "self", *flags, "--output_dir", "run").err
    assert "was distilled from `self`" in (tmp_path / "run" / "README.md").read_text()


def test_validation_text_does_not_count_as_unlabelled(cli, tiny_flags, reviews_file, tmp_path):
    flags = ["--train_file", reviews_file, "--validation_file", reviews_file, "--unlabelled", reviews_file]
    flags.append("--keep_leaks")
    refusal = cli("distill", "self", *flags, *tiny_flags, "--output_dir", tmp_path / "run", code=2).err
    assert "other than that of the validation and test data" in refusal


@pytest.mark.parametrize(
    ("flags", "message"), [([], "needs text without labels"), (["--unlabelled", "absent.txt"], "absent.txt")]
)
def test_missing_text_is_refused_before_the_teacher_is_trained(cli, tiny_flags, reviews_file, tmp_path, flags, message):
    flags = [*flags, "--train_file", reviews_file, *tiny_flags, "--output_dir", tmp_path / "run"]
    assert message in cli("distill", "self", *flags, code=2).err
    assert not (tmp_path / "run").exists()

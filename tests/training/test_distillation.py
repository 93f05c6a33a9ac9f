import json
import re
from types import SimpleNamespace

import pytest
import tiny
import torch
import yaml
from transformers import AutoTokenizer

from data_scripts.sources import load_unlabelled
from modeling_gbm_mtl.model.annotations import Example, Mark
from modeling_gbm_mtl.model.prediction import text_encoder
from modeling_gbm_mtl.runtime.checkpoints import load_config
from modeling_gbm_mtl.training.batches import GbmMtlCollator
from modeling_gbm_mtl.training.distillation import Teacher
from modeling_gbm_mtl.training.features import training_rows

QUIET = SimpleNamespace(device="cpu", bf16=False, disable_tqdm=True, should_log=False, per_device_eval_batch_size=8)


@pytest.fixture(scope="module")
def student(checkpoint, encoders):
    """With another tokenizer than the teacher's, which spells most words out."""
    model = tiny.make_model(encoders["xlm-roberta"], load_config(str(checkpoint)).task_configs, num_blocks=0)
    return model, text_encoder(model.config, AutoTokenizer.from_pretrained(encoders["xlm-roberta"]))


def rows_of(student, examples):
    return list(training_rows(examples, student[0].tasks, student[1]))


def test_soft_labels_land_on_the_students_own_pieces(checkpoint, student):
    example = Example("GREAT pizza")
    (row,) = rows_of(student, Teacher(str(checkpoint), share=0.5, arguments=QUIET).teach([example], student[0].tasks))
    great, pizza = student[1](example, ["words"]).windows["words"][0].first_pieces
    assert pizza - great > 1
    soft = {task: target.values for task, target in row.targets.items()}
    assert soft["aspect"][:, 0].isfinite().nonzero().flatten().tolist() == [great, pizza]
    assert soft["polarity"][:, 0].isfinite().nonzero().flatten().tolist() == [pizza]
    assert soft["linked_opinions"].isfinite().nonzero().tolist() == [[pizza, great]]
    sure = [soft["aspect"][pizza, 1], soft["opinion"][great, 1], soft["linked_opinions"][pizza, great], soft["mood"][1]]
    assert [probability.item() for probability in sure] == pytest.approx([1] * 4, abs=0.1)
    assert soft["stars"].item() == pytest.approx(5, abs=0.5)


def test_a_teacher_in_bf16_teaches_nearly_the_same(tuples_checkpoint, caplog):
    caplog.set_level("INFO")
    texts = [Example(row["text"]) for row in tiny.tuple_reviews(6, seed=3)]
    found = []
    for bf16 in (False, True):
        teacher = Teacher(str(tuples_checkpoint), share=0.5, arguments=SimpleNamespace(**vars(QUIET) | {"bf16": bf16}))
        found.append(
            [mark for each in teacher.teach(texts, ["opinion_tuples"]) for mark in each.marks["opinion_tuples"]]
        )
    exact, rough = ({(mark.label, mark.span, mark.target) for mark in marks} for marks in found)
    assert "in bfloat16" in caplog.text and len(exact & rough) >= 0.8 * len(exact | rough) > 0


def test_a_labelled_target_is_shared_and_at_no_share_has_the_plain_loss(checkpoint, student):
    example = Example("great pizza", {"aspect": [Mark(span=(0, 5))], "mood": [Mark("bad")]})

    def taught(share):
        return rows_of(
            student, Teacher(str(checkpoint), share=share, arguments=QUIET).teach([example], student[0].tasks)
        )

    (row,) = taught(0.25)
    assert list(row.targets) == ["aspect", "mood"]
    assert row.targets["mood"].values.tolist() == pytest.approx([0.75, 0.25], abs=0.02)
    soft, plain = (student[0](**GbmMtlCollator(1)(rows)) for rows in (taught(1e-9), rows_of(student, [example])))
    torch.testing.assert_close(soft.task_losses, plain.task_losses)


@pytest.mark.slow
def test_a_student_learns_from_unlabelled_text(checkpoint, encoders, cli, write_jsonl, tmp_path):
    test = tiny.reviews(30, seed=8)
    (tmp_path / "more.txt").write_text("".join(row["text"] + "\n" for row in [*tiny.reviews(400, seed=9), *test]))
    one = {"text": "great pizza", "aspect": [{"start": 6, "end": 11, "polarity": "positive"}]}
    files = {"train": write_jsonl(tmp_path / "one.jsonl", [one]), "test": write_jsonl(tmp_path / "test.jsonl", test)}
    recipe = {
        "tasks": {name: tiny.RECIPE_TASKS[name] for name in ("aspect", "polarity")},
        "sources": {"own": {split: str(path) for split, path in files.items()}},
        "training": {"schedule": "sampled", "learning_rate": 0.01, "tower_learning_rate": 0.01, "max_steps": 60},
    }
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    flags = ["--task", tmp_path / "recipe.yaml", "--encoder", encoders["roberta"], "--num_blocks", 0, "--use_cpu"]
    flags += ["--freeze_embeddings", "false", "--bf16", "false", "--save_strategy", "no"]
    printed = cli("distill", checkpoint, "--unlabelled", tmp_path / "more.txt", *flags, "--output_dir", tmp_path / "a")
    assert int(re.search(r"without (\d+) of validation or test", printed.err)[1]) >= len({row["text"] for row in test})
    assert json.loads(printed.out)["test_aspect_f1"] > 0.8
    assert "was distilled from `model`" in (tmp_path / "a" / "README.md").read_text()
    assert yaml.safe_load((tmp_path / "a" / "recipe.yaml").read_text())["unlabelled"] == [str(tmp_path / "more.txt")]


@pytest.mark.parametrize(
    ("name", "content", "pair"),
    [
        ("lines", "cold soup\n\ncold soup\n", None),
        ("a.csv", "Review,stars\ncold soup,1\n,2\n", None),
        ("a.csv", "sentence1,sentence2\ncold soup,fine\n", "fine"),
        ("a.jsonl", '{"tokens": ["cold", "soup"], "tags": ["O", "B"]}\n', None),
        ("a.txt", "cold soup####[([1], [0], 'NEG')]\n", None),
        ("a.xml", "<sentences><sentence><text>cold soup</text></sentence></sentences>", None),
    ],
)
def test_unlabelled_text_is_read_from_any_file(tmp_path, name, content, pair):
    (tmp_path / name).write_text(content)
    (example,) = load_unlabelled([tmp_path / name], text_column=None, encoding="utf-8").examples()
    assert (example.text, example.text_pair, example.marks) == ("cold soup", pair, {})


@pytest.mark.slow
def test_without_a_recipe_the_student_takes_the_teachers_tasks(checkpoint, cli, tiny_flags, reviews_file, tmp_path):
    cli("distill", checkpoint, "--train_file", reviews_file, *tiny_flags, "--max_steps", 2, "--output_dir", tmp_path)
    assert load_config(str(tmp_path)).task_configs == load_config(str(checkpoint)).task_configs


@pytest.mark.parametrize(
    ("tasks", "flags", "message"),
    [
        ({"other": {"kind": "label"}}, [], "has none of the recipe's tasks"),
        ({"mood": {"kind": "labels"}}, [], "differs from the recipe's in: kind"),
        ({"mood": {"kind": "label", "labels": ["good", "bad"]}}, [], "differs from the recipe's in: labels"),
        ({"mood": {"kind": "label"}}, ["--unlabelled", "absent.txt"], "absent.txt"),
        ({"mood": {"kind": "label"}}, ["--teacher_share", "2"], "teacher_share"),
    ],
)
def test_a_mistake_is_refused(checkpoint, cli, reviews_file, tmp_path, tasks, flags, message):
    (tmp_path / "r.yaml").write_text(yaml.safe_dump({"tasks": tasks, "sources": {"own": {"train": str(reviews_file)}}}))
    assert message in cli("distill", checkpoint, "--task", tmp_path / "r.yaml", *flags, code=2).err

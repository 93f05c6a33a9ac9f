"""What a source may be limited to, and text that a teacher labels."""

import json
import shutil
from collections import Counter
from types import SimpleNamespace

import datasets
import pytest
import tiny
import yaml

from data_scripts.problems import DataError
from modeling_gbm_mtl import TaskConfig, UsageError
from modeling_gbm_mtl.corpora import recipe as recipes
from modeling_gbm_mtl.corpora.corpus import read_corpus
from modeling_gbm_mtl.corpora.recipe import load_recipe
from modeling_gbm_mtl.corpora.selection import selection_keys
from modeling_gbm_mtl.model.annotations import Example, Mark
from modeling_gbm_mtl.training import distillation, run

TASKS = {name: tiny.RECIPE_TASKS[name] for name in ("aspect", "opinion", "polarity", "linked_opinions")}


def corpus_of(settings=None, **sources):
    return read_corpus(load_recipe({"tasks": TASKS, "sources": sources}, **settings or {}))


def sizes(source):
    return {split: len(examples) for split, examples in source.splits.items()}


def rated(*counts):
    stars = [star for star, count in enumerate(counts, start=1) for _ in range(count)]
    return datasets.Dataset.from_list([{"text": f"Review {n}.", "stars": star} for n, star in enumerate(stars)])


def test_a_source_is_used_only_in_its_splits_and_up_to_its_cap(reviews_file):
    first, second, third = corpus_of(
        a={"dataset": "sample", "splits": ["train"], "max_examples": 7},
        b={"dataset": "sample", "splits": ["test"]},
        c={"train": reviews_file, "test": "absent.jsonl", "splits": ["train"]},
    ).sources
    assert (sizes(first), sizes(second), sizes(third)) == ({"train": 7}, {"test": 60}, {"train": 80})
    with pytest.raises(DataError, match="no test split"):
        corpus_of(c={"train": reviews_file, "splits": ["test"]})


def test_a_source_teaches_and_is_scored_on_only_its_tasks(reviews_file):
    corpus = corpus_of(all={"train": reviews_file}, some={"train": reviews_file, "tasks": ["polarity"]})
    assert {task for example in corpus.sources[1].examples() for task in example.marks} == {"polarity"}
    chosen = ["aspect_f1", "aspect_polarity_f1", "pooled_aspect_polarity_f1"]
    assert selection_keys(chosen, corpus.split("validation"), corpus.tasks) == [
        "aspect_f1",
        "all_aspect_polarity_f1",
        "some_aspect_polarity_f1",
        "aspect_polarity_f1",
    ]
    with pytest.raises(UsageError, match="needs aspect and opinion too"):
        corpus_of(some={"train": reviews_file, "tasks": ["linked_opinions"]})


def test_a_weight_multiplies_a_sources_batches(reviews_file, encoder, tmp_path, caplog):
    def batches(weight, **schedule):
        source = {"train": reviews_file, "splits": ["train"]}
        recipe = {"tasks": {"aspect": TASKS["aspect"]}, "sources": {"a": source, "b": source | {"weight": weight}}}
        trainer = tiny.prepared_trainer(recipe, encoder=encoder, output_dir=tmp_path, use_cpu=True, **schedule)
        return Counter(batch[0] // 80 for batch in trainer.get_train_dataloader().batch_sampler)

    assert (batches(3), batches(0.4)) == ({0: 5, 1: 15}, {0: 5, 1: 2})
    assert "no effect" not in caplog.text
    assert batches(3, schedule="round_robin") == {0: 5, 1: 5}
    assert "no effect" in caplog.text


def test_a_cap_takes_the_rarest_ratings_first_and_nothing_unlabelled_is_held_out(reviews_file):
    texts = {"train": rated(2, 5, 30, 30, 90), "rating": "stars", "max_examples": 37}
    source = corpus_of({"teacher": "any"}, texts=texts, own={"train": reviews_file}).sources[-1]
    assert list(source.splits) == ["train"]
    assert Counter(example.meta["stars"] for example in source.examples()) == {1: 2, 2: 5, 3: 10, 4: 10, 5: 10}
    with pytest.raises(DataError, match="no numbers in 'score'"):
        corpus_of({"teacher": "any"}, texts=texts | {"rating": "score"})


@pytest.mark.parametrize("scale", [1, 2])
def test_a_text_whose_tuples_contradict_its_rating_is_dropped(scale, caplog):
    caplog.set_level("INFO")
    kept = [(1, "-"), (2, "++-"), (3, ""), (4, "--"), (5, "+-"), (None, "")]
    dropped = [(1, ""), (2, "+"), (5, ""), (5, "+--")]

    class Reader:
        tasks = {"tuples": TaskConfig("tuples", "tuples")}  # noqa: RUF012

        def __call__(self, texts, **_):
            marks = [[Mark("positive" if sign == "+" else "negative") for sign in each.text] for each in texts]
            return [SimpleNamespace(marks={"tuples": each}, decodings={}) for each in marks]

    teacher = object.__new__(distillation.Teacher)
    teacher._predictor = Reader()
    teacher._arguments = SimpleNamespace(disable_tqdm=True, per_device_eval_batch_size=8)
    examples = [Example(text, meta={"stars": stars and stars * scale}) for stars, text in kept + dropped]
    assert [each.text for each in teacher.teach(examples, ["tuples"], "stars")] == [text for _, text in kept]
    assert f"{5 * scale}: 1 of 3." in caplog.text


@pytest.mark.slow
def test_a_teacher_that_is_a_recipe_is_trained_first_and_resumed(encoder, reviews_file, cli, tmp_path, monkeypatch):
    shutil.copytree(recipes.BUILT_IN / "presets", tmp_path / "presets")
    monkeypatch.setattr(recipes, "BUILT_IN", tmp_path)
    (tmp_path / "texts.csv").write_text("text,stars\n" + "".join(f"soup {n},{1 + n % 5}\n" for n in range(20)))
    plain = {"tasks": {"aspect": TASKS["aspect"]}, "sources": {"own": {"train": str(reviews_file)}}, "encoder": encoder}
    texts = {"texts": {"train": "texts.csv", "rating": "stars", "max_examples": 10}}
    (tmp_path / "big.yaml").write_text(yaml.safe_dump(plain))
    (tmp_path / "little.yaml").write_text(
        yaml.safe_dump(plain | {"teacher": "big", "sources": plain["sources"] | texts})
    )
    folder, flags = tmp_path / "run", ["train", "--task", "little", "--max_steps", 2, "--use_cpu"]

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as stopping:
        stopping.setattr(run, "finish", interrupt)
        cli(*flags, "--output_dir", folder, code=130)
    log = cli("train", "--resume_from_checkpoint", folder).err
    assert f"Resuming from {folder / '_teacher'}" in log and "5: 2 of 2" in log
    assert json.loads((folder / "trainer_state.json").read_text())["global_step"] == 2
    assert yaml.safe_load((folder / "recipe.yaml").read_text())["teacher"] == "big"
    assert "First, the recipe" not in cli("train", "--resume_from_checkpoint", folder).err
    cli(*flags, "--teacher", folder / "_teacher", "--output_dir", tmp_path / "other")
    assert not (tmp_path / "other" / "_teacher").exists()

"""What each format version stored still opens and means the same. Never edit the stored files; add a version.

The weights are not stored. They follow from their names and shapes, which are.
"""

import json
import shutil
import zlib
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file
from transformers import AutoConfig, AutoModel

from modeling_gbm_mtl import GbmMtlConfig
from modeling_gbm_mtl.corpora.corpus import read_corpus
from modeling_gbm_mtl.corpora.recipe import load_recipe
from modeling_gbm_mtl.runtime.checkpoints import read_config

STORED = Path(__file__).with_name("format_1")
INPUT_IDS = torch.tensor([[2, 9, 17, 30, 3]])
SECOND = Path(__file__).with_name("format_2")
THIRD = Path(__file__).with_name("format_3")
FOURTH = Path(__file__).with_name("format_4")
FIFTH = Path(__file__).with_name("format_5")
PAIR_IDS = torch.tensor([[2, 9, 17, 3, 30, 11, 3]])


def weight(name, shape):
    ramp = torch.arange(torch.Size(shape).numel(), dtype=torch.float64) + zlib.crc32(name.encode()) % 1000
    return (0.5 * torch.sin(ramp * ramp * 0.37)).reshape(shape).float()


@pytest.mark.parametrize(
    ("stored", "ids"),
    [(STORED, INPUT_IDS), (SECOND, PAIR_IDS), (THIRD, PAIR_IDS), (FOURTH, INPUT_IDS), (FIFTH, INPUT_IDS)],
    ids=list("12345"),
)
def test_a_checkpoint_opens_whole_and_gives_its_logits(tmp_path, stored, ids):
    shutil.copy(stored / "config.json", tmp_path)
    shapes = json.loads((stored / "shapes.json").read_text())
    save_file({name: weight(name, shape) for name, shape in shapes.items()}, tmp_path / "model.safetensors")
    model, info = AutoModel.from_pretrained(tmp_path, output_loading_info=True)
    assert not any(info.values())
    expected = {task: torch.tensor(logits) for task, logits in json.loads((stored / "logits.json").read_text()).items()}
    torch.testing.assert_close(model(ids).task_logits, expected, atol=1e-3, rtol=1e-3)


def test_a_saved_recipe_opens_and_reads_its_data():
    recipe = load_recipe(STORED / "recipe.yaml")
    assert (recipe.num_blocks, recipe.training["tower_learning_rate"], recipe.training["num_train_epochs"]) == (
        2,
        1e-3,
        10,
    )
    corpus = read_corpus(recipe)
    assert [task.name for task in corpus.tasks] == ["aspect", "opinion", "polarity", "linked_opinions"]
    assert (len(corpus.examples("train")), corpus.problems) == (360, [])


def test_a_saved_recipe_of_version_2_opens():
    recipe = load_recipe(SECOND / "recipe.yaml")
    assert [task.pair for task in recipe.task_configs] == [False, "combined", "cosine"]
    assert recipe.tasks["similarity"].losses == ("mse", "ranking")
    assert (recipe.training["balancer"], recipe.sources["sts"].hold_out, recipe.score_test) == ("pcgrad", 0.05, False)


def test_version_3_keeps_its_decoding_and_averaging():
    config = AutoConfig.from_pretrained(THIRD)
    aspect, _, links, similarity = config.task_configs
    assert config.thresholds == {"aspect": 0.8, "links": 0.7}
    assert (aspect.tune_threshold, links.strongest_only, similarity.both_orders) == (True, True, True)
    recipe = load_recipe(THIRD / "recipe.yaml")
    assert (recipe.training["average_epochs"], recipe.tasks["linked_opinions"].strongest_only) == (6, True)


def test_version_4_keeps_its_tuples_and_its_sources_limits():
    config = AutoConfig.from_pretrained(FOURTH)
    tuples = config.task_configs[0]
    assert (tuples.kind, tuples.categories, config.name_emoji) == ("tuples", ("food", "price"), True)
    recipe = load_recipe(FOURTH / "recipe.yaml")
    mams, unlabelled = recipe.sources["mams"], recipe.sources["unlabelled"]
    assert (recipe.teacher, mams.tasks, mams.splits, mams.weight) == ("reviews-teacher", ["polarity"], ["train"], 0.25)
    assert (unlabelled.max_examples, unlabelled.rating) == (9000, "stars")


def test_version_5_keeps_its_statements_and_languages_and_earlier_ones_know_any():
    config, recipe = read_config(str(FIFTH)), load_recipe(FIFTH / "recipe.yaml")
    statements, tuples = config.task_configs
    assert (statements.kind, tuples.category_apart, config.known_languages) == ("statements", True, ["en", "es"])
    assert (recipe.replay, recipe.keep_leaks, recipe.training["lora_rank"]) == (True, True, 4)
    assert read_config(str(STORED)).known_languages == load_recipe(STORED / "recipe.yaml").known_languages == []


def test_an_older_checkpoints_own_pipeline_is_handed_no_task_setting_that_it_lacks():
    stored = json.loads((Path(__file__).with_name("format_4") / "config.json").read_text())
    assert GbmMtlConfig.from_dict(stored).tasks[0].keys() == {*stored["tasks"][0], "polarity_threshold"}

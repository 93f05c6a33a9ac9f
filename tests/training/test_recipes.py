import pytest
import yaml

from modeling_gbm_mtl import UsageError
from modeling_gbm_mtl.corpora.recipe import built_in_names, load_recipe, preset_names
from modeling_gbm_mtl.corpora.recipe_file import read_yaml, save_recipe

RECIPE = """
tasks:
  verdict: {kind: label, labels: [no, yes, 3]}
sources:
  mine: {train: data/mine.csv}
num_blocks: 3
training: {learning_rate: 1e-5, save_strategy: no}
"""


@pytest.mark.parametrize("preset", preset_names())
@pytest.mark.parametrize("name", built_in_names())
def test_every_built_in_recipe_loads_with_every_preset(name, preset):
    recipe = load_recipe(name, preset=preset)
    assert recipe.init_from or (recipe.encoder and recipe.num_blocks is not None)
    assert recipe.training["learning_rate"] > 0


def test_the_paper_preset_is_as_published():
    recipe = load_recipe("absa", preset="paper")
    assert (recipe.num_blocks, recipe.tower_width, recipe.tower_heads, recipe.bridge) == (4, 1024, 16, "gbm")
    assert [task.weight for task in recipe.task_configs] == [0.5, 0.5, 2]
    for name in ("absa", "absa-laptop", "absa-mams"):
        assert load_recipe(name, preset="paper").tasks["polarity"].background == "neutral"
        assert load_recipe(name).tasks["polarity"].background is None
    assert [task.weight for task in load_recipe("smi", preset="paper").task_configs] == [1, 1]
    names = ("learning_rate", "tower_learning_rate", "per_device_train_batch_size", "num_train_epochs")
    assert [recipe.training[name] for name in names] == [1e-5, 1e-5, 4, 20]


@pytest.mark.parametrize(
    ("name", "epochs", "rate"),
    [("sentence-frozen", 5, 1e-3), ("sentence-multitask", 3, 1e-5), ("sentence-cosine", 3, 1e-5)],
)
def test_the_sentence_systems_are_as_published(name, epochs, rate):
    recipe = load_recipe(name, preset="paper")
    assert (recipe.encoder, recipe.num_blocks, recipe.tower_dropout) == ("google-bert/bert-base-uncased", 0, 0.3)
    names = ("num_train_epochs", "tower_learning_rate", "per_device_train_batch_size", "schedule")
    assert [recipe.training[name] for name in names] == [epochs, rate, 8, "summed"]
    assert recipe.training.get("freeze_encoder", False) == (name == "sentence-frozen")


def test_the_pcgrad_flag_brings_the_schedule_that_it_needs():
    assert load_recipe("sentence").training["schedule"] == "sampled"
    assert load_recipe("sentence", balancer="pcgrad").training["schedule"] == "summed"


def test_a_flag_beats_the_recipe_which_beats_the_preset(tmp_path):
    (tmp_path / "r.yaml").write_text(RECIPE)
    recipe = load_recipe(tmp_path / "r.yaml")
    assert (recipe.num_blocks, recipe.training["learning_rate"], recipe.tower_width) == (3, 1e-5, 128)
    assert (recipe.tasks["verdict"].labels, recipe.training["save_strategy"]) == (("no", "yes", "3"), "no")
    assert recipe.sources["mine"].train == str(tmp_path / "data" / "mine.csv")
    flagged = load_recipe(tmp_path / "r.yaml", num_blocks=0, learning_rate=0.5, encoding="cp1252")
    assert (flagged.num_blocks, flagged.training["learning_rate"], flagged.sources["mine"].encoding) == (
        0,
        0.5,
        "cp1252",
    )


def test_a_saved_recipe_reads_the_same_in_either_version_of_yaml(tmp_path):
    (tmp_path / "r.yaml").write_text(RECIPE.replace("3]", "3, '1e5', '010', '1:30', café, 'null']"))
    recipe = load_recipe(tmp_path / "r.yaml")
    save_recipe(recipe, tmp_path)
    saved = tmp_path / "recipe.yaml"
    assert read_yaml(saved) == yaml.safe_load(saved.read_bytes()) == recipe.as_saved()
    assert list(read_yaml(saved))[:2] == ["tasks", "sources"]


def test_a_saved_recipe_takes_nothing_from_its_preset_and_keeps_no_token(tmp_path):
    recipe = load_recipe("sample", hub_token="hf_secret").model_copy(update={"resolved": True})
    save_recipe(recipe, tmp_path)
    assert "hf_secret" not in (tmp_path / "recipe.yaml").read_text()
    saved = read_yaml(tmp_path / "recipe.yaml")
    del saved["training"]["weight_decay"]
    assert "weight_decay" not in load_recipe(saved).training


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("num_blocks", "num_block", "Did you mean 'num_blocks'"),
        ("labels:", "lables:", "tasks.verdict.lables.*Did you mean 'labels'"),
        ("train:", "trian:", "Did you mean 'train'"),
        ("learning_rate", "learning_rat", "Did you mean 'learning_rate'"),
        ("num_blocks: 3", "seed: 3", "belongs under `training:`"),
        ("kind: label", "kind: lable", "Did you mean 'label'"),
        ("kind: label", "kind: span_label, of: verdict", "kind spans"),
        ("verdict", "text", "reserved"),
        ("1e-5", "fast", "learning_rate: .*number"),
        ("num_blocks: 3", "num_blocks: -1", "num_blocks: .*greater"),
        ("num_blocks: 3", "tasks: {}", "duplicate key"),
        ("num_blocks: 3", "preset: smal", "Did you mean 'small'"),
        ("num_blocks: 3", "format_version: 99", "Upgrade"),
        (".csv}", ".csv, columns: {verdikt: V}}", "Did you mean 'verdict'"),
        ("{train: data/mine.csv}", "{}", "needs `train:`"),
    ],
)
def test_a_mistake_is_refused_with_the_nearest_name(tmp_path, old, new, message):
    (tmp_path / "r.yaml").write_text(RECIPE.replace(old, new))
    with pytest.raises(UsageError, match=message):
        load_recipe(tmp_path / "r.yaml")

"""The commands and recipes on the pages about training, run as they stand, but on a tiny encoder and for one step."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from modeling_gbm_mtl.corpora.recipe import built_in_names, load_recipe
from modeling_gbm_mtl.corpora.schema import Recipe, SourceRecipe, TaskRecipe

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "made"),
    [
        ("training.md", "self-trained/README.md"),
        ("research.md", "studies/ablation.json"),
    ],
)
def test_the_commands_run(page, made, encoder, short_sample, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(encoder, load_recipe("sample").encoder)
    (tmp_path / "reviews.csv").write_text("text\nGreat pizza.\nCold soup.\n")
    for line in "".join(blocks(page, "bash")).splitlines():
        cli(
            *shlex.split(line)[1:],
            "--max_steps",
            1,
            "--tower_width",
            8,
            "--use_cpu",
            "--num_blocks",
            2,
            "--max_train_examples",
            16,
        )
    assert (tmp_path / made).exists()


@pytest.mark.parametrize("page", ["recipes.md", "training.md"])
def test_the_recipes_load(page):
    (example,) = blocks(page, "yaml")
    assert len(load_recipe(yaml.safe_load(example)).sources) == 2


def test_every_key_and_built_in_recipe_is_described():
    keys = {*Recipe.model_fields, *SourceRecipe.model_fields, *TaskRecipe.model_fields} - {"format_version", "sources"}
    assert keys <= set(re.findall(r"`(\w+)[`:]", (DOCS / "recipes.md").read_text()))
    pages = (DOCS / "training.md").read_text()
    assert [name for name in built_in_names() if f"`{name}`" not in pages] == []

"""The commands and snippets of the manual, run as they stand, but on a tiny encoder and for a few steps."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pandas
import pytest

from modeling_gbm_mtl import load

ROOT = Path(__file__).parents[1]
SMALL = "sentence-transformers/all-MiniLM-L6-v2"


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert found
    return found


@pytest.fixture
def desk(tmp_path, monkeypatch, encoder, short_sample, short_fine_tuning):
    """A user's folder with their reviews, in which the small encoder's name leads to the tiny one."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(encoder, tmp_path / SMALL)
    (tmp_path / "reviews.csv").write_text(
        'text,product\n"Great pizza, cold soup.",a\nWe came by bus.,b\nfine lunch,a\n'
    )
    return tmp_path


def run_commands(cli, page, *training_flags):
    run_lines(cli, "".join(blocks(page, "bash")), *training_flags)


def run_lines(cli, lines, *training_flags):
    for line in lines.replace("\\\n", "").splitlines():
        words = shlex.split(line, comments=True)[1:]
        cli(
            *words,
            *(["--max_steps", 2, "--bf16", "false", "--use_cpu", *training_flags] if words[0] == "train" else []),
        )


def run_snippets(page):
    names = {}
    for snippet in blocks(page, "python"):
        exec(snippet, names)
    return names


def test_the_readme(desk, cli, included_model):
    run_commands(cli, "README.md", "--task", "sample")
    assert "cold soup" in (desk / "report.html").read_text()
    names = run_snippets("README.md")
    assert names["logits"].shape[-1] == 3
    assert [each["label"] for each in names["result"]["statements"]] == ["praise", "complaint"]


def test_the_included_models_page(desk, cli, included_model):
    predicting, *learning = blocks("docs/reviews.md", "bash")
    run_lines(cli, predicting)
    table = pandas.read_excel(desk / "corrected.xlsx", dtype=object, engine="calamine").assign(checked="x")
    table.to_excel(desk / "corrected.xlsx", index=False)
    run_lines(cli, "".join(learning))
    assert [each["label"] for each in run_snippets("docs/reviews.md")["result"]["statements"]] == [
        "praise",
        "complaint",
    ]
    assert "negative" in (desk / "better.csv").read_text()
    assert [each["label"] for each in load("mine")("La habitación estaba sucia.")["statements"]] == ["complaint"]
    assert (desk / "reviews-model" / "pipeline_gbm_mtl.py").exists()


@pytest.mark.slow
def test_the_python_pages(desk):
    assert "eval_aspect_polarity_f1" in run_snippets("docs/training.md")["scores"]
    assert (desk / "cake" / "pipeline_gbm_mtl.py").exists()
    run_snippets("docs/own-data.md")


def test_the_how_to(desk, cli, checkpoint, public_data):
    (desk / "restaurants").symlink_to(checkpoint)
    (desk / "mams").mkdir()
    for name in ("terms-train.xml", "terms-val.xml"):
        tree = ElementTree.parse(public_data / "mams" / name)
        del tree.getroot()[250:]
        tree.write(desk / "mams" / name)
    run_commands(cli, "docs/own-data.md")
    assert (desk / "wrong.csv").stat().st_size


def test_the_wheel_trains_and_reports_outside_the_checkout(tiny_flags, python, tmp_path, included_model):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "runs", "build", "*.egg-info")
    )
    subprocess.run([sys.executable, "-m", "build", "-wn", "-o", tmp_path, source], check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    flags = ["train", "--task", "sample", *tiny_flags, "--max_steps", "1"]
    report = ["report", "site/data_scripts/sample/test.jsonl", "--output", "report.html"]
    code = f"from gbm_mtl_commands import main as m\nassert m.main({flags}) == m.main({report}) == 0\nprint(m.__file__)"
    path = os.pathsep.join([str(tmp_path / "site"), str(ROOT / "tests" / "children")])
    assert python(code, PYTHONPATH=path).splitlines()[-1].startswith(str(tmp_path / "site"))

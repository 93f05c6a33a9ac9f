"""What all commands share, and what the library leaves to them."""

import logging
import tomllib
from pathlib import Path

import pytest

from gbm_mtl_commands import predict, process
from gbm_mtl_commands.main import main
from modeling_gbm_mtl import UsageError

HOSTILE, ESCAPED = "\x1b]0;title\x07\x9b2J\r\u202eé", r"\x1b]0;title\x07\x9b2J\r\u202eé"


def test_the_version_is_that_of_the_package(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == "0.2.0\n"
    settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
    assert settings["tool"]["setuptools"]["dynamic"]["version"] == {"attr": "modeling_gbm_mtl.__version__"}


def test_errors_and_logs_cannot_command_the_terminal(cli, capsys, monkeypatch):
    def run(arguments):
        logging.getLogger("gbm_mtl_reviews.intake").warning("The column %s is left out.", HOSTILE)
        raise UsageError(f"{arguments.input}:\n  no text")

    monkeypatch.setattr(predict, "run", run)
    printed = cli("predict", HOSTILE, code=2).err
    assert printed == f"The column {ESCAPED} is left out.\ngbm-mtl predict: error: {ESCAPED}:\n  no text\n"
    with pytest.raises(SystemExit):
        main(["export", "a", "b", HOSTILE])
    assert capsys.readouterr().err.endswith(f"unrecognized arguments: {ESCAPED}\n")


def test_check_shows_a_files_cells_as_text(cli, tmp_path):
    (tmp_path / "a.csv").write_text("text,mood\nGood\x1b[2J tea,glad\x1b[31m\nBad tea,sad\n")
    printed = cli("check", tmp_path / "a.csv", "--columns", "mood=mood").out
    assert "\x1b" not in printed and r"glad\x1b[31m" in printed


@pytest.mark.parametrize(("launchers_environment", "threads"), [({}, 4), ({"OMP_NUM_THREADS": "1"}, None)])
def test_a_launchers_one_thread_is_undone_but_not_the_users(monkeypatch, launchers_environment, threads):
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    monkeypatch.setattr(process, "usable_cores", lambda: 8)
    monkeypatch.setattr(process.psutil.Process, "environ", lambda _: launchers_environment)
    assert process.threads_under_launcher() == threads


def test_the_library_leaves_its_process_alone_and_a_class_registers_the_auto_classes(checkpoint, python):
    printed = python(
        f"""
import ctypes, os, sys
import spacy, torch
ctypes.CDLL = None  # It is the way to malloc's settings.
before = dict(os.environ), list(sys.meta_path)
from modeling_gbm_mtl import load
print(load({str(checkpoint)!r}, device="cpu")("great pizza")["aspect"][0]["text"], "transformers" in sys.modules)
print(before == (dict(os.environ), sys.meta_path))
ctypes.CDLL = type(ctypes.pythonapi).__base__
from modeling_gbm_mtl import GbmMtlForTokenClassification
from transformers import AutoModel
print(type(AutoModel.from_pretrained({str(checkpoint)!r}, trust_remote_code=False)) is GbmMtlForTokenClassification)
"""
    )
    assert printed.split() == ["pizza", "False", "True", "True"]

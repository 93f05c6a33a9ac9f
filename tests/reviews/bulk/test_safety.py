"""No run of predict loses a person's work, finishes on a changed input, or leaves litter."""

import errno
import io
import json
import os
import sys
import tempfile

import pytest

from modeling_gbm_mtl.model import prediction
from modeling_gbm_mtl.model.queries import MAX_CHARACTERS
from modeling_gbm_mtl.runtime.files import locked


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def many(tmp_path, monkeypatch):
    monkeypatch.setattr(prediction, "_CHUNK_TEXTS", 16)
    (tmp_path / "in.csv").write_text("text\n" + "".join(f"Cold soup on day {day:05}.\n" for day in range(3000)))
    return tmp_path / "in.csv"


def stop_after(model, texts):
    def stop():
        if len(model.read) == texts:
            model.before_chunk = lambda: None
            raise KeyboardInterrupt

    model.read, model.before_chunk = [], stop


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx", "out.parquet"])
def test_only_an_unchanged_output_is_replaced(ruled, export, cli, tmp_path, name):
    command = ["predict", ruled, export, "--output", output := tmp_path / name]
    output.write_text("the year's accounts")
    assert "--overwrite" in cli(*command, code=2).err and not ruled.read
    cli(*command, "--overwrite")
    cli(*command)
    output.write_bytes(edited := output.read_bytes() + b"\n")
    assert "was changed after" in cli(*command, code=2).err
    assert output.read_bytes() == edited and names(tmp_path) == ["in.csv", name]


def test_an_edit_during_the_run_is_kept_and_so_is_the_runs_work(ruled, export, cli, tmp_path):
    command = ["predict", ruled, export, "--output", output := tmp_path / "out.csv"]
    ruled.before_chunk = lambda: output.write_text("mine")
    assert "--overwrite" in cli(*command, code=2).err and output.read_text() == "mine"
    cli(*command, "--overwrite")
    assert len(ruled.read) == 4 and "Cold soup" in output.read_text(encoding="utf-8")


def test_an_edited_labeling_config_is_kept(ruled, export, cli, tmp_path):
    command = ["predict", ruled, export, "--output", tmp_path / "a.json", "--output_format", "label_studio"]
    cli(*command)
    (tmp_path / "a.config.xml").write_text("<View/>")
    assert "a.config.xml was changed" in cli(*command, code=2).err


def test_an_empty_input_replaces_nothing(ruled, export, cli, tmp_path):
    cli(*(command := ["predict", ruled, export, "--output", tmp_path / "out.jsonl"]))
    export.write_text("id,text\n")
    assert "no rows" in cli(*command, code=2).err
    assert len((tmp_path / "out.jsonl").read_bytes().splitlines()) == 4


def test_the_input_is_never_overwritten(ruled, export, cli):
    assert "is the input" in cli("predict", ruled, export, "--output", export, "--overwrite", code=2).err


def test_a_pipe_is_not_replaced_by_the_output(ruled, export, cli, tmp_path):
    os.mkfifo(tmp_path / "out.jsonl")
    assert "a pipe" in cli("predict", ruled, export, "--output", tmp_path / "out.jsonl", code=2).err


def test_a_second_run_on_one_output_is_refused(ruled, export, cli, tmp_path):
    for output in (tmp_path / "out.jsonl", tmp_path / "out.sqlite"):
        with locked(output):
            assert "Another run" in cli("predict", ruled, export, "--output", output, code=2).err
    assert names(tmp_path) == ["in.csv"]


def test_a_text_past_the_limit_is_refused_before_any_work(ruled, cli, tmp_path):
    (tmp_path / "in.txt").write_text("fine\n" * 2000 + "a" * (MAX_CHARACTERS + 1))
    assert "line 2001" in cli("predict", ruled, tmp_path / "in.txt", "--output", tmp_path / "out.jsonl", code=2).err
    assert names(tmp_path) == ["in.txt"] and not ruled.read


@pytest.mark.parametrize("change", [lambda text: text[:30_000], lambda text: text.replace("soup", "stew")])
def test_an_input_that_is_rewritten_gives_no_finished_file(ruled, many, cli, tmp_path, change):
    def rewrite():
        many.write_text(change(many.read_text()))
        ruled.before_chunk = lambda: None

    ruled.before_chunk = rewrite
    assert "changed while" in cli("predict", ruled, many, "--output", tmp_path / "out.jsonl", code=2).err
    assert not (tmp_path / "out.jsonl").exists()


@pytest.mark.parametrize("output_format", ["jsonl", "csv", "label_studio", "parquet"])
@pytest.mark.parametrize("flags", [[], ["--resume"]])
def test_a_stopped_run_goes_on_to_the_same_file(ruled, many, cli, tmp_path, output_format, flags):
    many.write_text("".join(many.read_text().splitlines(keepends=True)[:81]))
    command = ["predict", ruled, many, "--output_format", output_format, "--output"]
    cli(*command, tmp_path / "whole")
    stop_after(ruled, 32)
    cli(*command, tmp_path / "out", code=130)
    assert not (tmp_path / "out").exists() and b"soup" not in (tmp_path / "out.partial").read_bytes()
    with (tmp_path / "out.partial").open("a") as partial:
        partial.write('["half a ro')
    assert "not those of the stopped run" in cli(*command, tmp_path / "out", "--resume", "--threshold", 0.9, code=2).err
    cli(*command, tmp_path / "out", *flags)
    assert (tmp_path / "out").read_bytes() == (tmp_path / "whole").read_bytes()
    assert len(ruled.read) == 80 and not list(tmp_path.glob("*partial*"))


def test_a_stopped_run_is_used_only_as_far_as_it_fits(ruled, many, cli, tmp_path):
    stop_after(ruled, 32)
    cli(*(command := ["predict", ruled, many, "--output", tmp_path / "out.jsonl"]), code=130)
    many.write_text(many.read_text().replace("Cold soup on day 00020", "Great pizza"))
    cli(*command)
    labels = [json.loads(line)["statements"][0]["label"] for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert labels == ["complaint"] * 20 + ["praise"] + ["complaint"] * 2979 and len(ruled.read) == 32 + 2980


def test_a_full_disk_is_named_and_keeps_the_old_output(ruled, export, cli, tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (output := tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    assert "out.csv: No space left" in cli("predict", ruled, export, "--output", output, "--overwrite", code=2).err
    assert output.read_text() == "old"


@pytest.mark.parametrize("name", ["out.xlsx", "out.parquet", "out.sqlite"])
def test_the_temporary_folder_is_not_needed(ruled, cli, tmp_path, monkeypatch, name):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "unusable"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"Great pizza.\nCold soup.\n")))
    cli("predict", ruled, "-", "--output", tmp_path / name)
    assert names(tmp_path) == [name] and ruled.read == ["Great pizza.", "Cold soup."]

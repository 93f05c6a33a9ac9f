"""The benchmarks of the review model and of serving run, at a tiny size."""

import os
from pathlib import Path

import pyarrow
import pytest
import tiny
from pyarrow import parquet

from benchmarks import fine_tuning, ray_scaling, server_load
from data_scripts.sources import load_source


def test_fine_tuning(table, tuples_checkpoint, write_jsonl, tmp_path, monkeypatch):
    file = write_jsonl(tmp_path / "all.jsonl", tiny.tuple_reviews(60, 7))
    examples = load_source("hotels", splits={"train": file}, fields=[tiny.TUPLES]).splits["train"]
    monkeypatch.setattr(fine_tuning, "hotel_triplets", lambda: examples)
    monkeypatch.setattr(fine_tuning, "_TEST_SENTENCES", 20)
    rows = table(fine_tuning, tmp_path / "runs", "--model", tuples_checkpoint, "--starts", "model", "--sizes", 30)
    assert rows["model"][0] == "30" and float(rows["model"][1]) > 50
    assert len((tmp_path / "runs/30.jsonl").read_text().splitlines()) == 30


def test_server_load(table, tuples_checkpoint, monkeypatch):
    monkeypatch.setattr(server_load, "WARM_UP", 5)
    speed = table(server_load, "speed", tuples_checkpoint, "--requests", 20)
    assert int(speed["16 clients, one text a request"][0].split()[0]) > 0
    memory = table(server_load, "memory", tuples_checkpoint, "--requests", 20)
    assert 50 < int(memory["Memory after 20 requests"][0].removesuffix(" MB")) < 5000


def test_ray_scaling_reads_the_rate_from_the_times_of_the_parts(tuples_checkpoint, monkeypatch):
    """Ray itself has a test of its own, so here 100 rows appear every two seconds."""

    def write_parts(command, check):
        output = Path(command[command.index("--output") + 1])
        output.mkdir()
        for number in range(6):
            parquet.write_table(pyarrow.table({"row": range(100)}), output / f"part-{number}")
            os.utime(output / f"part-{number}", (0, 2 * number))

    texts = server_load.written_reviews(server_load.WARM_UP + 20)
    assert ray_scaling.plain_rate(str(tuples_checkpoint), texts, 1) > 0
    monkeypatch.setattr(ray_scaling.subprocess, "run", write_parts)
    assert ray_scaling.ray_rate("model", texts, 2) == pytest.approx(50)

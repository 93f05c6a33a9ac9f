"""predict --engine ray. Most tests run its tasks in this process; test_ray.py runs them on Ray."""

import gzip
import json
import os
import shutil
import sys
from contextlib import suppress
from itertools import count
from types import SimpleNamespace

import fsspec
import pandas
import pyarrow
import pytest
import torch
from pyarrow import fs, parquet

from gbm_mtl_reviews.bulk import folder_tasks, ray_workers
from gbm_mtl_reviews.bulk.ray_workers import Share, share_out, usable_gpus
from gbm_mtl_reviews.bulk.storage import Folder
from modeling_gbm_mtl.runtime.files import locked
from modeling_gbm_mtl.runtime.topics.encoder import PhraseEncoder

ROWS = {"a.csv": 30, "b.jsonl.gz": 2, "more/c.parquet": 1}


class Killed(BaseException):
    pass


@pytest.fixture
def source(tmp_path):
    (folder := tmp_path / "in").joinpath("more").mkdir(parents=True)
    (folder / "a.csv").write_text("\ufeffReview;id;row\r\n" + "Cold soup.;007;x\r\n" * 29 + ";NA;y\r\n")
    (folder / "b.jsonl.gz").write_bytes(gzip.compress(b'{"text": "great pizza", "stars": 5}\n{"text": null}\n'))
    parquet.write_table(pyarrow.table({"text": ["it was awful."], "stars": [1]}), folder / "more/c.parquet")
    for name in ("README.md", ".hidden.csv", "_SUCCESS"):
        (folder / name).write_text("text\nno review\n")
    return folder


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def predict(cli, workers, ruled, source, output):
    def run(*words, model=ruled, source=source, output=output, code=0, embeds=False):
        workers.parts.clear()
        words = words if embeds else (*words, "--embeddings", "false")
        return cli("predict", model, source, "--output", output, "--engine", "ray", *words, code=code).err

    return run


def assert_each_row_once(output, counts, **options):
    table = parquet.read_table(output, **options)
    found = sorted(zip(table["file"].to_pylist(), table["row"].to_pylist(), strict=True))
    assert found == [(name, row) for name in sorted(counts) for row in range(1, counts[name] + 1)]


def test_a_folder_gives_what_plain_predict_gives_for_each_file(predict, cli, ruled, source, output):
    assert "Left out, since the extension names no table (see --format): README.md." in predict()
    assert_each_row_once(output, ROWS)
    assert len(list(output.glob("part-a_csv-*"))) > 1
    assert {path.name for path in output.glob("_*")} == {"_manifest.json", "_SUCCESS"}
    rows = parquet.read_table(output).to_pylist()
    for name in ROWS:
        cli("predict", ruled, source / name, "--output", plain := output.with_suffix(".parquet"))
        expected = parquet.read_table(plain).to_pylist()
        own = [row | {"row": row["meta.row"]} for row in rows if row["file"] == name]
        close = json.loads(json.dumps(expected), parse_float=lambda number: pytest.approx(float(number), abs=1e-4))
        assert [{key: row[key] for key in expected[0]} for row in own] == close
    assert (rows[0]["id"], rows[30]["stars"], rows[0]["opinion_tuples"][0]["aspect"]["text"]) == ("007", 5, "soup")


@pytest.mark.slow
def test_report_reads_the_folder(predict, cli, output, encoder, monkeypatch):
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", encoder)
    predict("--topics", "soup,pizza")
    assert "topic" in parquet.read_table(output)["opinion_tuples"][0][0].as_py()
    cli("report", output, "--output", output.with_suffix(".json"), "--keep_repeats")
    assert max(each["complaints"] for each in json.loads(output.with_suffix(".json").read_text())["topics"]) >= 29


@pytest.fixture
def embedded(sentence_encoders, monkeypatch):
    """Every phrase that a sentence encoder is given."""
    phrases, encode = [], PhraseEncoder.__call__
    monkeypatch.setattr(PhraseEncoder, "__call__", lambda self, given: phrases.extend(given) or encode(self, given))
    return phrases


@pytest.fixture
def grievances(tmp_path):
    things = ("soup", "tea", "shower", "pool", "bedroom", "toast")
    times = ("on our first morning", "all through the weekend", "whenever we came back late")
    said = [f"our {thing} was cold {time}" for thing in things for time in times]
    (tmp_path / "said.csv").write_text("text\n" + "".join(f"We came by bus. {each}.\n" for each in said))
    return SimpleNamespace(file=tmp_path / "said.csv", said={*said, *(f"we came by bus. {each}" for each in said)})


def problems_of(cli, results):
    cli("report", results, "--output", report := results.with_suffix(".json"))
    return json.loads(report.read_text())["topics"]


def test_a_report_takes_the_workers_embeddings_and_is_the_same_without(predict, cli, grievances, output, embedded):
    predict(source=grievances.file, embeds=True)
    assert grievances.said <= {*embedded}
    assert len(pandas.read_parquet(output)) == 18
    embedded.clear()
    topics = problems_of(cli, output)
    assert any(topic["problems"] for topic in topics)
    assert grievances.said.isdisjoint(embedded)

    first, second, *_ = sorted(output.glob("_embeddings/*"))
    first.write_bytes(first.read_bytes()[:-100])
    second.write_bytes(b"")
    assert problems_of(cli, output) == topics
    assert 0 < len(grievances.said & {*embedded}) < len(grievances.said)
    shutil.rmtree(output / "_embeddings")
    assert problems_of(cli, output) == topics


def test_another_encoders_embeddings_are_not_taken(predict, cli, grievances, output, embedded, encoder, monkeypatch):
    predict(source=grievances.file, embeds=True)
    embedded.clear()
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", encoder)
    problems_of(cli, output)
    assert grievances.said <= {*embedded}


def test_the_workers_take_the_encoder_that_the_whole_folder_needs(predict, cli, grievances, tmp_path, embedded):
    (source := tmp_path / "countries").mkdir()
    grievances.file.rename(source / "en.csv")
    (source / "es.csv").write_text("text\nLa habitación estaba muy sucia y nadie vino a limpiarla never\n")
    predict(source=source, output=tmp_path / "months/may", embeds=True)
    embedded.clear()
    problems_of(cli, tmp_path / "months")
    assert embedded
    assert grievances.said.isdisjoint(embedded)


def test_the_findings_are_saved_where_there_is_no_sentence_encoder(predict, output, monkeypatch):
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", "nobody/has-this")
    assert "left for the report to embed. Problems and topics need the sentence encoder" in predict(embeds=True)
    assert_each_row_once(output, ROWS)


def test_embeddings_leave_with_their_rows(predict, grievances, output, sentence_encoders):
    predict(source=grievances.file, embeds=True)
    grievances.file.write_text("text\nWe came by bus.\n")
    predict(source=grievances.file, embeds=True)
    assert [each.stem for each in output.glob("_embeddings/*")] == [each.stem for each in output.glob("part-*")]


def test_given_spans_reach_the_workers(predict, tuples_checkpoint, source, output):
    (source / "given.csv").write_text("text,aspect\ngreat pizza but the soup was cold.,soup\n")
    predict("--given", "aspect", source=source / "given.csv", model=tuples_checkpoint)
    assert [each["text"] for each in parquet.read_table(output)["aspect"][0].as_py()] == ["soup"]


def test_a_second_run_does_only_what_is_new_changed_or_lost(predict, workers, source, output):
    predict()
    os.utime(source / "a.csv", (1, 1))
    predict()
    assert not workers.parts
    (source / "b.jsonl.gz").write_bytes(gzip.compress(b'{"text": "fine lunch"}\n'))
    (source / "d.csv").write_text("text\nfine pool\n")
    (source / "more/c.parquet").unlink()
    (lost := min(output.glob("part-a_csv-*"))).unlink()
    assert "No longer in the input, though their rows stay in the output: more/c.parquet" in predict()
    assert workers.parts[0] == lost.name
    assert [part.split("-")[1] for part in workers.parts[1:]] == ["b_jsonl_gz", "d_csv"]
    assert_each_row_once(output, ROWS | {"b.jsonl.gz": 1, "d.csv": 1})


@pytest.mark.parametrize("added", ["", "A row that came in later and was added to it.\n"])
def test_a_renamed_file_counts_once(predict, source, output, added):
    rows = "".join(f"The soup was cold again on day {day} of our stay.\n" for day in range(40))
    (source / "may.csv").write_text(f"text\n{rows}")
    predict()
    (source / "may.csv").unlink()
    (source / "2025-05.csv").write_text(f"text\n{rows}{added}")
    (source / "a.csv").rename(source / "more/a.csv")
    predict()
    counts = {"more/a.csv": 30, "2025-05.csv": 40 + bool(added), "b.jsonl.gz": 2, "more/c.parquet": 1}
    assert_each_row_once(output, counts)


def test_a_folder_of_the_first_version_is_added_to(predict, workers, source, output):
    predict()
    manifest = json.loads((output / "_manifest.json").read_text())
    del manifest["version"]
    manifest["settings"] |= {"model": manifest["settings"]["model"].ljust(64, "0"), "topics": None, "given": {}}
    manifest["files"] = {name: file | {"content": "", "sample": []} for name, file in manifest["files"].items()}
    (output / "_manifest.json").write_text(json.dumps(manifest))
    for part in output.glob("part-*"):
        parquet.write_table(parquet.read_table(part).drop_columns(["made_by", "checked", "fingerprint"]), part)
    (source / "a.csv").rename(source / "z.csv")
    predict()
    assert {part.split("-")[1] for part in workers.parts} == {"z_csv"}
    assert len({parquet.read_schema(part) for part in output.glob("part-*")}) == 1
    assert_each_row_once(output, {"z.csv": 30, "b.jsonl.gz": 2, "more/c.parquet": 1})


def test_later_columns_and_types_leave_the_folder_one_table(predict, source, output):
    predict()
    (source / "z.jsonl").write_text('{"text": "fine", "stars": 4.5, "shop": true}\n')
    predict()
    assert len({parquet.read_schema(part) for part in output.glob("part-*")}) == 1
    assert pandas.read_parquet(output)["stars"].dropna().tolist() == [5, 1, 4.5]


def test_a_run_that_is_killed_at_any_write_is_finished_by_the_next(predict, source, output, monkeypatch):
    """The killed run replaces a file and widens a column, so it takes every kind of step."""
    (source / "a.csv").unlink()
    predict(output=(before := output.with_name("before")))
    (source / "b.jsonl.gz").write_bytes(gzip.compress(b'{"text": "fine lunch", "stars": 0.5}\n' * 16))
    write, writes_left = Folder.write, [0]

    def dying_write(*arguments, **options):
        write(*arguments, **options)
        writes_left[0] -= 1
        if not writes_left[0]:
            raise Killed

    monkeypatch.setattr(Folder, "write", dying_write)
    for writes in count(1):
        shutil.rmtree(output, ignore_errors=True)
        shutil.copytree(before, output)
        writes_left[0] = writes
        with suppress(Killed):
            predict()
            break
        predict()
        assert_each_row_once(output, {"b.jsonl.gz": 16, "more/c.parquet": 1})
        assert {str(parquet.read_schema(part).field("stars").type) for part in output.glob("part-*")} == {"double"}
    assert writes > 8


def test_bad_files_are_named_and_the_rest_finish(predict, workers, source, output):
    (source / "bad.jsonl").write_text('{"text": "fine"}\n' * 1100 + "{oops\n")
    (source / "cut.parquet").write_bytes(b"PAR1")
    message = predict(code=2).partition("2 file(s) could not be done")[2]
    assert "bad.jsonl, line 1101" in message and "cut.parquet" in message
    assert_each_row_once(output, ROWS)
    assert not (output / "_SUCCESS").exists()
    (source / "bad.jsonl").write_text('{"text": "fine"}\n')
    (source / "cut.parquet").unlink()
    predict()
    assert len(workers.parts) == 1 and (output / "_SUCCESS").exists()
    (source / "bad.jsonl").write_text("{oops\n")
    predict(code=2)
    assert_each_row_once(output, ROWS | {"bad.jsonl": 1})


def test_a_part_that_the_model_fails_on_is_named_and_tried_again(predict, workers, output, monkeypatch):
    def failing(review, origin, saved_result=folder_tasks.saved_result):
        return 1 / 0 if review.source == "b.jsonl.gz" else saved_result(review, origin)

    with monkeypatch.context() as patched:
        patched.setattr(folder_tasks, "saved_result", failing)
        assert "b.jsonl.gz, rows 1 to 2: ZeroDivisionError" in predict(code=2)
    predict()
    assert len(workers.parts) == 1
    assert_each_row_once(output, ROWS)


def test_a_part_that_keeps_killing_its_worker_is_given_up(predict, workers, source, monkeypatch):
    def dying(*_):
        raise Killed

    def predict_until_one_survives(make_predictor, parts):
        for _ in range(10):
            with suppress(Killed):
                return [make_predictor()(part) for part in parts]
        return []

    monkeypatch.setattr(folder_tasks, "_write_part", dying)
    monkeypatch.setattr(workers, "predict", predict_until_one_survives)
    assert "4 workers died on these rows" in predict(source=source / "b.jsonl.gz", code=2)


def test_results_are_never_mixed_or_overwritten(predict, ruled, source, output):
    predict()
    before = {path: path.read_bytes() for path in output.glob("part-*")}
    (shutil.copytree(ruled.folder, output.with_name("retrained")) / "model.safetensors").write_bytes(b"other")
    assert "written by another model" in predict(model=output.with_name("retrained"), code=2)
    assert "with another --tasks" in predict("--tasks", "statements", code=2)
    assert "with another --threshold" in predict("--threshold", 0.9, code=2)
    assert "is the input" in predict(output=source, code=2)
    assert "holds other files" in predict(output=source / "more", code=2)
    (other := source.with_name("other")).mkdir()
    (other / "a.csv").write_text("text\nfine\n")
    assert "the output has the rows of" in predict(source=other, code=2)
    with locked(output, lock_file=output / "_lock"):
        assert "Another run" in predict(code=2)
    assert {path: path.read_bytes() for path in output.glob("part-*")} == before


def test_an_output_inside_the_input_is_not_read_back(predict, source):
    for _ in range(2):
        predict(source=source.as_uri(), output=source / "results")
    assert_each_row_once(source / "results", ROWS)


def test_storage_need_not_be_local(predict, source, monkeypatch):
    memory = fsspec.filesystem("memory")
    system = fs.PyFileSystem(fs.FSSpecHandler(memory))
    memory.put(str(source), "/bucket/in", recursive=True)
    memory.pipe("/bucket/in/bad.jsonl", b"{oops\n")
    monkeypatch.setattr(Folder, "at", lambda location: Folder(system, location.removeprefix("store:/")))
    assert "/bucket/in/bad.jsonl, line 1" in predict(source="store://bucket/in", output="store://bucket/out", code=2)
    assert_each_row_once("/bucket/out", ROWS, filesystem=system)
    memory.rm("/bucket", recursive=True)


def test_mistaken_flags_are_named(cli, predict, source, monkeypatch):
    assert "go with --engine ray" in cli("predict", source, "--workers", 2, code=2).err
    assert "with --output" in cli("predict", source, "--engine", "ray", code=2).err
    assert "does not exist" in predict(source=source / "nowhere", code=2)
    monkeypatch.setitem(sys.modules, "ray", None)
    assert "pip install 'gbm-mtl[ray]'" in predict(code=2)


@pytest.mark.parametrize(
    ("node_cpus", "gpus", "workers", "threads", "share"),
    [
        ([8], 0, None, None, Share(8, 1, 1, 0)),
        ([8], 0, 3, None, Share(3, 2, 2, 0)),
        ([8], 0, None, 4, Share(2, 4, 4, 0)),
        ([0, 6, 6], 0, 3, None, Share(3, 3, 3, 0)),
        ([2], 0, 5, None, Share(5, 1, 0.333, 0)),
        ([16], 2, None, None, Share(2, 8, 8, 1)),
        ([16], 2, 4, None, Share(4, 4, 4, 0.5)),
        ([0], 0, None, None, Share(1, 1, 1, 0)),
    ],
)
def test_workers_get_shares_that_fit_the_nodes(node_cpus, gpus, workers, threads, share):
    assert share_out(node_cpus, gpus, workers=workers, threads=threads) == share


@pytest.mark.parametrize(("is_local", "is_usable", "gpus"), [(True, False, 0), (True, True, 2), (False, False, 2)])
def test_a_gpu_counts_only_if_pytorch_can_use_it(monkeypatch, is_local, is_usable, gpus):
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: is_usable)
    assert usable_gpus(2, None, is_local=is_local) == gpus


@pytest.mark.parametrize(("named", "device"), [(None, None), ("cuda:1", "cuda"), ("mps", "mps")])
def test_a_reported_gpu_is_not_taken_for_cuda(monkeypatch, named, device):
    dataset = SimpleNamespace(map=lambda _, fn_constructor_args, **__: [fn_constructor_args[0]()])
    monkeypatch.setattr(ray_workers.RayWorkers, "_dataset", lambda *_: dataset)
    monkeypatch.setattr(ray_workers, "_outcomes", iter)
    monkeypatch.setattr(ray_workers.ray, "nodes", lambda: [{"Alive": True, "Resources": {"CPU": 8}}])
    monkeypatch.setattr(ray_workers.ray, "cluster_resources", lambda: {"GPU": 1})
    (runtime,) = ray_workers.RayWorkers(None, "auto", device=named).predict(dict, ["part"])
    assert runtime["device"] == device

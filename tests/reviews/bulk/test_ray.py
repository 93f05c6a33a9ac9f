"""predict --engine ray on real Ray processes, all on loopback. Starting Ray is slow, so one test tells the story."""

import ipaddress
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory

import psutil
import pytest
from pyarrow import parquet

ROWS = 4000
TWO_NODES = """
import sys
from ray.cluster_utils import Cluster
from gbm_mtl_reviews.bulk.ray_loopback import on_loopback

with on_loopback():
    cluster = Cluster()
    try:
        for _ in range(2):
            cluster.add_node(num_cpus=1, resources={"TPU": 0}, include_dashboard=False)
        print(cluster.address, flush=True)
        sys.stdin.read()
    finally:
        cluster.shutdown()
"""


@pytest.fixture
def start(tmp_path):
    """Starts Python with a home of its own, and stops whatever is left of it afterwards."""
    with TemporaryDirectory() as scratch:  # A short path, since Ray puts sockets there.
        own = {"HOME": scratch, "RAY_TMPDIR": scratch, "RAY_worker_niceness": "0"}
        environment = os.environ | own

        @contextmanager
        def started(*words, **options):
            process = psutil.Popen([sys.executable, *map(str, words)], cwd=tmp_path, env=environment, **options)
            try:
                yield process
            finally:
                with suppress(psutil.NoSuchProcess):
                    for each in [*process.children(recursive=True), process]:
                        with suppress(psutil.NoSuchProcess):
                            each.kill()

        yield started


def wait_until(condition, seconds=400):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def living(processes):
    """Each process with its command line."""
    found = {}
    for each in processes:
        with suppress(psutil.NoSuchProcess):
            if each.status() != psutil.STATUS_ZOMBIE:
                found[each] = " ".join(each.cmdline())
    return found


def listening_addresses(processes):
    pids = {each.pid for each in processes}
    listening = (each for each in psutil.net_connections() if each.pid in pids and each.status == psutil.CONN_LISTEN)
    return {ipaddress.ip_address(each.laddr.ip.removeprefix("::ffff:")) for each in listening}


@pytest.mark.slow
def test_every_row_comes_out_once_after_a_killed_driver_and_a_killed_worker(tuples_checkpoint, start, tmp_path):
    (tmp_path / "in").mkdir()
    rows = "".join(f"the soup was cold {number}.,{number},{'x' * 300}\n" for number in range(1, ROWS + 1))
    (tmp_path / "in/large.csv").write_text(f"text,id,padding\n{rows}")
    command = ["-m", "gbm_mtl_commands", "predict", tuples_checkpoint, "in", "--output", "out", "--engine", "ray"]

    def parts():
        return {part: part.stat().st_mtime_ns for part in tmp_path.glob("out/part-*")}

    with start(*command, "--workers", 1) as driver:
        wait_until(lambda: parts() or driver.poll() is not None)
        assert driver.poll() is None
        local_ray = living(driver.children(recursive=True))
        addresses = listening_addresses([driver, *local_ray])
        driver.kill()
        wait_until(lambda: not living(local_ray), seconds=90)
    assert addresses and all(address.is_loopback for address in addresses)
    assert not any("dashboard.py" in line for line in local_ray.values())
    before = parts()
    assert 0 < parquet.read_table(list(before)).num_rows < ROWS

    with start("-c", TWO_NODES, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as cluster:
        address = next(line.strip() for line in cluster.stdout if line.startswith("127.0.0.1:"))
        with start(*command, "--ray_address", address, stderr=subprocess.PIPE, text=True) as driver:
            wait_until(lambda: len(parts()) > len(before) or driver.poll() is not None)
            workers = [each for each, line in living(cluster.children(recursive=True)).items() if "_Actor" in line]
            for worker in workers:
                worker.kill()
            assert workers and not (tmp_path / "out/_SUCCESS").exists()
            log = driver.communicate(timeout=400)[1]
        assert driver.returncode == 0 and "2 worker(s) on 2 node(s)" in log, log
        cluster.communicate(timeout=90)

    table = parquet.read_table(tmp_path / "out")
    assert table["row"].to_pylist() == list(map(int, table["id"].to_pylist())) == list(range(1, ROWS + 1))
    assert before.items() <= parts().items()


def test_a_wrong_address_is_refused_at_once(cli, tuples_checkpoint, tmp_path):
    (tmp_path / "in.csv").write_text("text\nfine\n")
    command = ["predict", tuples_checkpoint, tmp_path / "in.csv", "--output", tmp_path / "out", "--engine", "ray"]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "cannot be joined" in cli(*command, "--ray_address", f"127.0.0.1:{closed.getsockname()[1]}", code=2).err
    assert "expected HOST:PORT" in cli(*command, "--ray_address", "127.0.0.1", code=2).err

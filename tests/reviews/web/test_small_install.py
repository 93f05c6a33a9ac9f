"""`serve` as a process, in which only what requirements-serve.txt installs can be imported."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

import httpx
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from modeling_gbm_mtl.runtime.predictors import model_digest

ROOT = Path(__file__).parents[3]
RELEASE = ROOT / "tests/compatibility/release_de0ac89"
PINS = [line for line in (ROOT / "requirements-serve.txt").read_text().splitlines() if not line.startswith("#")]


@pytest.fixture(scope="module")
def command():
    installed, waiting = {"gbm-mtl"}, list(PINS)
    while waiting:
        wanted = Requirement(waiting.pop())
        name = canonicalize_name(wanted.name)
        if name not in installed and (not wanted.marker or wanted.marker.evaluate({"extra": ""})):
            installed.add(name)
            waiting += metadata.requires(name) or ()
    absent = [
        module
        for module, owners in metadata.packages_distributions().items()
        if installed.isdisjoint(map(canonicalize_name, owners)) and module not in sys.stdlib_module_names
    ]
    assert {"torch", "transformers", "pandas"} <= {*absent}
    code = f"import sys; sys.modules.update(dict.fromkeys({absent})); import gbm_mtl_commands.__main__"
    return [sys.executable, "-c", code, "serve", "--port", "0"]


def test_its_versions_are_the_tested_ones():
    assert {*PINS} <= {*(ROOT / "requirements.txt").read_text().splitlines()}


@pytest.mark.slow
def test_a_checkpoint_is_refused_with_the_way_on(command):
    done = subprocess.run([*command, RELEASE / "checkpoint"], cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2 and "This needs torch, which is missing. Run `pip install .`" in done.stderr


@pytest.mark.slow
def test_it_serves_an_export_on_loopback_logs_no_text_and_finishes_on_sigterm(command):
    options = {"env": os.environ | {"GBM_MTL_API_TOKEN": "s3cret"}, "cwd": ROOT, "text": True}
    command = [*command, RELEASE / "export"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options) as server:
        try:
            url = next(line.split()[-1] for line in server.stdout if not line.startswith("The export runs"))
            assert url.startswith("http://127.0.0.1:"), server.stdout.read()
            headers = {"Authorization": "Bearer s3cret"}
            with httpx.Client(base_url=url, headers=headers, timeout=60) as client, ThreadPoolExecutor() as beside:
                health = client.get("/health").json()
                assert (health["model"], health["fingerprint"]) == ("export", model_digest(str(RELEASE / "export")))
                assert client.post("/?inputs=pizza", headers={"Authorization": ""}).status_code == 401
                texts = [f"the pizza was cold {number}." for number in range(1000)]
                under_way = beside.submit(client.post, "/", json={"inputs": texts})
                while "gbm_mtl_queued_requests 1.0" not in client.get("/metrics").text:
                    assert not under_way.done()
                server.send_signal(signal.SIGTERM)
                assert [each["text"] for each in under_way.result().json()] == texts
            assert (server.wait(60), server.stdout.read()) == (0, "")
        finally:
            server.kill()

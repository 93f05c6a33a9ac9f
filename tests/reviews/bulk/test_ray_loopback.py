"""These fail if a new Ray moves what keeps it on loopback. They start nothing and open no socket."""

import inspect
import os
from importlib.metadata import version
from pathlib import Path

import pytest
from ray._private import node, ray_constants, services

from gbm_mtl_reviews.bulk.ray_loopback import on_loopback

ROOT = Path(__file__).parents[3]


def test_ray_still_goes_through_the_names_that_are_replaced():
    assert "self.start_api_server(" in inspect.getsource(node.Node.start_head_processes)
    assert inspect.getsource(node).count("services.start_api_server(") == 1
    assert "services.start_api_server(" in inspect.getsource(node.Node.start_api_server)
    assert "if not ray_constants.ENABLE_RAY_CLUSTER:" in inspect.getsource(services.get_node_ip_address)


def test_they_are_replaced_only_within_it():
    before = (node.Node.start_api_server, ray_constants.ENABLE_RAY_CLUSTER, dict(os.environ))
    with on_loopback():
        assert node.Node.start_api_server is not before[0] and not ray_constants.ENABLE_RAY_CLUSTER
        assert os.environ[ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR] == os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
    assert (node.Node.start_api_server, ray_constants.ENABLE_RAY_CLUSTER, dict(os.environ)) == before


def test_a_name_that_moved_stops_the_run(monkeypatch):
    monkeypatch.delattr(node.Node, "start_api_server")
    with pytest.raises(AttributeError), on_loopback():
        pytest.fail("Ray would have started.")


def test_the_private_api_is_pinned_and_used_in_one_place():
    major, minor = map(int, version("ray").split(".")[:2])
    assert f"ray[data]>={major}.{minor},<{major}.{minor + 1}" in (ROOT / "pyproject.toml").read_text()
    sources = (path for package in ("gbm_mtl_*", "modeling_gbm_mtl") for path in ROOT.glob(f"{package}/**/*.py"))
    assert [path.name for path in sources if b"ray._" in path.read_bytes()] == ["ray_loopback.py"]

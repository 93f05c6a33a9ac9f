import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import asynccontextmanager
from pathlib import Path

import httpx
import jsonschema
import pytest
from prometheus_client.parser import text_string_to_metric_families

from gbm_mtl_reviews.web.server_app import Settings, create_app
from gbm_mtl_reviews.web.server_batching import open_analysers

TEXT = "great pizza but the soup was cold."
LONG = "we came by bus. " * 500


def rounded(results):
    return json.loads(json.dumps(results), parse_float=lambda number: pytest.approx(float(number), abs=1e-4))


class Watched:
    """An analyser that records its batches, stops at a text that starts with "wait", and fails on "crash"."""

    def __init__(self, analyser):
        self._analyser, self.batches = analyser, []
        self.is_waiting, self.may_go = threading.Event(), threading.Event()

    def __getattr__(self, name):
        return getattr(self._analyser, name)

    def analyses(self, queries, **options):
        self.batches.append([query.text for query in queries])
        if any(text.startswith("wait") for text in self.batches[-1]):
            self.is_waiting.set()
            assert self.may_go.wait(30)
        if crashing := [text for text in self.batches[-1] if text.startswith("crash")]:
            raise RuntimeError(crashing)
        return self._analyser.analyses(queries, **options)


@pytest.fixture(scope="module")
def analysers(tuples_checkpoint):
    return open_analysers(str(tuples_checkpoint))


@pytest.fixture
def lanes(analysers):
    return [Watched(each) for each in analysers]


def converse(lanes, talk, **settings):
    async def run():
        transport = httpx.ASGITransport(create_app(*lanes, Settings(**settings)))
        async with httpx.AsyncClient(transport=transport, base_url="http://server") as client, asyncio.timeout(60):
            return await talk(client)

    return asyncio.run(run())


def ask(client, inputs, **parameters):
    return asyncio.ensure_future(client.post("/", content=json.dumps({"inputs": inputs, "parameters": parameters})))


async def metric(client, name, **labels):
    families = text_string_to_metric_families((await client.get("/metrics")).text)
    return sum(each.value for family in families for each in family.samples if each[:2] == (name, labels))


async def until_queued(client, count):
    while await metric(client, "gbm_mtl_queued_requests") < count:
        await asyncio.sleep(0.001)


@asynccontextmanager
async def held(client, lane, inputs="wait"):
    """Keeps a lane busy."""
    first = ask(client, inputs)
    assert await asyncio.to_thread(lane.is_waiting.wait, 30)
    try:
        yield first
    finally:
        lane.may_go.set()
    assert (await first).status_code == 200


def test_answers_are_the_analysers_and_fit_the_published_schema(lanes, analysers):
    given = {"text": TEXT, "aspect": ["soup"]}
    bodies = [TEXT, "", "half an emoji \ud83d", given, [], [TEXT, given, LONG, "it was awful."] * 2]

    async def talk(client):
        assert (await client.get("/health")).status_code == (await client.get("/docs")).status_code == 200
        return (await client.get("/openapi.json")).json(), [(await ask(client, each)).json() for each in bodies]

    described, answers = converse(lanes, talk)
    assert answers == rounded([analysers[0](each) for each in bodies])
    operation = described["paths"]["/"]["post"]
    schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
    for inputs, answer in zip(bodies, answers, strict=True):
        jsonschema.validate({"inputs": inputs}, operation["requestBody"]["content"]["application/json"]["schema"])
        jsonschema.validate(answer, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"text": "", "opinion_tuples": [{"polarity": "good"}]}, schema)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not valid JSON"),
        (b'{"inputs": "a"', 400, "line 1 column 15"),
        (b'{"inputs": "caf\xe9"}', 400, "UTF-8"),
        (b'{"inputs": NaN}', 400, "NaN"),
        pytest.param(b"[" * 100_000, 400, "nested", id="nested"),
        (b'["a"]', 422, '"inputs"'),
        (b'{"text": "a"}', 422, '"inputs"'),
        (b'{"inputs": null}', 422, "found null"),
        (b'{"inputs": 5}', 422, "found a number"),
        (b'{"inputs": ["a", ["b"]]}', 422, "Input 2"),
        (b'{"inputs": {"text": "a", "aspect": ["soup"]}}', 422, "'soup' is not among"),
        (b'{"inputs": "a", "parameters": []}', 422, "expected an object"),
        (b'{"inputs": "a", "parameters": {"treshold": 0}}', 422, "Did you mean 'threshold'"),
        (b'{"inputs": "a", "parameters": {"threshold": true}}', 422, "found a boolean"),
        (b'{"inputs": "a", "parameters": {"threshold": 2}}', 422, "from 0 to 1"),
        pytest.param(b" " * 1_000_001, 413, "1,000,000 bytes", id="large"),
    ],
)
def test_a_bad_request_is_refused_before_the_model_sees_it(lanes, body, status, cause):
    response = converse(lanes, lambda client: client.post("/", content=body))
    assert response.status_code == status and cause in response.json()["error"]
    assert not lanes[0].batches


@pytest.mark.parametrize(("pause", "status"), [(0, 413), (30, 408)])
def test_an_endless_or_stalled_upload_is_cut_off(lanes, pause, status):
    async def upload():
        while True:
            yield b" " * 50_000
            await asyncio.sleep(pause)

    assert converse(lanes, lambda client: client.post("/", content=upload()), body_seconds=0.3).status_code == status


def test_requests_share_a_batch_but_not_a_threshold_or_a_failure(lanes, analysers, caplog):
    async def talk(client):
        async with held(client, lanes[0]):
            asked = [ask(client, TEXT), ask(client, "crash secret"), ask(client, TEXT, threshold=1), ask(client, "a")]
            await until_queued(client, 5)
        return await asyncio.gather(*asked)

    responses = converse(lanes, talk)
    assert lanes[0].batches[1] == [TEXT, "crash secret", "a"]
    assert [each.status_code for each in responses] == [200, 500, 200, 200]
    assert responses[0].json() == rounded(analysers[0](TEXT))
    assert responses[2].json() == rounded(analysers[0](TEXT, threshold=1)) != responses[0].json()
    assert "RuntimeError" in caplog.text and "secret" not in caplog.text


def test_a_full_queue_answers_503_and_recovers(lanes):
    async def talk(client):
        async with held(client, lanes[0]):
            admitted = [ask(client, TEXT) for _ in range(2)]
            await until_queued(client, 3)
            refused = await ask(client, TEXT)
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        assert [each.status_code for each in [*await asyncio.gather(*admitted), await ask(client, TEXT)]] == [200] * 3
        return [await metric(client, "gbm_mtl_requests_total", status=status) for status in ("200", "503")]

    assert converse(lanes, talk, max_queue=3) == [4, 1]


def test_long_texts_neither_delay_nor_shut_out_short_ones(lanes):
    async def talk(client):
        async with held(client, lanes[1], f"wait {LONG}") as first:
            assert (await ask(client, LONG)).status_code == 503
            assert (await ask(client, TEXT)).status_code == 200
            assert not first.done()

    converse(lanes, talk, max_queue=4)


def test_a_long_list_takes_turns_with_other_requests(lanes):
    async def talk(client):
        async with held(client, lanes[0], ["wait", *["we came by bus."] * 1000]):
            short = ask(client, TEXT)
            await until_queued(client, 2)
        await short

    converse(lanes, talk)
    assert TEXT in lanes[0].batches[1] and len(lanes[0].batches) > 3


def test_the_token_guards_the_model_but_not_the_health_check(lanes):
    async def talk(client):
        assert (await client.get("/health")).status_code == 200
        assert "token" in (await client.get("/openapi.json")).json()["components"]["securitySchemes"]
        sent = [{}, *({"Authorization": each} for each in (b"Bearer caf\xe9", "Basic s3cret", "bearer s3cret"))]
        return [(await client.post("/", json={"inputs": "a"}, headers=each)).status_code for each in sent]

    assert converse(lanes, talk, token="s3cret") == [401, 401, 401, 200]


def test_mistakes_at_the_start_are_named(cli, tuples_checkpoint, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --host or --port" in cli("serve", "--port", taken.getsockname()[1], code=2).err
    monkeypatch.setenv("GBM_MTL_API_TOKEN", "")
    assert "GBM_MTL_API_TOKEN is empty" in cli("serve", tuples_checkpoint, code=2).err
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "pip install 'gbm-mtl[serve]'" in cli("serve", code=2).err


@pytest.mark.slow
def test_the_command_listens_on_loopback_logs_no_text_and_finishes_on_sigterm(tuples_checkpoint):
    command = [sys.executable, "-m", "gbm_mtl_commands", "serve", tuples_checkpoint, "--port", "0"]
    options = {"env": os.environ | {"GBM_MTL_API_TOKEN": "s3cret"}, "cwd": Path(__file__).parents[3]}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options) as server:

        async def talk(url):
            headers = {"Authorization": "Bearer s3cret"}
            async with httpx.AsyncClient(base_url=url, headers=headers, trust_env=False, timeout=60) as client:
                assert (await client.post("/?inputs=pizza", headers={"Authorization": ""})).status_code == 401
                assert (await ask(client, "pizza " * 200_000)).status_code == 413
                under_way = ask(client, [f"the pizza was cold {number}." for number in range(2000)])
                await asyncio.wait_for(until_queued(client, 1), 60)
                server.send_signal(signal.SIGTERM)
                return (await under_way).json()

        try:
            url = next(line.split()[-1] for line in server.stdout if line.startswith("Serving"))
            assert url.startswith("http://127.0.0.1:")
            assert len(asyncio.run(talk(url))) == 2000
            assert (server.wait(60), server.stdout.read()) == (0, "")
        finally:
            server.kill()

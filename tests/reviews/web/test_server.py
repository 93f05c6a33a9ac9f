import asyncio
import json
import socket
import sys
import threading
import time
from contextlib import asynccontextmanager, contextmanager, suppress

import httpx
import jsonschema
import pytest
import tiny
from huggingface_hub import InferenceClient, constants
from prometheus_client.parser import text_string_to_metric_families

from gbm_mtl_reviews.web import server_batching
from gbm_mtl_reviews.web.server import http_server
from gbm_mtl_reviews.web.server_app import Settings, create_app
from gbm_mtl_reviews.web.server_batching import open_analysers
from gbm_mtl_reviews.web.server_metrics import Identity
from modeling_gbm_mtl import TaskConfig, load
from modeling_gbm_mtl.runtime import predictors
from modeling_gbm_mtl.runtime.checkpoints import read_config
from modeling_gbm_mtl.runtime.included import Sibling
from modeling_gbm_mtl.training.tokenizer import checkpoint_tokenizer

TEXT = "great pizza but the soup was cold."
LONG = "we came by bus. " * 500
IDENTITY = Identity("café model", "f" * 64)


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
    return open_analysers(read_config(str(tuples_checkpoint)))


@pytest.fixture
def lanes(analysers):
    return [Watched(each) for each in analysers]


def converse(lanes, talk, **settings):
    async def run():
        transport = httpx.ASGITransport(create_app(*lanes, IDENTITY, Settings(**settings)))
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
    given = {"text": TEXT, "aspect": ["soup"], "id": 7}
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
        (b'{"text": "a"}', 422, "inputs"),
        (b'{"inputs": null}', 422, "a text, an object or a list"),
        (b'{"inputs": 5}', 422, "a text, an object or a list"),
        (b'{"inputs": ["a", ["b"]]}', 422, "Input 2"),
        (b'{"inputs": {"text": "a", "aspect": ["soup"]}}', 422, "'soup' is not among"),
        (b'{"inputs": "a", "parameters": []}', 422, "valid dictionary"),
        (b'{"inputs": "a", "parameters": {"treshold": 0}}', 422, "Did you mean 'threshold'"),
        (b'{"inputs": "a", "parameters": {"threshold": true}}', 422, "valid number"),
        (b'{"inputs": "a", "parameters": {"threshold": 2}}', 422, "less than or equal to 1"),
        (b'{"inputs": "a", "threshold": 0.5}', 422, 'belongs in "parameters"'),
        (b'{"inputs": {"text": "a", "threshold": 0.5}}', 422, 'belongs in "parameters"'),
        (b'{"inputs": "a", "paramters": {}}', 422, "Did you mean 'parameters'"),
        (b'{"inputs": [{"text": "a", "aspects": ["a"]}]}', 422, "Did you mean 'aspect'"),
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

    assert converse(lanes, lambda client: client.post("/", content=upload()), stall_seconds=0.3).status_code == status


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


def test_every_answer_names_the_model_and_every_error_has_one_shape(lanes):
    async def talk(client):
        labels = {"model": "café model", "fingerprint": "f" * 64, "version": IDENTITY.version}
        assert await metric(client, "gbm_mtl_model_info", **labels) == 1
        assert (await client.get("/health")).json() == {"status": "ready"} | labels
        return [await each for each in (ask(client, "a"), client.head("/health"), client.get("/x"), client.get("/"))]

    responses = converse(lanes, talk)
    assert [each.status_code for each in responses] == [200, 200, 404, 405]
    assert [list(each.json()) for each in responses[2:]] == [["error"]] * 2
    named = {(each.headers["X-Model"], each.headers["X-Model-Fingerprint"]) for each in responses}
    assert named == {("caf%C3%A9%20model", "f" * 64)}


def test_statements_fields_and_languages_are_as_in_python(encoder, tmp_path, monkeypatch):
    tasks = [TaskConfig("statements", "statements", labels=("complaint", "praise"))]
    for name, languages, blocks in (("english", ["en"], 1), ("sibling", ["en", "es"], 2)):
        model = tiny.make_model(encoder, tasks, known_languages=languages, num_blocks=blocks)
        model.save_pretrained(tmp_path / name)
        checkpoint_tokenizer(encoder, model.config).save_pretrained(tmp_path / name)
    monkeypatch.setattr(
        predictors, "sibling_of", lambda _: Sibling(str(tmp_path / "sibling"), languages=["es"], packed=tmp_path)
    )
    opened, open_network = [], server_batching.open_network
    monkeypatch.setattr(server_batching, "open_network", lambda model: opened.append(model) or open_network(model))
    spanish, russian = "La comida estaba fría y el camarero fue muy antipático. ", "Еда была холодной и невкусной."
    inputs = [{"fields": {"pros": "great pizza", "cons": "cold soup"}}, spanish, russian, spanish * 110]

    async def talk(client):
        refused = await client.post("/token-classification", json={"inputs": russian})
        assert refused.status_code == 422 and "(ru)" in refused.json()["error"]
        return (await ask(client, inputs, threshold=0)).json()

    answer = converse(open_analysers(read_config(str(tmp_path / "english"))), talk)
    assert answer == rounded(load(tmp_path / "english")(inputs, threshold=0))
    assert [bool(each["statements"]) for each in answer] == [True, True, False, True]
    assert (len(answer[0]["fields"]), answer[2]["unknown_language"], len(opened)) == (2, "ru", 2)


@contextmanager
def listening(lanes, **settings):
    """The server on a real socket, with a small buffer, so that a small answer fills it."""
    server = http_server(create_app(*lanes, IDENTITY, Settings(**settings)), Settings(**settings))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        server.address, server.thread = listener.getsockname(), threading.Thread(target=server.run, args=[[listener]])
        server.thread.start()
        try:
            wait_until(lambda: server.started)
            yield server
        finally:
            for lane in lanes:
                lane.may_go.set()
            server.should_exit = server.force_exit = True
            server.thread.join()


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def posted(server, inputs):
    body, client = json.dumps({"inputs": inputs}).encode(), socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.connect(server.address)
    client.sendall(b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
    return client


def test_a_client_that_stalls_in_its_headers_or_reads_no_answer_is_cut_off(lanes):
    with listening(lanes, stall_seconds=0.3) as server, socket.create_connection(server.address, 20) as stalled:
        stalled.sendall(b"POST / HTTP/1.1\r\nHost")
        with suppress(ConnectionResetError):
            assert stalled.recv(1) == b""
        with posted(server, [""] * 2000):
            wait_until(lambda: server.server_state.total_requests == 1 and not server.server_state.connections)


def test_a_slow_answer_is_waited_for_but_a_shutdown_has_a_deadline(lanes):
    with listening(lanes, stall_seconds=0.1, shutdown_seconds=0.3) as server, posted(server, "wait") as client:
        assert lanes[0].is_waiting.wait(20)
        server.should_exit = True
        server.thread.join(20)
        assert not server.thread.is_alive() and client.recv(12) == b"HTTP/1.1 503"


def test_the_texts_of_clients_that_left_are_dropped(lanes):
    with listening(lanes) as server, httpx.Client(base_url="http://{}:{}".format(*server.address)) as live:
        with posted(server, f"wait {LONG}"):
            assert lanes[1].is_waiting.wait(20)
        for _ in range(3):
            with posted(server, LONG):
                wait_until(lambda: "gbm_mtl_queued_requests 1.0" in live.get("/metrics").text)
            wait_until(lambda: "gbm_mtl_queued_requests 0.0" in live.get("/metrics").text)
        lanes[1].may_go.set()
        assert live.post("/", json={"inputs": f"live {LONG}"}, timeout=20).status_code == 200
    assert [text[:4] for batch in lanes[1].batches for text in batch] == ["wait", "live"]


def test_the_hubs_client_gets_the_stock_shape(lanes, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    with listening(lanes, token="s3cret") as server:
        client = InferenceClient("http://{}:{}/token-classification".format(*server.address), token="s3cret")
        found = client.token_classification(TEXT, aggregation_strategy="first")
        assert client.token_classification(TEXT, ignore_labels=["aspect"]) == []
    assert [(each.entity_group, each.word, each.start) for each in found] == [
        ("aspect", "pizza", 6),
        ("aspect", "soup", 20),
    ]

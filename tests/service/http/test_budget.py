"""Bodies and replies in flight, on a server whose budget is small."""

import gzip
import json
import socket
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, contextmanager

import pytest

from tests.service.churn import ROW, predictions
from tests.service.harness import PATIENCE, Server, problem, wait_until
from tests.service.http.test_stalled_clients import FORM, FORM_START, JSON, begin_post, reply_on
from tests.service.observability.scraping import scrape
from tests.service.tables import parcels

MEGABYTE = 1024**2
BUDGET, LARGEST = 4 * MEGABYTE, 9 * MEGABYTE


def replica(server, **settings):
    sizes = dict.fromkeys(["max_upload_bytes", "max_model_bytes", "max_predict_bytes"], LARGEST)
    settings = {"max_in_flight_bytes": BUDGET, "max_children": 1, **sizes, **settings}
    return closing(Server(server.data_dir, worker=False, **settings))


@pytest.fixture(scope="module")
def tight_server(server):
    with replica(server, max_wait_seconds=0.05) as running:
        yield running.start()


@pytest.fixture
def tight(tight_server):
    """Also checks that all that was charged is given back."""
    yield tight_server
    wait_until(lambda: charged(tight_server) == (0, 0))


def charged(server):
    total = scrape(server.client)
    return total("in_flight_bytes"), total("in_flight_disk_bytes")


def rows_body(n_rows=1, size=0, **options):
    return json.dumps({"rows": [ROW] * n_rows, **options}).encode().ljust(size)


def predict(server, model, body, **options):
    return server.client.post(f"/v1/models/{model}/predict", content=body, **options)


@contextmanager
def stopped_children(server):
    children = server.descendants("runner")
    for child in children:
        child.suspend()
    try:
        yield
    finally:
        for child in children:
            child.resume()


def test_callers_take_turns_when_each_needs_the_whole_budget(server, wagged):
    body = rows_body(2000, 2 * MEGABYTE)
    expected = predict(server, wagged, body).content
    with replica(server) as patient, ThreadPoolExecutor(8) as pool:
        patient.start()
        replies = pool.map(lambda _: predict(patient, wagged, body).content, range(8))
        assert set(replies) == {expected}


def test_past_the_budget_large_bodies_get_a_429_and_small_ones_pass(tight, wagged):
    path = f"/v1/datasets/{tight.upload(parcels())['id']}"
    change = json.dumps({"kinds": {"depot": "text"}}).ljust(MEGABYTE)
    headers, large = {"Content-Type": "application/json"}, rows_body(size=100_000)
    with ThreadPoolExecutor() as pool, stopped_children(tight):
        held = pool.submit(tight.client.patch, path, content=change, headers=headers)
        wait_until(lambda: charged(tight)[0] >= 3 * MEGABYTE)
        for refused in (
            predict(tight, wagged, large),
            predict(tight, wagged, gzip.compress(large), headers={"Content-Encoding": "gzip"}),
            tight.client.post("/v1/jobs", content=change, headers=headers),
        ):
            assert "WAGWALSH_MAX_IN_FLIGHT_BYTES" in problem(refused, 429)
            assert int(refused.headers["Retry-After"]) > 0
        assert predictions(tight.client, wagged)
        assert tight.is_ready()
    assert held.result().status_code == 200
    assert predict(tight, wagged, large).status_code == 200


def test_requests_for_a_child_wait_only_so_long(tight, wagged):
    body = rows_body(size=LARGEST)
    assert predict(tight, wagged, body).status_code == 200
    with ThreadPoolExecutor() as pool, stopped_children(tight):
        posts = [pool.submit(predict, tight, wagged, body) for _ in range(2)]
        assert "large prediction requests" in problem(next(as_completed(posts)).result(), 429)
        assert predictions(tight.client, wagged)
    assert sorted(post.result().status_code for post in posts) == [200, 429]


def test_half_sent_bodies_keep_nobody_waiting(tight, wagged):
    body, path = rows_body(size=MEGABYTE), f"/v1/models/{wagged}/predict"
    headers = [JSON, f"Content-Length: {len(body)}"]
    with ExitStack() as stack:
        slow = [stack.enter_context(begin_post(tight, path, headers)) for _ in range(10)]
        for connection in slow:
            connection.sendall(body[:-1])
        wait_until(lambda: sum(charged(tight)) == 10 * (len(body) - 1))
        assert charged(tight)[0] <= BUDGET / 4
        expected = predict(tight, wagged, body).json()
        for connection in slow:
            connection.sendall(body[-1:])
            assert json.loads(reply_on(connection)[1]) == expected


@contextmanager
def unread_reply(server, model):
    rows = json.dumps({"columns": [*ROW], "data": [[None] * len(ROW)] * 19_000})
    body = gzip.compress(rows.encode())  # So that it arrives at once, and cannot stall.
    head = f"POST /v1/models/{model}/predict HTTP/1.1\r\nHost: localhost\r\n"
    head += f"Content-Encoding: gzip\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.settimeout(PATIENCE)
        connection.connect(("127.0.0.1", server.port))
        connection.sendall(head.encode() + body)
        assert connection.recv(12) == b"HTTP/1.1 200"
        yield


def test_a_reply_that_is_not_read_is_charged(tight, wagged):
    with unread_reply(tight, wagged):
        assert charged(tight)[1] > BUDGET


def test_a_reply_that_is_not_read_is_dropped(server, wagged):
    with replica(server, max_stall_seconds=1) as impatient, unread_reply(impatient.start(), wagged):
        wait_until(lambda: "stopped reading" in impatient.log and charged(impatient) == (0, 0))
        assert '"level":"error"' not in impatient.log


def test_uploads_that_trickle_give_way_only_when_their_room_is_needed(server):
    headers = [FORM, f"Content-Length: {LARGEST}"]
    # Longer than a busy machine pauses the test, or the uploads would be dropped as silent.
    settings = {"max_concurrent_uploads": 1, "max_stall_seconds": 12}
    with replica(server, **settings) as full, ExitStack() as stack:
        full.start().upload(parcels())
        slow = [stack.enter_context(begin_post(full, "/v1/datasets", headers)) for _ in range(2)]
        for connection in slow:
            connection.sendall(FORM_START.ljust(LARGEST - 20_000))
        wait_until(lambda: charged(full)[1] == 2 * (LARGEST - 20_000))

        def upload():
            return full.client.post("/v1/datasets", files={"file": ("t.csv", parcels(4000))})

        def trickle_and_upload():
            for connection in slow:
                connection.sendall(b" ")
            return charged(full)[1] < 2 * (LARGEST - 20_000) or upload().is_success

        assert "disk" in problem(upload(), 429)
        wait_until(trickle_and_upload)
        assert upload().status_code == 201
        assert any("too slowly" in reply_on(connection)[1] for connection in slow)

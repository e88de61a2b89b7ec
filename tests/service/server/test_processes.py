"""`serve --processes 2`."""

import socket
import time
from contextlib import ExitStack

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.service.churn import ask, predictions, upload_model
from tests.service.harness import PATIENCE, is_gone, problem, wait_until
from tests.service.observability.scraping import log_lines, scrape
from tests.service.tables import QUICK, parcels

PREDICT = {"route": "/v1/models/{ref}/predict"}


def api_processes(server, n_started=2):
    def started():
        lines = [line for line in log_lines(server) if line["message"] == "API process started"]
        return [line["pid"] for line in lines] if len(lines) == n_started else None

    return [psutil.Process(pid) for pid in wait_until(started) if psutil.pid_exists(pid)]


@pytest.fixture
def clients_of():
    """A client for each of a server's two processes."""
    with ExitStack() as stack:

        def connect(server, processes):
            by_pid, limits = {}, httpx.Limits(keepalive_expiry=None)

            def has_reached_all():
                client = httpx.Client(
                    base_url=server.url, timeout=PATIENCE, limits=limits, trust_env=False
                )
                stream = (
                    stack.enter_context(client).get("/health/live").extensions["network_stream"]
                )
                for process in processes:
                    peers = [one.raddr for one in process.net_connections()]
                    if stream.get_extra_info("client_addr") in peers:
                        by_pid[process.pid] = client
                return len(by_pid) == len(processes)

            wait_until(has_reached_all)
            return [by_pid[process.pid] for process in processes]

        yield connect


def usage(client, name):
    families = text_string_to_metric_families(client.get("/metrics").text)
    (value,) = [one.value for family in families for one in family.samples if one.name == name]
    return value


def test_totals_cover_every_process_and_outlast_one(start_server, clients_of, model_file):
    server = start_server("--processes", "2", worker=False)
    model, processes = upload_model(server, model_file), api_processes(server)
    first, second = clients_of(server, processes)
    for client in (first, first, second):
        predictions(client, model)

    def totals(client):
        total = scrape(client)
        names = ("requests_total", "request_duration_seconds_count")
        counts = [total(name, **PREDICT) for name in names]
        return [*counts, total("predictions_total"), total("cached_models")]

    # A process counts a request after its reply, but before it takes the next.
    for client in (first, second):
        client.get("/health/live")
    assert totals(first) == totals(second) == [3, 3, 3, 2]
    memory = sum(process.memory_info().rss for process in processes)
    wait_until(lambda: usage(first, "process_resident_memory_bytes") > 0.9 * memory)
    cpu_seconds = usage(first, "process_cpu_seconds_total")

    processes[0].kill()
    wait_until(lambda: totals(second) == [3, 3, 3, 1])
    assert usage(second, "process_cpu_seconds_total") >= cpu_seconds
    _, replacement = clients_of(server, api_processes(server, n_started=3))
    predictions(replacement, model)
    assert totals(replacement) == totals(second) == [4, 4, 4, 2]


def test_a_move_or_a_deletion_shows_in_every_process_at_once(start_server, clients_of, model_file):
    server = start_server("--processes", "2", worker=False)
    models = [upload_model(server, model_file) for _ in range(2)]
    first, second = clients_of(server, api_processes(server))
    for model in models * 3:
        first.put("/v1/aliases/live", json={"model_id": model}).raise_for_status()
        assert ask(second, "live").json()["model_id"] == model
    for path, ref in (("/v1/aliases/live", "live"), (f"/v1/models/{models[0]}", models[0])):
        predictions(second, ref)
        first.delete(path).raise_for_status()
        problem(ask(second, ref), 404)


def test_one_worker_serves_them_all_and_sigterm_ends_them_gently(start_server):
    server = start_server("--processes", "2")
    api_processes(server)
    server.train(server.upload(parcels()), **QUICK)
    assert len(server.descendants("--supervised")) == 1
    family = server.descendants()

    def refuses_connections():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.port)) != 0

    def body():
        yield b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n'
        wait_until(lambda: list((server.data_dir / "scratch").glob("*/*")))
        server.process.terminate()
        wait_until(refuses_connections)
        yield parcels().encode() + b"\r\n--b--\r\n"

    form = {"Content-Type": "multipart/form-data; boundary=b"}
    assert server.client.post("/v1/datasets", content=body(), headers=form).status_code == 201
    assert server.process.wait(PATIENCE) == 0
    wait_until(lambda: all(map(is_gone, family)))
    assert {line["level"] for line in log_lines(server)} == {"info"}
    assert server.files("scratch") == []


@pytest.mark.parametrize("n_processes", ["1", "2"])
def test_a_repeated_sigterm_does_not_cut_the_stop_short(start_server, n_processes):
    """Each of several processes gets it more than once from their parent."""
    server = start_server("--processes", n_processes, worker=False)
    server.upload(parcels())

    deadline = time.monotonic() + PATIENCE
    while server.process.poll() is None and time.monotonic() < deadline:
        server.process.terminate()
        time.sleep(0.001)
    assert server.process.returncode == 0
    assert {line["level"] for line in log_lines(server)} == {"info"}


@pytest.mark.integration
def test_a_killed_parent_leaves_no_process(start_server):
    server = start_server("--processes", "2")
    family = server.descendants()
    server.process.kill()
    wait_until(lambda: all(map(is_gone, family)))

import socket

import pytest

from tests.service.harness import PATIENCE, is_gone, wait_until
from tests.service.tables import ENDLESS, QUICK, parcels


def refuses_connections(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) != 0


def test_sigterm_finishes_the_requests_in_flight(start_server):
    server = start_server(worker=False)
    job = server.submit(server.upload(parcels()), **QUICK)
    children = server.descendants()

    def body():
        yield b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n'
        wait_until(lambda: server.files("scratch"))
        server.process.terminate()
        wait_until(lambda: refuses_connections(server))
        yield parcels().encode() + b"\r\n--b--\r\n"

    with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as waiting:
        request = f"GET /v1/jobs/{job['id']}?wait=3600 HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"
        waiting.sendall(request.encode())
        form = {"Content-Type": "multipart/form-data; boundary=b"}
        reply = server.client.post("/v1/datasets", content=body(), headers=form)
        assert waiting.recv(100).startswith(b"HTTP/1.1 200")
    assert reply.status_code == 201
    assert server.process.wait(PATIENCE) == 0
    wait_until(lambda: all(map(is_gone, children)))
    assert server.start().client.get(reply.headers["Location"]).json() == reply.json()


@pytest.mark.integration
def test_sigterm_hands_a_job_back_as_often_as_it_takes(start_server, start_worker):
    server = start_server(worker=False, worker_timeout_seconds=3600)
    job = server.submit(server.upload(parcels()), **ENDLESS)
    for _ in range(4):  # Three crashes would have failed it.
        worker = start_worker(worker_timeout_seconds=3600)
        server.until_running(job)
        family = worker.descendants()
        assert worker.stop() == 0
        assert server.job(job)["status"] == "queued"
        wait_until(lambda family=family: all(map(is_gone, family)))
        assert server.files("scratch") == []


@pytest.mark.integration
def test_a_signal_to_every_process_at_once_fails_no_job(start_server):
    server = start_server()
    job = server.submit(server.upload(parcels()), **ENDLESS)
    wait_until(lambda: server.job(job)["progress"]["total"] > 0)
    family = server.descendants()
    for member in reversed(family):
        member.terminate()
    assert server.stop() == 0
    wait_until(lambda: all(map(is_gone, family)))
    assert start_server(worker=False).job(job)["status"] == "queued"

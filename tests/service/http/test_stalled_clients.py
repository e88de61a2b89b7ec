import gzip
import json
import socket
from contextlib import closing, contextmanager, suppress
from http.client import HTTPResponse

import pytest

from tests.service.harness import PATIENCE, Server

FORM = "Content-Type: multipart/form-data; boundary=b"
FORM_START = b'--b\r\nContent-Disposition: form-data; name="file"; filename="t.csv"\r\n\r\n'
JSON = "Content-Type: application/json"
PREDICT = "/v1/models/{}/predict"


@pytest.fixture(scope="module")
def impatient(server):
    """A second replica of the shared server."""
    settings = {"max_stall_seconds": 0.2}
    with closing(Server(server.data_dir, worker=False, **settings)) as running:
        yield running.start()


@contextmanager
def begin_post(server, path, headers):
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as connection:
        lines = [f"POST {path} HTTP/1.1", "Host: localhost", *headers, "", ""]
        connection.sendall("\r\n".join(lines).encode())
        yield connection


def reply_on(connection):
    with HTTPResponse(connection) as reply:
        reply.begin()
        return reply, reply.read().decode()


@pytest.mark.parametrize(
    ("path", "headers", "start"),
    [
        (PREDICT, [JSON, "Content-Length: 100"], b""),
        (PREDICT, [JSON, "Content-Length: 100"], b'{"rows": ['),
        (PREDICT, [JSON, "Transfer-Encoding: chunked"], b"1\r\n{\r\n"),
        (PREDICT, ["Content-Encoding: gzip", "Content-Length: 100"], gzip.compress(b"{}")[:12]),
        (PREDICT, [JSON, "Content-Length: 10000000"], bytes(9_000_000)),
        ("/v2/models/{}/infer", [JSON, "Content-Length: 100"], b"{"),
        ("/v1/jobs", [JSON, "Content-Length: 100"], b"{"),
        ("/v1/datasets", [FORM, "Content-Length: 1000"], FORM_START),
    ],
    ids=["none", "small", "chunked", "gzip", "large", "v2", "job", "upload"],
)
def test_a_client_that_falls_silent_gives_up_its_connection(
    impatient, wagged, path, headers, start
):
    for _ in range(2):
        with begin_post(impatient, path.format(wagged), headers) as connection:
            # If either side pauses, the server gives up early, and unread bytes cause a reset.
            with suppress(ConnectionError):
                connection.sendall(start)
            reply, text = reply_on(connection)
            assert (reply.status, reply.headers["Connection"]) == (408, "close")
            assert "sent nothing for 0.2 s" in text
            with suppress(ConnectionResetError):
                assert connection.recv(1) == b""


def test_a_body_that_has_to_be_waited_for_is_read_whole(server, client, wagged):
    rows = {"rows": client.get(f"/v1/models/{wagged}/schema").json()["examples"]}
    body = json.dumps(rows).encode()
    headers = [JSON, f"Content-Length: {len(body)}", "Expect: 100-continue"]
    with begin_post(server, PREDICT.format(wagged), headers) as connection:
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(body[:10])
        expected = client.post(PREDICT.format(wagged), json=rows).json()
        connection.sendall(body[10:])
        assert json.loads(reply_on(connection)[1]) == expected

"""A request that offers HTTP/2, as Java's do, is answered like any other."""

import json
import socket

import pytest

from tests.service.churn import ROWS, predictions
from tests.service.harness import PATIENCE

OFFER = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAEAAEAA"}


@pytest.mark.parametrize("is_chunked", [False, True])
def test_the_body_is_read_and_the_connection_serves_again(client, wagged, is_chunked):
    body, expected = json.dumps({"rows": ROWS}).encode(), predictions(client, wagged, ROWS)
    for _ in range(2):
        content = iter([body[:9], body[9:]]) if is_chunked else body
        reply = client.post(f"/v1/models/{wagged}/predict", content=content, headers=OFFER)
        assert reply.json()["predictions"] == expected


def test_requests_that_arrive_together_keep_their_own_bodies(server, wagged):
    body = json.dumps({"rows": ROWS})
    request = (
        f"POST /v1/models/{wagged}/predict HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: h2c\r\n"
        f"Content-Length: {len(body)}\r\nConnection: %s\r\n\r\n{body}"
    )
    options = ["Upgrade", "Upgrade", "close"]
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as connection:
        connection.sendall("".join(request % each for each in options).encode())
        with connection.makefile("rb") as replies:
            assert replies.read().count(b"HTTP/1.1 200 OK") == len(options)

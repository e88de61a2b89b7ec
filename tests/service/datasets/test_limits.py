import gzip
import socket
from contextlib import ExitStack, closing, contextmanager

import pytest

from tests.service.harness import Server, problem, wait_until
from tests.service.tables import parcels

LIMIT = 200_000
HEAD = b'--b\r\nContent-Disposition: form-data; name="file"; filename="t.csv"\r\n\r\n'
FORM = {"Content-Type": "multipart/form-data; boundary=b"}


@pytest.fixture(scope="module")
def strict_server(tmp_path_factory):
    limits = {"max_upload_bytes": LIMIT, "max_columns": 5, "max_concurrent_uploads": 1}
    with closing(
        Server(tmp_path_factory.mktemp("limits") / "data", worker=False, **limits)
    ) as made:
        yield made.start()


@pytest.fixture
def strict(strict_server):
    """Also checks that the test leaves no file behind."""
    stored = strict_server.files()
    yield strict_server
    wait_until(lambda: not any((strict_server.data_dir / "scratch").glob("*")))
    assert strict_server.files() == stored


def upload(server, content):
    return server.client.post("/v1/datasets", files={"file": ("t.csv", content)})


@contextmanager
def begun_upload(server, length):
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(
            b"POST /v1/datasets HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: %d\r\n"
            b"Content-Type: multipart/form-data; boundary=b\r\n\r\n%sa,b\n" % (length, HEAD)
        )
        yield connection


def test_the_limit_is_on_the_file_to_the_byte(strict):
    at_limit = parcels(5000).ljust(LIMIT, "\n")
    assert "WAGWALSH_MAX_UPLOAD_BYTES" in problem(upload(strict, at_limit + "\n"), 413)
    assert strict.client.delete(upload(strict, at_limit).headers["Location"]).status_code == 204


def test_a_declared_length_is_refused_before_the_body_is_sent(strict):
    with begun_upload(strict, 10**12) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_an_undeclared_length_is_refused(strict):
    chunks = iter([HEAD, *[b"1,2\n" * 10_000] * 200, b"\r\n--b--\r\n"])
    reply = strict.client.post("/v1/datasets", content=chunks, headers=FORM)
    assert f"{LIMIT:,}" in problem(reply, 413)


def test_the_limit_holds_after_decompression(strict):
    problem(upload(strict, gzip.compress(b"a,b\n" + b"1,2\n" * LIMIT)), 413)


def test_too_many_columns_are_refused(strict):
    assert "columns" in problem(upload(strict, "a,b,c,d,e,f\n1,2,3,4,5,6\n"), 413)


def test_other_fields_are_bounded_too(strict):
    form = {"data": {"sheet": "x" * 1_100_000}, "files": {"file": "a,b\n1,2\n"}}
    problem(strict.client.post("/v1/datasets", **form), 413)


def test_parts_without_a_name_are_refused_rather_than_gathered(strict):
    form = b"--b\r\n\r\n\r\n" * 1000 + HEAD + b"a,b\n1,2\n\r\n--b--\r\n"
    assert "no name" in problem(strict.client.post("/v1/datasets", content=form, headers=FORM), 422)


def test_an_unreadable_file_leaves_nothing(strict):
    problem(upload(strict, b"PAR1 not really PAR1"), 422)


def test_slow_uploads_hold_up_no_others_and_may_be_abandoned(strict):
    with ExitStack() as stack:
        for _ in range(320):
            stack.enter_context(begun_upload(strict, LIMIT))
        wait_until(lambda: len(strict.files("scratch")) == 320)
        assert strict.client.delete(upload(strict, parcels()).headers["Location"]).is_success
    wait_until(lambda: not strict.files("scratch"))
    assert '"level":"error"' not in strict.log

"""A child that dies is the server's failure, so that clients retry and alerts fire."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.harness import wait_until
from tests.service.observability.scraping import scrape
from tests.service.tables import parcels

LARGE = b"{}".ljust(9_000_000)


@pytest.mark.parametrize(
    ("path", "death", "usual_status"),
    [
        ("/v1/models/{}/predict", signal.SIGKILL, 422),
        ("/v2/models/{}/infer", signal.SIGSEGV, 400),
    ],
)
def test_a_death_is_a_503_that_a_retry_mends(
    server, start_server, wagged, path, death, usual_status
):
    replica, path = start_server(data_dir=server.data_dir, worker=False), path.format(wagged)
    with ThreadPoolExecutor() as pool:
        posted = pool.submit(replica.client.post, path, content=LARGE)
        # It is still doing its imports.
        wait_until(lambda: replica.descendants("runner"))[0].send_signal(death)
    reply = posted.result()
    assert reply.status_code == 503
    assert "ran out of memory" in reply.text
    assert int(reply.headers["Retry-After"]) > 0
    assert scrape(replica.client)("requests_total", status="503") == 1
    assert replica.client.post(path, content=LARGE).status_code == usual_status


def test_work_that_outlasts_its_limit_is_still_the_requests_fault(start_server):
    server = start_server(worker=False, max_child_seconds=0.001)
    reply = server.client.post("/v1/datasets", files={"file": ("t.csv", parcels())})
    assert reply.status_code == 422
    assert "WAGWALSH_MAX_CHILD_SECONDS" in reply.text

"""A child that dies is the server's failure, so that clients retry and alerts fire."""

import os
import signal

import pytest

from tests.service.observability.scraping import scrape
from tests.service.tables import parcels

LARGE = b"{}".ljust(9_000_000)
# Run by each Python as it starts. A signal from the test could come after the child's answer.
FIRST_CHILD_DIES = """
import os, sys

if "wagwalsh_service.children.runner" in sys.orig_argv and not os.path.exists(__file__ + ".done"):
    os.mkdir(__file__ + ".done")
    os.kill(os.getpid(), {death:d})
"""


@pytest.mark.parametrize(
    ("path", "death", "usual_status"),
    [
        ("/v1/models/{}/predict", signal.SIGKILL, 422),
        ("/v2/models/{}/infer", signal.SIGSEGV, 400),
    ],
)
def test_a_death_is_a_503_that_a_retry_mends(
    server, start_server, wagged, tmp_path, path, death, usual_status
):
    (tmp_path / "sitecustomize.py").write_text(FIRST_CHILD_DIES.format(death=death))
    folders = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    replica = start_server(data_dir=server.data_dir, worker=False, env={"PYTHONPATH": folders})
    path = path.format(wagged)
    reply = replica.client.post(path, content=LARGE)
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

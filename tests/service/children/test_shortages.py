import itertools
import os
import resource
import sys
from contextlib import contextmanager

import pytest

from tests.service.harness import is_gone, problem, wait_until
from tests.service.tables import QUICK, parcels

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")


@contextmanager
def spare_descriptors(pid, count):
    """Let a running process open only this many more files."""
    used = set(map(int, os.listdir(f"/proc/{pid}/fd")))  # noqa: PTH208
    free = (number for number in itertools.count() if number not in used)
    before = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    limit = next(itertools.islice(free, count, None))
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (limit, before[1]))
    try:
        yield
    finally:
        resource.prlimit(pid, resource.RLIMIT_NOFILE, before)


def test_an_upload_names_the_shortage_wherever_it_is_met(start_server):
    server = start_server(worker=False)
    details = []
    for count in range(6):
        with spare_descriptors(server.process.pid, count):
            reply = server.client.post("/v1/datasets", files={"file": ("t.csv", parcels())})
        details.append(problem(reply, 503))
        assert "Retry-After" in reply.headers

    assert all("limit of open files" in detail for detail in details)
    assert "cannot start a process" in details[-1]
    assert server.upload(parcels())["n_rows"] == 120


@pytest.mark.integration
def test_a_job_fails_with_the_shortage_and_the_next_one_runs(start_server):
    server = start_server()
    dataset = server.upload(parcels())
    child = server.warm_child()
    with spare_descriptors(child.ppid(), 3):
        child.kill()
        wait_until(lambda: is_gone(child) and "did not start" in server.log)
        job = server.finish(server.submit(dataset, **QUICK))

    assert job["status"] == "failed"
    assert "limit of open files" in job["error"]
    server.train(dataset, **QUICK)

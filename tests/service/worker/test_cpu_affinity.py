import os
import sys

import orjson
import pytest

from tests.service.harness import wait_until
from tests.service.tables import ENDLESS, QUICK, parcels
from wagwalsh.common.cpus import available_cpus


@pytest.mark.integration
@pytest.mark.skipif(
    sys.platform != "linux" or not 1 < len(os.sched_getaffinity(0)) <= available_cpus(),
    reason="needs Linux, with several cores and no CPU quota",
)
def test_a_job_leaves_a_core_to_the_api_only_while_that_is_busy(start_server):
    server, n_cores = start_server(job_priority="idle"), len(os.sched_getaffinity(0))
    dataset = server.upload(parcels())
    path = f"/v1/models/{server.train(dataset, **QUICK)}/predict"
    body = orjson.dumps({"rows": [{"weight": 1, "depot": "north"}] * 2000})
    child, job = server.warm_child(), server.submit(dataset, **ENDLESS)
    server.until_running(job)

    def cores():
        return {len(os.sched_getaffinity(thread.id)) for thread in child.threads()}

    def cores_after_a_request():
        reply = server.client.post(path, content=body, headers={"Content-Type": "application/json"})
        assert reply.status_code == 200
        return cores()

    assert cores() == {n_cores}
    wait_until(lambda: any(cores_after_a_request() == {n_cores - 1} for _ in range(200)))
    wait_until(lambda: cores() == {n_cores})
    assert server.job(job)["status"] == "running"

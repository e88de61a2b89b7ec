from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from tests.service.churn import churn_csv
from tests.service.harness import Process, Server, wait_until


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres, seaweedfs):
    """Two replicas and two workers, each with its own folder, started at once on a new database."""
    root = tmp_path_factory.mktemp("cluster")
    store_url = seaweedfs.new_store()
    shared = {
        "database_url": postgres.new_database(),
        "store_url": store_url,
        "env": seaweedfs.env,
        "api_key": "cluster-key",
        "worker_timeout_seconds": 8,
    }
    replicas = [Server(root / f"api-{n}", worker=False, **shared) for n in (1, 2)]
    workers = [Process(root / f"worker-{n}", "worker", **shared) for n in (1, 2)]
    with ExitStack() as stack:
        for process in (*replicas, *workers):
            stack.enter_context(closing(process.spawn()))
        for replica in replicas:
            wait_until(replica.is_ready)
        yield SimpleNamespace(
            replicas=replicas,
            workers=workers,
            churn=replicas[0].upload(churn_csv()),
            stored=lambda: seaweedfs.keys(store_url),
        )

from contextlib import ExitStack, closing

import pytest

from tests.service.churn import churn_csv
from tests.service.harness import Process, Server
from tests.service.postgres import Postgres
from tests.service.seaweedfs import SeaweedFS
from tests.service.store_proxy import StoreProxy
from tests.service.tables import QUICK
from tests.service.tickets import tickets_csv, visits_csv


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One `wagwalsh serve` for all tests that neither stop it nor count what it holds."""
    with closing(Server(tmp_path_factory.mktemp("server") / "data")) as running:
        yield running.start()


@pytest.fixture(scope="session")
def client(server):
    return server.client


@pytest.fixture
def totals(client):
    """Counts the shared server's datasets and jobs."""
    return lambda: [client.get(f"/v1/{it}").json()["total"] for it in ("datasets", "jobs?kind=all")]


@pytest.fixture(scope="session")
def wine(server):
    """The wine sample, as a dataset on the shared server. Do not change or delete it."""
    return server.upload_sample("wine")


@pytest.fixture
def start_server(tmp_path):
    """`start_server(worker=False, max_columns=3)`. Servers of one test share a data folder."""
    with ExitStack() as stack:

        def start(*arguments, data_dir=tmp_path / "data", **options):
            return stack.enter_context(closing(Server(data_dir, *arguments, **options))).start()

        yield start


@pytest.fixture
def start_worker(tmp_path):
    """Starts `wagwalsh worker`, by default on the folder that `start_server` uses."""
    with ExitStack() as stack:

        def start(data_dir=tmp_path / "data", **options):
            return stack.enter_context(closing(Process(data_dir, "worker", **options))).start()

        yield start


@pytest.fixture(scope="session")
def churn(server):
    return server.upload(churn_csv())


@pytest.fixture(scope="session")
def wagged(server, churn):
    """The id of a wagged model of `churn` on the shared server. Do not delete it."""
    return server.train(churn, "churn", "wagged_slp", params={"n_members": 16})


@pytest.fixture(scope="session")
def walsh(server, churn):
    """The id of a Walsh model of `churn` on the shared server. Do not delete it."""
    return server.train(churn, "churn", "walsh_mlp", params={"n_members": 8}, cv_folds=2)


@pytest.fixture(scope="session")
def triage(server):
    """The id of a wagged model that reads text, times, bounds and lists. Do not delete it."""
    return server.train(server.upload(tickets_csv()), "urgent", **QUICK)


@pytest.fixture(scope="session")
def visits(server):
    return server.upload(visits_csv())


@pytest.fixture(scope="session")
def model_file(client, wagged):
    """The bytes of `wagged`, to upload where a test needs a model of its own."""
    return client.get(f"/v1/models/{wagged}/file").content


@pytest.fixture(scope="session")
def postgres():
    """For integration tests. One that stops it starts it again."""
    with closing(Postgres()) as running:
        yield running.start()


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.integration)])
def database(request):
    """The settings for an empty database of each kind."""
    if request.param == "sqlite":
        return {}
    return {"database_url": request.getfixturevalue("postgres").new_database()}


@pytest.fixture(scope="session")
def seaweedfs(tmp_path_factory):
    """For integration tests. One that stops it starts it again."""
    with closing(SeaweedFS(tmp_path_factory.mktemp("seaweedfs"))) as running:
        yield running.start()


@pytest.fixture
def store_proxy(seaweedfs):
    with closing(StoreProxy(seaweedfs)) as running:
        yield running

"""A request that a delete overtakes, between the read of its record and that of its file."""

import fcntl
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.harness import problem, wait_until
from tests.service.tables import QUICK, parcels

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs file leases")


def overtaken(server, path, stored, overtake, method="GET", body=None):
    """Call `path`. A lease holds up the server's `open` of a stored file while `overtake` runs."""
    (file_path,) = server.data_dir.glob(f"files/{stored}")
    with ThreadPoolExecutor(1) as pool, file_path.open("r+b") as file:
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # Unlike the default, it is ignored.
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        download = pool.submit(server.client.request, method, path, json=body)
        wait_until(lambda: fcntl.fcntl(file, fcntl.F_GETLEASE) != fcntl.F_WRLCK)
        overtake().raise_for_status()
        file.truncate()  # Or the waiting `open` would still get all of the deleted file.
    return download.result()


@pytest.mark.parametrize(
    ("route", "ending"), [("file", "safetensors"), ("held-out", "held-out.csv")]
)
def test_a_deleted_model_is_not_found(server, client, route, ending):
    model = server.train(server.upload(parcels()), **QUICK)
    path = f"/v1/models/{model}"
    reply = overtaken(
        server, f"{path}/{route}", f"models/{model}.{ending}", lambda: client.delete(path)
    )
    assert model in problem(reply, 404)


def test_a_deleted_job_is_not_found(server, client, wagged, churn):
    queued = client.post(f"/v1/models/{wagged}/score", json={"dataset_id": churn["id"]}).json()
    job = server.finish(queued)["id"]
    path = f"/v1/jobs/{job}"
    reply = overtaken(server, f"{path}/result", f"results/{job}.*.csv", lambda: client.delete(path))
    assert job in problem(reply, 404)


def test_a_deleted_dataset_is_not_found(server, client):
    dataset = server.upload(parcels())["id"]
    path, kinds = f"/v1/datasets/{dataset}", {"kinds": {"weight": "categorical"}}
    stored = f"datasets/{dataset}.*"
    reply = overtaken(server, path, stored, lambda: client.delete(path), "PATCH", kinds)
    assert dataset in problem(reply, 404)


def test_an_alias_that_has_moved_on_gives_its_new_model(server, client, wagged, model_file):
    old = client.post("/v1/models", files={"file": model_file}).json()["id"]
    client.put("/v1/aliases/moving", json={"model_id": old})

    def move_and_delete():
        client.put("/v1/aliases/moving", json={"model_id": wagged})
        return client.delete(f"/v1/models/{old}")

    reply = overtaken(server, "/v1/models/moving/file", f"models/{old}.*", move_and_delete)
    client.delete("/v1/aliases/moving")
    assert reply.content == model_file
    assert wagged in reply.headers["Content-Disposition"]

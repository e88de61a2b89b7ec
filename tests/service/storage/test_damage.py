import pytest

from tests.service.harness import problem
from tests.service.tables import QUICK, parcels

ROWS = {"rows": [{"weight": 1, "depot": "north"}]}


def test_a_cut_model_file_affects_only_its_model_and_only_until_it_is_restored(server, client):
    dataset = server.upload(parcels())
    damaged, sound = server.train(dataset, **QUICK), server.train(dataset, **QUICK)
    path = server.data_dir / "files" / "models" / f"{damaged}.safetensors"
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])

    assert damaged in problem(client.post(f"/v1/models/{damaged}/predict", json=ROWS), 410)
    problem(client.post(f"/v1/models/{damaged}/score", json={"dataset_id": dataset["id"]}), 410)
    assert client.post(f"/v1/models/{sound}/predict", json=ROWS).is_success
    assert {damaged, sound} <= {model["id"] for model in client.get("/v1/models").json()["items"]}

    path.write_bytes(whole)
    assert client.post(f"/v1/models/{damaged}/predict", json=ROWS).is_success


def test_a_damaged_or_missing_table_fails_its_job_and_can_be_deleted(server, client):
    dataset = server.upload(parcels())
    (path,) = server.data_dir.glob(f"files/datasets/{dataset['id']}*")
    contents = bytearray(path.read_bytes())
    contents[100] ^= 1
    path.write_bytes(contents)
    assert "checksum" in server.finish(server.submit(dataset, **QUICK))["error"]
    path.unlink()
    assert "missing" in server.finish(server.submit(dataset, **QUICK))["error"]
    assert client.delete(f"/v1/datasets/{dataset['id']}").status_code == 204


def test_changed_held_out_predictions_are_not_sent_until_they_are_restored(server, client):
    model = server.train(server.upload(parcels()), **QUICK)
    path = server.data_dir / "files" / "models" / f"{model}.held-out.csv"
    whole = path.read_bytes()
    path.write_bytes(whole.replace(b"late", b"lost", 1))
    assert "checksum" in problem(client.get(f"/v1/models/{model}/held-out"), 410)

    path.write_bytes(whole)
    assert client.get(f"/v1/models/{model}/held-out").content == whole


@pytest.mark.parametrize("finder", ["a prediction", "a download", "a job"])
def test_the_list_marks_a_model_that_was_found_damaged(server, client, finder):
    dataset = server.upload(parcels())
    model = server.train(dataset, **QUICK)
    url, path = f"/v1/models/{model}", server.data_dir / "files/models" / f"{model}.safetensors"

    def is_marked():
        listed = client.get("/v1/models", params={"limit": 1000}).json()["items"]
        return next(each["damaged"] for each in listed if each["id"] == model)

    if finder == "a job":  # The API then has the model in memory, and accepts the job.
        client.get(f"{url}/schema").raise_for_status()
    assert not is_marked()
    whole = path.read_bytes()
    path.write_bytes(whole[:-1])
    if finder == "a job":
        job = client.post(f"{url}/score", json={"dataset_id": dataset["id"]}).json()
        assert "damaged" in server.finish(job)["error"]
    elif finder == "a download":
        problem(client.get(f"{url}/file"), 410)
    else:
        problem(client.post(f"{url}/predict", json=ROWS), 410)
    assert is_marked()

    path.write_bytes(whole)
    client.get(f"{url}/file").raise_for_status()
    assert not is_marked()

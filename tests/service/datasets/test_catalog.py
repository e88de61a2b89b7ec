import pytest

from tests.service.harness import problem
from tests.service.tables import QUICK, parcels


def test_datasets_are_listed_in_pages_and_deleted(start_server, database):
    server = start_server(worker=False, **database)
    client = server.client
    # PostgreSQL refuses a NUL in text, wherever it comes from.
    ids = [server.upload(parcels(seed=seed), f"a\0{seed}.csv")["id"] for seed in range(3)]
    for unknown in ("ds_" + "0" * 24, "a%00b", "%ED%A0%80"):
        assert "no dataset" in problem(client.get(f"/v1/datasets/{unknown}"), 404)

    page = client.get("/v1/datasets", params={"limit": 2, "offset": 1}).json()
    assert [item["id"] for item in page.pop("items")] == [ids[1], ids[0]]
    assert page == {"total": 3, "limit": 2, "offset": 1}

    for dataset_id in ids:
        assert client.delete(f"/v1/datasets/{dataset_id}").status_code == 204
        assert dataset_id in problem(client.delete(f"/v1/datasets/{dataset_id}"), 404)
    assert client.get("/v1/datasets").json()["total"] == 0
    assert server.files() == []


@pytest.mark.parametrize("query", ["limit=0", "limit=1001", "offset=-1", "offset=" + "9" * 30])
def test_a_bad_page_is_refused(client, query):
    assert query.partition("=")[0] in problem(client.get(f"/v1/datasets?{query}"), 422)


def test_a_corrected_kind_is_what_training_uses(server, client):
    dataset = server.upload(parcels())
    path = f"/v1/datasets/{dataset['id']}"
    changed = client.patch(path, json={"kinds": {"depot": "text"}}).json()
    assert changed["columns"][2]["kind"] == "text"
    assert client.get(path).json() == changed
    assert len([name for name in server.files() if dataset["id"] in name]) == 1
    model = client.get(f"/v1/models/{server.train(dataset, **QUICK)}").json()
    assert model["features"] == ["weight"]


@pytest.mark.parametrize(
    ("kinds", "named"),
    [({"deppot": "text"}, "deppot"), ({"depot": "numeric"}, "depot"), ({}, "kinds")],
)
def test_a_bad_correction_changes_nothing(server, client, kinds, named):
    dataset = server.upload(parcels())
    path = f"/v1/datasets/{dataset['id']}"
    assert named in problem(client.patch(path, json={"kinds": kinds}), 422)
    assert client.get(path).json() == dataset

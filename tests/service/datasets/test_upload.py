import gzip
import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from tests.service.harness import problem
from tests.service.tables import parcels

FILE_PART = b'--b\r\nContent-Disposition: form-data; name="file"%s\r\n\r\na,b\n1,x\n2,y\n\r\n'


def post(client, content, name="table.csv", headers=None, **options):
    return client.post(
        "/v1/datasets", files={"file": (name, content)}, data=options, headers=headers
    )


def post_raw(client, body, content_type="multipart/form-data; boundary=b"):
    return client.post("/v1/datasets", content=body, headers={"Content-Type": content_type})


def kinds(dataset):
    return {column["name"]: column["kind"] for column in dataset["columns"]}


def test_the_reply_profiles_the_table_and_points_to_it(client):
    content = parcels().encode()
    reply = post(client, content, "parcels.csv")
    dataset = reply.json()
    assert reply.status_code == 201
    assert (dataset["name"], dataset["n_rows"], dataset["n_columns"]) == ("parcels.csv", 120, 4)
    assert dataset["size_bytes"] == len(content)
    assert dataset["sha256"] == hashlib.sha256(content).hexdigest()
    assert list(kinds(dataset).values()) == ["id", "numeric", "categorical", "categorical"]
    assert client.get(reply.headers["Location"]).json() == dataset


def test_a_gzipped_file_gives_the_same_columns(server):
    packed = server.upload(gzip.compress(parcels().encode()), "parcels.csv.gz")
    assert packed["columns"] == server.upload(parcels())["columns"]


@pytest.mark.parametrize("missing", [["-999", "n.a."], '["-999", "n.a."]'])
def test_form_fields_override_how_the_file_is_read(server, missing):
    dataset = server.upload(
        "1|-999\n2|n.a.\n3|7.5\n2|8.5\n",
        separator="pipe",
        header="false",
        names=["floor", "rent"],
        missing=missing,
        kinds=json.dumps({"floor": "categorical"}),
        sheet="",
    )
    assert kinds(dataset) == {"floor": "categorical", "rent": "numeric"}
    assert dataset["columns"][1]["n_missing"] == 2


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"seperator": ";"}, "seperator"),
        ({"separator": [";", ","]}, "more than once"),
        ({"header": "perhaps"}, "header"),
        ({"encoding": "klingon"}, "klingon"),
        ({"encoding": "a\0b"}, "encoding"),
        ({"kinds": "weight=numeric"}, "JSON object"),
        ({"kinds": '{"\\ud800": "numeric"}'}, "JSON object"),
        ({"kinds": '{"weight": "heavy"}'}, "kinds.weight"),
        ({"kinds": '{"wieght": "numeric"}'}, "wieght"),
        ({"start_line": "9" * 5000}, "start_line"),
    ],
)
def test_a_bad_option_is_named(client, options, named):
    assert named in problem(post(client, parcels(), **options), 422)


@pytest.mark.parametrize(
    ("content", "named"),
    [(b"", "empty"), (parcels(30) + "T30,1,north,late,extra\n", "32")],
    ids=["empty", "ragged"],
)
def test_a_file_that_cannot_be_read_names_the_cause(client, content, named):
    assert named in problem(post(client, content), 422)


@pytest.mark.parametrize(
    ("body", "content_type", "named"),
    [
        (b"a,b\n1,2\n", "text/csv", "multipart/form-data"),
        (b"", "multipart/form-data", "multipart/form-data"),
        (b"--b--\r\n", "multipart/form-data; boundary=b", "`file`"),
        (b"--b\r\nno colon\r\n\r\n", "multipart/form-data; boundary=b", "cannot be parsed"),
        (FILE_PART % b"", "multipart/form-data; boundary=b", "breaks off"),
        (FILE_PART % b"" * 2 + b"--b--\r\n", "multipart/form-data; boundary=b", "more than one"),
    ],
)
def test_a_malformed_form_is_refused(client, body, content_type, named):
    assert named in problem(post_raw(client, body, content_type), 422)


def test_a_file_under_another_name_is_refused(client):
    assert "`file`" in problem(client.post("/v1/datasets", files={"data": parcels()}), 422)


@pytest.mark.parametrize(
    ("parameter", "shown"),
    [
        (b"", "upload"),
        (b'; filename=""', "upload"),
        (b'; filename="../../up.csv"', "up.csv"),
        (b'; filename="C:\\data\\up.csv"', "up.csv"),
        (b'; filename="a\x00b.csv"', "ab.csv"),
        (b'; filename="caf\xe9.csv"', "caf\ufffd.csv"),
        ('; filename="résumé 表.csv"'.encode(), "résumé 表.csv"),
        (b'; filename="' + b"n" * 1000 + b'.csv"', "n" * 196 + ".csv"),
    ],
    ids=range(8),
)
def test_any_file_name_is_only_a_label(client, parameter, shown):
    reply = post_raw(client, FILE_PART % parameter + b"--b--\r\n")
    assert reply.status_code == 201, reply.text
    assert reply.json()["name"] == shown


def test_a_retried_upload_makes_one_dataset(client):
    key = {"Idempotency-Key": str(uuid4())}
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: post(client, parcels(), headers=key), range(4)))
    replies.append(post(client, parcels(), headers=key))
    assert {reply.status_code for reply in replies} == {201}
    assert all(reply.json() == replies[0].json() for reply in replies)
    for other in (
        post(client, parcels(seed=1), headers=key),
        post(client, parcels(), headers=key, separator=","),
    ):
        assert replies[0].json()["id"] in problem(other, 422)


def test_a_caller_who_hangs_up_leaves_nothing_and_may_try_again(start_server):
    server = start_server(worker=False)
    server.upload(parcels())
    [parser] = server.descendants("children.runner")
    stored = server.files()
    key = {"Idempotency-Key": "sent-twice"}
    server.hang_up_while(parser, "/v1/datasets", parcels(), key)
    assert server.files() == stored
    assert server.client.get("/v1/datasets").json()["total"] == 1

    first, second = (post(server.client, parcels(), headers=key) for _ in range(2))
    assert first.status_code == 201
    assert first.json() == second.json()
    assert '"level":"error"' not in server.log


def test_a_dataset_keeps_the_options_that_it_was_read_with(server, client):
    assert server.upload(parcels())["options"] == {}
    path = f"/v1/datasets/{server.upload(parcels(), missing='east', header='true')['id']}"
    client.patch(path, json={"kinds": {"depot": "id"}})
    given = {"missing": ["east"], "header": True, "kinds": {"depot": "id"}}
    assert client.get(path).json()["options"] == given


@pytest.mark.parametrize(("name", "n_rows"), [("wine", 178), ("breast_cancer", 569), ("iris", 150)])
def test_samples_upload_cleanly(server, name, n_rows):
    dataset = server.upload_sample(name)
    *inputs, target = dataset["columns"]
    assert (dataset["n_rows"], dataset["warnings"], target["name"]) == (n_rows, [], "target")
    assert all(column["name"].isidentifier() and column["kind"] == "numeric" for column in inputs)


def test_an_unknown_sample_lists_the_others(client):
    assert "breast_cancer" in problem(client.get("/v1/samples/beer"), 422)


def test_a_refusal_carries_the_option_that_would_settle_it(client):
    table = "day,y\n" + "01/02/2024,a\n03/04/2024,b\n" * 10
    dataset = client.post("/v1/datasets", files={"file": ("days.csv", table)}).json()
    assert dataset["columns"][0]["needs_option"] == "date_order"
    reply = client.post("/v1/jobs", json={"dataset_id": dataset["id"], "target": "y"})
    assert reply.json()["errors"] == [{"field": "date_order", "message": problem(reply, 422)}]

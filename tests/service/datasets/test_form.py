"""Lists and `kinds`, in each way that a client writes them into the form."""

import pytest

from tests.service.harness import problem

CODES = "code;amount\n-999;1,000\n-1;250\n98;1\n99;2,500.5\n7;3\nrefused;4\n"


def post(server, table, **options):
    return server.client.post("/v1/datasets", files={"file": ("t.csv", table)}, data=options)


def described(dataset, field):
    return [column[field] for column in dataset["columns"]]


@pytest.mark.parametrize(
    ("missing", "n_missing"),
    [
        (["-999", "-1", "refused"], [3, 0]),
        ('[-999, -1, "refused"]', [3, 0]),
        (['["-999", "refused"]'] * 2, [2, 0]),
        ("-999,-1,n/a", [2, 0]),
        ("['-999', '-1']", [2, 0]),
        ("1,000", [0, 1]),
        (["1,000", "98"], [1, 1]),
        ("7,000", [0, 0]),
        ('["98,99"]', [0, 0]),
        ("not asked, or lost", [0, 0]),
    ],
)
def test_markers_arrive_as_they_were_meant(server, missing, n_missing):
    dataset = server.upload(CODES, missing=missing, kinds='{"code": "categorical"}')
    assert described(dataset, "n_missing") == n_missing


@pytest.mark.parametrize("missing", ["98,99", "-999,refused", "7,5", "-1,1,000"])
def test_a_text_that_may_be_one_marker_or_two_is_refused(server, missing):
    reply = post(server, CODES, missing=missing)
    assert "one marker or several" in problem(reply, 422)
    assert [error["field"] for error in reply.json()["errors"]] == ["missing"]


@pytest.mark.parametrize(
    ("cell", "missing"),
    [("98,00", "98,99"), ("98", "98.0,99.0"), ("-9.99e2", "-999,999"), ("09", "00,09")],
)
def test_it_is_refused_however_the_cell_is_spelled(server, cell, missing):
    reply = post(server, f"a;b\n{cell};x\n1;y\n2;x\n", missing=missing)
    assert "one marker or several" in problem(reply, 422)


def test_a_doubt_that_no_cell_bears_on_is_a_warning(server):
    """The markers also apply to the rows that a model is sent later."""
    dataset = server.upload("a;b\n-999;x\n1;y\n2;x\n", missing="-999,0")
    assert described(dataset, "n_missing") == [1, 0]
    assert [warning["code"] for warning in dataset["warnings"]] == ["one_marker_assumed"]
    changed = server.client.patch(f"/v1/datasets/{dataset['id']}", json={"kinds": {"a": "numeric"}})
    assert changed.json()["warnings"] == dataset["warnings"]


def test_a_cell_that_holds_the_whole_text_makes_it_one_marker(server):
    dataset = server.upload('a;b\n"-1,-2";-1\nx;-2\ny;3\n', missing="-1,-2")
    assert described(dataset, "n_missing") == [1, 0]


@pytest.mark.parametrize(
    ("table", "names", "expected"),
    [
        (CODES, "a,b", ["a", "b"]),
        (CODES, ["a,b", "c"], ["a,b", "c"]),
        (CODES, ["[1]", "[2]"], ["[1]", "[2]"]),
        (CODES, ['["a,b", "c"]'] * 2, ["a,b", "c"]),
        (CODES, ["größe", "大小"], ["größe", "大小"]),
        ("x\n1\n2\n", "a,b", ["a,b"]),
    ],
)
def test_names_arrive_as_they_were_meant(server, table, names, expected):
    parts = [("names", (None, name)) for name in ([names] if isinstance(names, str) else names)]
    reply = server.client.post("/v1/datasets", files=[("file", ("t.csv", table)), *parts])
    assert described(reply.json(), "name") == expected


def test_text_is_read_in_the_charset_that_its_part_declares(server):
    def upload(*media_type):
        parts = {"file": ("t.csv", "1\n2\n"), "names": (None, b"gr\xf6\xdfe", *media_type)}
        return server.client.post("/v1/datasets", files=parts)

    assert described(upload("text/plain; charset=ISO-8859-1").json(), "name") == ["größe"]
    assert "'names' is not UTF-8" in problem(upload(), 422)


def test_joined_names_go_with_joined_markers_and_are_counted(server):
    dataset = server.upload("1;-999\n2;-1\n3;5\n", names="a,b", missing="-999,-1")
    assert (described(dataset, "name"), described(dataset, "n_missing")) == (["a", "b"], [0, 2])
    assert "holds a comma" in problem(post(server, CODES, names="a,b,c"), 422)


@pytest.mark.parametrize(
    "fields",
    [
        {"kinds[a, b=c]": "categorical", "kinds[d[1]]": "id"},
        {"kinds": "{a, b=c=categorical, d[1]=id}"},
        {"kinds[d[1]]": "id", "kinds": '{"a, b=c": "categorical"}'},
    ],
)
def test_kinds_as_go_and_java_write_them(server, fields):
    dataset = server.upload("a, b=c;d[1]\n1.5;2.5\n3.5;1.5\n2.5;7.5\n", separator=";", **fields)
    assert described(dataset, "kind") == ["categorical", "id"]


@pytest.mark.parametrize("kinds", ["{", "{code=heavy}", "{code=id, amount}", "code=id}"])
def test_kinds_that_cannot_be_read_are_refused(server, kinds):
    assert "JSON object" in problem(post(server, CODES, kinds=kinds), 422)

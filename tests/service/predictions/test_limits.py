import gzip
import json
from contextlib import closing

import pytest

from tests.service.churn import COLUMNS, ROW, ask, predictions, upload_model
from tests.service.harness import Server, problem

MAX_BYTES = 9_000_000


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    limits = {
        "max_predict_bytes": MAX_BYTES,
        "max_reply_members": 160,
        "max_reply_values": 1000,
        "max_reply_warnings": 3,
        "max_contribution_evaluations": 20,
    }
    with closing(Server(tmp_path_factory.mktemp("limits") / "data", worker=False, **limits)) as new:
        yield new.start()


@pytest.fixture(scope="module")
def model(limited, model_file):
    return upload_model(limited, model_file)


def padded(size):
    return json.dumps({"rows": [ROW]}).encode().ljust(size)


@pytest.mark.parametrize("form", ["declared", "chunked", "gzip"])
def test_body_past_the_limit_is_refused_and_leaves_nothing(limited, model, form):
    def post(body):
        content = {"declared": body, "chunked": iter([body]), "gzip": gzip.compress(body, 1)}[form]
        headers = {"Content-Encoding": "gzip"} if form == "gzip" else {}
        return limited.client.post(f"/v1/models/{model}/predict", content=content, headers=headers)

    assert post(padded(MAX_BYTES)).json() == ask(limited.client, model).json()
    assert "WAGWALSH_MAX_PREDICT_BYTES" in problem(post(padded(MAX_BYTES + 1)), 413)
    assert not list(limited.data_dir.glob("scratch/*"))


@pytest.mark.parametrize(
    ("include", "max_rows", "setting"),
    [
        (["members"], 10, "MAX_REPLY_MEMBERS"),
        (["contributions"], 20, "MAX_CONTRIBUTION_EVALUATIONS"),
        ([], 500, "MAX_REPLY_VALUES"),
    ],
)
def test_reply_past_a_limit_is_refused_with_the_rows_that_fit(
    limited, model, include, max_rows, setting
):
    assert len(predictions(limited.client, model, [ROW] * max_rows, include=include)) == max_rows
    message = problem(ask(limited.client, model, [ROW] * (max_rows + 1), include=include), 413)
    assert f"at most {max_rows} rows" in message
    assert setting in message


def test_warnings_are_bounded(limited, model):
    assert len(predictions(limited.client, model, [ROW | {"age": None}] * 3)) == 3
    assert "'age'" in problem(ask(limited.client, model, [ROW | {"age": None}] * 4), 413)


def test_protocol_has_the_same_limits(limited, model):
    tensor = {"name": "x", "shape": [501, len(COLUMNS)], "datatype": "FP32", "data": []}
    reply = limited.client.post(f"/v2/models/{model}/infer", json={"inputs": [tensor]})
    assert reply.status_code == 413
    assert "at most 500 rows" in reply.json()["error"]


@pytest.mark.parametrize("path", ["/v1/models/{}/predict", "/v2/models/{}/infer"])
def test_millions_of_empty_rows_are_refused_before_they_are_parsed(client, wagged, path):
    body = gzip.compress(b'{"rows":[%s{}]}' % (b"{}," * 5_000_000), 1)
    reply = client.post(path.format(wagged), content=body, headers={"Content-Encoding": "gzip"})
    assert reply.status_code == 413
    assert "5,000,003 objects and lists" in reply.text


def test_brackets_in_text_are_not_counted_as_rows(limited, model):
    row = ROW | {"path": "C:\\", "note": '"{[' * 300_000}
    assert predictions(limited.client, model, [row]) == predictions(limited.client, model)

import gzip
import json
import zlib

import numpy as np
import pytest

from tests.service.churn import COLUMNS, ROW, ROWS, ask, chances, predictions
from tests.service.harness import problem
from wagwalsh.model.loading import loads
from wagwalsh.model.model import INCLUDES
from wagwalsh_service.predictions.schemas import PredictResponse


@pytest.fixture(params=["wagged", "walsh"])
def model(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def post(client, wagged):
    def send(content, **headers):
        return client.post(f"/v1/models/{wagged}/predict", content=content, headers=headers)

    return send


def test_reply_has_the_declared_shape_and_the_librarys_answers(client, model):
    reply = ask(client, model, ROWS, include=INCLUDES)

    assert reply.headers["content-type"] == "application/json"
    assert PredictResponse(**reply.json()).model_dump(exclude_unset=True) == reply.json()
    library = loads(client.get(f"/v1/models/{model}/file").content)
    expected = {"model_id": model, "predictions": library.predict(ROWS, include=INCLUDES)}
    # Not exactly: the server's BLAS runs on one thread, and may add in another order.
    assert reply.json(parse_float=lambda text: pytest.approx(float(text), abs=1e-5)) == expected


def test_label_is_the_likeliest_class(client, model):
    grid = [ROW | {"age": age} for age in range(18, 70)]
    answers = predictions(client, model, grid)

    assert {answer["label"] for answer in answers} == {"no", "yes"}
    for answer in answers:
        assert set(answer) == {"label", "confidence", "probabilities", "warnings"}
        shares = answer["probabilities"]
        assert answer["confidence"] == shares[answer["label"]] == max(shares.values())


def test_interval_surrounds_the_labels_probability(client, model):
    grid = [ROW | {"age": age} for age in range(18, 70)]
    answers = predictions(client, model, grid, include=["interval"])

    intervals = [answer.pop("interval") for answer in answers]
    assert answers == predictions(client, model, grid)
    for answer, interval in zip(answers, intervals, strict=True):
        assert set(interval) == {"low", "high"}
        assert 0 < interval["low"] < answer["confidence"] < interval["high"] < 1


def test_interval_follows_the_label_that_a_threshold_chose(client, model):
    def answer(label):
        options = {"positive_class": label, "threshold": 1e-6, "include": ["interval"]}
        return predictions(client, model, **options)[0]

    no, yes = answer("no"), answer("yes")

    assert (no["label"], yes["label"]) == ("no", "yes")
    assert no["interval"]["low"] == pytest.approx(1 - yes["interval"]["high"])
    assert no["interval"]["high"] == pytest.approx(1 - yes["interval"]["low"])


def test_columns_match_by_name_and_extra_ones_are_ignored(client, wagged):
    shuffled = {"note": {"any": ["thing"]}, **dict(reversed(ROW.items()))}
    assert predictions(client, wagged, [shuffled]) == predictions(client, wagged)


def test_matrix_gives_the_same_answers_as_rows(client, model):
    names = COLUMNS[::-1]
    body = {"columns": names, "data": [[row[name] for name in names] for row in ROWS]}
    reply = client.post(f"/v1/models/{model}/predict", json=body)
    assert reply.json()["predictions"] == predictions(client, model, ROWS)


def test_spellings_of_one_value_give_one_answer(client, wagged):
    spellings = [
        {"floor": 2},
        {"floor": 2.0},
        {"plan": "Basic "},
        {"age": "34"},
        {"joined": "2024-03-01T02:00:00+02:00"},
    ]
    expected = predictions(client, wagged)
    for spelling in spellings:
        assert predictions(client, wagged, [ROW | spelling]) == expected, spelling


def test_missing_column_is_named_with_the_nearest_that_was_sent(client, wagged):
    row = {name.replace("income", "incme"): value for name, value in ROW.items()}
    message = problem(ask(client, wagged, [ROW, row]), 422)
    assert all(part in message for part in ("'income'", "'incme'", "Row 1"))


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ({"age": None}, "missing_value"),
        ({"plan": "gold"}, "unseen_category"),
        ({"income": 1e39}, "out_of_range"),
    ],
)
def test_unusual_value_is_scored_with_a_warning_unless_strict(client, model, cell, code):
    (column,) = cell
    usual, unusual = predictions(client, model, [ROW, ROW | cell])

    assert usual["warnings"] == []
    assert [(entry["code"], entry["column"]) for entry in unusual["warnings"]] == [(code, column)]
    assert sum(unusual["probabilities"].values()) == pytest.approx(1)
    assert column in problem(ask(client, model, [ROW | cell], strict=True), 422)


@pytest.mark.parametrize("cell", ['"old"', "1e999", "-Infinity", "true", "[1]", "9" * 400])
def test_unreadable_value_names_its_row_and_column(post, cell):
    body = json.dumps({"rows": [ROW, ROW | {"age": "?"}]}).replace('"?"', cell)
    message = problem(post(body), 422)
    assert "'age'" in message
    assert "row 1" in message


@pytest.mark.parametrize("n_rows", [1, 200])
@pytest.mark.parametrize("code", [2**64 + 1, -(2**63) - 1])
def test_an_integer_past_64_bits_is_not_rounded(client, wagged, code, n_rows):
    *_, answer = predictions(client, wagged, [ROW] * n_rows + [ROW | {"plan": code}])
    assert str(code) in answer["warnings"][0]["message"]


def test_bare_nan_as_python_writes_it_is_a_missing_value(client, wagged, post):
    reply = post(json.dumps({"rows": [ROW | {"age": float("nan")}]}))
    assert reply.json()["predictions"] == predictions(client, wagged, [ROW | {"age": None}])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not valid JSON"),
        (b'{"rows": [}', "line 1 column 11"),
        (b'{"rows": [{"plan": "\xff"}]}', "not valid JSON"),
        (b'{"rows": [{"plan": "\\ud800"}]}', "not valid JSON"),
        (b'{"rows": ' + b"[" * 100_000, "recursion limit"),
        (b"[{}]", "JSON object"),
        (b"{}", 'either "rows"'),
        (b'{"rows": [], "columns": [], "data": []}', 'either "rows"'),
        (b'{"data": [[1]]}', 'either "rows"'),
        (b'{"rows": {"age": 1}}', "must be a list"),
        (b'{"rows": [[1, 2]]}', "row 0"),
        (b'{"columns": [1], "data": []}', "columns.0"),
        (b'{"rows": [], "treshold": 0.5}', "treshold"),
        (b'{"rows": [], "include": ["all"]}', "'members'"),
        (b'{"rows": [], "coverage": 90}', "coverage"),
        (b'{"rows": [], "threshold": NaN, "positive_class": "yes"}', "threshold"),
        (b'{"rows": [], "threshold": 0.5}', "positive_class"),
        (b'{"rows": [], "threshold": 0.5, "positive_class": "maybe"}', "'maybe'"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_bad_body_is_a_422_that_names_the_cause(post, body, cause):
    assert cause in problem(post(body), 422)


def test_no_rows_give_no_predictions(client, model):
    assert predictions(client, model, [], include=INCLUDES) == []


def test_unknown_model_is_named(client):
    assert "'nobody'" in problem(ask(client, "nobody"), 404)
    assert "No model" in problem(ask(client, "%00"), 404)


def test_threshold_changes_the_label_only_and_is_stated(client, wagged):
    (plain,) = predictions(client, wagged)
    assert plain["label"] == "no"
    threshold = plain["probabilities"]["yes"]

    reply = ask(client, wagged, positive_class="yes", threshold=threshold).json()

    (answer,) = reply["predictions"]
    assert (answer["label"], answer["probabilities"]) == ("yes", plain["probabilities"])
    assert reply["decision"]["positive_class"] == "yes"
    assert reply["decision"]["threshold"] == threshold


def test_jobs_threshold_is_stated_too(server, client, churn):
    model = server.train(churn, "churn", positive_class="yes", threshold=0.0, cv_folds=2)
    reply = ask(client, model).json()
    assert (reply["decision"]["threshold"], reply["predictions"][0]["label"]) == (0.0, "yes")


def test_body_may_be_compressed_or_start_with_a_byte_order_mark(client, wagged, post):
    body, expected = json.dumps({"rows": ROWS}).encode(), ask(client, wagged, ROWS).json()

    assert post(b"\xef\xbb\xbf" + body).json() == expected
    assert post(gzip.compress(body), **{"Content-Encoding": "gzip"}).json() == expected
    assert post(zlib.compress(body), **{"Content-Encoding": "deflate"}).json() == expected
    for broken in (body, gzip.compress(body)[:-9]):
        assert "gzip" in problem(post(broken, **{"Content-Encoding": "gzip"}), 422)
    assert "'br'" in problem(post(body, **{"Content-Encoding": "br"}), 422)


@pytest.mark.parametrize(
    "n_rows",
    [1_000, 5_000, pytest.param(90_000, marks=pytest.mark.integration)],
    ids=["on the loop", "on a thread", "in a child"],
)
def test_answer_does_not_depend_on_the_size_of_the_request(client, model, n_rows):
    distinct = [*ROWS, ROW | {"age": None}, *ROWS[:2], ROW | {"plan": "gold"}]
    alone = [predictions(client, model, [row])[0] for row in distinct]
    picks = np.arange(n_rows) % len(distinct)

    answers = predictions(client, model, [distinct[pick] for pick in picks])

    np.testing.assert_allclose(chances(answers), chances(alone)[picks], atol=1e-5)
    assert [a["warnings"] for a in answers] == [alone[pick]["warnings"] for pick in picks]


def test_error_in_a_large_request_names_its_row_and_leaves_nothing(server, client, wagged):
    rows = [ROW] * 100_000 + [ROW | {"age": "old"}]
    assert "row 100000" in problem(ask(client, wagged, rows), 422)
    assert not list(server.data_dir.glob("scratch/*/body"))

import pytest

from tests.service.churn import ROW, ask, predictions, upload_model
from tests.service.observability.scraping import scrape
from wagwalsh_service.predictions.metrics import MAX_ALIASES

PREDICT = {"method": "POST", "route": "/v1/models/{ref}/predict"}


def test_requests_rows_and_warnings_are_counted(client, wagged):
    client.put("/v1/aliases/counted", json={"model_id": wagged})
    before = scrape(client)

    predictions(client, "counted", [ROW, ROW | {"plan": "gold", "floor": "9", "age": None}])
    predictions(client, wagged)
    ask(client, "counted", [{}])
    client.get("/v1/models/counted")

    after = scrape(client)

    def rise(name, **labels):
        return after(name, **labels) - before(name, **labels)

    assert rise("requests_total", status="200", **PREDICT) == 2
    assert rise("requests_total", status="422", **PREDICT) == 1
    assert rise("requests_total", route="/v1/models/{ref}") == 1
    assert rise("request_duration_seconds_count", **PREDICT) == 3
    assert rise("predictions_total", alias="counted") == 2
    assert rise("predictions_total", alias="(id)") == 1
    assert rise("prediction_warnings_total", alias="counted", code="unseen_category") == 2
    assert rise("prediction_warnings_total", alias="counted", code="missing_value") == 1
    assert after("jobs", kind="training", status="succeeded") >= 1


def test_callers_cannot_invent_labels(client):
    client.get("/invented")
    client.get("/v1/models/invented")
    client.request("PROPFIND", "/v1/models")
    ask(client, "invented")

    page = client.get("/metrics").text

    assert "invented" not in page
    assert "PROPFIND" not in page


@pytest.mark.integration
def test_aliases_past_the_bound_share_one_label(start_server, model_file):
    server = start_server(worker=False)
    model = upload_model(server, model_file)
    for number in range(MAX_ALIASES + 3):
        server.client.put(f"/v1/aliases/a{number}", json={"model_id": model})
        predictions(server.client, f"a{number}")

    assert scrape(server.client)("predictions_total", alias="(other)") == 3

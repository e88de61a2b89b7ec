import json
import logging
from datetime import datetime

from tests.service.churn import ROWS, ask
from tests.service.observability.scraping import log_lines, logged_request
from wagwalsh_service.observability.logs import JsonHandler


def test_request_is_logged_under_the_id_in_its_reply(server, client, wagged):
    line = logged_request(server, ask(client, wagged, ROWS))

    assert datetime.fromisoformat(line["time"]).tzinfo
    assert (line["level"], line["method"], line["status"]) == ("info", "POST", 200)
    assert (line["path"], line["model_id"]) == (f"/v1/models/{wagged}/predict", wagged)
    assert line["rows"] == 3
    assert line["duration_ms"] > 0


def test_callers_request_id_is_kept_if_it_is_plain(server, client):
    def id_after(sent):
        reply = client.get("/v1/models/none", headers={"X-Request-ID": sent})
        return logged_request(server, reply)["request_id"]

    assert id_after("order-17") == "order-17"
    assert len({id_after('a "b"'), id_after('a "b"'), id_after("x" * 129), 'a "b"', "x" * 129}) == 5


def test_probes_that_pass_are_not_logged(server, client):
    probe = client.get("/health/ready")
    logged_request(server, client.get("/v1/models"))
    assert probe.headers["x-request-id"] not in [
        line.get("request_id") for line in log_lines(server)
    ]


def test_exception_is_logged_by_type_and_stack_without_its_text(capfd):
    logger = logging.Logger("test")
    logger.addHandler(JsonHandler())
    cell = "-".join(["private", "cell"])
    try:
        try:
            float(cell)
        except ValueError as error:
            raise KeyError(cell) from error
    except KeyError:
        logger.exception("It failed", extra={"job_id": "job_1"})

    written = capfd.readouterr().err
    line = json.loads(written)
    assert (line["message"], line["job_id"]) == ("It failed", "job_1")
    assert [link["type"] for link in line["exception"]] == [
        "builtins.KeyError",
        "builtins.ValueError",
    ]
    assert "test_logs.py" in line["exception"][0]["stack"][0]
    assert cell not in written

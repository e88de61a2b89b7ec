"""Calls on an alias that records."""

import csv
import io
import secrets

from tests.service.churn import COLUMNS, churn_csv

CUSTOMERS = list(csv.DictReader(io.StringIO(churn_csv())))


def rows_of(customers):
    return [{name: each[name] for name in ("customer", *COLUMNS)} for each in customers]


def labels_of(customers):
    return "customer,churn\n" + "".join(f"{c['customer']},{c['churn']}\n" for c in customers)


def put(server, alias, **body):
    reply = server.client.put(f"/v1/aliases/{alias}", json=body)
    assert reply.status_code == 200, reply.text
    return reply.json()


def recording_alias(server, model, id_column="customer", days=30):
    name = f"recorded-{secrets.token_hex(4)}"
    put(server, name, model_id=model, record={"id_column": id_column, "days": days})
    return name


def submit_outcomes(server, alias, table, headers=None, **options):
    body = {"dataset_id": (server.upload(table) if isinstance(table, str) else table)["id"]}
    return server.client.post(f"/v1/aliases/{alias}/outcomes", json=body | options, headers=headers)


def result_of(server, reply):
    assert reply.status_code == 202, reply.text
    job = server.finish(reply.json())
    assert job["status"] == "succeeded", f"{job}\n{server.log[-3000:]}"
    return job["result"]


def outcomes(server, alias, table, **options):
    return result_of(server, submit_outcomes(server, alias, table, **options))


def score(server, ref, dataset):
    body = {"dataset_id": dataset["id"]}
    return result_of(server, server.client.post(f"/v1/models/{ref}/score", json=body))


def warning_codes(result):
    return {warning["code"] for warning in result["warnings"]}

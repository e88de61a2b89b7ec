import csv
import io
from uuid import uuid4

import pytest

from tests.service.churn import chances, churn_csv, predictions, upload_model
from tests.service.cli.terminal import Cli
from tests.service.harness import problem
from tests.service.tables import QUICK

TOP = {"positive_class": "yes", "top_share": 0.2}


def decide(client, ref, body=TOP, **options):
    return client.post(f"/v1/models/{ref}/decision", json=body, **options)


def retrain(client, ref, *datasets, **options):
    body = {"dataset_ids": [dataset["id"] for dataset in datasets]}
    return client.post(f"/v1/models/{ref}/retrain", json=body, **options)


def retrained(server, ref, *datasets):
    job = server.finish(retrain(server.client, ref, *datasets).raise_for_status().json())
    assert (job["kind"], job["status"]) == ("training", "succeeded"), job
    return server.client.get(f"/v1/models/{job['model_id']}").json()


def later_csv():
    """With another column, no identifier, and labels as 1 and 0."""
    rows = [line.partition(",")[2] for line in churn_csv(240).splitlines()]
    del rows[1:151]
    text = "\n".join(f"{'rank' if not n else n % 7},{row}" for n, row in enumerate(rows))
    return text.replace(",yes", ",1").replace(",no", ",0").replace("age", "Age")


def test_decision_makes_a_model_with_its_own_held_out_file(client, churn, wagged):
    key = {"Idempotency-Key": uuid4().hex}
    reply = decide(client, wagged, headers=key)

    assert reply.status_code == 201
    model = reply.json()
    assert client.get(reply.headers["Location"]).json() == model
    assert decide(client, wagged, headers=key).json() == model
    assert model["provenance"]["parent_id"] == wagged
    assert model["provenance"]["choice"]["top_share"] == 0.2
    assert model["dataset_ids"] == [churn["id"]]
    rows = csv.DictReader(io.StringIO(client.get(f"/v1/models/{model['id']}/held-out").text))
    assert sum(row["prediction"] == "yes" for row in rows) == 30
    assert sum(row[1] for row in model["metrics"]["confusion_matrix"]) == 30
    answers = predictions(client, model["id"])
    assert answers[0]["decision"]["threshold"] == model["decision"]["threshold"]
    assert (chances(answers) == chances(predictions(client, wagged))).all()


def test_decision_that_cannot_be_made_says_why(server, client, wagged, model_file):
    assert "exactly one" in problem(decide(client, wagged, TOP | {"threshold": 0.5}), 422)
    assert "'maybe'" in problem(decide(client, wagged, TOP | {"positive_class": "maybe"}), 422)
    assert "was uploaded" in problem(decide(client, upload_model(server, model_file)), 409)


def test_retrained_model_keeps_its_rule_and_passes_the_guard(server, client, churn, wagged):
    later, alias = server.upload(later_csv()), f"retrained-{uuid4().hex[:8]}"
    champion = decide(client, wagged).json()
    client.put(f"/v1/aliases/{alias}", json={"model_id": champion["id"]}).raise_for_status()

    model = retrained(server, alias, churn, later)

    assert (model["features"], model["classes"]) == (champion["features"], ["no", "yes"])
    assert sum(row[1] for row in model["metrics"]["confusion_matrix"]) == 240 // 5
    assert model["dataset_ids"] == [churn["id"], later["id"]]
    assert model["provenance"]["dataset_hashes"] == [churn["sha256"], later["sha256"]]
    assert model["provenance"]["parent_id"] == champion["id"]
    assert client.put(f"/v1/aliases/{alias}", json={"model_id": model["id"]}).is_success


def test_uploaded_model_is_retrained_into_itself(server, client, churn, wagged, model_file):
    model = retrained(server, upload_model(server, model_file), churn)
    assert predictions(client, model["id"]) == predictions(client, wagged)


def test_datasets_that_do_not_fit_are_refused_at_submission(server, client, churn, wine, wagged):
    worded = server.upload(churn_csv(30).replace("age,income,plan", "plan,income,age"))

    assert f"{wine['id']} lacks" in problem(retrain(client, wagged, churn, wine), 422)
    refusal = problem(retrain(client, wagged, churn, worded), 422)
    assert f"{worded['id']} does not fit the model in column 'age'" in refusal
    assert "named twice" in problem(retrain(client, wagged, churn, churn), 422)
    assert "dataset_ids" in problem(retrain(client, wagged), 422)
    assert "ds_gone" in problem(retrain(client, wagged, churn, {"id": "ds_gone"}), 404)


@pytest.mark.integration
def test_queued_retraining_holds_its_inputs_and_needs_no_old_job(
    database, start_server, start_worker
):
    server = start_server(worker=False, **database)
    worker, client = start_worker(**database), server.client
    first, later = server.upload(churn_csv(60)), server.upload(later_csv())
    model = client.get(f"/v1/models/{server.train(first, 'churn', **QUICK, seed=7)}").json()
    client.delete(f"/v1/jobs/{model['job_id']}").raise_for_status()
    worker.stop()
    ref, key = decide(client, model["id"]).json()["id"], {"Idempotency-Key": "once"}

    job = retrain(client, ref, first, later, headers=key).json()

    assert retrain(client, ref, first, later, headers=key).json()["id"] == job["id"]
    for path in (f"models/{ref}", f"datasets/{later['id']}"):
        assert job["id"] in problem(client.delete(f"/v1/{path}"), 409)
    start_worker(**database)
    made = client.get(f"/v1/models/{server.finish(job)['model_id']}").json()
    assert (made["provenance"]["seed"], made["provenance"]["n_rows"]) == (7, 150)
    assert made["dataset_ids"] == [first["id"], later["id"]]


@pytest.mark.integration
def test_commands_decide_and_retrain(server, client, churn, wagged, tmp_path):
    cli = Cli(server.url, tmp_path)
    (tmp_path / "later.csv").write_text(later_csv())
    (tmp_path / "bad.csv").write_text(later_csv().replace("income", "pay"))
    costs = "--false-positive-cost", 1, "--false-negative-cost", 4

    decided = cli("models", "decide", wagged, "--positive-class", "yes", *costs, "--alias", "cost")
    model = cli.json("retrain", "cost", churn["id"], "later.csv", "--alias", "cost")

    assert "at least 0.2." in decided.stdout
    assert (model["decision"]["threshold"], model["aliases"]) == (0.2, ["cost"])
    before = client.get("/v1/datasets").json()["total"]
    assert "bad.csv lacks the column 'income'" in cli.error(3, "retrain", "cost", "bad.csv")
    assert client.get("/v1/datasets").json()["total"] == before
    assert "--top-share" in cli.error(3, "models", "decide", "cost", "--positive-class", "yes")


@pytest.mark.parametrize("label", ["yes", "no"])
def test_the_trade_off_counts_the_held_out_rows(client, wagged, label):
    path = f"/v1/models/{wagged}"
    points = client.get(f"{path}/trade-off", params={"positive_class": label}).json()["points"]
    rows = list(csv.DictReader(io.StringIO(client.get(f"{path}/held-out").text)))
    n_positive = sum(row["actual"] == label for row in rows)

    assert (points[0]["threshold"], points[-1]["threshold"]) == (1, 0)
    for point in points:
        flagged = [r for r in rows if float(r[f"probability_{label}"]) >= point["threshold"]]
        found = sum(row["actual"] == label for row in flagged)
        assert point == pytest.approx(
            {
                "threshold": point["threshold"],
                "flagged": len(flagged) / len(rows),
                "false_positives": (len(flagged) - found) / len(rows),
                "false_negatives": (n_positive - found) / len(rows),
                "precision": found / len(flagged) if flagged else None,
                "recall": found / n_positive,
            }
        )
    problem(client.get(f"{path}/trade-off", params={"positive_class": "maybe"}), 422)

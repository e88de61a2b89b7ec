"""Labels that arrive late are joined to what an alias really answered."""

import csv
import io
import json
from datetime import UTC, date, datetime
from itertools import zip_longest

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from tests.service.churn import COLUMNS, ROW, chances, churn_csv, predictions, upload_model
from tests.service.harness import problem
from tests.service.late_labels import (
    CUSTOMERS,
    labels_of,
    outcomes,
    put,
    recording_alias,
    result_of,
    rows_of,
    score,
    submit_outcomes,
    warning_codes,
)
from tests.service.tables import ENDLESS, QUICK
from tests.service.tickets import tickets_csv
from wagwalsh_service.outcomes.measuring import Matched


def in_german(customer):
    day = f"{date.fromisoformat(customer['joined']):%d.%m.%Y}"
    return customer | {"income": customer["income"].replace(".", ","), "joined": day}


def labelled_rows(client, result):
    dataset = client.get(f"/v1/datasets/{result['dataset_id']}").json()
    names = [column["name"] for column in dataset["columns"]]
    return dataset, [dict(zip(names, row, strict=True)) for row in dataset["preview"]]


def test_the_metrics_are_those_of_the_replies_and_the_rows_can_be_used_again(
    server, client, wagged, model_file
):
    alias, rows = recording_alias(server, wagged), rows_of(CUSTOMERS)
    leaky = [row | {"region": "north", "churn": "no", "prediction": "no"} for row in rows[:70]]
    answers = predictions(client, alias, leaky, positive_class="yes", threshold=0.1)
    later = upload_model(server, model_file)
    assert put(server, alias, model_id=later)["record"] == {"id_column": "customer", "days": 30}
    matrix = {"columns": [*map(str.upper, rows[0])], "data": [[*r.values()] for r in rows[70:]]}
    answers += client.post(f"/v1/models/{alias}/predict", json=matrix).json()["predictions"]
    predictions(client, later, rows)  # Not by the alias's name, so not recorded.
    put(server, alias, model_id=wagged)
    client.delete(f"/v1/models/{later}").raise_for_status()

    table = "cancelled_on,customer,churn\n" + "".join(
        f"{'2025-01-31' * (c['churn'] == 'yes')},{c['customer']},{c['churn']}\n"
        for c in reversed(CUSTOMERS)
    )
    result = outcomes(server, alias, table)

    truth = np.array([each["churn"] for each in CUSTOMERS])
    right = truth == [answer["label"] for answer in answers]
    metrics = result["metrics"]
    assert (result["n_answers"], result["n_labels"], result["n_matched"]) == (150, 150, 150)
    assert metrics["accuracy"] == pytest.approx(right.mean())
    assert metrics["log_loss"] == pytest.approx(log_loss(truth, chances(answers)))
    assert metrics["auc"] == pytest.approx(roc_auc_score(truth, chances(answers)[:, 1]))
    assert [(each["model_id"], each["metrics"]["accuracy"]) for each in result["by_model"]] == [
        (wagged, pytest.approx(right[:70].mean())),
        (later, pytest.approx(right[70:].mean())),
    ]
    assert result["period"] == "day"
    assert sum(each["metrics"]["n_rows"] for each in result["by_period"]) == 150

    dataset, first = labelled_rows(client, result)
    assert set(first[0]) == {"customer", *COLUMNS, "region", "churn"}
    assert [row["churn"] for row in first] == truth[:10].tolist()
    assert score(server, wagged, dataset)["metrics"]["log_loss"] == pytest.approx(
        metrics["log_loss"]
    )
    retrained = server.train(dataset, "churn", **QUICK)
    assert set(client.get(f"/v1/models/{retrained}").json()["features"]) == {*COLUMNS, "region"}


def test_ids_and_labels_match_as_people_save_them_and_the_rest_are_counted(server, client, wagged):
    alias = recording_alias(server, wagged, "user.id")
    uuid = "6f9619ff-8b86-d011-b42d-00c04fc964ff"
    ids = [7, "8", 9.0, " 10 ", "011", 2**70, uuid, 20, 21, 22, 23, "Ab", None, "", [1]]
    predictions(client, alias, [ROW | {"user": {"id": each}} for each in ids] + [ROW])
    lines = ["7.0;YES", "8;0", " 9 ;true", "10;no", "11;no", f"{2**70};no", f"{uuid.upper()};yes"]
    lines += ["7;yes", "20;yes", "20;no", "21;", "22;maybe", "ab;no", ";yes"]
    result = outcomes(server, alias, "\n".join(["User.ID;left", *lines]))

    assert result["n_matched"] == 6
    assert [each["support"] for each in result["metrics"]["per_class"]] == [3, 3]
    assert result["unmatched_labels"] == {
        "without_id": 1,
        "blank": 1,
        "unknown_class": 1,
        "conflicting": 2,
        "repeated": 1,
        "not_answered": 2,
    }
    assert result["unmatched_answers"] == {"without_id": 4, "without_label": 6, "repeated": 0}
    assert warning_codes(result) == {
        *("missing_labels", "unknown_labels", "conflicting_labels"),
        *("rows_without_id", "ids_not_answered"),
    }
    assert [row["user.id"] for row in labelled_rows(client, result)[1]] == [
        *("7", "8", "9", "10", str(2**70), uuid)
    ]


def test_no_answer_is_missed_though_its_process_then_dies(start_server, model_file):
    first, other = start_server(worker=False), start_server()
    alias = recording_alias(first, upload_model(first, model_file))
    labels = first.upload(labels_of(CUSTOMERS))

    predictions(first.client, alias, rows_of(CUSTOMERS[:6]))
    submitted = submit_outcomes(first, alias, labels)
    first.kill()
    assert result_of(other, submitted)["n_matched"] == 6


def test_an_id_that_was_answered_twice(server, client, wagged):
    alias, rows = recording_alias(server, wagged), rows_of(CUSTOMERS[:40])
    predictions(client, alias, rows, positive_class="yes", threshold=0)
    between = datetime.now(UTC).isoformat()
    predictions(client, alias, rows, positive_class="no", threshold=0)
    table = server.upload(labels_of(CUSTOMERS[:40]))
    choices = [{}, {"repeats": "first"}, {"repeats": "all"}, {"until": between}]
    choices += [{"since": between, "repeats": "first"}, {"until": "2020-01-01"}]
    replies = [submit_outcomes(server, alias, table, **options) for options in choices]
    *results, empty = (result_of(server, reply) for reply in replies)

    answered = [np.sum(each["metrics"]["confusion_matrix"], axis=0).tolist() for each in results]
    assert answered == [[40, 0], [0, 40], [40, 40], [0, 40], [40, 0]]
    assert [each["unmatched_answers"]["repeated"] for each in results] == [40, 40, 0, 0, 0]
    assert ["repeated_answers" in warning_codes(each) for each in results] == [1, 1, 1, 0, 0]
    assert "worse_than_training" in warning_codes(results[1])
    # The same rows twice are no more evidence than once.
    errors = [each["metrics"]["standard_errors"]["log_loss"] for each in results]
    assert errors[2] == pytest.approx(errors[0])
    assert (empty["metrics"], empty["dataset_id"], empty["by_period"]) == (None, None, [])
    assert warning_codes(empty) == {"nothing_recorded"}


def test_a_scored_file_is_recorded_as_it_was_read(server, client, wagged):
    alias = recording_alias(server, wagged)
    lines = [";".join(["customer", *COLUMNS])]
    for each in CUSTOMERS[:60]:
        lines.append(";".join(in_german(each)[name] for name in ("customer", *COLUMNS)))
    dataset = server.upload("\n".join([*lines, ";30;1000,5;pro;1;25.03.2024"]))
    assert "rows_without_id" in warning_codes(score(server, alias, dataset))
    score(server, wagged, dataset)
    predictions(client, alias, rows_of(CUSTOMERS[60:]))

    result = outcomes(server, alias, churn_csv())
    clean = score(server, wagged, server.upload(churn_csv()))["metrics"]
    assert (result["n_answers"], result["n_matched"]) == (151, 150)
    again = score(server, wagged, {"id": result["dataset_id"]})["metrics"]
    for metrics in (result["metrics"], again):
        assert metrics["confusion_matrix"] == clean["confusion_matrix"]
        assert metrics["log_loss"] == pytest.approx(clean["log_loss"])


def test_rich_cells_and_odd_extras_give_a_dataset_that_scores_the_same(server, client, triage):
    alias = recording_alias(server, triage, "case")
    tickets = list(csv.DictReader(io.StringIO(tickets_csv())))[:60]
    deep = json.loads("[" * 600 + "]" * 600)
    extras = [{"deep": deep}, {"a.b": 1, "a": {"b": 2}}, {f"key {n}": n for n in range(6000)}]
    pairs = enumerate(zip_longest(tickets, extras, fillvalue={}))
    rows = [ticket | extra | {"case": f"{n:03}"} for n, (ticket, extra) in pairs]
    predictions(client, alias, rows)
    table = "case,urgent\n" + "".join(f"{row['case']},{row['urgent']}\n" for row in rows)
    result = outcomes(server, alias, table)

    assert result["n_matched"] == 60
    assert "column_left_out" in warning_codes(result)
    again = score(server, triage, {"id": result["dataset_id"]})["metrics"]
    assert again["log_loss"] == pytest.approx(result["metrics"]["log_loss"])


@pytest.mark.parametrize("form", ["{:04}", "1.{}", "+49151{}", "9876543210987654321{}"])
def test_a_scored_file_keeps_ids_that_look_like_numbers(server, wagged, form):
    alias, table = recording_alias(server, wagged), churn_csv()
    for number, each in enumerate(CUSTOMERS):
        table = table.replace(each["customer"], form.format(number))
    dataset = server.upload(table)
    score(server, alias, dataset)
    assert outcomes(server, alias, dataset)["n_matched"] == 150


def test_the_labelled_rows_stack_with_a_table_of_other_conventions(server, client):
    lines = [";".join(CUSTOMERS[0]), *(";".join(in_german(c).values()) for c in CUSTOMERS[:90])]
    original = server.upload("\n".join(lines))
    alias = recording_alias(server, server.train(original, "churn", **QUICK))
    predictions(client, alias, rows_of(map(in_german, CUSTOMERS[90:120])))
    predictions(
        client, alias, [r | {"income": float(r["income"])} for r in rows_of(CUSTOMERS[120:])]
    )
    later = outcomes(server, alias, churn_csv())["dataset_id"]

    body = {"dataset_ids": [original["id"], later]}
    job = server.finish(client.post(f"/v1/models/{alias}/retrain", json=body).json())
    clean = server.train(server.upload(churn_csv()), "churn", **QUICK)
    stacked, whole = (chances(predictions(client, ref)) for ref in (job["model_id"], clean))
    assert stacked == pytest.approx(whole)
    body = {"dataset_id": later, "models": [alias, job["model_id"]]}
    assert result_of(server, client.post("/v1/comparisons", json=body))["n_rows"] == 60


def test_models_with_other_columns_and_classes(server, client, wagged):
    table = churn_csv().replace(",yes", ",gone").replace("income", "pay")
    other = server.train(server.upload(table), "churn", **QUICK)
    alias, rows = recording_alias(server, other), rows_of(CUSTOMERS)
    paid = [{name.replace("income", "pay"): cell for name, cell in r.items()} for r in rows[:50]]
    answers = predictions(client, alias, paid)
    put(server, alias, model_id=wagged, force=True)
    predictions(client, alias, rows[50:])
    labels = [each | {"churn": each["churn"].replace("yes", "gone")} for each in CUSTOMERS[:50]]
    result = outcomes(server, alias, labels_of(labels + CUSTOMERS[50:]))

    assert (result["classes"], result["n_matched"]) == (["no", "yes", "gone"], 150)
    right = [a["label"] == each["churn"] for a, each in zip(answers, labels, strict=True)]
    assert result["by_model"][0]["metrics"]["accuracy"] == pytest.approx(np.mean(right))
    assert {"other_classes", "columns_not_sent"} <= warning_codes(result)


def test_what_cannot_work_is_refused_at_submission(server, client, wagged):
    alias = recording_alias(server, wagged)
    table = server.upload("customer,a,b\nC1,yes,no\nC2,no,no\n")

    def refusal(status, name=alias, table=table, **options):
        return problem(submit_outcomes(server, name, table, **options), status)

    assert "`label_column` to one of 'a', 'b'" in refusal(422)
    assert "`label_column`: the table has no column 'c'" in refusal(422, label_column="c")
    assert "cannot both be" in refusal(422, label_column="customer")
    assert "no column 'customer'" in refusal(422, table="client,churn\nC1,yes\nC2,no\n")
    assert "before `until`" in refusal(422, since="2025-02-01", until="2025-01-01T00:00:00Z")
    assert "such as 2026-03-01" in refusal(422, since="20250201")
    assert "no alias" in refusal(404, "nobody")
    assert "no dataset" in refusal(404, table={"id": "ds_0"})
    assert put(server, f"{alias}-plain", model_id=wagged)["record"] is None
    assert "never recorded" in refusal(409, f"{alias}-plain")

    key = {"Idempotency-Key": alias}
    first, second = (submit_outcomes(server, alias, table, key, label_column="a") for _ in "12")
    assert first.json()["id"] == second.json()["id"]
    assert (first.json()["kind"], first.json()["alias"]) == ("outcomes", alias)
    assert result_of(server, first)["n_matched"] == 0


@pytest.mark.parametrize(
    ("last", "period", "starts"),
    [
        ("2025-01-06", "day", ["2025-01-05", "2025-01-06"]),
        ("2025-03-31", "week", ["2024-12-30", "2025-03-31"]),
        ("2025-12-31", "month", ["2025-01-01", "2025-12-01"]),
    ],
)
def test_the_period_follows_the_span_of_the_answers(last, period, starts):
    times = np.array(["2025-01-05T23:59:59", last], "datetime64[s]").astype(float)
    codes = np.arange(2)
    matched = Matched(["no", "yes"], 1, ["model"], codes, codes, np.eye(2), codes, times, 0 * codes)
    assert matched.usual_period() == period
    assert [str(entry.start) for entry in matched.by_period(period)] == starts


def test_an_alias_that_is_deleted_while_its_job_waits(server, client, wagged, churn):
    alias, ahead = recording_alias(server, wagged), server.submit(churn, "churn", **ENDLESS)
    job = submit_outcomes(server, alias, labels_of(CUSTOMERS)).json()
    client.delete(f"/v1/aliases/{alias}").raise_for_status()
    client.post(f"/v1/jobs/{ahead['id']}/cancel").raise_for_status()
    assert "was deleted, and its recorded rows with it" in server.finish(job)["error"]

"""`wagwalsh aliases record` and `wagwalsh outcomes`."""


def test_a_file_scored_through_an_alias_gets_its_labels_later(cli, wagged, totals):
    cli("aliases", "set", "monthly", wagged)
    assert "--id-column" in cli.error(2, "aliases", "record", "monthly", "--days", "7")
    cli("aliases", "record", "monthly", "--id-column", "customer")
    assert "by customer, for 7 days" in cli("aliases", "record", "monthly", "--days", "7").stdout
    scored = cli.json("predict", "monthly", "churn.csv", "-o", "scored.csv")["result"]
    assert cli.json("aliases", "record", "monthly", "--off")["record"] is None

    n_datasets, n_jobs = totals()
    job = cli.json("outcomes", "monthly", "churn.csv", "--since", "2020-01-01", "--period", "month")
    assert job["result"]["metrics"]["confusion_matrix"] == scored["metrics"]["confusion_matrix"]
    assert totals() == [n_datasets + 1, n_jobs + 1]
    shown = cli("jobs", "show", job["id"]).stdout
    assert all(text in shown for text in ("By month", wagged, job["result"]["dataset_id"]))
    assert "--label-column" in cli.error(
        3, "outcomes", "monthly", "churn.csv", "--label-column", "x"
    )
    cli("aliases", "delete", "monthly")

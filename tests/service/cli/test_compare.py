def test_models_are_compared_and_nothing_stays_on_the_server(cli, wagged, walsh, totals):
    before = totals()

    run = cli("compare", "churn.csv", wagged, walsh, "--metric", "auc")

    assert "Compared on 60 labelled rows" in run.stdout
    assert f"Differences from {wagged}" in run.stdout
    assert "best AUC" in run.stdout or "same AUC" in run.stdout
    assert totals() == before


def test_a_kept_comparison_can_be_shown_again(cli, wagged, walsh):
    job = cli.json("compare", "churn.csv", wagged, walsh, "--keep")

    assert job["result"]["reason"] in cli("jobs", "show", job["id"]).stdout


def test_one_model_is_refused_before_any_upload(offline):
    assert "at least two models" in offline.error(2, "compare", "churn.csv", "champion")

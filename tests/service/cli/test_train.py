import re
import signal

import pytest

from tests.service.churn import churn_csv, predictions
from tests.service.cli.terminal import QUICK, Cli, finished, read_until

TRAIN = ("train", "churn.csv", "--target", "churn")


def queued_job(process):
    return {"id": re.search(r"job_\w+", read_until(process, "Training as"))[0]}


def test_train_prints_the_report_and_publishes_the_model(cli, client):
    run = cli(*TRAIN, *QUICK, "--alias", "from-train")

    model = client.get("/v1/models/from-train").json()
    assert run.stdout.startswith(f"Model {model['id']} (from-train)\n")
    assert re.search(rf"\nAccuracy +{model['metrics']['accuracy']:.1%}", run.stdout)
    assert re.search(
        r"\nyes .* {} +{}\n".format(*model["metrics"]["confusion_matrix"][1]), run.stdout
    )
    assert "'customer' is left out" in run.stdout
    assert "churn.csv: 60 rows, 7 columns" in run.stderr
    assert "\x1b" not in run.stdout + run.stderr
    assert predictions(client, "from-train")


def test_options_reach_the_job(cli, churn):
    model = cli.json(
        *("train", churn["id"], "-t", "CHURN", *QUICK, "--seed", 7, "--drop", "Income"),
        *("--param", "keep=best", "--param", "calibrate=False", "--class-weight", "yes=2.5"),
        *("--group-column", "floor", "--time-limit", 600),
    )

    params = model["provenance"]["params"]
    assert (params["n_members"], params["keep"], params["calibrate"]) == (8, "best", False)
    assert (model["dataset_id"], model["provenance"]["seed"]) == (churn["id"], 7)
    assert model["features"] == ["age", "plan", "joined"]
    assert model["decision"]["class_weight"]["yes"] == 2.5
    assert model["report"]["validation"]["column"] == "floor"


def test_weights_and_one_way_effects_reach_a_job_that_still_tries_free_text(cli, client, visits):
    run = cli(
        *("train", visits["id"], "-t", "left", *QUICK, "--drop", "day", "--alias", "visits"),
        *("--weight-column", "share", "--monotone", "income=decreasing"),
    )

    model = client.get("/v1/models/visits").json()
    spec = client.get(f"/v1/jobs/{model['job_id']}").json()["spec"]
    assert (spec["weight_column"], spec["monotone"]) == ("share", {"income": "decreasing"})
    assert model["features"] == ["customer", "income"]
    assert "On new values of customer" in run.stdout
    seen = model["report"]["validation"]["seen"]["metrics"]
    assert re.search(rf"Values of customer already seen +\d+ +{seen['accuracy']:.1%}", run.stdout)
    assert "note" in [warning["column"] for warning in model["warnings"]]
    for warning in model["warnings"]:
        assert (run.stdout + run.stderr).count(warning["message"][:40]) == 1


def test_the_report_lists_the_latest_rows_or_each_period(cli, server, visits, triage):
    by_time = server.train(visits, "left", time_column="day", columns=["income"], cv_folds=2)
    for model in triage, by_time:
        report = cli("models", "show", model).stdout
        validation = server.client.get(f"/v1/models/{model}").json()["report"]["validation"]
        for period in validation["periods"] or [validation["latest"]]:
            span, loss = f"{period['start']} to {period['end']}", period["metrics"]["log_loss"]
            assert re.search(rf"{span} .* {loss:.3f}\n", report)


def test_refused_job_names_the_cause_and_leaves_no_dataset(cli, totals):
    before = totals()

    assert "'churn'" in cli.error(3, "train", "churn.csv", "--target", "chrun")
    assert totals() == before


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        (["--cv-folds", "1"], 3, "--cv-folds: Input should be greater"),
        ([*QUICK, "--param", "n_hidden=3"], 3, "--param n_hidden: "),
        (["--time-limit", "inf"], 2, "--time-limit: Input should be a finite number"),
        (["--drop", "incme"], 3, "--drop: the table has no column 'incme'. The nearest name is"),
        (["--weight-column", "plan"], 3, "The --weight-column 'plan' must hold numbers"),
        (["--monotone", "plan=increasing"], 3, "--monotone names 'plan'"),
        (["--monotone", "age=up"], 3, "--monotone age: Input should be 'increasing' or"),
        ([*QUICK, "--time-limit", "0.000001"], 1, "time limit"),
        (["--separator", ";"], 2, "has been read already"),
    ],
)
def test_bad_option_is_named_and_a_stored_dataset_stays(cli, client, churn, options, code, words):
    assert words in cli.error(code, "train", churn["id"], "--target", "churn", *options)
    assert client.get(f"/v1/datasets/{churn['id']}").is_success


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--alias", "my model"], "'my model' cannot be an alias"),
        (["--alias", "a", "--no-wait"], "cannot go with --no-wait"),
        (["--param", "n_members"], "n_members=50"),
        (["--monotone", "income"], "income=decreasing"),
    ],
)
def test_mistakes_are_found_before_the_upload(offline, options, words):
    assert words in offline.error(2, *TRAIN, *options)


@pytest.mark.integration
def test_default_algorithm_says_what_it_chose(cli):
    assert "\nauto: " in cli(*TRAIN, "--cv-folds", 2).stdout


@pytest.mark.integration
def test_walsh_report_has_the_votes_the_sweep_and_the_threshold(cli, churn):
    report = cli(
        *("train", churn["id"], "-t", "churn", "--algorithm", "walsh_mlp", "--cv-folds", 2),
        *("--param", "n_members=8", "--sweep-nodes", 2, "--sweep-nodes", 4, "--sweep-epochs", 1),
        *("--bias-variance", "--positive-class", "yes", "--threshold", 0.3),
    ).stdout

    assert re.search(r"BASE +MAJ +W1D +W1P +ADA +LIN\n(\d+\.\d% *){6}\n", report)
    assert re.search(r"Nodes +Epoch 1\n2 +\S+%\n4 +\S+%\n", report)
    assert re.search(r"Vote +Bias +Variance\nmajority", report)
    assert "The label is yes when its probability is at least 0.3." in report


@pytest.mark.integration
def test_nearly_perfect_is_not_shown_as_perfect(cli):
    rows = [f"{'ab'[n % 2]},{'xy'[n % 2]}" for n in range(4000)]
    table = "\n".join(["leak,y", *rows, "a,y"])

    report = cli("train", "-", "-t", "y", *QUICK, stdin=table).stdout

    assert re.search(r"\nAccuracy +>99.9% +<0.1%", report)
    assert "leave it out with --drop" in report


@pytest.mark.integration
def test_many_classes_get_no_member_error_and_no_silent_cut(cli):
    rows = [f"{n % 32 + n / 1000},c{n % 32}" for n in range(320)]
    (cli.folder / "many.csv").write_text("\n".join(["x,y", *rows]))
    walsh = ("--algorithm", "walsh_mlp", "--param", "n_members=64", "--cv-folds", 2)

    report = cli("train", "many.csv", "-t", "y", *walsh, "--alias", "many").stdout

    assert "\nMAJ " in report
    assert "BASE" not in report
    assert "the other 2 classes" in cli("predict", "many", "many.csv", "-o", "out.csv").stdout


@pytest.mark.integration
def test_terminal_gets_a_progress_bar_and_no_escape_from_the_table(cli):
    table = churn_csv(60).replace("income", "[/red]\x1b]0;title\x07").replace("yes", "[b]y\x1b[2J")
    (cli.folder / "[bold]\x1b[41m.csv").write_text(table)

    shown = cli.on_terminal("train", "[bold]\x1b[41m.csv", "-t", "churn", *QUICK, "--alias", "odd")
    shown += cli.on_terminal("predict", "odd", "[bold]\x1b[41m.csv")

    assert re.search("100% ━+ .* the server is reading", shown)
    for text in ("[/red]\\x1b]0;title\\x07", "[b]y\\x1b[2J"):
        assert shown.count(text) >= 2
    assert not re.search(r"\x1b\]0|\x07|\x1b\[2J|\x1b\[41m", shown)


@pytest.mark.integration
def test_ctrl_c_cancels_the_commands_own_job_and_no_other(start_server, offline):
    server = start_server(worker=False)
    cli = Cli(server.url, offline.folder)

    training = cli.spawn(*TRAIN)
    job = queued_job(training)
    training.send_signal(signal.SIGINT)
    assert "cancelled" in finished(training, 130).stderr
    assert server.job(job)["status"] == "cancelled"

    job = {"id": cli(*TRAIN, "--no-wait").stdout.strip()}
    waiting = cli.spawn("jobs", "wait", job["id"])
    read_until(waiting, "Waiting for")
    waiting.send_signal(signal.SIGINT)
    finished(waiting, 130)
    assert server.job(job)["status"] == "queued"

    assert cli.json("jobs", "cancel", job["id"])["status"] == "cancelled"
    assert "was cancelled" in cli.error(1, "jobs", "wait", job["id"])


@pytest.mark.integration
def test_train_outlasts_a_restart_of_the_server(start_server, start_worker, offline):
    server = start_server(worker=False)
    training = Cli(server.url, offline.folder).spawn(*TRAIN, *QUICK, "--alias", "patient")
    job = queued_job(training)

    server.kill()
    server.start()
    start_worker()

    run = finished(training, 0)
    assert "Trying again" in run.stderr
    assert run.stdout.startswith(f"Model {server.job(job)['model_id']} (patient)")

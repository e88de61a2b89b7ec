import csv
import io
import os
import re
import stat

import polars as pl
import pytest

from tests.service.churn import churn_csv, predictions
from tests.service.cli.terminal import finished


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_file_is_scored_as_the_api_would_and_nothing_stays_on_the_server(
    cli, client, wagged, totals
):
    scored = cli.folder / "scored.csv"
    scored.write_text("an earlier run")
    scored.chmod(0o600)
    before = totals()

    run = cli("predict", wagged, "churn.csv", "-o", "scored.csv")

    rows, sent = rows_of(scored.read_text("utf-8-sig")), rows_of(churn_csv(60))
    answers = predictions(client, wagged, sent)
    assert [row["customer"] for row in rows] == [row["customer"] for row in sent]
    assert [row["prediction"] for row in rows] == [answer["label"] for answer in answers]
    assert "Scored 60 rows" in run.stdout
    assert "Accuracy" in run.stdout
    assert totals() == before
    assert sorted(path.name for path in cli.folder.iterdir()) == ["churn.csv", "scored.csv"]
    assert stat.S_IMODE(scored.stat().st_mode) == 0o600


def test_reasons_go_to_the_file_and_segments_to_the_terminal(cli, wagged):
    options = "--include", "contributions", "--positive-class", "no", "--by", "plan"

    run = cli("predict", wagged, "churn.csv", "-o", "scored.csv", *options)

    assert any(row["reason_1"] for row in rows_of((cli.folder / "scored.csv").read_text()))
    assert "toward no" in run.stdout
    assert re.search(r"By plan\n.*Accuracy.*\nbasic ", run.stdout)


def test_pipe_in_and_pipe_out(cli, wagged):
    table = churn_csv(20).replace("basic", "gold")

    run = cli("predict", wagged, "-", "--positive-class", "yes", "--threshold", 0, stdin=table)

    assert [row["prediction"] for row in rows_of(run.stdout)] == ["yes"] * 20
    assert "Warning: Column 'plan'" in run.stderr


@pytest.mark.parametrize("output", ["./churn.csv", "symbolic.csv", "hard.csv"])
def test_input_is_never_overwritten(offline, output):
    source = offline.folder / "churn.csv"
    (offline.folder / "symbolic.csv").symlink_to(source)
    os.link(source, offline.folder / "hard.csv")

    assert "is the input file" in offline.error(2, "predict", "m", "churn.csv", "-o", output)
    assert source.read_text() == churn_csv(60)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-o", "nowhere/scored.csv"], "Cannot write nowhere/scored.csv"),
        (["-o", "."], "is a folder"),
        (["-o", "scored.xlsx"], "CSV or Parquet"),
        (["--by", "plan"], "name a file with --output"),
        (["--json"], "name a file with --output"),
    ],
)
def test_bad_output_is_found_before_any_work(offline, options, words):
    assert words in offline.error(2, "predict", "m", "churn.csv", *options)


@pytest.mark.integration
def test_kept_job_can_be_downloaded_again(cli, wagged):
    job = cli.json("predict", wagged, "churn.csv", "-o", "scored.parquet", "--keep")

    assert pl.read_parquet(cli.folder / "scored.parquet").height == job["result"]["n_rows"] == 60
    assert len(rows_of(cli("jobs", "result", job["id"]).stdout)) == 60
    assert "Scored 60 rows" in cli("jobs", "show", job["id"]).stdout
    assert cli.json("jobs", "delete", job["id"]) == {"deleted": [job["id"]]}
    assert "'wagwalsh jobs list'" in cli.error(4, "jobs", "show", job["id"])


@pytest.mark.integration
@pytest.mark.parametrize(
    ("old", "new", "code", "words"),
    [("income", "salary", 3, "'income'"), ("basic", "gold", 1, "--strict refuses")],
)
def test_failure_leaves_an_earlier_output_and_the_server_as_they_were(
    cli, wagged, totals, old, new, code, words
):
    (cli.folder / "new.csv").write_text(churn_csv(20).replace(old, new))
    (cli.folder / "scored.csv").write_text("an earlier run")
    before = totals()

    assert words in cli.error(code, "predict", wagged, "new.csv", "-o", "scored.csv", "--strict")
    assert (cli.folder / "scored.csv").read_text() == "an earlier run"
    assert totals() == before


@pytest.mark.integration
def test_output_that_is_no_file_is_written_to_and_not_replaced(cli, wagged, churn):
    pipe = cli.folder / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        cli("predict", wagged, churn["id"], "-o", "pipe")

        assert len(rows_of(reader.read())) == churn["n_rows"]
    assert pipe.is_fifo()


def test_read_only_file_is_not_replaced(offline):
    (offline.folder / "kept.csv").touch(0o444)

    assert "read-only" in offline.error(2, "predict", "m", "churn.csv", "-o", "kept.csv")


@pytest.mark.integration
def test_standard_output_by_name_is_appended_to(cli, wagged, churn):
    with (cli.folder / "all.csv").open("a") as file:
        print("earlier", file=file, flush=True)
        finished(cli.spawn("predict", wagged, churn["id"], "-o", "/dev/stdout", stdout=file), 0)

    earlier, scored = (cli.folder / "all.csv").read_text().split("\n", 1)
    assert (earlier, len(rows_of(scored))) == ("earlier", churn["n_rows"])


@pytest.mark.integration
def test_scores_that_cannot_be_saved_are_not_lost(cli, wagged):
    message = cli.error(2, "predict", wagged, "-", "-o", "/dev/full", stdin=churn_csv(20))

    assert "No space left" in message
    command = re.search(r"'wagwalsh (jobs result \w+) -o FILE'", message)[1]
    assert len(rows_of(cli(*command.split()).stdout)) == 20

"""From a file to a model."""

import os
import re

import pytest
from playwright.sync_api import expect

from tests.service.churn import churn_csv
from tests.service.console.browser import NO_REPLY, cells
from tests.service.tables import ENDLESS
from wagwalsh.model.algorithms import ALGORITHMS

pytestmark = pytest.mark.integration

AMBIGUOUS = "day,y\n" + "".join(
    f"0{n % 9 + 1}/0{n % 4 + 1}/2024,{'ab'[n % 2]}\n" for n in range(20)
)


def test_from_a_sample_to_a_scored_file(tab, client):
    tab.visit().page.get_by_role("button", name="Wine 178 wines").click()
    expect(tab.heading).to_have_text("wine.csv")
    expect(tab.field("Column to predict")).to_have_value("target")
    expect(tab.card("How it was read")).to_contain_text("Comma")
    assert len(cells(tab.card("Columns"))) == 14
    assert cells(tab.card("First rows"))[0][0] == "14.23"

    tab.page.get_by_text("Training options").click()
    tab.field("Algorithm").select_option("wagged_slp")
    tab.button("Train").click()
    model = client.get(f"/v1/models/{tab.trained_model()}").json()
    verdict = tab.card("Verdict")
    expect(verdict).to_contain_text(f"Right on {model['metrics']['accuracy']:.1%} of held-out rows")
    expect(verdict).to_contain_text(f"Baseline{model['metrics']['baseline_accuracy']:.1%}")

    tab.link("Score a file").click()
    tab.choose_file("new.csv", client.get("/v1/samples/wine").text)
    expect(tab.card("178 rows scored")).to_be_visible()
    expect(tab.card("Confusion matrix")).to_be_visible()
    header, *rows = tab.download(tab.button("Download CSV")).read_text().splitlines()
    assert "prediction" in header.split(",")
    assert len(rows) == 178
    assert tab.download(tab.button("Download Parquet")).read_bytes().startswith(b"PAR1")


def test_a_dropped_file_is_corrected_and_trained_with_the_options_given(tab, client):
    dropped = tab.visit().page.evaluate_handle(
        """text => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "dropped.csv"));
            return transfer;
        }""",
        churn_csv(),
    )
    tab.page.get_by_text("Drop a table here").dispatch_event("drop", {"dataTransfer": dropped})
    expect(tab.heading).to_have_text("dropped.csv")
    expect(tab.field("Use customer")).not_to_be_checked()

    tab.field("Kind of age").select_option("categorical")
    tab.button("Apply").click()
    expect(tab.button("Apply")).to_be_hidden()
    tab.field("Use joined").uncheck()
    tab.field("Column to predict").select_option("churn")
    tab.page.get_by_text("Training options").click()
    tab.field("Algorithm").select_option("walsh_mlp")
    tab.field("Settings").select_option("paper")
    tab.page.get_by_label("Sweep nodes against epochs").check()
    tab.field("Hold out").select_option("group_column")
    tab.field("Group column").select_option("floor")
    tab.field("Class of interest").select_option("yes")
    typed = {"Members": "12", "Folds": "2", "Seed": "7", "Threshold": "0.3"}
    typed |= {"Nodes to try": "2, 4", "Epochs to try": "1,2,3"}
    tab.field("Hidden nodes").fill("4")
    for label, text in typed.items():
        tab.field(label).fill(text)
    tab.button("Train").click()

    model_id = tab.trained_model()
    model = client.get(f"/v1/models/{model_id}").json()
    provenance, validation = model["provenance"], model["report"]["validation"]
    schema = client.get(f"/v1/models/{model_id}/schema").json()
    assert model["features"] == ["age", "income", "plan"]
    assert schema["properties"]["age"]["x-kind"] == "categorical"
    assert (provenance["preset"], provenance["seed"]) == ("paper", 7)
    assert (provenance["params"]["n_members"], provenance["params"]["n_hidden"]) == (12, 4)
    assert (validation["column"], validation["n_folds"]) == ("floor", 2)
    expect(tab.card("Verdict")).to_contain_text("“yes” whenever its probability is at least 0.3")

    tab.link("Members").click()
    sweep = model["report"]["sweep"]["cells"]
    assert [[point["y"] for point in line] for line in tab.plotted("Nodes against epochs")] == [
        [cell["error"] for cell in sweep if cell["epochs"] == epochs] for epochs in (1, 2, 3)
    ]
    assert len(tab.plotted("Second-order coefficients")[0]) == 12 * 12


def test_every_parameter_has_a_field_and_reaches_the_job(tab, client, churn):
    tab.visit(f"/datasets/{churn['id']}").field("Column to predict").select_option("churn")
    tab.page.get_by_text("Training options").click()
    model = tab.page.get_by_role("group", name="Model")
    for algorithm, parts in reversed(ALGORITHMS.items()):
        tab.field("Algorithm").select_option(algorithm)
        expect(model.locator(".field")).to_have_count(2 + len(parts.params.model_fields))

    tab.field("Members").fill("8")
    tab.page.get_by_text("More parameters").click()
    tab.field("Keep").select_option("best")
    tab.field("Calibrate").select_option("No")
    tab.field("Margin").fill(".5")
    tab.field("Error threshold").fill("null")
    tab.button("Train").click()

    job_id = client.get(f"/v1/models/{tab.trained_model()}").json()["job_id"]
    assert client.get(f"/v1/jobs/{job_id}").json()["spec"]["params"] == {
        "n_members": 8,
        "margin": 0.5,
        "keep": "best",
        "error_threshold": None,
        "calibrate": False,
    }


def test_an_ambiguous_file_is_settled_by_the_option_that_the_refusal_names(open_tab, server):
    tab = open_tab(server).visit()
    tab.choose_file("days.csv", AMBIGUOUS)
    expect(tab.alert).to_contain_text("“Date order”")
    expect(tab.page.get_by_label("Date order")).to_be_focused()
    expect(tab.page.get_by_label("Separator")).to_be_hidden()
    tab.page.get_by_label("Date order").select_option("day_first")
    tab.button("Read “days.csv” again").click()
    expect(tab.card("Columns")).to_contain_text("2024-01-01 to 2024-04-08")

    tab.button("Read differently").click()
    tab.page.get_by_label("Date order").select_option("month_first")
    tab.page.get_by_label("Cells that mean missing").fill("b")
    tab.button("Read “days.csv” again").click()
    expect(tab.card("Columns")).to_contain_text("2024-01-01 to 2024-09-02")
    assert cells(tab.card("Columns"))[1][3] == "10 (50.0%)"


def test_a_file_that_was_mended_on_disk_is_asked_for_again(open_tab, server, tmp_path):
    path = tmp_path / "ragged.csv"
    path.write_text(f"{churn_csv()}\n1,2")
    tab = open_tab(server, refusals=[422]).visit()
    tab.page.locator("input[type=file]").set_input_files(path)
    expect(tab.alert).to_contain_text("“Rows of the wrong length”")

    path.write_text(churn_csv())
    os.utime(path, (0, 1))
    tab.button("Read “ragged.csv” again").click()
    expect(tab.alert).to_contain_text("has changed since it was chosen")


def test_a_file_with_no_target_is_scored_and_one_that_lacks_a_column_is_not(
    open_tab, server, wagged
):
    tab = open_tab(server, refusals=[422]).visit(f"/models/{wagged}/score")
    tab.choose_file("short.csv", "age,income,plan,floor\n30,900,pro,1\n40,950,plus,2\n")
    expect(tab.alert).to_contain_text("joined")
    unlabelled = [line.rsplit(",", 1)[0] for line in churn_csv(9).splitlines()]
    tab.choose_file("new.csv", "\n".join(unlabelled))
    counts = tab.card("Labels given").locator(".share-value")
    expect(counts.first).to_be_visible()
    assert sum(map(int, counts.all_inner_texts())) == 9


def test_a_job_shows_progress_and_can_be_cancelled(tab, server):
    dataset = server.upload(churn_csv(1000))
    job = server.submit(dataset, "churn", **ENDLESS)
    try:
        tab.visit("/jobs").link("Training for “churn”").first.click()
        expect(tab.page.get_by_role("progressbar")).to_have_attribute("value", re.compile(r"\d"))
        expect(tab.card("Progress")).to_contain_text("members")
        waiting = server.submit(dataset, "churn", **ENDLESS)
        tab.visit(f"/jobs/{waiting['id']}")
        expect(tab.card("Progress")).to_contain_text("next in line")
        server.client.post(f"/v1/jobs/{waiting['id']}/cancel")
        expect(tab.page.get_by_text("The job was cancelled")).to_be_visible()
        tab.visit(f"/jobs/{job['id']}")
        tab.button("Cancel job").click()
        expect(tab.page.get_by_text("The job was cancelled")).to_be_visible()
        assert server.job(job)["status"] == "cancelled"
    finally:
        server.client.post(f"/v1/jobs/{job['id']}/cancel")
    tab.link("Train again").click()
    tab.button("Delete “table.csv”").click()
    tab.confirm("Delete")
    expect(tab.heading).to_have_text("Data")
    assert server.client.get(f"/v1/datasets/{dataset['id']}").status_code == 404


def test_a_failed_job_gives_its_reason(tab, server, churn):
    job = server.submit(churn, "churn", time_limit_seconds=1, **ENDLESS)
    tab.visit(f"/jobs/{job['id']}")
    reason = server.finish(job)["error"]
    expect(tab.alert).to_have_text(
        reason.replace("`time_limit_seconds`", "“Time limit in seconds”")
    )


def test_empty_waiting_and_failing_pages_say_what_to_do(open_tab, start_server):
    server = start_server(worker=False)
    tab = open_tab(server, refusals=[404, NO_REPLY])
    for path, advice in {
        "/": "No tables yet. Drop a file above",
        "/jobs": "Open a table and train a model",
        "/models": "Add a table, choose the column to predict",
        "/aliases": "Open a model and press",
        "/compare": "Pick two or more models",
        "/models/gone": "It may have been deleted",
        "/nowhere": "Go to your data",
    }.items():
        expect(tab.visit(path).page.get_by_role("main")).to_contain_text(advice)

    job = server.submit(server.upload(churn_csv()), "churn")
    expect(tab.visit(f"/jobs/{job['id']}").card("Progress")).to_contain_text("Waiting for a worker")
    server.stop()
    expect(tab.card("Progress")).to_contain_text("keeps trying")
    tab.link("Data").click()
    expect(tab.alert).to_contain_text("Check that it is running")
    server.start()
    tab.button("Try again").click()
    expect(tab.link("table.csv")).to_be_visible()


def test_a_table_past_the_first_page_is_not_called_deleted(tab, server):
    model = server.train(server.upload(churn_csv(), "older.csv"), "churn", cv_folds=2)
    server.upload(churn_csv(), "newer.csv")

    def shorten(route):
        route.continue_(url=route.request.url.replace("limit=1000", "limit=1"))

    tab.page.route(re.compile(r"/v1/datasets\?"), shorten)
    tab.visit(f"/models/{model}")
    expect(tab.page.get_by_role("link", name="older.csv")).to_be_visible()

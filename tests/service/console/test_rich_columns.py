"""Text, times, lists, row weights, one-way effects, and the figures beside the headline."""

import pytest
from playwright.sync_api import expect

from tests.released.test_released import RELEASES
from tests.service.churn import predictions, upload_model
from tests.service.console.browser import cells
from tests.service.tables import QUICK
from tests.service.tickets import TICKET

pytestmark = pytest.mark.integration


def test_a_constant_date_is_on_trial_and_can_be_unticked(tab, server):
    rows = "".join(f"2024-06-30,2024-0{n % 6 + 1}-1{n % 7},x,{n % 6 < 3}\n" for n in range(60))
    dataset = server.upload("as_of,seen,shop,left\n" + rows)
    tab.visit(f"/datasets/{dataset['id']}").field("Column to predict").select_option("left")
    expect(tab.card("Columns")).to_contain_text("as_of If other dates count from it")
    expect(tab.card("Columns")).to_contain_text("Only 2024-06-30")
    expect(tab.field("Use shop")).to_be_disabled()
    tab.field("Use as_of").uncheck()
    expect(tab.card("Train a model")).to_contain_text("1 column, without “as_of”")

    tab.visit(f"/models/{server.train(dataset, 'left', cv_folds=2)}/weights")
    expect(tab.card("seen")).to_contain_text("“as_of” acts through it too")


def test_the_form_weighs_rows_holds_an_effect_and_leaves_free_text_on_trial(tab, client, visits):
    tab.visit(f"/datasets/{visits['id']}").field("Column to predict").select_option("left")
    expect(tab.field("Use note")).to_be_checked()
    expect(tab.card("Columns")).to_contain_text("note If its words help")
    tab.field("Use day").uncheck()
    tab.page.get_by_text("Training options").click()
    tab.field("Row weights").select_option("share")
    expect(tab.field("Use share")).to_be_disabled()
    tab.field("Column to add").select_option("income")
    tab.button("Add").click()
    tab.field("A rise in “income”").select_option("decreasing")
    tab.field("Folds").fill("2")
    tab.button("Train").click()

    model = client.get(f"/v1/models/{tab.trained_model()}").json()
    spec = client.get(f"/v1/jobs/{model['job_id']}").json()["spec"]
    assert (spec.get("columns"), spec["drop"], spec["weight_column"]) == (None, ["day"], "share")
    assert spec["monotone"] == {"income": "decreasing"}
    assert model["features"] == ["customer", "income"]
    expect(tab.card("Verdict")).to_contain_text("of rows with a new “customer”")
    new, seen = cells(tab.card("Verdict"))
    assert new[2].startswith(f"{model['metrics']['accuracy']:.1%}")
    assert seen[0] == "A “customer” already seen"
    assert seen[2].startswith(f"{model['report']['validation']['seen']['metrics']['accuracy']:.1%}")


def test_the_report_lists_the_latest_rows_or_each_period(tab, server, visits, triage):
    by_time = server.train(visits, "left", time_column="day", columns=["income"], **QUICK)
    for model in triage, by_time:
        validation = server.client.get(f"/v1/models/{model}").json()["report"]["validation"]
        _, *shown = cells(tab.visit(f"/models/{model}").card("Verdict"))
        for row, period in zip(shown, validation["periods"] or [validation["latest"]], strict=True):
            assert row[0].endswith(f"{period['start']} to {period['end']}")
            assert row[-1] == f"{period['metrics']['log_loss']:.3f}"


def test_weights_tell_a_columns_parts_apart_and_show_words(tab, triage):
    tab.visit(f"/models/{triage}/weights").field("Part of opened").select_option(label="hour")
    assert tab.figures("opened")[1][0] == "00:15"
    assert {"app", "web"} <= {row[0] for row in tab.figures("tags")}
    assert tab.plotted("message")
    words = [row[0] for row in tab.figures("message")]
    assert "refund" in words[0]
    assert "thanks" in words[-1]


def test_a_typed_row_may_hold_text_times_bounds_and_lists(tab, client, triage):
    (expected,) = predictions(client, triage, [TICKET], include=["interval"])
    tab.visit(f"/models/{triage}/try")
    for name, cell in (TICKET | {"tags": "app;web"}).items():
        tab.field(name).fill(str(cell))
    tab.button("Predict").click()

    expect(tab.card("Prediction")).to_contain_text(f"{expected['interval']['low']:.1%} to ")
    moved = [row[0] for row in tab.figures("Columns that moved it")]
    assert f"message = {TICKET['message']}" in moved


def test_a_model_without_intervals_is_still_tried(open_tab, server):
    model = upload_model(server, min(RELEASES[0].rglob("*.safetensors")).read_bytes())
    tab = open_tab(server, refusals=[422]).visit(f"/models/{model}/try")
    expect(tab.card("Prediction")).to_contain_text("Members that agree")
    expect(tab.card("Prediction")).not_to_contain_text("With other training rows")

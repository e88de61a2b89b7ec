"""What the user chose is what the server gets, however they came back to the form."""

import re

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.service.churn import churn_csv
from tests.service.console.browser import NARROW, cells
from tests.service.tables import ENDLESS

pytestmark = pytest.mark.integration


def cancelled_job(tab, client):
    """The job that the page has just started."""
    tab.button("Cancel job").click()
    expect(tab.link("Train again")).to_be_visible()
    return client.get(f"/v1/jobs/{re.search(r'job_[0-9a-f]+', tab.page.url)[0]}").json()


def test_choices_outlast_a_reload_and_back_and_train_applies_a_kind(open_tab, server, client):
    path = f"/datasets/{server.upload(churn_csv())['id']}"
    tab = open_tab(server, viewport=NARROW).visit(path)
    tab.field("Column to predict").select_option("churn")
    tab.field("Use income").uncheck()
    tab.field("Kind of age").select_option("categorical")
    tab.page.get_by_text("Training options").click()
    tab.field("Algorithm").select_option("wagged_slp")
    tab.field("Folds").fill("2")
    tab.page.reload()
    box = tab.button("Apply").bounding_box()
    assert box["x"] + box["width"] < NARROW["width"]
    tab.button("Train").click()

    model_id = tab.trained_model()
    kinds = client.get(f"/v1/models/{model_id}/schema").json()["properties"]
    assert list(kinds) == ["age", "plan", "floor", "joined"]
    assert kinds["age"]["x-kind"] == "categorical"
    assert client.get(f"/v1/models/{model_id}").json()["report"]["validation"]["n_folds"] == 2

    tab.page.go_back()
    expect(tab.card("Train a model")).to_contain_text("4 columns, without “income”.")
    expect(tab.field("Folds")).to_be_visible()
    tab.button("Reset choices").click()
    expect(tab.field("Use income")).to_be_checked()
    expect(tab.field("Column to predict")).to_have_value("")


@pytest.mark.parametrize(
    "options",
    [
        {"drop": ["plan"], "monotone": {"income": "decreasing"}, "class_weight": {"yes": 3}},
        {"columns": ["customer", "age"], "positive_class": "yes", "threshold": 0.3, "seed": 4},
        {"group_column": "floor", "weight_column": "age", "time_limit_seconds": 900},
        {"drop": ["\uff50lan"], "weight_column": "\uff21GE", "monotone": {"Income": "decreasing"}},
    ],
)
def test_train_again_repeats_a_job_that_this_browser_never_saw(tab, server, client, churn, options):
    first = server.submit(churn, "churn", **ENDLESS, **options)
    cancelled_job(tab.visit(f"/jobs/{first['id']}"), client)
    tab.link("Train again").click()
    tab.button("Train").click()
    second = cancelled_job(tab, client)
    assert second["id"] != first["id"]
    assert second["spec"] == first["spec"]
    assert second["time_limit_seconds"] == first["time_limit_seconds"]


def test_other_options_start_from_a_model_s_own_columns_and_rule(tab, server, client, wagged):
    header, *rows = churn_csv().splitlines()
    later = [f"{header},leak", *(f"{row},{row.split(',')[-1]}" for row in rows)]
    body = {"dataset_ids": [server.upload("\n".join(later))["id"]]}
    job = server.finish(client.post(f"/v1/models/{wagged}/retrain", json=body).json())
    rule = {"positive_class": "yes", "threshold": 0.3}
    model = client.post(f"/v1/models/{job['model_id']}/decision", json=rule).json()

    tab.visit(f"/models/{model['id']}/retrain").link("Train with other options").click()
    expect(tab.field("Use leak")).not_to_be_checked()
    expect(tab.field("Use age")).to_be_checked()
    expect(tab.field("Threshold")).to_have_value("0.3")


def test_reading_differently_starts_from_the_present_options(tab, server, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["other", "sheet"])
    sheet = book.create_sheet("Visits")
    sheet.append(["day", "size", "y"])
    for day, size in enumerate([-999, -999, 5, 6], start=1):
        sheet.append([f"0{day}/02/2024", size, "ab"[day % 2]])
    book.save(tmp_path / "book.xlsx")
    options = {"sheet": "2", "missing": "-999", "date_order": "day_first"}
    tab.visit(f"/datasets/{server.upload(tmp_path / 'book.xlsx', **options)['id']}")
    expect(tab.card("How it was read")).to_contain_text("Date orderDay first")
    tab.field("Use size").uncheck()

    tab.button("Read differently").click()
    tab.field("Date order").select_option("month_first")
    tab.page.locator("input[type=file]").set_input_files(tmp_path / "book.xlsx")
    expect(tab.card("How it was read")).to_contain_text("Date orderMonth first")
    expect(tab.card("How it was read")).to_contain_text("SheetVisits")
    assert cells(tab.card("Columns"))[1][3] == "2 (50.0%)"
    expect(tab.field("Use size")).not_to_be_checked()


def test_choices_follow_columns_that_another_reading_names_anew(open_tab, server, tmp_path):
    file = tmp_path / "visits.csv"
    file.write_text("".join(f"{n % 7},{n % 2 * 3},{n % 3 + 1},{n % 2}\n" for n in range(40)))
    dataset = server.upload(file, header="false")
    _, leak, weight, target = (column["name"] for column in dataset["columns"])
    tab = open_tab(server).visit(f"/datasets/{dataset['id']}")
    tab.field("Column to predict").select_option(target)
    tab.field(f"Use {leak}").uncheck()
    tab.page.get_by_text("Training options").click()
    tab.field("Row weights").select_option(weight)

    tab.button("Read differently").click()
    tab.field("Column names").fill("age\nrefund\nvisits\nleft")
    tab.page.locator("input[type=file]").set_input_files(file)
    expect(tab.field("Use refund")).not_to_be_checked()
    expect(tab.field("Column to predict")).to_have_value("left")
    expect(tab.field("Row weights")).to_have_value("visits")

    tab.button("Read differently").click()
    tab.field("Column names").fill("a\nb\nc")
    tab.choose_file("other.csv", "1,2,3\n4,5,6\n7,8,0\n")
    training = tab.card("Train a model")
    expect(training).to_contain_text("choices for “refund”, “visits”, “left” may be lost")
    tab.button("Dismiss").click()
    tab.page.reload()
    expect(training).to_contain_text("The model may use")
    expect(training).not_to_contain_text("may be lost")

"""A refusal is in the page's words, beside its control, and leaves no table behind."""

import pytest
from playwright.sync_api import expect

from tests.service.churn import churn_csv
from tests.service.console.browser import NARROW, NO_REPLY
from tests.service.harness import is_gone, wait_until
from tests.service.tables import ENDLESS, parcels

pytestmark = pytest.mark.integration


def n_tables(client):
    return client.get("/v1/datasets").json()["total"]


def expect_refusal(tab, label, text):
    expect(tab.alert).to_contain_text(text)
    expect(tab.field(label)).to_be_focused()
    place = tab.field(label).get_attribute("aria-errormessage")
    expect(tab.page.locator(f"#{place}")).to_be_in_viewport()
    expect(tab.page.locator("[aria-invalid=true]")).to_have_count(1)


def test_training_s_refusals_are_beside_their_controls(open_tab, server):
    tab = open_tab(server, refusals=[422], viewport=NARROW)
    tab.visit(f"/datasets/{server.upload(churn_csv())['id']}")

    def refused(*expected):
        tab.button("Train").click()
        expect_refusal(tab, *expected)

    tab.field("Column to predict").select_option("income")
    refused("Column to predict", "classifies")
    tab.field("Column to predict").select_option("churn")
    expect(tab.page.locator("[role=alert], [aria-invalid=true]")).to_have_count(0)
    tab.field("Kind of plan").select_option("numeric")
    refused("Kind of plan", "Change it in “Kind”")
    tab.field("Kind of plan").select_option("categorical")
    tab.page.get_by_text("Training options").click()
    tab.field("Threshold").fill("0.3")
    tab.page.get_by_text("Training options").click()
    refused("Class of interest", "“Threshold” needs a “Class of interest”")
    tab.field("Threshold").clear()
    tab.field("Algorithm").select_option("wagged_slp")
    tab.field("Learning rate").fill("-1")
    refused("Learning rate", "This should be greater than")
    tab.field("Learning rate").clear()
    tab.field("Members").fill("1000")
    tab.field("Max epochs").fill("1000000")
    refused("Members", "“Members” times “Max epochs” must be at most")


def test_a_refused_cell_is_found_whatever_its_column_is_called(open_tab, server):
    names = [f"{'How pleased were you? ' * 5}{end}" for end in ("a", "a.include")]
    rows = [f"{n % 7}.5,{n % 5}.5,{'ab'[n % 2]}" for n in range(40)]
    table = server.upload("\n".join([",".join([*names, "target"]), *rows]))
    tab = open_tab(server, refusals=[422]).visit(f"/models/{server.train(table, cv_folds=2)}/try")
    tab.field(names[1]).fill("very")
    tab.button("Predict").click()
    expect_refusal(tab, names[1], "“very” is not a finite number.")
    tab.button("Reset").click()
    expect(tab.card("Prediction")).to_contain_text("With other training rows")


def test_an_option_that_is_not_on_the_page_is_a_link(open_tab, server):
    table = server.upload("day,y\n" + "01/02/2024,a\n03/04/2024,b\n" * 10)
    tab = open_tab(server, refusals=[422]).visit(f"/datasets/{table['id']}")
    tab.field("Column to predict").select_option("y")
    tab.button("Train").click()
    expect(tab.alert).to_contain_text("“Day first” or “Month first”")
    tab.alert.get_by_role("link", name="Date order").click()
    expect(tab.dialog.get_by_label("Date order")).to_be_visible()


def test_a_delete_says_which_row_and_links_to_what_forbids_it(open_tab, server, client):
    older = server.upload(churn_csv(), "twin.csv")
    server.upload(churn_csv(20), "twin.csv")
    job = server.submit(older, "churn", **ENDLESS)
    try:
        tab = open_tab(server, refusals=[409], viewport=NARROW).visit()
        row = tab.page.get_by_role("row", name="twin.csv 150 rows · 7 columns")
        row.get_by_role("button").click()
        expect(tab.dialog).to_contain_text("150 rows · 7 columns")
        tab.confirm("Delete")
        expect(tab.alert).to_contain_text(f"twin.csv is in use by job {job['id'][:10]}.")
        tab.alert.get_by_role("link", name="job").click()
        expect(tab.button("Cancel job")).to_be_visible()
    finally:
        client.post(f"/v1/jobs/{job['id']}/cancel")


def test_a_scored_file_is_stored_once_and_only_with_its_job(open_tab, server, client, wagged):
    tab = open_tab(server, refusals=[422, NO_REPLY]).visit(f"/models/{wagged}/score")
    before = n_tables(client)
    tab.page.get_by_text("Scoring options").click()
    tab.field("Threshold").fill("0.3")
    tab.choose_file("new.csv", churn_csv(9))
    expect_refusal(tab, "Class of interest", "“Threshold” needs a “Class of interest”")
    assert n_tables(client) == before

    tab.field("Class of interest").select_option("yes")
    tab.lose_next_reply("**/score")
    tab.button("Score “new.csv” again").click()
    expect(tab.alert).to_contain_text("did not answer")
    tab.button("Score “new.csv” again").click()
    expect(tab.card("9 rows scored")).to_be_visible()
    assert n_tables(client) == before + 1


def test_an_unfit_upload_is_not_kept_but_a_stored_table_is(
    open_tab, server, client, wagged, walsh, wine
):
    tab = open_tab(server, refusals=[422])
    before = n_tables(client)
    compare = f"/compare?id={wagged}&id={walsh}"
    for path, action in {
        f"/models/{wagged}/retrain": "Retrain",
        compare: "Compare on this table",
    }.items():
        tab.visit(path).upload("parcels.csv", parcels())
        tab.button(action).click()
        expect(tab.alert).to_contain_text("“parcels.csv” was not kept.")
        assert n_tables(client) == before
    tab.field("Table with labels").select_option(wine["id"])
    tab.button("Compare on this table").click()
    expect(tab.alert).not_to_contain_text("was not kept")
    assert n_tables(client) == before


def test_stop_while_a_file_is_read_stores_nothing(open_tab, start_server):
    server = start_server(worker=False)
    server.upload(parcels())
    [parser] = server.descendants("children.runner")
    parser.suspend()  # So that the reading cannot end first.
    tab = open_tab(server).visit()
    tab.choose_file("slow.csv", churn_csv())
    expect(tab.page.get_by_text("Reading “slow.csv”…")).to_be_visible()
    tab.button("Stop").click()
    wait_until(lambda: is_gone(parser))
    assert n_tables(server.client) == 1
    tab.button("Read “slow.csv” again").click()
    expect(tab.heading).to_have_text("slow.csv")

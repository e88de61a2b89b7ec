"""Replies that come after the user, or the server, has moved on."""

import re

import pytest
from playwright.sync_api import expect

from tests.service.churn import churn_csv
from tests.service.console.browser import cells

pytestmark = pytest.mark.integration


def toast(tab):
    return tab.page.locator("#toasts")


def test_an_upload_that_fails_after_its_page_was_left_says_so(open_tab, server):
    tab = open_tab(server, refusals=[422]).visit()
    release = tab.hold_next("POST", "**/v1/datasets")
    tab.choose_file("ragged.csv", f"{churn_csv()}\n1,2")
    tab.visit("/aliases")
    release()
    expect(toast(tab)).to_contain_text(re.compile("did not work.*152"))


def test_a_late_delete_leaves_the_user_where_they_are(tab, server):
    dataset = server.upload(churn_csv())
    release = tab.hold_next("DELETE", "**/v1/datasets/*")
    tab.visit(f"/datasets/{dataset['id']}").button("Delete “table.csv”").click()
    tab.confirm("Delete")
    tab.visit("/aliases")
    release()
    expect(toast(tab)).to_contain_text("Deleted")
    assert tab.page.evaluate("location.hash") == "#/aliases"


def test_the_answer_is_that_of_the_latest_row(tab, wagged):
    tab.visit(f"/models/{wagged}/try").field("income").fill("1234.5")
    release = tab.hold_next("POST", "**/predict")
    tab.button("Predict").click()
    tab.button("Use a row of the table").click()
    expect(tab.card("Row")).to_contain_text("From row 1")
    sent = f'"income":{tab.field("income").input_value()}'
    expect(tab.field("curl command")).to_contain_text(sent)
    release()
    expect(tab.button("Predict")).to_be_enabled()
    assert sent in tab.field("curl command").text_content()


def test_the_list_follows_a_job_that_newer_ones_push_off_its_page(open_tab, start_server):
    server = start_server(worker=False)
    dataset = server.upload(churn_csv())
    first = server.submit(dataset, "churn")
    tab = open_tab(server).visit("/jobs")
    for _ in range(25):
        server.submit(dataset, "churn")
    server.client.post(f"/v1/jobs/{first['id']}/cancel")
    expect(tab.page.get_by_text("Cancelled")).to_be_visible()
    assert len(cells(tab.page)) == 1


def test_a_job_that_a_worker_has_taken_is_not_said_to_lack_one(
    open_tab, start_server, start_worker
):
    server = start_server(worker=False)
    job = server.submit(server.upload(churn_csv()), "churn")
    progress = open_tab(server).visit(f"/jobs/{job['id']}").card("Progress")
    expect(progress).to_contain_text("Waiting for a worker")
    # With no compiled kernels, getting ready takes long enough to be seen.
    start_worker(env={"NUMBA_CACHE_DIR": str(server.data_dir / "empty")})
    expect(progress).to_contain_text("Preparing the worker")

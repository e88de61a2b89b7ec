"""Keys, path prefixes, and users' text that looks like code."""

import csv
import io
import json
import os
import subprocess

import pytest
from playwright.sync_api import expect

from tests.service.churn import churn_csv
from tests.service.console.browser import NARROW, cells

pytestmark = pytest.mark.integration

KEY = "the-key-that-may-do-everything-0123456789"
PREDICT_KEY = "the-key-that-may-only-predict-0123456789"

MARKUP = "<img src=x onerror=alert(1)>"
SHELL = "it's $(echo changed) `echo changed` \\ !x"
COLUMNS = [MARKUP, SHELL, "__proto__", "constructor", "2", "1", "w" * 150, "<b>target</b>"]
CLASSES = ["<script>alert(1)</script>", "<i>__proto__</i>"]
CATEGORIES = ["</option><u>a</u>", "a'; echo changed; 'b", "a\u202eb &amp; {x|y}"]


def awkward_csv():
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for n in range(90):
        numbers = [n * step % 17 + 0.5 for step in (2, 3, 5, 7, 11)]
        writer.writerow([CATEGORIES[n % 3], CATEGORIES[n // 3 % 3], *numbers, CLASSES[n % 3 == 0]])
    return text.getvalue()


def run_curl(tab, **variables):
    command = tab.field("curl command").text_content()
    environment = {"PATH": os.environ["PATH"], **variables}
    done = subprocess.run(["sh", "-c", command], env=environment, capture_output=True, check=True)
    return json.loads(done.stdout)["predictions"][0]


def test_the_whole_flow_with_a_key_under_a_prefix(open_tab, start_server):
    server = start_server(api_key=KEY, predict_key=PREDICT_KEY, root_path="/ml")
    tab = open_tab(server, "/ml", refusals=[401, 403])
    tab.page.goto(f"{tab.base}#/models")
    for key, refusal in {"wrong \u20ac": "not one of", PREDICT_KEY: "may only predict"}.items():
        tab.field("API key").fill(key)
        tab.confirm("Unlock")
        expect(tab.alert).to_contain_text(refusal)
    tab.confirm("Cancel")
    tab.button("Try again").click()
    tab.field("API key").fill(KEY)
    tab.confirm("Unlock")

    tab.link("Choose a table").click()
    tab.choose_file("churn.csv", churn_csv())
    tab.field("Column to predict").select_option("churn")
    tab.button("Train").click()
    model_id = tab.trained_model()
    tab.page.reload()
    tab.link("Details").click()
    expect(tab.card("What was compared")).to_contain_text("Chosen")

    tab.button("Download").click()
    for title, route in {"Model file": "file", "ONNX": "onnx", "Held-out": "held-out"}.items():
        saved = tab.download(tab.dialog.get_by_role("button", name=title))
        assert saved.read_bytes() == server.client.get(f"/v1/models/{model_id}/{route}").content
    tab.confirm("Close")

    tab.link("Try a row").click()
    label = run_curl(tab, WAGWALSH_API_KEY=KEY)["label"]
    expect(tab.card("Prediction").get_by_role("heading")).to_contain_text(label)
    expect(tab.field("curl command")).to_contain_text(f"{tab.base}v1/models/{model_id}/predict")
    assert KEY not in tab.page.content()

    tab.link("Score a file").click()
    tab.field("Table").select_option(index=1)
    tab.button("Score").click()
    assert len(tab.download(tab.button("Download CSV")).read_text().splitlines()) == 151
    assert not any(KEY in address for address in tab.addresses)
    assert tab.link("API").evaluate("link => link.href") == f"{tab.base}docs"

    tab.button("Forget key").click()
    expect(tab.field("API key")).to_be_visible()
    assert tab.page.evaluate("[sessionStorage.length, localStorage.length]") == [0, 0]


def test_text_that_looks_like_code_stays_text(open_tab, server):
    tab = open_tab(server, viewport=NARROW).visit()

    def check(*texts):
        main = tab.settle().page.get_by_role("main")
        for text in texts:
            expect(main).to_contain_text(text)
        assert main.locator("img, script, b, i, u, [role=alert]").count() == 0
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= NARROW["width"]

    tab.choose_file(f"{MARKUP}.csv", awkward_csv())
    tab.field("Column to predict").select_option(COLUMNS[-1])
    check(f"{MARKUP}.csv", *COLUMNS, *CLASSES)
    assert cells(tab.card("First rows"))[0][0] == CATEGORIES[0]
    tab.page.get_by_text("Training options").click()
    tab.field("Algorithm").select_option("wagged_slp")
    tab.button("Train").click()
    model_id = tab.trained_model()
    expect(tab.card("Verdict").get_by_label("Warnings")).to_contain_text(MARKUP)
    check(*CLASSES)

    canvas = tab.card("Column importance").get_by_role("img")
    canvas.hover(position={"x": 200, "y": 10})
    tab.settle()
    assert canvas.evaluate("c => Chart.getChart(c).tooltip.title") == [MARKUP]
    check()

    for name in ("Weights", "Members", "Score a file", "Details", "Try a row"):
        tab.link(name).click()
        check(COLUMNS[-1])
    assert tab.card("Row").locator("label").all_text_contents() == COLUMNS[:-1]
    tab.field(MARKUP).select_option(CATEGORIES[1])
    tab.field(SHELL).select_option(CATEGORIES[2])
    with tab.page.expect_response(f"**/{model_id}/predict") as sent:
        tab.button("Predict").click()
    assert set(sent.value.request.post_data_json["rows"][0]) == set(COLUMNS[:-1])
    expect(tab.field("curl command")).to_contain_text("a\\u202eb")
    assert run_curl(tab) == sent.value.json()["predictions"][0]
    assert run_curl(tab)["warnings"] == []

    for path in ("/", "/jobs", "/models"):
        tab.visit(path)
        check(f"{MARKUP}.csv")


def test_a_right_to_left_value_keeps_its_count_after_it(tab, server):
    dataset = server.upload("city,y\n" + "חיפה,a\nYork,b\n" * 12)
    chip = tab.visit(f"/datasets/{dataset['id']}").card("Columns").get_by_title("חיפה")
    whole, count = chip.bounding_box(), chip.get_by_text("12").bounding_box()
    assert count["x"] > whole["x"] + whole["width"] / 2

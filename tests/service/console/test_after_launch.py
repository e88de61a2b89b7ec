"""Watching a model, and replacing it."""

import csv
import io
import re
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.environments import ROOT
from tests.service.churn import churn_csv, predictions, upload_model
from tests.service.console.browser import NARROW, NO_REPLY, cells
from tests.service.console.test_safety import CATEGORIES, CLASSES, COLUMNS, MARKUP, awkward_csv
from tests.service.harness import wait_until

pytestmark = pytest.mark.integration

ROWS = list(csv.DictReader(io.StringIO(churn_csv(1050))))
FIRST, SECOND, THIRD = ROWS[150:450], ROWS[450:750], ROWS[750:]


def as_csv(rows, columns=None):
    text = io.StringIO()
    writer = csv.DictWriter(text, columns or list(rows[0]), extrasaction="ignore")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def without(column, rows):
    return [{name: cell for name, cell in row.items() if name != column} for row in rows]


def point(client, name, model_id, **more):
    client.put(f"/v1/aliases/{name}", json={"model_id": model_id, **more}).raise_for_status()


def named(client, name):
    return client.get(f"/v1/aliases/{name}").json()["model_id"]


def with_threshold(client, model_id, label="yes"):
    """Also a model that has had no traffic."""
    body = {"positive_class": label, "threshold": 0.4}
    return client.post(f"/v1/models/{model_id}/decision", json=body).json()["id"]


def send(client, ref, rows):
    def counted():
        return client.get(f"/v1/models/{ref}/drift").json()["n_rows"]

    expected = counted() + len(rows)
    predictions(client, ref, rows)
    wait_until(lambda: counted() == expected)


def shown_job(tab, client, title):
    expect(tab.card(title)).to_be_visible()
    return client.get(f"/v1/jobs/{re.search(r'job_[0-9a-f]+', tab.page.url)[0]}").json()


def state(tab):
    return tab.card("Health").get_by_role("heading")


@pytest.fixture
def alias(client):
    name = f"watched-{uuid4().hex[:6]}"
    yield name
    client.delete(f"/v1/aliases/{name}")


def test_three_months_from_drift_to_a_promoted_challenger(tab, client, churn, wagged, alias):
    champion = with_threshold(client, wagged)
    point(client, alias, champion)
    expect(state(tab.visit(f"/aliases/{alias}"))).to_have_text("No traffic")
    tab.link("Turn on recording").click()
    tab.field("Id column").fill("customer")
    tab.button("Turn on").click()
    expect(tab.page.get_by_text("Recording on")).to_be_visible()

    send(client, alias, without("churn", FIRST))
    tab.link("Health").click()
    expect(state(tab)).to_have_text("Healthy")
    live = client.get(f"/v1/models/{alias}/drift").json()
    expect(tab.card("Health")).to_contain_text(live["expected_accuracy"]["caveat"])
    accuracies = {entry["y"] for entry in tab.plotted("Expected accuracy over time")[0]}
    assert accuracies == {period["expected_accuracy"] for period in live["periods"]}

    # Rows go bad in a file, which live traffic does not show.
    tab.link("Score a file").click()
    tab.choose_file("zeroed.csv", as_csv(without("churn", [r | {"income": 0} for r in SECOND])))
    income = shown_job(tab, client, "300 rows scored")["result"]["drift"]["columns"][0]
    bars = [[entry[side] for entry in income["bins"]] for side in ("training", "now")]
    assert tab.plotted("1. income") == bars
    tab.link(alias).click()
    expect(state(tab)).to_have_text("Drifted")
    expect(tab.card("1. income")).to_contain_text(income["change"])
    assert f"{alias}Drifted" in cells(tab.visit("/aliases").page)[0][0]

    tab.visit(f"/aliases/{alias}/labels")
    labels = [*FIRST[5:], *SECOND, {"customer": "nobody", "churn": "no"}]
    tab.upload("labels.csv", as_csv(labels, ["customer", "churn"]))
    tab.button("Join the labels").click()
    outcomes = shown_job(tab, client, "What matched")["result"]
    real = f"{outcomes['metrics']['accuracy']:.1%}"
    assert cells(tab.card("What matched")) == [
        ["Labels whose id has no recorded answer", "1"],
        ["Answers whose id has no usable label", "5"],
    ]
    assert cells(tab.card("By model"))[0][2].startswith(real)
    tab.link(alias).click()
    expect(state(tab)).to_have_text("Doing worse")
    expect(tab.card("Health")).to_contain_text(f"Real accuracy{real}")

    tab.link("See the outcomes").click()
    tab.link("Retrain with this").click()
    expect(tab.card("Retrain")).to_contain_text("745 rows in 2 tables")
    tab.button("Retrain").click()
    challenger = tab.trained_model()
    stacked = client.get(f"/v1/models/{challenger}").json()["dataset_ids"]
    assert stacked == [churn["id"], outcomes["dataset_id"]]

    tab.visit(f"/aliases/{alias}").page.locator("[aria-current=step]").click()
    tab.field("Table with labels").select_option(outcomes["dataset_id"])
    expect(tab.card("Compare on a table")).to_contain_text("was trained on this table")
    tab.upload("third.csv", as_csv([row | {"income": 0} for row in THIRD]))
    expect(tab.card("Compare on a table")).not_to_contain_text("was trained on this table")
    tab.button("Compare on this table").click()
    loss = shown_job(tab, client, "Paired differences")["result"]["differences"][0]["log_loss"]
    [whisker], [bar] = tab.plotted("Paired differences")
    assert bar == loss["difference"]
    assert whisker == pytest.approx([bar + n * loss["standard_error"] for n in (-2, 2)])

    tab.button("Promote model B").click()
    expect(tab.field("Alias")).to_have_value(alias)
    tab.field("Note").fill("Copes without income")
    tab.confirm("Set alias")
    expect(tab.dialog).to_have_count(0)
    assert named(client, alias) == challenger
    expect(state(tab.visit(f"/aliases/{alias}"))).to_have_text("No traffic")
    tab.link("History").click()
    expect(tab.card("History")).to_contain_text("Copes without income")


def test_a_file_whose_labels_show_a_fall_is_not_healthy(tab, client, wagged, alias):
    point(client, alias, with_threshold(client, wagged))
    flipped = [row | {"churn": "no" if row["churn"] == "yes" else "yes"} for row in FIRST]
    tab.visit(f"/aliases/{alias}/score").choose_file("flipped.csv", as_csv(flipped))
    assert shown_job(tab, client, "300 rows scored")["result"]["drift"]["status"] == "ok"
    expect(state(tab.visit(f"/aliases/{alias}"))).to_have_text("Doing worse")
    assert cells(tab.card("Latest scored files"))[0][1] == "Doing worse"


def test_a_few_labels_neither_clear_a_model_nor_hide_a_fall(tab, server, client, wagged, alias):
    point(client, alias, with_threshold(client, wagged), record={"id_column": "customer"})
    send(client, alias, without("churn", FIRST))
    flipped = [row | {"churn": "no" if row["churn"] == "yes" else "yes"} for row in FIRST]

    def join(rows):
        table = server.upload(as_csv(rows, ["customer", "churn"]))
        job = client.post(f"/v1/aliases/{alias}/outcomes", json={"dataset_id": table["id"]})
        assert server.finish(job.json())["result"]["n_matched"] == len(rows)
        tab.visit("/aliases")
        return state(tab.visit(f"/aliases/{alias}"))

    join(flipped[:25])
    expect(tab.card("Health")).to_contain_text("Too few to judge")
    expect(join(flipped)).to_have_text("Doing worse")
    expect(join(flipped[:25])).to_have_text("Doing worse")


def test_a_breaking_move_needs_a_tick_and_a_note(open_tab, server, client, wagged, walsh, alias):
    champion = with_threshold(client, wagged)
    point(client, alias, champion)
    tab = open_tab(server, refusals=[409]).visit(f"/aliases/{alias}/history")
    force = tab.dialog.get_by_role("checkbox")
    tab.button(f"Move {alias}").click()
    for model_id in (walsh, wagged):
        tab.field("Model").select_option(model_id)
        tab.confirm("Move")
        expect(tab.dialog.get_by_role("listitem")).to_contain_text(["not a threshold of 0.4"])
        expect(force).not_to_be_checked()
        force.check()
    assert "threshold=0.4" in tab.link("Give it the same threshold first").get_attribute("href")
    tab.confirm("Move")
    expect(tab.alert).to_contain_text("Say in the note why")
    assert named(client, alias) == champion

    tab.field("Note").fill("Callers send their own")
    tab.confirm("Move")
    expect(tab.card("History").get_by_role("row").nth(1)).to_contain_text(
        re.compile("Forced.*Callers send their own.*not a threshold")
    )
    assert named(client, alias) == wagged


def test_a_retry_after_a_lost_reply_acts_once(open_tab, server, client, wagged, walsh, alias):
    for model_id in (wagged, walsh, wagged):
        point(client, alias, model_id)
    tab = open_tab(server, refusals=[NO_REPLY]).visit(f"/aliases/{alias}/history")
    tab.lose_next_reply("**/rollback")
    tab.button(f"Roll back {alias}").click()
    expect(tab.dialog).to_contain_text(f"goes back to churn ({walsh[:10]})")
    tab.confirm("Roll back")
    expect(tab.alert).to_contain_text("did not answer")
    tab.field("Note").fill("Second try")
    tab.confirm("Roll back")
    expect(tab.card("History")).to_contain_text("Rolled back")
    assert named(client, alias) == walsh
    tab.button(f"Roll back {alias}").click()
    expect(tab.dialog).to_contain_text(f"goes back to churn ({wagged[:10]})")
    tab.lose_next_reply("**/rollback")
    tab.confirm("Roll back")
    expect(tab.alert).to_contain_text("did not answer")
    tab.confirm("Cancel")
    expect(tab.card("History").get_by_text("Rolled back")).to_have_count(2)

    before = client.get("/v1/models").json()["total"]
    tab.lose_next_reply("**/decision")
    tab.visit(f"/models/{wagged}/threshold").button("Make the model").click()
    expect(tab.alert).to_contain_text("did not answer")
    tab.button("Make the model").click()
    expect(tab.card("Verdict")).to_be_visible()
    assert client.get("/v1/models").json()["total"] == before + 1


@pytest.mark.parametrize(
    ("way", "typed"),
    [
        ("threshold", {"Threshold": "0.3"}),
        ("top_share", {"Percent of rows": "20"}),
        ("costs", {"Cost of a false alarm": "1", "Cost of a miss": "3"}),
    ],
)
def test_a_threshold_does_what_its_preview_said(tab, client, wagged, way, typed):
    tab.visit(f"/models/{wagged}/threshold").field("Class to flag").select_option("no")
    tab.field("Choose by").select_option(way)
    for label, value in typed.items():
        tab.field(label).fill(value)
    tab.page.reload()
    preview = tab.card("What it would do").text_content()
    assert tab.plotted("The trade-off")
    tab.button("Make the model").click()

    model = client.get(f"/v1/models/{tab.trained_model()}").json()
    figures = model["metrics"]["per_class"][model["classes"].index("no")]
    assert model["decision"]["positive_class"] == "no"
    assert f"Threshold{model['decision']['threshold']:.3g}" in preview
    assert f"(recall){figures['recall']:.1%}" in preview
    assert f"(precision){figures['precision']:.1%}" in preview


def test_scoring_takes_reasons_and_segments_and_keeps_its_choices(open_tab, server, client, wagged):
    tab = open_tab(server, refusals=[422]).visit(f"/models/{wagged}/score")
    tab.page.get_by_text("Scoring options").click()
    tab.page.get_by_label("Reasons").check()
    tab.field("Class of interest").select_option("no")
    tab.field("Segment by").fill("plann")
    tab.choose_file("first.csv", as_csv(FIRST))
    expect(tab.alert).to_contain_text("“Segment by”")
    expect(tab.field("Segment by")).to_be_focused()

    tab.field("Segment by").fill("plan")
    tab.button("Score “first.csv” again").click()
    result = shown_job(tab, client, "300 rows scored")["result"]
    assert result["contributions"]["toward"] == "no"
    shares = [each["label_counts"]["no"] / each["n_rows"] for each in result["segments"]]
    assert tab.plotted("Labels by “plan”")[1] == shares
    assert len(cells(tab.card("Accuracy by “plan”"))) == 3

    tab.page.go_back()
    expect(tab.page.get_by_label("Reasons")).to_be_checked()
    expect(tab.field("Segment by")).to_have_value("plan")
    tab.page.go_forward()
    tab.link("Score again").click()
    expect(tab.field("Segment by")).to_have_value("plan")
    expect(tab.field("Table").locator(":checked")).to_contain_text("first.csv")


def test_a_segment_of_one_row_claims_no_certainty(tab, client, wagged):
    rows = [row | {"region": "north" if place else "south"} for place, row in enumerate(FIRST)]
    tab.visit(f"/models/{wagged}/score").page.get_by_text("Scoring options").click()
    tab.field("Segment by").fill("region")
    tab.choose_file("regions.csv", as_csv(rows))
    shown_job(tab, client, "300 rows scored")

    segments = cells(tab.card("Accuracy by “region”"))
    assert {name: "±" in accuracy for name, _, accuracy, *_ in segments} == {
        "north": True,
        "south": False,
    }


def test_refusals_are_in_the_page_s_words(open_tab, server, client, wagged, wine, alias):
    point(client, alias, wagged)
    tab = open_tab(server, refusals=[409, 422])
    tab.visit(f"/aliases/{alias}/labels").field("Table of labels").select_option(wine["id"])
    tab.button("Join the labels").click()
    expect(tab.alert).to_contain_text("Turn “Recording” on")

    tab.field("Id column").fill("customer")
    tab.button("Turn on").click()
    expect(tab.button("Turn off")).to_be_visible()
    tab.button("Join the labels").click()
    expect(tab.alert).to_contain_text("Set “Column of ids”")
    expect(tab.field("Column of ids")).to_have_attribute("aria-invalid", "true")
    tab.field("Column of ids").select_option(index=1)
    tab.button("Join the labels").click()
    expect(tab.field("Column of labels")).to_be_focused()
    tab.field("Column of labels").select_option("target")
    tab.button("Join the labels").click()
    expect(tab.card("Nothing matched")).to_be_visible()
    tab.link("Join again").click()
    expect(tab.field("Column of labels")).to_have_value("target")

    before = client.get("/v1/datasets").json()["total"]
    tab.field("Column of ids").select_option("")
    for name in ("wrong.csv", "wrong too.csv"):
        tab.upload(name, "a,b\n1,x\n2,y\n")
        tab.button("Join the labels").click()
        expect(tab.field("Column of ids")).to_be_focused()
    expect(tab.field("Table of labels")).not_to_contain_text("wrong.csv")
    assert client.get("/v1/datasets").json()["total"] == before + 1

    tab.visit(f"/models/{wagged}/retrain?dataset_ids={wine['id']}").button("Retrain").click()
    expect(tab.alert.get_by_role("link")).to_have_text("wine.csv")
    expect(tab.alert).not_to_contain_text("ds_")


def test_a_model_says_when_drift_cannot_be_judged(tab, server, client, wagged):
    fresh = with_threshold(client, wagged)
    send(client, fresh, without("churn", FIRST[:5]))
    # A row that is only tried is no traffic, but one that the copied command sends is.
    expect(tab.visit(f"/models/{fresh}/try").field("curl command")).not_to_contain_text("drift")
    tab.visit(f"/models/{fresh}/drift").field("Window").select_option("168")
    expect(tab.settle().field("Window")).to_be_focused()
    tab.page.reload()
    expect(tab.card("Live traffic Too few rows")).to_contain_text("5 rows so far")
    expect(tab.field("Window")).to_have_value("168")

    released = min(ROOT.glob("tests/released/v1/**/*.safetensors"))
    old = upload_model(server, released.read_bytes())
    expect(tab.visit(f"/models/{old}/drift").card("Live traffic No reference")).to_be_visible()
    tab.link("Threshold").click()
    expect(tab.page.get_by_text("A threshold cannot be chosen here")).to_be_visible()


def test_text_that_looks_like_code_stays_text_after_launch(open_tab, server, client, alias):
    tab = open_tab(server, viewport=NARROW)

    def check(*texts):
        main = tab.settle().page.get_by_role("main")
        for text in texts:
            expect(main).to_contain_text(text)
        assert main.locator("img, script, b, i, u, [role=alert]").count() == 0
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= NARROW["width"]

    target, name, long = COLUMNS[-1], f"{MARKUP}.csv", COLUMNS[-2]
    table = server.upload(awkward_csv(), name)
    first = server.train(table, target)
    note = f"{MARKUP}{long}"
    point(client, alias, first, note=note, record={"id_column": CLASSES[0]})
    rows = [
        row | {CLASSES[0]: f"<u>{n}</u>", MARKUP: CATEGORIES[0], long: 0}
        for n, row in enumerate(csv.DictReader(io.StringIO(awkward_csv())))
    ]
    send(client, alias, without(target, rows))

    tab.visit(f"/aliases/{alias}/score").page.get_by_text("Scoring options").click()
    tab.field("Segment by").fill(COLUMNS[1])
    tab.choose_file(name, as_csv(rows))
    expect(tab.card("90 rows scored")).to_be_visible()
    check(MARKUP, long, *CATEGORIES)
    tab.visit(f"/aliases/{alias}/labels").upload(f"{long}.csv", as_csv(rows))
    check(CLASSES[0])
    tab.button("Join the labels").click()
    expect(tab.card("What matched")).to_be_visible()
    check(*CLASSES)

    second = with_threshold(client, first, CLASSES[0])
    tab.visit(f"/compare?id={first}&id={second}&dataset_id={table['id']}")
    check(name, CLASSES[0])
    tab.button("Compare on this table").click()
    expect(tab.card("Verdict")).to_contain_text("No clear winner")
    check("Trained on this table", target)
    for path, text in {
        "/aliases": target,
        f"/aliases/{alias}": MARKUP,
        f"/aliases/{alias}/history": note,
        f"/models/{first}/drift": long,
        f"/models/{first}/threshold": CLASSES[0],
        f"/models/{first}/retrain": name,
    }.items():
        tab.visit(path)
        check(text)

"""A model's page shows what the API says, and models can be managed."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.service.churn import ROW, predictions, upload_model
from tests.service.console.browser import NARROW, WIDE, cells
from tests.service.harness import wait_until

pytestmark = pytest.mark.integration

PARTS = ["members", "contributions"]


@pytest.fixture(scope="module")
def letters(server):
    """A dataset of 26 classes."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(26, 4))
    lines = ["a,b,c,d,letter"]
    for code in np.arange(26 * 12) % 26:
        values = random.normal(centres[code], 0.4).round(2)
        lines.append(",".join([*map(str, values), chr(ord("A") + code)]))
    return server.upload("\n".join(lines))


@pytest.fixture(scope="module")
def alphabet(server, letters):
    """A Walsh model whose members each know all 26 classes."""
    return server.train(letters, "letter", "walsh_mlp", cv_folds=2, params={"n_hidden": 2})


@pytest.fixture(scope="module")
def long_names(server):
    """A model of ten classes, whose names differ only in their last letter."""
    rows = [f"{n % 10 + n / 1000},Department_of_Long_Names number {n % 10}" for n in range(100)]
    return server.train(server.upload("\n".join(["x,target", *rows])), cv_folds=2)


def test_the_report_plots_the_model_s_own_figures(tab, client, wagged):
    model = client.get(f"/v1/models/{wagged}").json()
    report = model["report"]
    tab.visit(f"/models/{wagged}")
    matrix = [[int(cell) for cell in row] for row in cells(tab.card("Confusion matrix"))]
    assert matrix == model["metrics"]["confusion_matrix"]
    roc, calibration = report["roc"][0], report["calibration"]
    assert [(point["x"], point["y"]) for point in tab.plotted("ROC curve")[0]] == list(
        zip(roc["false_positive_rate"], roc["true_positive_rate"], strict=True)
    )
    assert [point["y"] for point in tab.plotted("Calibration")[0]] == calibration["observed"]
    assert tab.plotted("Column importance")[1] == [e["importance"] for e in report["importance"]]
    names = [row[0] for row in tab.figures("Column importance")]
    assert names == [entry["column"] for entry in report["importance"]]


def test_a_model_that_learned_nothing_says_so_first(tab, server):
    random = np.random.default_rng(1)
    rows = [f"{random.normal():.3f},{'yes' if n % 4 else 'no'}" for n in range(120)]
    model_id = server.train(server.upload("\n".join(["noise,target", *rows])))
    verdict = tab.visit(f"/models/{model_id}").card("Verdict")
    expect(verdict).to_contain_text("That is no ")
    expect(verdict.get_by_label("Warnings")).to_contain_text("commonest class")


def test_a_wagged_model_shows_each_column_s_effect_and_its_training(tab, client, wagged):
    effects = client.get(f"/v1/models/{wagged}/weights").json()["effects"]
    curves = {curve["column"]: curve for curve in effects if not curve["part"]}
    report = client.get(f"/v1/models/{wagged}").json()["report"]
    tab.visit(f"/models/{wagged}/weights")
    titles = tab.page.locator(".effects h2").all_inner_texts()
    assert titles == [entry["column"] for entry in report["importance"]]
    drawn = [(point["x"], point["y"]) for point in tab.plotted("age")[0]]
    assert drawn == list(zip(curves["age"]["knots"], *curves["age"]["effects"], strict=True))
    plan = dict(zip(curves["plan"]["categories"], *curves["plan"]["effects"], strict=True))
    shown = {name: float(effect) for name, effect in tab.figures("plan")}
    assert {name: shown[name] for name in plan} == pytest.approx(plan, abs=6e-4)
    tab.field("Part of joined").select_option(label="date")
    assert tab.figures("joined")[0][0].startswith("2024-01")
    mean = tab.plotted("Training accuracy by epoch")[0]
    assert [point["y"] for point in mean] == report["history"]["mean_accuracy"]


def test_effects_are_found_among_many_columns_and_classes(tab, server, client):
    values = np.random.default_rng(0).normal(size=(150, 14)).round(2)
    lines = [",".join([*(f"x{j}" for j in range(14)), "target"])]
    lines += [",".join([*map(str, row), "abc"[row[:3].argmax()]]) for row in values]
    model_id = server.train(server.upload("\n".join(lines)), cv_folds=2)
    cards = tab.visit(f"/models/{model_id}/weights").page.locator(".effects h2")
    tab.button("Show more columns (2 left)").click()
    expect(cards).to_have_count(14)
    expect(tab.card(cards.nth(12).inner_text()).get_by_role("button")).to_be_focused()
    tab.field("Find a column").fill("x2")
    tab.field("Class").select_option("c")
    tab.page.reload()
    expect(cards).to_have_text(["x2"])
    first, *_, last = tab.plotted("x2")[0]
    assert first["y"] < 0 < last["y"]


def test_narrow_ranges_can_be_told_apart(tab, server):
    rows = [f"{51.5 + n / 1e5:.5f},2024-03-01T{n % 24:02}:00,{n // 30 % 2}" for n in range(300)]
    dataset = server.upload("\n".join(["lat,seen,target", *rows]))
    expect(tab.visit(f"/datasets/{dataset['id']}").card("Columns")).to_contain_text("to 51.50299")

    model_id = server.train(dataset, cv_folds=2)
    names = [row[0] for row in tab.visit(f"/models/{model_id}/weights").figures("lat")]
    assert len(set(names)) == len(names) > 4

    tab.visit(f"/models/{model_id}/try").field("lat").fill("51.50123")
    tab.button("Predict").click()
    expect(tab.field("curl command")).to_contain_text("51.50123")
    assert "lat = 51.50123" in [row[0] for row in tab.figures("Columns that moved it")]


def test_a_side_of_many_classes_is_named(tab, server):
    rows = [f"{n % 30 + n / 1000},c{n % 30}" for n in range(300)]
    dataset = server.upload("\n".join(["x,target", *rows]))
    model_id = server.train(dataset, algorithm="walsh_mlp", cv_folds=2, params={"n_members": 30})
    options = tab.visit(f"/models/{model_id}/members").field("Question").get_by_role("option")
    assert all(name.startswith("“c") for name in options.all_text_contents())
    assert options.count() > 1


def test_a_walsh_model_shows_its_members_pairs_and_votes(tab, client, walsh):
    view = client.get(f"/v1/models/{walsh}/walsh", params={"pairs": True}).json()
    votes = client.get(f"/v1/models/{walsh}").json()["report"]["votes"]
    members = view["members"]
    tab.visit(f"/models/{walsh}/members")
    dots = [dot for dots in tab.plotted("Members by their class terms") for dot in dots]
    dots.sort(key=lambda dot: dot["member"]["index"])
    for dot, member in zip(dots, members, strict=True):
        assert dot["x"] == (member["n00"] - member["n01"]) / (member["n00"] + member["n01"])
        assert dot["y"] == (member["n11"] - member["n10"]) / (member["n11"] + member["n10"])
    order = np.argsort([-member["weight"] for member in members], kind="stable")
    assert np.all(np.diff([dots[at]["r"] for at in order]) <= 0)
    per_row = np.array(view["s2"])[np.ix_(order, order)] / members[0]["n_rows"]
    shown = np.array(cells(tab.card("Second-order coefficients")), dtype=float)
    assert shown == pytest.approx(per_row, abs=6e-4)
    names = ["maj", "w1d", "w1p", "ada", "lin", "base"]
    assert tab.plotted("The five votes")[1] == [votes[name] for name in names]


def test_a_walsh_model_shows_what_its_weighting_bought(tab, client, alphabet):
    effect = client.get(f"/v1/models/{alphabet}/walsh").json()["weighting"]
    card = tab.visit(f"/models/{alphabet}/members").card("What the weighting bought")
    expect(card).to_contain_text(effect["summary"])
    shown = [float(row[-1].rstrip("%")) / 100 for row in cells(card)]
    assert shown == pytest.approx([kind["weight"] for kind in effect["kinds"]], abs=6e-4)


def test_a_typed_row_gets_the_api_s_answer(open_tab, server, walsh):
    tab = open_tab(server, refusals=[422]).visit(f"/models/{walsh}/try")
    row = ROW | {"age": 4000, "income": None}
    (expected,) = predictions(server.client, walsh, [row], include=PARTS)
    for name in ("age", "income", "joined"):
        tab.field(name).fill(str(row[name] or ""))
    for name in ("plan", "floor"):
        tab.field(name).select_option(row[name])
    tab.button("Predict").click()

    answer = tab.card("Prediction")
    expect(answer.get_by_label("Warnings").get_by_role("listitem")).to_have_count(2)
    expect(answer.get_by_role("heading")).to_contain_text(expected["label"])
    moved = [entry["contribution"] for entry in expected["contributions"]["columns"]]
    assert tab.plotted("Columns that moved it")[1] == pytest.approx(moved)
    signed = [
        vote["confidence"] if vote["classes"] == [expected["label"]] else -vote["confidence"]
        for vote in expected["members"]
    ]
    assert tab.plotted("Each member\u2019s vote")[0] == pytest.approx(sorted(signed, reverse=True))

    tab.field("age").fill("old")
    tab.button("Predict").click()
    expect(tab.alert).to_have_text("“old” is not a finite number.")
    expect(tab.field("age")).to_have_attribute("aria-invalid", "true")
    expect(answer).to_be_hidden()
    tab.button("Use a row of the table").click()
    expect(tab.card("Row")).to_contain_text("From row 1 of the training table")
    expect(answer).to_be_visible()
    tab.field("age").fill("20")
    expect(tab.card("Row")).not_to_contain_text("From row 1")


def test_a_row_with_a_new_category_is_kept_until_it_is_reset(tab, wagged):
    typical = tab.visit(f"/models/{wagged}/try").field("age").input_value()
    tab.field("age").fill("41")
    tab.field("plan").select_option(label="(another value…)")
    tab.field("Another value of plan").fill("platinum")
    tab.visit(f"/models/{wagged}/details").visit(f"/models/{wagged}/try").page.reload()

    expect(tab.field("age")).to_have_value("41")
    expect(tab.field("Another value of plan")).to_have_value("platinum")
    expect(tab.card("Prediction")).to_contain_text("'platinum', which training never saw")
    expect(tab.card("Prediction")).to_contain_text(re.compile("Labels not ruled out(Only )?“"))
    tab.button("Reset").click()
    expect(tab.field("age")).to_have_value(typical)
    expect(tab.field("Another value of plan")).to_be_hidden()


def test_details_and_compare_show_the_options(tab, server, churn, wagged):
    options = {"positive_class": "yes", "threshold": 0.3, "drop": ["floor"], "seed": 7}
    other = server.train(churn, "churn", cv_folds=2, params={"margin": 2}, **options)
    expect(tab.visit(f"/models/{other}/details").card("Training options")).to_contain_text(
        "Threshold0.3 for “yes”"
    )
    rows = cells(tab.visit(f"/compare?id={wagged}&id={other}").card("How they were trained"))
    shown = {name: own for name, *own in rows}
    assert shown["Threshold"] == ["None", "0.3 for “yes”"]
    assert shown["Columns it reads and another does not"] == ["“floor”", "None"]
    assert (shown["Seed"], shown["margin"]) == (["0", "7"], ["1", "2"])
    assert "Hold out" not in shown


def test_compare_refuses_a_table_beside_its_list(
    open_tab, server, wagged, walsh, letters, alphabet
):
    tab = open_tab(server, refusals=[422]).visit(f"/compare?id={wagged}&id={walsh}")
    tab.field("Table with labels").select_option(letters["id"])
    tab.settle().button("Compare on this table").click()
    expect(tab.field("Table with labels")).to_have_attribute("aria-invalid", "true")
    tab.visit(f"/compare?id={wagged}&id={alphabet}")
    expect(tab.card("Side by side")).to_contain_text("letter")
    expect(tab.card("Compare on a table")).to_have_count(0)


def test_no_class_or_figure_of_a_report_is_cut_off(open_tab, server, wagged, alphabet, long_names):
    cut_off = "all => all.filter(box => box.scrollWidth > box.clientWidth).map(b => b.textContent)"
    for viewport in (NARROW, WIDE):
        tab = open_tab(server, viewport=viewport)
        for model_id in (wagged, alphabet, long_names):
            matrix = tab.visit(f"/models/{model_id}").card("Confusion matrix")
            assert matrix.locator(".scroller, th").evaluate_all(cut_off) == []
        assert sum(int(count) for *_, count in tab.figures("Confusion matrix")) == 100
        assert tab.page.locator(".scroller").evaluate_all(cut_off) == []


def test_names_that_start_alike_differ_on_a_narrow_plot(open_tab, server, client, long_names):
    predictions(client, long_names, [{"x": n % 10} for n in range(50)])
    wait_until(lambda: client.get(f"/v1/models/{long_names}/drift").json()["n_rows"] == 50)
    tab = open_tab(server, viewport=NARROW).visit(f"/models/{long_names}/drift")
    canvas = tab.card("Labels given").get_by_role("img")
    names = canvas.evaluate("canvas => Chart.getChart(canvas).scales.y.ticks.map(t => t.label)")
    assert len(set(names)) == 10


def test_members_that_know_all_classes_are_shown_for_each_and_all_vote(tab, client, alphabet):
    members = client.get(f"/v1/models/{alphabet}/walsh").json()["members"]
    tab.visit(f"/models/{alphabet}/members")
    assert sum(map(len, tab.plotted("Members by their class terms"))) == len(members)
    expect(tab.field("Question").get_by_role("option")).to_have_count(26)
    expect(tab.card("The ensemble")).to_contain_text("every member knows all 26 classes")

    tab.visit(f"/models/{alphabet}/try")
    kept = {member["index"] for member in members if member["kept"]}
    assert len(tab.plotted("Each member\u2019s vote")[0]) == len(kept)


def test_many_classes_are_shown_one_question_at_a_time(tab, server, client, letters):
    pairwise = {"n_hidden": 2, "holdout": False}
    alphabet = server.train(letters, "letter", "walsh_mlp", cv_folds=2, params=pairwise)
    members = client.get(f"/v1/models/{alphabet}/walsh").json()["members"]
    tab.visit(f"/models/{alphabet}")
    assert np.shape(cells(tab.card("Confusion matrix"))) == (26, 26)
    rows = tab.card("By class").get_by_role("group")
    assert rows.evaluate("box => box.scrollHeight - box.clientHeight") == 0
    expect(tab.field("Class of the ROC curve").get_by_role("option")).to_have_count(26)

    tab.visit(f"/models/{alphabet}/members")
    assert sum(map(len, tab.plotted("Members by their class terms"))) == len(members)
    expect(tab.card("The ensemble")).to_contain_text("cannot be set against the model")
    tab.field("Question").select_option("0")
    first = [f"#{member['index']}" for member in members if member["question"] == 0]
    headings = tab.settle().card("Second-order coefficients").get_by_role("rowheader")
    assert sorted(headings.all_inner_texts()) == sorted(first)

    tab.visit(f"/models/{alphabet}/try")
    label = tab.card("Prediction").locator(".label").inner_text()
    asked = [m for m in members if m["kept"] and label in m["side0"] + m["side1"]]
    assert len(tab.plotted("Each member\u2019s vote")[0]) == len(asked) < len(members)


def test_no_page_is_wider_than_a_phone(open_tab, server, churn, wagged, walsh, alphabet):
    tab = open_tab(server, viewport=NARROW, color_scheme="dark")
    paths = ["/", "/jobs", "/models", "/aliases", f"/datasets/{churn['id']}"]
    paths += [f"/compare?id={wagged}&id={walsh}", f"/models/{wagged}/weights"]
    paths += [
        f"/models/{alphabet}/{tab}" for tab in ("report", "members", "try", "score", "details")
    ]
    for path in paths:
        tab.visit(path)
        assert tab.alert.all_inner_texts() == []
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= NARROW["width"], path


def test_charts_follow_the_colour_scheme_and_end_with_their_page(tab, wagged):
    colour = "Chart.getChart(document.querySelector('canvas')).data.datasets[0].borderColor"
    light = tab.visit(f"/models/{wagged}").page.evaluate(colour)
    tab.page.emulate_media(color_scheme="dark")
    assert tab.settle().page.evaluate(colour) != light
    assert tab.visit("/models").page.evaluate("Object.keys(Chart.instances)") == []


def test_models_are_compared_published_rolled_back_and_deleted(
    open_tab, start_server, model_file, client, walsh
):
    server = start_server(worker=False)
    first = upload_model(server, model_file)
    tab = open_tab(server, refusals=[409]).visit("/models")
    tab.button("Upload a model file").click()
    content = client.get(f"/v1/models/{walsh}/file").content
    tab.field("Model file").set_input_files({"name": "m", "mimeType": "", "buffer": content})
    tab.confirm("Upload")
    second = tab.trained_model()

    def live():
        return server.client.get("/v1/aliases/live").json()["model_id"]

    tab.button("Set alias").click()
    tab.field("Alias").fill("live")
    tab.confirm("Set alias")
    expect(tab.page.get_by_role("main").get_by_text("live", exact=True)).to_be_visible()
    assert live() == second
    tab.button(f"Delete the model {second[:10]}").click()
    tab.confirm("Delete")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("live")
    tab.confirm("Cancel")

    tab.visit("/models")
    for model_id in (first, second):
        tab.field(f"Pick churn ({model_id[:10]})").check()
    tab.button("Compare").click()
    metrics = [server.client.get(f"/v1/models/{ref}").json()["metrics"] for ref in (first, second)]
    assert tab.plotted("Held-out accuracy")[1] == [entry["accuracy"] for entry in metrics]
    assert ["Algorithm", "Wagged perceptron", "Walsh ensemble"] in cells(tab.card("Side by side"))

    tab.visit("/aliases").button("Move live").click()
    tab.field("Model").select_option(first)
    tab.confirm("Move")
    expect(tab.link(f"churn ({first[:10]})")).to_be_visible()
    assert live() == first
    tab.button("Roll back live").click()
    tab.confirm("Roll back")
    expect(tab.dialog).to_be_hidden()  # It has the same link, to say where the alias goes.
    expect(tab.link(f"churn ({second[:10]})")).to_be_visible()
    assert live() == second
    tab.link("live").click()
    tab.link("History").click()
    expect(tab.card("History").locator("td .name")).to_have_text(
        ["Rolled back", "Moved", "Created"]
    )

    tab.visit(f"/models/{first}").button(f"Delete the model {first[:10]}").click()
    tab.confirm("Delete")
    expect(tab.heading).to_have_text("Models")
    assert [model["id"] for model in server.client.get("/v1/models").json()["items"]] == [second]


def test_a_long_list_is_paged_and_a_move_that_breaks_callers_is_pointed_out(
    open_tab, server, client, wagged, alphabet
):
    tab = open_tab(server, refusals=[409])
    names = [f"paged-{number}" for number in range(26)]
    try:
        for name in names:
            client.put(f"/v1/aliases/{name}", json={"model_id": wagged}).raise_for_status()
        expect(tab.visit("/aliases").button(f"Move {names[0]}")).to_be_hidden()
        tab.link("Older").click()
        tab.button(f"Move {names[0]}").click()
        tab.field("Model").select_option(alphabet)
        tab.confirm("Move")
        expect(tab.dialog.get_by_role("listitem")).to_contain_text(
            ["needs columns", "other classes"]
        )
    finally:
        for name in names:
            client.delete(f"/v1/aliases/{name}")

"""The main job with no pointer."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.integration

MAX_STOPS = 60


def reach(tab, control, key="Tab"):
    """Press Tab until the control has the focus, which must then be visible."""
    expect(control).to_be_visible()
    for _ in range(MAX_STOPS):
        if control.evaluate("control => control === document.activeElement"):
            expect(control).to_have_css("outline-style", "solid")
            return tab.page.keyboard
        tab.page.keyboard.press(key)
    raise AssertionError(f"{key} never reaches {control}")


def test_from_a_sample_to_a_prediction_and_an_alias(tab, client):
    tab.visit()
    reach(tab, tab.button("Skip to content")).press("Enter")
    with tab.page.expect_file_chooser():
        reach(tab, tab.button("Choose a file")).press("Enter")
    reach(tab, tab.page.get_by_role("button", name="150 flowers")).press("Enter")
    expect(tab.heading).to_have_text("iris.csv")
    expect(tab.heading).to_be_focused()

    reach(tab, tab.page.get_by_text("Training options")).press("Enter")
    reach(tab, tab.field("Algorithm")).press("ArrowDown")
    reach(tab, tab.button("Train"), "Shift+Tab").press("Enter")
    model_id = tab.trained_model()

    reach(tab, tab.card("ROC curve").get_by_role("button", name="Figures")).press("Space")
    expect(tab.card("ROC curve").get_by_role("table")).to_be_visible()
    reach(tab, tab.link("Try a row"), "Shift+Tab").press("Enter")
    expect(tab.card("Prediction")).to_contain_text("versicolor with probability")
    expect(tab.link("Try a row")).to_be_focused()
    reach(tab, tab.field("petal_length")).type("1.2")
    reach(tab, tab.field("petal_width")).type("0.2\n")
    expect(tab.card("Prediction")).to_contain_text("setosa with probability")

    reach(tab, tab.button("Set alias"), "Shift+Tab").press("Enter")
    expect(tab.field("Alias")).to_be_focused()
    tab.page.keyboard.press("Escape")
    expect(tab.button("Set alias")).to_be_focused()
    tab.page.keyboard.press("Enter")
    reach(tab, tab.field("Alias")).type("by-keyboard\n")
    expect(tab.page.get_by_role("main").get_by_text("by-keyboard")).to_be_visible()
    assert client.get("/v1/aliases/by-keyboard").json()["model_id"] == model_id
    client.delete("/v1/aliases/by-keyboard")

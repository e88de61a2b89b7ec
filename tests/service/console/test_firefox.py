"""The main flow in a second browser."""

import pytest

from tests.service.churn import churn_csv
from tests.service.console.firefox import open_firefox
from tests.service.harness import wait_until

pytestmark = pytest.mark.integration


def field(label):
    return f"//*[@id=//label[.='{label}']/@for]"


def test_from_a_file_to_a_prediction_and_a_scored_file(server, client, tmp_path):
    path = tmp_path / "churn.csv"
    path.write_text(churn_csv())
    with open_firefox(tmp_path) as firefox:
        firefox.send("url", url=server.url)
        firefox.choose_file(path)
        firefox.click(field("Column to predict") + "/option[.='churn']")
        firefox.click("//input[@aria-label='Use joined']")
        firefox.click("//summary[.='Training options']")
        firefox.click(field("Algorithm") + "/option[@value='wagged_slp']")
        firefox.send("refresh")
        firefox.click("//button[.='Train']")

        verdict = firefox.text("//section[@aria-label='Verdict']")
        model = client.get(f"/v1/models/{firefox.send('url', 'GET').split('/')[-1]}").json()
        assert model["features"] == ["age", "income", "plan", "floor"]
        assert f"{model['metrics']['accuracy']:.1%}" in verdict
        firefox.find("//canvas[@width > 0]")

        firefox.click("//a[.='Try a row']")
        for age, label in (("1", "no"), ("99", "yes")):
            firefox.type(field("age"), age)
            firefox.click("//button[.='Predict']")
            firefox.find(f"//*[@aria-label='Prediction']//h2//*[.='{label}']")

        firefox.click("//a[.='Score a file']")
        firefox.choose_file(path)
        firefox.click("//button[.='Download CSV']")
        scored = tmp_path / "churn-scored.csv"
        wait_until(lambda: scored.exists() and len(scored.read_text().splitlines()) == 151)

import re
from contextlib import closing

import pytest

from tests.service.churn import ROW
from tests.service.harness import Server, problem


@pytest.fixture(scope="module")
def behind(tmp_path_factory):
    """The client of a server that a proxy publishes as https://ml.example.com/ml/."""
    settings = {"root_path": "/ml/", "allowed_hosts": "other.example.com, ml.example.com"}
    with closing(
        Server(tmp_path_factory.mktemp("proxy") / "data", worker=False, **settings)
    ) as new:
        yield new.start().client


@pytest.mark.parametrize("forwarded", ["", "/ml"], ids=["stripped", "kept"])
def test_links_hold_the_prefix_once(behind, model_file, forwarded):
    def follow(link):
        assert re.match(r"/ml/(?!ml)", link)
        return behind.get(forwarded + link.removeprefix("/ml")).raise_for_status()

    created = behind.post(f"{forwarded}/v1/models", files={"file": model_file})
    model = follow(created.headers["location"]).json()["id"]
    assert behind.post(f"{forwarded}/v1/models/{model}/predict", json={"rows": [ROW]}).is_success
    assert "error" in behind.get(f"{forwarded}/v2/models/none").json()

    links = re.findall(r'"(/[^"]*)"', follow("/ml/docs").text)
    assert len([follow(link) for link in links]) == 4
    assert follow("/ml/openapi.json").json()["servers"] == [{"url": "/ml"}]


def test_bare_prefix_leads_to_the_console(behind):
    assert behind.get("/ml").headers["location"] == "/ml/"


def test_only_the_listed_hosts_are_admitted(behind):
    origin = {"Origin": "https://ml.example.com"}
    assert behind.get("/v1/models", headers=origin).is_success
    assert behind.get("/v1/models", headers=origin | {"Host": "ml.example.com:443"}).is_success
    assert "Host" in problem(behind.get("/v1/models", headers={"Host": "example.com"}), 403)

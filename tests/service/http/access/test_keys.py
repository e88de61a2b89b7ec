import re
import subprocess
import sys
from contextlib import closing

import httpx
import pytest

from tests.service.churn import ROW, ask, churn_csv, upload_model
from tests.service.harness import Server, environment, problem
from tests.service.observability.scraping import logged_request
from wagwalsh_service.app import FEATURES

FULL_KEY, PREDICT_KEY = "key-for-everything", "key-for-predictions"
PUBLIC = {"live", "serving", "ready", "v2_live", "v2_ready"}
PREDICTING = {"predict", "get_model_schema"}


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    # A secret that was made from a file ends in a line break.
    settings = {"api_key": FULL_KEY, "predict_key": f"{PREDICT_KEY}\n", "log_level": "debug"}
    with closing(Server(tmp_path_factory.mktemp("keys") / "data", worker=False, **settings)) as new:
        yield new.start()


@pytest.fixture(scope="module")
def stranger(locked):
    with httpx.Client(base_url=locked.url, timeout=None, trust_env=False) as client:
        yield client


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def test_every_call_needs_the_key_that_it_should(stranger):
    paths = stranger.get("/openapi.json").json()["paths"]
    for template, operations in paths.items():
        for method, operation in operations.items():
            name, path = operation["operationId"], re.sub(r"{\w+}", "none", template)
            replies = [
                stranger.request(method, path, headers=headers).status_code
                for headers in ({}, bearer("wrong"), bearer(PREDICT_KEY), bearer(FULL_KEY))
            ]
            refusals = [status if status in (401, 403) else None for status in replies]

            if name in PUBLIC:
                assert replies == [200] * 4, name
            elif name in PREDICTING or name.startswith("v2_"):
                assert refusals == [401, 401, None, None], name
            else:
                assert refusals == [401, 401, 403, None], name
            assert ("security" in operation) == (name not in PUBLIC), name


def test_every_route_needs_a_key_unless_it_is_listed_here(stranger):
    open_routes = {
        route.path
        for feature in FEATURES
        for route in feature.router.routes
        for method in route.methods
        if stranger.request(method, re.sub(r"{[\w:]+}", "none", route.path)).status_code != 401
    }
    assert open_routes == {
        *("/", "/console/options.json", "/console/{name:path}"),
        *("/docs", "/docs/start.js", "/docs/{name}", "/openapi.json"),
        "/health/serving",
        *("/health/live", "/health/ready", "/v2/health/live", "/v2/health/ready"),
    }


@pytest.mark.parametrize(
    "path", ["/admin", "/v3/models", "/health", "/health/live/more", "/docs/a/b", "/consoles"]
)
def test_a_path_that_no_list_names_needs_the_full_key(stranger, path):
    keys = ({}, bearer(PREDICT_KEY), bearer(FULL_KEY))
    assert [stranger.get(path, headers=key).status_code for key in keys] == [401, 403, 404]


def test_refusal_says_how_to_send_the_key(stranger):
    reply = stranger.get("/v1/models", headers={"Authorization": FULL_KEY})

    assert "Authorization: Bearer" in problem(reply, 401)
    assert reply.headers["www-authenticate"] == "Bearer"
    assert "Authorization: Bearer" in stranger.get("/v2").json()["error"]


def test_key_must_match_exactly(stranger):
    for key in (FULL_KEY[:-1], FULL_KEY + "g", FULL_KEY.upper()):
        assert stranger.get("/v1/models", headers=bearer(key)).status_code == 401
    odd = stranger.get("/v1/models", headers={"Authorization": "Bearer clé".encode()})
    assert odd.status_code == 401
    assert stranger.get("/v1/models", headers={"Authorization": f"bearer {FULL_KEY}"}).is_success


def test_pages_need_no_key_and_any_host_may_call_with_one(locked, stranger):
    assert stranger.get("/docs").status_code == 200
    assert locked.client.get("/v1/models", headers={"Host": "ml.example.com"}).status_code == 200


def test_neither_keys_nor_cells_reach_the_log(locked, stranger, model_file):
    model = upload_model(locked, model_file)
    locked.upload(churn_csv().replace("basic", "private-cell"))
    locked.client.post("/v1/datasets", files={"file": ("t.csv", 'a,b\n1,"private-cell\n')})
    for row in (ROW | {"plan": "private-cell"}, ROW | {"age": "private-cell"}):
        assert "private-cell" in ask(locked.client, model, [row]).text
    predicted = stranger.post(
        f"/v1/models/{model}/predict", json={"rows": [ROW]}, headers=bearer(PREDICT_KEY)
    )
    last = stranger.get(f"/v1/models?key={FULL_KEY}", headers=bearer("mistyped-key"))

    assert predicted.status_code == 200
    assert logged_request(locked, last)["status"] == 401
    for secret in (FULL_KEY, PREDICT_KEY, "mistyped-key", "private-cell"):
        assert secret not in locked.log


@pytest.mark.parametrize(
    ("host", "settings", "advice"),
    [
        ("0.0.0.0", {}, "export WAGWALSH_API_KEY="),
        ("127.0.0.1", {"predict_key": PREDICT_KEY}, "export WAGWALSH_API_KEY="),
        ("127.0.0.1", {"predict_key": FULL_KEY, "api_key": FULL_KEY}, "another value"),
        ("127.0.0.1", {"api_key": "\n"}, "blank"),
    ],
)
def test_open_server_refuses_to_start(tmp_path, host, settings, advice):
    ended = subprocess.run(
        [sys.executable, "-m", "wagwalsh_service", "serve", "--host", host, "--port", "0"],
        env=environment({"data_dir": tmp_path, **settings}),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert ended.returncode == 1
    assert advice in ended.stderr
    assert "Traceback" not in ended.stderr

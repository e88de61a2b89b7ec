"""A server that has a key and one of everything, and a shell from which programs can call it."""

import os
import shutil
import subprocess
from contextlib import closing

import pytest

from tests.environments import ROOT
from tests.service.churn import churn_csv
from tests.service.harness import Server, environment
from tests.service.late_labels import CUSTOMERS, labels_of, outcomes, put, result_of, score

KEY = "a-key-for-generated-clients"
# As doubles, these two are equal.
ACCOUNTS = "account,parity\n" + f"{2**53},even\n{2**53 + 1},odd\n" * 20


@pytest.fixture(scope="session")
def guarded(tmp_path_factory):
    """It has a job of each kind, and the aliases `wagged`, `walsh` and `accounts`."""
    with closing(Server(tmp_path_factory.mktemp("guarded") / "data", api_key=KEY)) as server:
        server.start()
        quickly = {"params": {"n_members": 8}, "cv_folds": 2}
        churn = server.upload(churn_csv())
        wagged = server.train(churn, "churn", **quickly)
        walsh = server.train(churn, "churn", "walsh_mlp", **quickly)
        accounts = server.upload(ACCOUNTS, **{"kinds[account]": "categorical"})
        put(server, "accounts", model_id=server.train(accounts, "parity", **quickly))
        put(server, "walsh", model_id=walsh)
        put(server, "wagged", model_id=wagged, record={"id_column": "customer"})
        score(server, "wagged", churn)
        outcomes(server, "wagged", labels_of(CUSTOMERS))
        comparison = {"dataset_id": churn["id"], "models": [wagged, walsh]}
        result_of(server, server.client.post("/v1/comparisons", json=comparison))
        yield server


@pytest.fixture
def folder(guarded, tmp_path):
    """It has openapi.json, and iris.csv with two markers in its first column."""
    folder = tmp_path / "src" / "example"  # Where Go looks for the package `example`.
    folder.mkdir(parents=True)
    shutil.copy(ROOT / "openapi.json", folder)
    iris = guarded.client.get("/v1/samples/iris").text
    marked = iris.replace("\n5.1,", "\n-999,", 1).replace("\n4.9,", "\n-1,", 1)
    (folder / "iris.csv").write_text(marked)
    return folder


@pytest.fixture
def shell(guarded, folder):
    """Runs commands in that folder with these tools on the path, and gives all that they print."""

    def run(commands, tools, **variables):
        variables |= {
            "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}",
            "NO_PROXY": "*",
            "REDOCLY_TELEMETRY": "off",
            "npm_config_update_notifier": "false",
        }
        done = subprocess.run(
            ["sh", "-ec", commands],
            cwd=folder,
            env=environment({"url": guarded.url, "api_key": KEY}, variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, done.stdout[-5000:]
        return done.stdout

    return run

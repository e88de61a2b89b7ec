"""The README's commands, as typed."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.pages import code_block
from tests.service.harness import Server, environment


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with closing(Server(tmp_path_factory.mktemp("readme") / "data")) as running:
        yield running.start()


def run(command, folder, **settings):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = environment(settings, {"PATH": path, "no_proxy": "127.0.0.1"})
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def shell(start, server, folder):
    script = code_block("../README.md", start).replace("http://127.0.0.1:8000", server.url)
    return run(["sh", "-ec", script], folder, url=server.url)


@pytest.fixture
def iris(server, tmp_path):
    (tmp_path / "iris.csv").write_bytes(server.client.get("/v1/samples/iris").content)


@pytest.mark.skipif(not shutil.which("curl"), reason="the README's commands need curl")
def test_the_first_screen_ends_in_a_prediction(server, tmp_path):
    (prediction,) = json.loads(shell("API=", server, tmp_path))["predictions"]
    assert prediction["label"] == "versicolor"
    assert prediction["confidence"] > 0.8


@pytest.mark.integration
@pytest.mark.usefixtures("iris")
def test_the_command_line_scores_a_file(server, tmp_path):
    shell("wagwalsh train", server, tmp_path)
    header, *rows = (tmp_path / "scored.csv").read_text().splitlines()
    assert "prediction" in header.split(",")
    assert len(rows) == 150


@pytest.mark.integration
@pytest.mark.usefixtures("iris")
def test_the_library_trains_saves_and_loads(tmp_path):
    program = code_block("../README.md", "import wagwalsh")
    accuracy, answer = run([sys.executable, "-c", program], tmp_path).splitlines()
    assert float(accuracy) > 0.9
    assert "'label': 'versicolor'" in answer

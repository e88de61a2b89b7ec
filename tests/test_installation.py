"""The product as someone installs it, away from the checkout."""

import subprocess
import sys
import sysconfig
import venv
from contextlib import closing

import pytest

from tests.environments import ROOT
from tests.service.harness import Server

pytestmark = pytest.mark.integration


def install(source, folder):
    """A new environment that holds `source`, and borrows our copies of its dependencies."""
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps"]
    subprocess.run([*pip, source], check=True)
    # A folder named in a .pth file has its own .pth files ignored, so the checkout stays out.
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return python


def built_wheel(folder):
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder]
    subprocess.run([*build, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize(
    "source", [built_wheel, lambda _: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"]
)
def test_an_installed_copy_does_the_main_job(source, tmp_path, monkeypatch):
    python = install(source(tmp_path), tmp_path / "env")
    monkeypatch.chdir(tmp_path)
    where = "import wagwalsh, wagwalsh_service; print(wagwalsh.__file__, wagwalsh_service.__file__)"
    for path in subprocess.check_output([python, "-c", where], text=True).split():
        assert path.startswith(str(tmp_path))

    with closing(Server(tmp_path / "data")) as server:
        server.command[:3] = [str(python.with_name("wagwalsh"))]
        client = server.start().client
        model = server.train(server.upload_sample("iris"))
        row = client.get(f"/v1/models/{model}/schema").json()["examples"][0]
        reply = client.post(f"/v1/models/{model}/predict", json={"rows": [row]})
        assert reply.json()["predictions"][0]["label"] in {"setosa", "versicolor", "virginica"}
        assert "<html" in client.get("/").text
        assert client.get("/docs").is_success

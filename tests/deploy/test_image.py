"""The image, run as a user that it does not know, with a read-only root and no home."""

import json
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.deploy.containers import (
    IMAGE,
    USER,
    Contained,
    ContainedServer,
    Image,
    as_root,
    build,
    working_container,
)
from tests.environments import ROOT
from tests.service.churn import ROWS, churn_csv, predictions
from tests.service.harness import wait_until
from tests.service.postgres import Postgres
from tests.service.seaweedfs import SeaweedFS
from tests.service.tables import QUICK

pytestmark = [pytest.mark.integration, pytest.mark.timeout(1800)]

HAS_SHIPPED_LEVEL = sys.platform == "linux" and " avx2 " in Path("/proc/cpuinfo").read_text()

LIST_UNCOMPILED_MODULES = """
import os, sys, wagwalsh_service.app, wagwalsh_service.worker.tasks
import wagwalsh.model.onnx.export, wagwalsh.tables.file_scoring, wagwalsh.training.train
for name, module in list(sys.modules.items()):
    cached = vars(module).get("__cached__")
    if cached and not os.path.exists(cached):
        print(name)
"""


@pytest.fixture(scope="module")
def image():
    build()
    with working_container(IMAGE) as container:
        yield Image(container)


@pytest.fixture(scope="module")
def volume(image, tmp_path_factory):
    path = image.new_volume(tmp_path_factory.mktemp("container") / "data")
    yield path
    as_root("rm", "-r", path)


@pytest.fixture
def idle(image, volume):
    """A container with no settings, in which nothing has been started."""
    return Contained(volume).within(image)


def test_the_container_is_as_confined_as_these_tests_say(idle):
    assert idle.image.config["User"] == "10001:10001"
    assert idle.run("id", "-u").stdout == f"{USER}\n"
    assert idle.run("getent", "passwd", str(USER)).returncode != 0
    assert idle.run("printenv", "HOME").returncode != 0
    assert "Read-only file system" in idle.run("touch", "/tmp/file").stderr


def test_it_refuses_to_serve_without_a_key(idle):
    assert idle.spawn().process.wait() == 1
    assert "WAGWALSH_API_KEY" in idle.log


def test_every_module_that_it_loads_has_bytecode(idle):
    listed = idle.run("python", "-c", LIST_UNCOMPILED_MODULES)
    assert (listed.returncode, listed.stdout) == (0, ""), listed.stderr


def test_it_has_the_pinned_versions_and_no_test_tools(idle):
    def normal(text):
        return {line.split(";")[0].strip() for line in text.lower().replace("_", "-").splitlines()}

    installed = normal(idle.run("pip", "freeze", "--exclude", "wagwalsh").stdout)
    assert installed <= normal((ROOT / "requirements" / "constraints.txt").read_text())
    names = {pin.split("==")[0] for pin in installed}
    assert "onnx" in names
    assert not names & {"pytest", "hatchling", "pandas", "matplotlib"}


@pytest.mark.skipif(not HAS_SHIPPED_LEVEL, reason="needs x86-64 with AVX2")
def test_it_has_kernels_for_a_cpu_without_avx_512(idle):
    program = "from wagwalsh_service.worker.tasks import warm_up; warm_up()"
    done = idle.run("KERNEL_LEVEL=x86-64-v3", "for-this-cpu", "python", "-c", program)
    assert (done.returncode, idle.files("numba")) == (0, []), done.stderr


def test_the_main_job(image, volume):
    _, *health_check = image.config["Healthcheck"]["Test"]
    with closing(ContainedServer(volume, api_key="container-key").within(image)) as server:
        assert "does not answer" in server.run(*health_check).stderr
        client = server.start().client
        assert server.run(*health_check).returncode == 0
        dataset = server.upload_sample("wine")
        rows = [{column["name"]: 2.0 for column in dataset["columns"]}]

        answers = {}
        for algorithm in ("wagged_slp", "walsh_mlp"):
            model = server.train(dataset, algorithm=algorithm, cv_folds=2)
            assert client.get(f"/v1/models/{model}").json()["metrics"]["accuracy"] > 0.9
            answers[model] = predictions(client, model, rows, include=["members"])
            for part in ("walsh", "onnx", "held-out"):
                client.get(f"/v1/models/{model}/{part}").raise_for_status()
        body = {"dataset_id": dataset["id"]}
        scoring = server.finish(client.post(f"/v1/models/{model}/score", json=body).json())
        assert len(client.get(f"/v1/jobs/{scoring['id']}/result").text.splitlines()) == 179
        assert all(client.get(page).is_success for page in ("/", "/docs"))
        assert not HAS_SHIPPED_LEVEL or not server.files("numba"), "a kernel was compiled"
        assert server.stop() == 0
        assert {json.loads(line)["level"] for line in server.log.splitlines()} == {"info"}

        server.start()
        for model, before in answers.items():
            assert predictions(client, model, rows, include=["members"]) == before


def test_a_replica_and_a_worker_on_postgresql_and_s3(image, volume, tmp_path):
    with closing(Postgres()) as postgres, closing(SeaweedFS(tmp_path)) as seaweedfs:
        shared = {
            "database_url": postgres.start().new_database(),
            "store_url": seaweedfs.start().new_store(),
            "env": seaweedfs.env,
        }
        replica = ContainedServer(image.new_volume(tmp_path / "api"), api_key="key", **shared)
        worker = Contained(volume, **shared)
        with closing(replica), closing(worker):
            worker.within(image, "worker").start()
            replica.within(image, "serve", "--no-worker").start()
            model = replica.train(replica.upload(churn_csv()), "churn", **QUICK)
            assert len(predictions(replica.client, model, ROWS)) == len(ROWS)

            postgres.stop()
            assert "database" in replica.run("healthcheck", "api").stderr
            age(volume / "workers")
            wait_until(lambda: worker.run("healthcheck", "worker").returncode == 0)
            worker.kill()
            age(volume / "workers")
            assert "sign of life" in worker.run("healthcheck", "worker").stderr


def age(folder):
    as_root("find", folder, "-exec", "touch", "--date=1 hour ago", "{}", "+")

"""Our own server at its default settings, and the calls that put models on it."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import httpx
import orjson
import polars as pl
from sklearn.datasets import load_breast_cancer

from benchmarks.speed.load import Call
from benchmarks.speed.processes import Server, free_port, running
from wagwalsh import train

COMMAND = Path(sys.executable).with_name("wagwalsh")
# 569 rows of 30 numeric columns, the table that the peer's models are fitted to as well.
_CANCER = load_breast_cancer()
TABLE = pl.DataFrame(_CANCER.data, [name.replace(" ", "_") for name in _CANCER.feature_names])
LABELLED = TABLE.with_columns(target=_CANCER.target_names[_CANCER.target])


@dataclass(frozen=True)
class Service:
    server: Server
    client: httpx.Client

    def call(self, method, path, **options):
        reply = self.client.request(method, path, **options)
        if reply.is_error:
            raise RuntimeError(f"{method} {path}: {reply.text}")
        return reply.json() if reply.content else None

    def upload(self, frame):
        file = ("table.csv", frame.write_csv().encode())
        return self.call("POST", "/v1/datasets", files={"file": file})["id"]

    def upload_file(self, path):
        with path.open("rb") as file:
            return self.call("POST", "/v1/datasets", files={"file": file})

    def command(self, *arguments):
        """Run the `wagwalsh` command against this server."""
        command = [COMMAND, "--url", self.server.url, *arguments]
        subprocess.run(command, check=True, capture_output=True)

    def submit(self, dataset_id, algorithm, **spec):
        spec = {"dataset_id": dataset_id, "target": "target", "algorithm": algorithm, **spec}
        return self.call("POST", "/v1/jobs", json=spec)["id"]

    def train(self, dataset_id, algorithm, **spec):
        path = f"/v1/jobs/{self.submit(dataset_id, algorithm, **spec)}?wait=60"
        while (job := self.call("GET", path))["status"] in ("queued", "running"):
            pass
        if job["status"] != "succeeded":
            raise RuntimeError(f"The job did not succeed: {job}")
        return job["model_id"]

    def add(self, model):
        """Serve a model that was trained here, and give its id."""
        return self.call("POST", "/v1/models", files={"file": model.to_bytes()})["id"]

    def publish(self, algorithm):
        """Serve a model at its defaults, under an alias that is the algorithm's name."""
        model_id = self.add(numeric_model(algorithm))
        self.call("PUT", f"/v1/aliases/{algorithm}", json={"model_id": model_id})

    def one_row(self, ref):
        body = orjson.dumps({"rows": [TABLE.row(0, named=True)]})
        return Call(self.server, f"/v1/models/{ref}/predict", body)


@cache
def numeric_model(algorithm):
    return train(LABELLED, {"target": "target", "algorithm": algorithm, "cv_folds": 2}).model


@contextmanager
def wagwalsh(folder, *flags, **settings):
    port = free_port()
    command = [COMMAND, "serve", "--port", str(port)]
    command += ["--data-dir", folder / "data", *flags]
    with (
        running(command, port, "/health/ready", folder, **settings) as server,
        httpx.Client(base_url=server.url, timeout=120) as client,
    ):
        yield Service(server, client)

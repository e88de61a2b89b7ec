"""An S3 server of the tests' own, on loopback."""

import os
import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import obstore
from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.environments import conda_program
from tests.service.harness import wait_until

BUCKET = "wagwalsh"
KEYS = {"AWS_ACCESS_KEY_ID": "tests", "AWS_SECRET_ACCESS_KEY": "a/secret+for=tests"}
PORTS = [
    f"{part}.port{protocol}"
    for part in ("master", "volume", "filer", "s3")
    for protocol in ("", ".grpc")
]


def distinct_free_ports(names):
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in names]
        return {name: probe.getsockname()[1] for name, probe in zip(names, probes, strict=True)}


class SeaweedFS:
    """`.env` holds the endpoint and keys for a client."""

    def __init__(self, folder):
        self.folder = folder
        self.ports = distinct_free_ports(PORTS)
        self.endpoint = f"http://127.0.0.1:{self.ports['s3.port']}"
        self.env = {"AWS_ENDPOINT_URL": self.endpoint, "AWS_REGION": "us-east-1", **KEYS}
        self._prefixes = 0

    def start(self):
        command = [
            conda_program("weed"),
            "server",
            "-dir=.",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-master.telemetry=false",
            "-master.peers=none",
            "-master.volumeSizeLimitMB=64",
            "-volume.max=32",
            "-volume.preStopSeconds=0",
            "-s3",
            "-s3.port.iceberg=0",
            *(f"-{name}={port}" for name, port in self.ports.items()),
        ]
        env = {"PATH": os.environ["PATH"], "TMPDIR": str(self.folder), **KEYS}
        with (self.folder / "log").open("ab") as log:
            self._process = subprocess.Popen(
                command, cwd=self.folder, env=env, stdout=log, stderr=log
            )
        wait_until(self._takes_files)
        return self

    def close(self):
        self._process.kill()
        self._process.wait()
        for port in self.ports.values():
            for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                leftover.unlink()

    def new_store(self):
        """The URL of a new, empty prefix."""
        self._prefixes += 1
        return f"s3://{BUCKET}/store-{self._prefixes}"

    def keys(self, url):
        return sorted(entry["path"] for entry in obstore.list(self._client(url)).collect())

    def rclone(self, remote):
        """The variables that make this server an rclone remote."""
        options = {
            "TYPE": "s3",
            "PROVIDER": "SeaweedFS",
            "ENDPOINT": self.endpoint,
            "ACCESS_KEY_ID": KEYS["AWS_ACCESS_KEY_ID"],
            "SECRET_ACCESS_KEY": KEYS["AWS_SECRET_ACCESS_KEY"],
        }
        return {f"RCLONE_CONFIG_{remote.upper()}_{name}": text for name, text in options.items()}

    def _client(self, url):
        return S3Store.from_url(
            url,
            config={name.lower(): value for name, value in self.env.items()},
            client_options={"allow_http": True},
            retry_config={"max_retries": 0},
        )

    def _takes_files(self):
        assert self._process.poll() is None, (self.folder / "log").read_text()
        # With an administrator's key, the first file makes the bucket.
        with suppress(BaseError, OSError):
            return obstore.put(self._client(f"s3://{BUCKET}"), "started", b"yes")

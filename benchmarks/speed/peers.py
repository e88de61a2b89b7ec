"""The servers that ours is measured against."""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.speed.processes import free_port, running
from tests.environments import pinned_environment

HERE = Path(__file__).resolve().parent


def mlserver(folder):
    """MLServer at its fastest: no worker pool, debug log, gzip or metrics."""
    programs = pinned_environment("mlserver")
    folder = folder / "mlserver"
    folder.mkdir()
    subprocess.run([programs / "python", "-P", HERE / "peer_models.py"], cwd=folder, check=True)
    port = free_port()
    settings = {
        "host": "127.0.0.1",
        "http_port": port,
        "grpc_port": free_port(),
        "parallel_workers": 0,
        "debug": False,
        "gzip_enabled": False,
        "metrics_endpoint": None,
    }
    (folder / "settings.json").write_text(json.dumps(settings))
    return running([programs / "mlserver", "start", "."], port, "/v2/models/forest/ready", folder)


def bare_fastapi(folder):
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "--app-dir", HERE, "bare_route:app"]
    command += ["--port", str(port), "--no-access-log", "--no-proxy-headers"]
    return running(command, port, "/openapi.json", folder)

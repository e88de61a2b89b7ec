"""A Python without what Windows lacks. It stands in for Windows, on which no test runs."""

import subprocess
import sys

import pytest

from tests.service.harness import environment

HIDE = """
import os, select, signal, socket, sys

sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios", "uvloop"]))
for module, names in {
    os: "fork getuid killpg mkfifo nice sched_getaffinity O_DIRECTORY O_NONBLOCK",
    select: "PIPE_BUF",
    signal: "SIGALRM SIGHUP SIGPIPE",
    socket: "AF_UNIX SO_REUSEPORT",
}.items():
    for name in names.split():
        vars(module).pop(name, None)
"""
COMMAND = "from wagwalsh_service.cli import main; main()"


def run(code, *arguments, folder):
    command = [sys.executable, "-c", HIDE + code, *arguments]
    return subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True)


@pytest.mark.parametrize("command", ["serve", "worker"])
def test_the_service_refuses_in_plain_words(tmp_path, command):
    ended = run(COMMAND, command, folder=tmp_path)
    assert ended.returncode == 1
    assert ended.stderr.startswith("wagwalsh cannot start. The service needs a POSIX system")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.integration
def test_the_client_commands_and_the_library_work(tmp_path, server):
    (tmp_path / "iris.csv").write_bytes(server.client.get("/v1/samples/iris").content)
    for arguments in (
        "train iris.csv --target target --algorithm wagged_slp --alias windows",
        "predict windows iris.csv -o scored.csv",
        "aliases delete windows",
    ):
        ended = run(COMMAND, "--url", server.url, *arguments.split(), folder=tmp_path)
        assert ended.returncode == 0, ended.stderr
    library = """
from wagwalsh import *
train("iris.csv", "target").model.save("iris.safetensors")
print(load("iris.safetensors").info.classes)
"""
    ended = run(library, folder=tmp_path)
    assert "setosa" in ended.stdout, ended.stderr

"""Servers on loopback, and the processor time and memory that they use."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx
import psutil

START_SECONDS = 120


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process
    seconds_to_ready: float

    def family(self):
        return [self.process, *self.process.children(recursive=True)]

    def worker(self):
        (found,) = [child for child in self.process.children() if "worker" in child.cmdline()]
        return found

    def cpu_seconds(self):
        """User and system time of the server and all of its children, living or not."""
        total = 0.0
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
        return total

    def wait_until_quiet(self, patience=60):
        """Wait until work in the background, such as compiling kernels, is over."""
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            before = self.cpu_seconds()
            time.sleep(0.5)
            if self.cpu_seconds() - before < 0.05:
                return
        raise RuntimeError(f"The server was still busy after {patience} s.")

    def megabytes(self):
        """The resident memory of the process that answers requests."""
        return self.process.memory_info().rss / 1e6


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command, port, ready_path, folder, **settings):
    """Run a server in `folder`, with its output in a file there, until the block ends."""
    url = f"http://127.0.0.1:{port}"
    log_path = folder / f"server-{port}.log"
    environment = {k: v for k, v in os.environ.items() if not k.startswith("WAGWALSH_")}
    environment |= {f"WAGWALSH_{name.upper()}": str(value) for name, value in settings.items()}
    with log_path.open("wb") as log, httpx.Client(base_url=url) as client:
        started = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        try:
            while not _answers(client, ready_path):
                if child.poll() is not None or time.perf_counter() - started > START_SECONDS:
                    raise RuntimeError(f"{command} did not start:\n{log_path.read_text()}")
                time.sleep(0.02)
            yield Server(url, psutil.Process(child.pid), time.perf_counter() - started)
        finally:
            child.terminate()
            try:
                child.wait(60)
            finally:
                child.kill()


def _answers(client, path):
    try:
        return client.get(path).is_success
    except httpx.TransportError:
        return False

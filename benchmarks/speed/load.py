"""Bounded runs of wrk against a server that this benchmark started."""

import json
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import httpx

from benchmarks.speed.processes import Server

SCRIPT = Path(__file__).with_name("load.lua")
BATCH_ROWS = 1000


@dataclass(frozen=True)
class Run:
    requests: int
    cpu_seconds: float
    median_us: int
    p99_us: int

    @property
    def per_cpu_second(self):
        return self.requests / self.cpu_seconds


@dataclass(frozen=True)
class Call:
    """One request, to be sent again and again."""

    server: Server
    path: str
    body: bytes
    headers: dict = field(default_factory=lambda: {"Content-Type": "application/json"})
    more_bodies: list = field(default_factory=list)
    """Bodies that take turns with the first."""

    def send(self):
        reply = httpx.post(self.server.url + self.path, content=self.body, headers=self.headers)
        return reply.raise_for_status()

    def repeat(self, seconds, connections=8, pause_ms=0):
        with tempfile.NamedTemporaryFile() as body:
            body.writelines(b"%d\n%s" % (len(one), one) for one in [self.body, *self.more_bodies])
            body.flush()
            command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s"]
            command += ["-s", SCRIPT, self.server.url + self.path, "--", body.name, str(pause_ms)]
            command += [part for header in self.headers.items() for part in header]
            before = self.server.cpu_seconds()
            output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
            cpu_seconds = self.server.cpu_seconds() - before
        counts = json.loads(output.splitlines()[-1])
        if counts.pop("failed"):
            raise RuntimeError(f"Requests to {self.path} failed:\n{output}")
        return Run(cpu_seconds=cpu_seconds, **counts)


def take_turns(calls, rounds, seconds):
    """For each round, {name: the server's CPU seconds for one request}."""
    for call in calls.values():
        call.send()
    return [
        {name: 1 / call.repeat(seconds).per_cpu_second for name, call in calls.items()}
        for _ in range(rounds)
    ]


def rates(runs, ours, peer):
    """A table's cells: the two calls' requests per CPU second, and the ratio of ours."""
    times = [median(run[name] for run in runs) for name in (ours, peer)]
    cells = [f"{1 / seconds:,.0f} ({1e6 * seconds:,.0f} us)" for seconds in times]
    return [*cells, f"{median(run[peer] / run[ours] for run in runs):.2f}x"]

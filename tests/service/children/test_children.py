import asyncio
import os
import signal
import subprocess
import sys
from contextlib import closing, suppress
from ipaddress import ip_address
from uuid import NAMESPACE_OID, uuid5

import pytest

from tests.service.harness import is_gone, wait_until
from tests.service.tables import ENDLESS, QUICK, parcels
from wagwalsh import TrainingError
from wagwalsh.schema.labels import find_class
from wagwalsh_service.children import pool as pools
from wagwalsh_service.children.child import Child
from wagwalsh_service.children.pool import ChildPool
from wagwalsh_service.errors import ChildDiedError, ChildFailedError
from wagwalsh_service.settings import MEGABYTE, Settings

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's scheduler")


def one_cpu():
    return ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]


def policies(server):
    with suppress(ProcessLookupError):
        return {os.sched_getscheduler(child.pid) for child in server.descendants("runner")}


def test_an_unexpected_error_is_logged_without_its_text(tmp_path, caplog, capfd):
    async def fail():
        pool = ChildPool(Settings(data_dir=tmp_path, job_priority="normal"))
        try:
            await pool.run(ip_address, address="a private cell")
        finally:
            pool.close()

    with pytest.raises(ChildFailedError, match="ValueError"):
        asyncio.run(fail())
    assert "in ip_address" in caplog.text
    assert "private cell" not in caplog.text + "".join(capfd.readouterr())


def run_once(tmp_path, task, *arguments):
    async def call():
        with closing(ChildPool(Settings(data_dir=tmp_path, job_priority="normal"))) as pool:
            return await pool.run(task, *arguments)

    return asyncio.run(call())


def test_a_child_cannot_make_its_parent_build_an_object(tmp_path):
    assert run_once(tmp_path, uuid5, NAMESPACE_OID, "1") == str(uuid5(NAMESPACE_OID, "1"))


def test_an_error_keeps_its_kind_and_its_fields(tmp_path):
    with pytest.raises(TrainingError, match="'maybe'") as raised:
        run_once(tmp_path, find_class, "maybe", ["no", "yes"], "positive_class")
    assert raised.value.fields == ["positive_class"]


def test_a_child_that_died_warming_up_still_gives_the_reason(tmp_path):
    async def call_twice():
        child = Child(Settings(data_dir=tmp_path), "normal", 100 * MEGABYTE)
        os.kill(child.pid, signal.SIGKILL)
        for _ in range(2):
            with pytest.raises(ChildDiedError, match="memory"):
                await child.run(os.getpid)

    asyncio.run(call_twice())


@linux_only
def test_a_small_child_of_a_large_server_is_used_again(tmp_path, monkeypatch):
    monkeypatch.setattr(pools, "RETIRE_ABOVE_BYTES", 80 * MEGABYTE)
    bytearray(b"x") * (100 * MEGABYTE)  # Raises this process's peak.

    async def pids():
        with closing(ChildPool(Settings(data_dir=tmp_path, job_priority="normal"))) as pool:
            return {await pool.run(os.getpid) for _ in range(2)}

    assert len(asyncio.run(pids())) == 1


def test_a_killed_reader_is_replaced(server):
    server.upload(parcels())
    readers = [one for one in server.descendants("runner") if one.ppid() == server.process.pid]
    assert readers
    for reader in readers:
        reader.kill()
    wait_until(lambda: all(map(is_gone, readers)))
    assert server.upload(parcels())["n_rows"] == 120


def test_training_follows_a_large_prediction(server, client):
    dataset = server.upload(parcels())
    rows = [{"weight": 1, "depot": "north"}] * 20_000
    reply = client.post(f"/v1/models/{server.train(dataset, **QUICK)}/predict", json={"rows": rows})
    assert len(reply.json()["predictions"]) == len(rows)
    server.train(dataset, **QUICK)


@linux_only
@pytest.mark.integration
def test_one_cpu_means_one_thread(start_server):
    server = start_server(launcher=one_cpu(), env={"OPENBLAS_NUM_THREADS": "64"}, api_key="secret")
    child = server.warm_child()
    variables = child.environ()
    assert {variables[f"{pool}_NUM_THREADS"] for pool in ("OPENBLAS", "OMP", "NUMBA")} == {"1"}
    assert "WAGWALSH_API_KEY" not in variables

    def cpu_seconds():
        return {thread.id: thread.user_time for thread in child.threads()}

    job = server.submit(server.upload(parcels()), **ENDLESS)
    wait_until(lambda: server.job(job)["progress"]["done"] > 0)
    before = cpu_seconds()
    wait_until(lambda: sum(cpu_seconds().values()) > sum(before.values()) + 1)
    assert sum(used - before.get(id, 0) > 0.1 for id, used in cpu_seconds().items()) == 1


@linux_only
@pytest.mark.integration
def test_a_job_takes_only_idle_cores_unless_there_are_none(start_server):
    server = start_server(launcher=one_cpu(), job_priority="")
    with subprocess.Popen([*one_cpu(), sys.executable, "-c", "while True: pass"]) as hog:
        try:
            for policy in (os.SCHED_IDLE, os.SCHED_OTHER):
                wait_until(lambda policy=policy: policies(server) == {policy})
        finally:
            hog.kill()
    assert "No core is idle" in server.log
    server.train(server.upload(parcels()), **QUICK)

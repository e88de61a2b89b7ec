"""Real wagwalsh processes for tests."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import httpx
import psutil

# Only a test that is about to fail waits this long.
PATIENCE = 240


def wait_until(condition, seconds=PATIENCE):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.08)
    return value


def free_port():
    """Left in TIME_WAIT: a server can bind it, but for a minute nobody else is dealt it."""
    with (
        socket.create_server(("127.0.0.1", 0)) as probe,
        socket.create_connection(probe.getsockname()),
    ):
        probe.accept()[0].close()
        return probe.getsockname()[1]


def is_gone(process):
    try:
        if not process.is_running():
            return True
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    except psutil.NoSuchProcess:
        return True


def problem(reply, status):
    """Check that the reply is an RFC 9457 error with this status, and return its detail."""
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["status"] == status
    return reply.json()["detail"]


def environment(settings=(), extra=()):
    """The tests' own environment, with `settings` as its only WAGWALSH_ variables."""
    dropped = ("WAGWALSH_", "AWS_", "PYTHONDONTWRITEBYTECODE")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    # At the default priority, jobs would hardly run on a busy machine.
    settings = {"job_priority": "normal", **dict(settings)}
    return {
        **inherited,
        **{f"WAGWALSH_{name.upper()}": str(value) for name, value in settings.items()},
        **dict(extra),
    }


class Process:
    """`wagwalsh ARGUMENTS --data-dir DIR`. Keyword arguments are settings; `env` adds variables."""

    def __init__(self, data_dir, *arguments, env=(), launcher=(), **settings):
        self.data_dir = Path(data_dir)
        self.settings = settings
        self.env = dict(env)
        self.log_path = self.data_dir.parent / f"{self.data_dir.name}-{id(self)}.log"
        self.command = [*launcher, sys.executable, "-m", "wagwalsh_service", *arguments]
        self.process = None

    def spawn(self):
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.command, "--data-dir", str(self.data_dir)],
                env=environment(self.settings, self.env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return self

    def start(self):
        return self.spawn()

    @property
    def log(self):
        return self.log_path.read_text()

    def files(self, folder="files"):
        """The names of the files in the local store, or in another part of the data folder."""
        return sorted(name for _, _, names in os.walk(self.data_dir / folder) for name in names)

    def descendants(self, naming=""):
        """The living processes below this one whose command line holds `naming`."""
        found = []
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(self.process.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    if not is_gone(child) and naming in " ".join(child.cmdline()):
                        found.append(child)
        return found

    def hang_up_while(self, reader, path, content, headers=()):
        """Post a file, hang up while the child `reader` has it, and wait until that is noticed."""
        form = self.client.build_request("POST", path, files={"file": content}, headers=headers)
        reader.suspend()  # So that the reading cannot end first.
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("POST", path, form.read(), dict(form.headers))
            wait_until(lambda: self.files("scratch"))
        wait_until(lambda: is_gone(reader) and not self.files("scratch"))

    def warm_child(self):
        """The process that will run the next job, once it is ready to."""

        def find():
            ready = re.findall(r'"Ready for jobs".*?"pid":(\d+)', self.log)
            return [child for child in self.descendants() if str(child.pid) in ready]

        return wait_until(find)[0]

    def stop(self):
        """SIGTERM. Returns the exit status."""
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def kill(self):
        """`kill -9` of this process and all below it."""
        family = self.descendants() if self.process.poll() is None else []
        self.process.kill()
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        self.process.wait()

    def close(self):
        self.kill()


class Server(Process):
    """`wagwalsh serve`. `.client` is an httpx client for it, which sends the API key if any."""

    def __init__(self, data_dir, *arguments, worker=True, **options):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        flags = ["--port", str(self.port), "--worker" if worker else "--no-worker"]
        super().__init__(data_dir, "serve", *flags, *arguments, **options)
        key = self.settings.get("api_key")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.client = httpx.Client(
            base_url=self.url, headers=headers, timeout=PATIENCE, trust_env=False
        )

    def start(self):
        self.spawn()
        wait_until(self.is_ready)
        return self

    def restart(self, **settings):
        self.stop()
        self.settings |= settings
        return self.start()

    def is_ready(self):
        assert self.process.poll() is None, f"the server ended:\n{self.log}"
        try:
            reply = self.client.get("/health/ready")
        except httpx.TransportError:
            return False
        assert reply.status_code in (200, 503), f"{reply.text}\n{self.log}"
        return reply.is_success

    def close(self):
        self.client.close()
        super().close()

    def upload(self, content, name="table.csv", **options):
        """Upload text, bytes or a path, and return the dataset."""
        if isinstance(content, Path):
            content, name = content.read_bytes(), content.name
        reply = self.client.post("/v1/datasets", files={"file": (name, content)}, data=options)
        assert reply.status_code == 201, reply.text
        return reply.json()

    def upload_sample(self, name):
        return self.upload(self.client.get(f"/v1/samples/{name}").content, f"{name}.csv")

    def submit(self, dataset, target="target", **spec):
        """Queue a training job, and return it."""
        body = {"dataset_id": dataset["id"], "target": target, **spec}
        reply = self.client.post("/v1/jobs", json=body)
        assert reply.status_code == 202, reply.text
        return reply.json()

    def job(self, job, wait=0):
        reply = self.client.get(f"/v1/jobs/{job['id']}", params={"wait": wait})
        assert reply.status_code == 200, reply.text
        return reply.json()

    def until_running(self, job):
        wait_until(lambda: self.job(job)["status"] != "queued")
        assert self.job(job)["status"] == "running"
        return job

    def finish(self, job):
        """Wait for a job to end, and return it."""
        wait_until(lambda: self.job(job, wait=30)["status"] not in ("queued", "running"))
        return self.job(job)

    def train(self, dataset, target="target", algorithm="wagged_slp", **spec):
        """Train to the end, and return the model's id."""
        job = self.finish(self.submit(dataset, target, algorithm=algorithm, **spec))
        assert job["status"] == "succeeded", f"{job}\n{self.log}"
        return job["model_id"]


def refusal(data_dir, *arguments, **settings):
    """What a server says when it will not start."""
    arguments = arguments or ("--port", str(free_port()))
    with closing(Process(data_dir, "serve", *arguments, **settings)) as process:
        assert process.spawn().process.wait(PATIENCE) == 1
        assert "Traceback" not in process.log
        return process.log

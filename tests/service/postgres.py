"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.service.harness import free_port


def programs():
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    assert found, "PostgreSQL is not installed: `make test-all` installs it"
    return Path(found).resolve().parent


class Postgres:
    def __init__(self):
        self.port = free_port()
        # Not under pytest's folder, which the user below could not enter.
        self.folder = Path(tempfile.mkdtemp(prefix="wagwalsh-postgres-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self.folder, self._user)
        self._databases = 0
        self.run("initdb", "-D", "data", "--no-sync", "-A", "trust", "-U", "test", "-E", "UTF8")

    def run(self, program, *arguments, check=True):
        command = [programs() / program, *arguments]
        subprocess.run(
            command, cwd=self.folder, user=self._user, check=check, stdout=subprocess.DEVNULL
        )

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off"
        self.run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "--wait", "start")
        return self

    def stop(self, check=True):
        self.run("pg_ctl", "-D", "data", "--mode", "fast", "--wait", "stop", check=check)

    def close(self):
        self.stop(check=False)
        shutil.rmtree(self.folder)

    def url(self, database):
        return f"postgresql://test@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The URL of a new, empty database."""
        self._databases += 1
        name = f"wagwalsh_{self._databases}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

"""Builds the image with buildah, and runs it with no container engine."""

import json
import os
import subprocess
from contextlib import contextmanager

from tests.environments import ROOT, installed_part
from tests.service.harness import PATIENCE, Process, Server, wait_until

AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]
STORAGE = ROOT / ".tools" / "buildah"
BASE, IMAGE = "localhost/debian", "localhost/wagwalsh"
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
USER = 54321

# What an engine does for `run --read-only --user 54321 --volume DATA:/data --network host`.
ENTER = f"""
root=$1 data=$2
shift 2
mount --bind "$root" "$root"
mount -o remount,bind,ro "$root"
mount --bind "$data" "$root/data"
mount -t proc proc "$root/proc"
mount -t tmpfs -o mode=755 tmpfs "$root/dev"
mkdir -m 1777 "$root/dev/shm"
for device in null urandom; do
    touch "$root/dev/$device"
    mount --bind "/dev/$device" "$root/dev/$device"
done
exec chroot --userspec={USER}:{USER} "$root" env -i "$@"
"""


def as_root(*command):
    done = subprocess.run([*AS_ROOT, *command], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def buildah(*arguments):
    return as_root(
        "buildah", "--root", STORAGE / "images", "--runroot", STORAGE / "run", *arguments
    )


@contextmanager
def working_container(image):
    name = buildah("from", "--pull-never", image)
    try:
        yield name
    finally:
        buildah("rm", name)


def build():
    """The layer of dependencies is kept between runs."""
    if BASE not in buildah("images", "--format", "{{.Name}}").split():
        with working_container("scratch") as base:
            buildah("add", base, installed_part("debian.tar"), "/")
            buildah("config", "--env", "PATH=/usr/local/bin:/usr/sbin:/usr/bin", base)
            buildah("commit", "--format=docker", base, BASE)
    buildah(
        "build",
        "--isolation=chroot",
        "--layers",
        "--pull-never",
        "--format=docker",  # The other format has no health check.
        f"--build-arg=BASE_IMAGE={BASE}",
        f"--volume={CERTIFICATES}:{CERTIFICATES}:ro",  # So that pip trusts what this machine does.
        f"--file={ROOT / 'deploy' / 'Dockerfile'}",
        f"--tag={IMAGE}",
        ROOT,
    )
    buildah("rmi", "--prune")


class Image:
    def __init__(self, container):
        self.root = buildah("mount", container)
        self.config = json.loads(buildah("inspect", "--type=image", IMAGE))["Docker"]["config"]

    def new_volume(self, path):
        """As an engine makes one: with the permissions that the image gives the folder."""
        as_root("cp", "-a", f"{self.root}/data", path)
        return path

    def command(self, volume, variables, *command):
        """The command line that runs `command` in a new container, as its process 1."""
        assigned = [*self.config["Env"], *(f"{name}={text}" for name, text in variables.items())]
        namespaces = ["unshare", "--mount", "--pid", "--fork"]
        enter = ["sh", "-ec", ENTER, "enter", self.root, volume]
        return [*AS_ROOT, *namespaces, *enter, *assigned, *command]


class Contained(Process):
    """A process of the harness that runs from the image, with `data_dir` as its volume."""

    def within(self, image, *arguments):
        self.image, self.arguments = image, arguments or image.config["Cmd"]
        return self

    def variables(self):
        settings = {"job_priority": "normal", **self.settings}
        return {f"WAGWALSH_{name.upper()}": text for name, text in settings.items()} | self.env

    def spawn(self):
        self.log_path.write_text("")
        command = self._inside(*self.image.config["Entrypoint"], *self.arguments)
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        return self

    def run(self, *command):
        """Run a command beside it, on the same volume and with the same variables."""
        return subprocess.run(self._inside(*command), capture_output=True, text=True, check=False)

    def stop(self):
        return self._signal("TERM")

    def kill(self):
        if self.process and self.process.poll() is None:
            self._signal("KILL")

    def _inside(self, *command):
        return self.image.command(self.data_dir, self.variables(), *command)

    def _signal(self, name):
        """Signal the container's process 1, and return its exit status."""
        inside = wait_until(lambda: [one for one in self.descendants() if one.uids().real == USER])
        as_root("sh", "-c", f"kill -s {name} {inside[0].pid}")
        return self.process.wait(PATIENCE)


class ContainedServer(Contained, Server):
    def variables(self):
        # The container is on this machine's network, so it must not listen on every address.
        address = {"WAGWALSH_LISTEN_HOST": "127.0.0.1", "WAGWALSH_LISTEN_PORT": self.port}
        return super().variables() | address

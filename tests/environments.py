"""Environments under .tools/ for programs whose pinned versions clash with ours."""

import subprocess
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def pinned_environment(name):
    """Install requirements/NAME.txt into .tools/NAME, once, and give that environment's bin/."""
    pins = ROOT / "requirements" / f"{name}.txt"
    folder = ROOT / ".tools" / name
    installed = folder / "installed.txt"
    if not installed.exists() or installed.read_text() != pins.read_text():
        venv.create(folder, clear=True, with_pip=True, symlinks=True)
        install = ["install", "--quiet", "--disable-pip-version-check", "--no-compile", "--no-deps"]
        subprocess.run([folder / "bin" / "pip", *install, "-r", pins], check=True)
        installed.write_text(pins.read_text())
    return folder / "bin"


def installed_part(path):
    """A file that .ci/install-parts puts under .tools/."""
    part = ROOT / ".tools" / path
    assert part.exists(), f"{part} is missing: `make test-all` installs it"
    return part


def conda_program(name):
    return installed_part(f"conda/bin/{name}")

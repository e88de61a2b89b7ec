"""The manual's examples, for the tests that run them."""

import io
import os
import re
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from tests.service.harness import environment

DOCS = Path(__file__).resolve().parents[1] / "docs"
DEFAULT_ADDRESS = "127.0.0.1:8000"
# The starts of the commands that no Reader runs, by what covers them instead.
LEFT_OUT = {
    "the tests' own fixtures": ("pip install", "wagwalsh serve", "wagwalsh worker"),
    "tests/service/clients": ("openapi-", "npx "),
    "tests/service/storage/test_backup.py": ("# Back up", "# Restore"),
    "tests/deploy, without an engine or a cluster": ("docker ", "kubectl "),
    "tests/core/papers and test_soak.py, and the others by hand": ("python -m benchmarks.",),
    "by hand, once for each release": ("PYTHONPATH=RELEASE",),
}
FIGURE = r"(\d+(?:[.,]\d+)*)"


def read(page):
    return (DOCS / page).read_text(encoding="utf-8")


def code_blocks(page):
    """The language and the code of each fenced block."""
    return re.findall(r"```(\w*)\n(.*?)```", read(page), re.DOTALL)


def code_block(page, start):
    """The one fenced block of a page that starts with this text."""
    (block,) = (block for _, block in code_blocks(page) if block.startswith(start))
    return block


def is_left_out(block):
    """Whether a block is covered elsewhere. One that is so only in part would hide a command."""
    starts = tuple(start for group in LEFT_OUT.values() for start in group)
    if block.startswith("#"):
        return block.startswith(starts)
    lines = block.replace("\\\n", "").splitlines()
    found = {line.startswith(starts) for line in lines if not line.startswith("export ")}
    assert found != {True, False}, f"Split this block, so that the rest of it is run:\n{block}"
    return found == {True}


def is_printed(line, printed):
    """Padding and ids may differ, and figures a little, as they do from one CPU to another."""

    def plain(text):
        return " ".join(re.sub(r"_[0-9a-f]{24}", "_id", text).split())

    def numbers(figures):
        return [float(figure.replace(",", "")) for figure in figures]

    if line.isdigit():  # A status or a count is exact.
        return line in printed.splitlines()
    pieces = re.split(FIGURE, plain(line))
    shown = pytest.approx(numbers(pieces[1::2]), rel=0.25, abs=0.03)
    matches = re.finditer(FIGURE.join(map(re.escape, pieces[::2])), plain(printed))
    return any(numbers(match.groups()) == shown for match in matches)


class Reader:
    """Follows a page in a folder that has the manual's tables, with one shell and one Python."""

    def __init__(self, server, folder):
        self.server, self.folder = server, folder
        self.names = {}
        self.printed = {}
        subprocess.run([sys.executable, DOCS / "examples/make_tables.py"], cwd=folder, check=True)

    def follow(self, page, skip=()):
        """Run the blocks in order, and hold each `text` block to what the one before it printed."""
        printed = ""
        for language, block in code_blocks(page):
            if language == "text":
                absent = [line for line in block.splitlines() if not is_printed(line, printed)]
                assert not absent, f"{absent} is not in:\n{printed}"
            elif language not in ("sh", "python") or is_left_out(block) or block.startswith(skip):
                printed = ""
            else:
                run = self.shell if language == "sh" else self.python
                printed = self.printed[block] = run(self.addressed(block))

    def addressed(self, block):
        block = block.replace("python docs/", f"python {DOCS}/")
        return block.replace(DEFAULT_ADDRESS, f"127.0.0.1:{self.server.port}")

    def shell(self, commands):
        # Variables and functions last from one block to the next, as in a terminal.
        script = f"set -a; touch .shell; . ./.shell\n{commands}\n(export -p; declare -f) >.shell"
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=self.folder,
            env=environment({"url": self.server.url}, {"PATH": path, "no_proxy": "127.0.0.1"}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, f"{commands}\n{done.stdout}"
        # curl succeeds whatever the status, so an error that a page does not show is caught here.
        assert '"type":"about:blank"' not in done.stdout, f"{commands}\n{done.stdout}"
        return done.stdout

    def python(self, program):
        printed = io.StringIO()
        with chdir(self.folder), redirect_stdout(printed), redirect_stderr(printed):
            exec(program, self.names)
        return printed.getvalue()

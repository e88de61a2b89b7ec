"""The manual's examples, for the tests that run them."""

import io
import os
import re
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

from tests.service.harness import environment

DOCS = Path(__file__).resolve().parents[1] / "docs"
DEFAULT_ADDRESS = "127.0.0.1:8000"
# Installing, and starting a server, are left to the tests' own fixtures.
SETTING_UP = ("pip install", "wagwalsh serve")


def read(page):
    return (DOCS / page).read_text(encoding="utf-8")


def code_blocks(page):
    """The language and the code of each fenced block."""
    return re.findall(r"```(\w*)\n(.*?)```", read(page), re.DOTALL)


def code_block(page, start):
    """The one fenced block of a page that starts with this text."""
    (block,) = (block for _, block in code_blocks(page) if block.startswith(start))
    return block


def shape(text):
    """Figures differ a little by CPU, and tables are padded."""
    return re.sub(r"\s+", " ", re.sub(r"\d[\d.,]*", "0", text))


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
                absent = [line for line in block.splitlines() if shape(line) not in shape(printed)]
                assert not absent, f"{absent} is not in:\n{printed}"
            elif language in ("sh", "python") and not block.startswith((*SETTING_UP, *skip)):
                run = self.shell if language == "sh" else self.python
                printed = self.printed[block] = run(self.addressed(block))

    def addressed(self, block):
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
